import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec } from "../../../src/core/exec.ts";
import { initRepository } from "../../support/git.ts";
import { isolatedEnv, ROOT, tempProject, writeFiles } from "../../support/project.ts";
import { addPulumiProgram, PULUMI } from "../../support/pulumi.ts";
import { requires, unavailable } from "../../support/tools.ts";
import { Project } from "./project.ts";

// These services have one host, which ssh never dials. It stays pending, and the state is written all the same.
const HOSTS = { "hosts.ini": "[web]\nw1.invalid ansible_ssh_common_args='-o ProxyCommand=false'\n" };
const UP = "up --yes --skip-unreachable";

const services = (...specs) => ({
  services: { inventory: "hosts.ini", specs: specs.map((spec) => ({ group: "web", ...spec })) },
});
const offline = (...specs) => new Project(undefined, HOSTS).stack(services(...specs));
const stateFile = ({ dir }) => join(dir, ".specwave/state/.pulumi/stacks/specwave/dev.json");
const needsDb = (optional = false) => ({ needs: { services: { db: { optional } } } });

/** Puts a script before the real `pulumi`, which the script finds as `$REAL`. */
function wrapPulumi(project, script) {
  const bin = tempProject({ pulumi: `#!/bin/sh\nREAL=${findTool(PULUMI)}\n${script}\nexec "$REAL" "$@"\n` });
  chmodSync(join(bin, "pulumi"), 0o755);
  return { PATH: `${bin}:${project.env.PATH}` };
}

