import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec } from "../../../src/core/exec.ts";
import { needsHost } from "../../support/hosts.ts";
import { isolatedEnv, writeFiles } from "../../support/project.ts";
import { addPulumiProgram, PULUMI } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";
import { changedLines, mainPid, needsCluster, Project, SLEEPER, useCluster } from "./project.ts";

describe("releases are not removed or overwritten unasked", needsCluster, () => {
  const cluster = useCluster();

  async function installByHand(project, name) {
    const args = ["install", name, "./chart", "--namespace", project.namespace, "--create-namespace"];
    const { code, stderr } = await exec(findTool("helm"), args, {
      cwd: project.dir,
      env: { ...isolatedEnv(), ...project.env },
    });
    assert.equal(code, 0, stderr);
  }

  test("a protected release survives --prune, `down` and bare Pulumi, and protecting it makes no revision", async () => {
    const project = new Project(cluster).stack({ releases: { "db@NS": {} } });
    await project.ok("up --yes");
    await project.stack({ releases: { "db@NS": { protect: true } } }).ok("up --yes");
    await project.fails("down --yes", /release db@NS is protected/);
    await project
      .stack({ releases: {} })
      .fails("up --yes --prune", /release db@NS has left the stack, but it is protected/);
    addPulumiProgram(project.dir);
    assert.match((await project.pulumi("up --yes --skip-preview")).text, /cannot be deleted\s+because it is protected/);
    assert.deepEqual(await project.revisions(), ["db.v1"]);
  });

  test("what plain Helm installed is adopted with no revision, and is changed only with --adopt", async () => {
    const project = new Project(cluster).stack({
      releases: { "same@NS": {}, "other@NS": { sets: { greeting: "ours" } } },
    });
    await installByHand(project, "same");
    await installByHand(project, "other");
    const refusal = await project.fails("up --yes", /release other@NS is deployed already.*\s+hint: .*--adopt/);
    assert.deepEqual(changedLines(refusal.stdout), ["- greeting: hello", "+ greeting: ours"]);
    assert.equal((await project.revisions()).length, 2);

    await project.ok("up --yes --adopt");
    assert.deepEqual((await project.revisions()).sort(), ["other.v1", "other.v2", "same.v1"]);
  });

  test("with the state lost, what this stack deployed is taken back without --adopt", async () => {
    const project = new Project(cluster).stack({ releases: { "api@NS": {} } });
    await project.ok("up --yes");
    rmSync(join(project.dir, ".specwave"), { recursive: true });
    await project.stack({ releases: { "api@NS": { sets: { greeting: "new" } } } }).ok("up --yes");
    assert.equal((await project.configMap("api")).data.greeting, "new");
  });

  test("a change of engine, a wrong passphrase and a state of a newer format are refused", async () => {
    const project = new Project(cluster).stack({ releases: { "api@NS": {} } });
    await project.ok("up --yes");
    await project.fails("diff", /incorrect passphrase[\s\S]*hint: set PULUMI_CONFIG_PASSPHRASE/, {
      PULUMI_CONFIG_PASSPHRASE: "other",
    });
    project.stack({ releases: { "api@NS": { engine: "kubernetes" } } });
    await project.fails("up --yes --prune", /engine cannot change from "helm" to "kubernetes"/);

    const file = join(project.dir, ".specwave/state/.pulumi/stacks/specwave/dev.json");
    writeFileSync(file, readFileSync(file, "utf8").replaceAll('{\\"format\\":1,\\"facts', '{\\"format\\":99,\\"facts'));
    await project.fails("down --yes", /written by a newer specwave/);
    assert.deepEqual(await project.revisions(), ["api.v1"]);
  });
});

describe("a service's hosts", { ...requires(PULUMI), ...needsHost }, () => {
  let hosts;
  let project;
  const stack = (level) => ({
    services: {
      inventory: "hosts.ini",
      specs: [{ name: "api", group: "web", environments: { LEVEL: level }, deploy: { probe: { stable: 0 } } }],
    },
  });
  const inventory = (...members) => ({
    "hosts.ini": `[web]\n${members.map((host) => host.inventoryLine).join("\n")}\n`,
  });
  const levels = () =>
    Promise.all(hosts.map(async (host) => /LEVEL="?(\w+)/.exec(await host.run("cat /etc/api/environment"))[1]));

  before(async () => {
    hosts = await Promise.all(["web1", "web2"].map((name) => startHost({ name })));
    await Promise.all(hosts.map((host) => host.write("/usr/bin/api", SLEEPER, "0755")));
    project = new Project(undefined, inventory(...hosts));
    // With no passphrase, a key of the user's own encrypts the local state.
    project.env.PULUMI_CONFIG_PASSPHRASE = undefined;
    await project.stack(stack("one")).ok("up --yes");
  });
  after(() => Promise.all(hosts.map((host) => host.stop())));

  test("--limit leaves the other hosts pending, and the next `up` takes only those", async () => {
    await project.stack(stack("two")).fails("up --yes --limit web9", /--limit web9 matches no host/);
    assert.match((await project.ok("up --yes --limit web[0]")).stdout, /^pending +service api .*web2/m);
    assert.deepEqual(await levels(), ["two", "one"]);
    const pid = await mainPid(hosts[0], "api");
    await project.ok("up --yes");
    assert.deepEqual(await levels(), ["two", "two"]);
    assert.equal(await mainPid(hosts[0], "api"), pid);
  });

  test("a host that leaves the group keeps the service until --prune is given", async () => {
    writeFiles(project.dir, inventory(hosts[0]));
    await project.fails("up --yes", /would remove:\s+service api from host web2/);
    assert.notEqual(await mainPid(hosts[1], "api"), "0");

    // The host loses the service last, and only in a run where all else succeeds.
    const beside = (command) => {
      const { services } = stack("two");
      const other = {
        name: "other",
        group: "web",
        exec: { start: "/usr/bin/api" },
        deploy: { before_restart: command },
      };
      return { services: { ...services, specs: [...services.specs, other] } };
    };
    await project.stack(beside("false")).fails("up --yes --prune", /^pending +service api .*web2/m);
    assert.notEqual(await mainPid(hosts[1], "api"), "0");
    assert.match((await project.stack(beside("true")).ok("up --yes --prune")).stdout, /^updated +service api /m);
    assert.equal(await mainPid(hosts[1], "api"), "0");
    await project.stack(stack("two")).ok("up --yes --prune");
  });

  test("an unreachable host stops the rollout, unless --skip-unreachable leaves it pending", async () => {
    writeFiles(project.dir, inventory(...hosts));
    await hosts.pop().stop();
    await project.stack(stack("three")).fails("up --yes", /^failed +service api .*web2/m);
    assert.deepEqual(await levels(), ["two"]);
    assert.match((await project.ok("up --yes --skip-unreachable")).stdout, /^pending +service api .*web2/m);
    assert.deepEqual(await levels(), ["three"]);
  });
});