describe("a damaged state", requires(PULUMI), () => {
  test("with an edge to nothing, is named and mended, and keeps its units", async () => {
    const project = offline({ name: "db" }, { name: "api", ...needsDb() });
    await project.ok(UP);
    const state = JSON.parse(readFileSync(stateFile(project), "utf8"));
    const { latest } = state.checkpoint;
    latest.resources = latest.resources.filter(({ urn }) => !urn.endsWith("::db")).reverse();
    writeFileSync(stateFile(project), JSON.stringify(state));
    for (const command of ["diff", "down --yes"])
      await project.fails(command, /specwave\/dev\.json\) is damaged: .*\s+hint: run `specwave repair -s dev`/);
    assert.match((await project.ok("repair")).stdout, /api refers to db, which is not in the state/);
    assert.deepEqual(await project.actions(), { "service:db": "create", "service:api": "update" });
    await project.ok(UP);
    assert.match((await project.ok("repair")).stdout, /is sound/);
  });

  test("that is cut short gets its last good copy back, or else starts empty", async () => {
    const project = offline({ name: "api" });
    await project.ok(UP);
    const cut = () => [stateFile(project), `${stateFile(project)}.bak`].map((file) => truncateSync(file, 50));
    cut();
    await project.fails("status", /dev\.json\) is damaged: its file is cut short.*\s+hint: run `specwave repair/);
    writeFiles(project.dir, { ".specwave/state/.pulumi/locks/organization/specwave/dev/cut.json": "" });
    await project.fails("repair", /locked by a run that could not write its name/);
    await project.ok("unlock --yes");
    assert.match((await project.ok("repair")).stdout, /its last good copy, \S+, takes its place/);
    assert.match((await project.ok("diff")).stdout, /service api: update\s+starts \S+\s+the last run was killed/);

    cut();
    for (const path of [`${stateFile(project)}.good`, join(project.dir, ".specwave/state/.pulumi/history")])
      rmSync(path, { recursive: true });
    assert.match((await project.ok("repair")).stdout, /no good copy is left/);
    assert.match((await project.ok(UP)).stdout, /service api: create/);
  });

  test("does not outlast the run that cut it", async () => {
    const project = offline({ name: "api" });
    await project.ok(UP);
    const file = stateFile(project);
    const cutting = wrapPulumi(project, `[ "$1" = up ] && { : >${file}; : >${file}.bak; exit 1; }`);
    await project
      .stack(services({ name: "api", environments: { A: "b" } }))
      .fails(UP, /its last good copy is back/, cutting);
    assert.match((await project.ok(UP)).text, /recovering from a run that was killed at service api/);
  });

  // Pulumi tries again for over a minute before it gives up.
  const isWanted = process.env.FAULTS === "all";
  const fullDisk =
    isWanted && process.getuid() !== 0
      ? unavailable("a tmpfs needs root")
      : { skip: !isWanted && "FAULTS=all runs it" };
  test("is not what a really full disk leaves", fullDisk, async (t) => {
    const project = offline({ name: "api" }, { name: "web" });
    const folder = join(project.dir, ".specwave/state");
    mkdirSync(folder, { recursive: true });
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m", "none", folder]);
    t.after(() => execFileSync("umount", [folder]));
    await project.ok(UP);
    assert.throws(() => writeFileSync(join(folder, "fill"), Buffer.alloc(1 << 20)), /ENOSPC/);
    await project.fails(UP, /the disk is full/);
    execFileSync("truncate", ["-s", "-32K", join(folder, "fill")]);
    project.stack(services({ name: "api", environments: { A: "{{ range(9000) | join }}" } }, { name: "web" }));
    await project.fails(UP, /no space left/);
    rmSync(join(folder, "fill"));
    assert.match((await project.ok(UP)).stdout, /service web: update/);
  });
});

describe("a state's backend", requires(PULUMI), () => {
  test("that two repositories share is changed only by the one that deployed, until the other claims it", async () => {
    const shared = { PULUMI_BACKEND_URL: `file://${tempProject()}` };
    const [billing, search] = ["billing", "search"].map((name) => {
      const project = offline({ name });
      initRepository(project.dir, `https://git.example.com/${name}.git`);
      Object.assign(project.env, shared);
      return project;
    });
    await billing.ok(UP);
    for (const command of ["diff", `${UP} --prune`, "down --yes", "forget --all --yes"])
      await search.fails(command, /project specwave was deployed from another repository \(git.example.com\/billing\)/);
    await search.fails("repair --claim", /add --yes/);
    await search.ok("repair --claim --yes");
    assert.deepEqual(await search.actions(), { "service:search": "create", "service:billing": "remove" });
  });

  test("is edited by `down` and `forget` only in runs that hold its lock from the read to the write", async () => {
    const project = offline({ name: "db" }, { name: "api", ...needsDb(true) }, { name: "web" });
    const watching = wrapPulumi(project, `echo "$1 $2" >>${project.dir}/calls`);
    await project.ok(UP);
    assert.match((await project.ok("down --yes --skip-unreachable db web", watching)).stdout, /2 removed, 1 unchanged/);
    await project.ok("forget --yes api", watching);
    assert.doesNotMatch(readFileSync(join(project.dir, "calls"), "utf8"), /import|^state/m);
    assert.match((await project.ok("status")).stdout, /^dev: 3 not deployed$/m);
  });

  test("takes no salt from a laptop's run, nor from a file that holds one", async () => {
    const project = offline({ name: "api" });
    addPulumiProgram(project.dir);
    await project.ok(UP, { PULUMI_CONFIG_PASSPHRASE: undefined });
    assert.equal(existsSync(join(project.dir, "Pulumi.dev.yaml")), false);

    const salt = readFileSync(join(project.dir, ".specwave/config/dev/Pulumi.dev.yaml"), "utf8");
    const committed = `${salt}config:\n  specwave:size: small\n`;
    writeFiles(project.dir, { "Pulumi.dev.yaml": committed });
    const team = { PULUMI_BACKEND_URL: `file://${tempProject()}`, PULUMI_CONFIG_PASSPHRASE: "the team's" };
    await project.ok(UP, team);
    await project.fails("diff", /incorrect passphrase/, { ...team, PULUMI_CONFIG_PASSPHRASE: "a slip" });
    assert.equal(readFileSync(join(project.dir, "Pulumi.dev.yaml"), "utf8"), committed);
  });

  test("knows a stack by its full name too, and is reached past a proxy that refuses loopback", async (t) => {
    const proxy = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    t.after(() => proxy.close());
    const project = offline({ name: "api" });
    const proxied = {
      https_proxy: `http://127.0.0.1:${proxy.address().port}`,
      no_proxy: undefined,
      NO_PROXY: undefined,
    };
    await project.ok(`${UP} -s organization/dev`, proxied);
    assert.match((await project.ok("status -s organization/specwave/dev")).stdout, /service api/);
    addPulumiProgram(
      project.dir,
      'import { Platform } from "specwave/pulumi";\nexport const all = new Platform("platform").urn;\n',
    );
    assert.match((await project.ok("diff", proxied)).stdout, /service api: update/);
  });

  test("is left unlocked by a run whose reader goes away", async () => {
    const project = offline({ name: "api" });
    const line = `"$0" ${join(ROOT, "bin/specwave.js")} ${UP} 2>&1 | sed '/to create/q'; exit "\${PIPESTATUS[0]}"`;
    const options = { cwd: project.dir, env: { ...isolatedEnv(), ...project.env } };
    assert.equal((await exec("bash", ["-c", line, process.execPath], options)).code, 0);
    const locks = readdirSync(join(project.dir, ".specwave/state/.pulumi/locks"), { recursive: true });
    assert.deepEqual(
      locks.filter((name) => name.endsWith(".json")),
      [],
    );
    assert.deepEqual(await project.actions(), { "service:api": "update" });
  });
});
