import assert from "node:assert/strict";
import { chmodSync, cpSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, tempProject, writeFiles } from "../../support/project.ts";
import { addPulumiProgram } from "../../support/pulumi.ts";
import { changedLines, mainPid, needsCluster, Project, SLEEPER, unitEvents, useCluster } from "./project.ts";

const stack = ({ replicaCount = 1, level = "info", password = "first-canary", needs = "api@NS" } = {}) => ({
  releases: {
    "api@NS": { needs: { matchLabels: { tier: "db" } }, sets: { replicaCount, random: true } },
    "db@NS": { labels: { tier: "db" }, sets: { greeting: "secret:chart-canary" } },
  },
  services: {
    inventory: "hosts.ini",
    specs: [
      {
        name: "uploader",
        group: "web",
        needs: { releases: { [needs]: {} } },
        environments: { HOST: "{{ inventory_hostname }}", LOG_LEVEL: level },
        secrets: { PASSWORD: `secret:${password}` },
      },
    ],
  },
});

describe("a database, an API and a service, one step after another", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  let project;

  before(async () => {
    host = await startHost({ name: "web1" });
    await host.write("/usr/bin/uploader", SLEEPER, "0755");
    project = new Project(cluster, { "hosts.ini": `[web]\n${host.inventoryLine}\n` });
    addPulumiProgram(project.dir);
  });
  after(() => host?.stop());

  test("a spec that does not render, an unknown need, a cycle and a broken chart each stop the run before any change", async () => {
    await project.stack(stack({ level: "{{ nope }}" })).fails("up --yes", /stacks\/dev\.yml:\d+.*nope/);
    await project.stack(stack({ needs: "apj@NS" })).fails("up --yes", /does not define\s+hint: did you mean "api@NS"/);
    const cyclic = stack();
    cyclic.releases["db@NS"].needs = { services: { uploader: {} } };
    await project.stack(cyclic).fails("up --yes", /needs form a cycle: .* -> .* -> .* -> /);
    await project.stack(stack({ replicaCount: "[" })).fails("up --yes", /release api@NS/);

    const bare = await project.stack(cyclic).pulumi("up --yes --skip-preview");
    assert.notEqual(bare.code, 0);
    assert.match(bare.text, /needs form a cycle/);
    assert.doesNotMatch(bare.text, /^\s+at .*:\d+:\d+/m);
    assert.deepEqual(await project.revisions(), []);
  });

  test("without a terminal and without --yes, `up` shows the changes and makes none", async () => {
    await project.stack(stack()).fails("up", /3 to create[\s\S]*no terminal to ask on/);
    assert.deepEqual(await project.revisions(), []);
  });

  test("they deploy in the order of their needs, and the process has the rendered environment", async () => {
    const run = await project.ok("up --yes --log-level debug");
    assert.deepEqual(unitEvents(run), [
      "db started",
      "db ok",
      "api started",
      "api ok",
      "uploader started",
      "uploader ok",
    ]);
    assert.deepEqual(await project.revisions(), ["db.v1", "api.v1"]);
    const environment = (await host.run(`cat /proc/${await mainPid(host, "uploader")}/environ`)).split("\0");
    for (const line of ["HOST=web1", "LOG_LEVEL=info", "PASSWORD=first-canary"]) assert.ok(environment.includes(line));
    assert.equal((await project.configMap("db")).data.greeting, "chart-canary");
    assert.doesNotMatch(run.text + project.stored(), /-canary/);
  });

  test("the state holds neither the project's path nor specwave's", () => {
    // Pulumi itself notes which line of code made each resource, and never compares it.
    const stored = project.stored().replace(/"sourcePosition": ?"[^"]*"/g, "");
    for (const path of [project.dir, ROOT]) assert.ok(!stored.includes(path), path);
  });

  test("a second `up` starts no Helm and restarts nothing, though a chart calls randAlphaNum", async () => {
    const trap = tempProject({ helm: '#!/bin/sh\ntouch "$(dirname "$0")/started"\nexit 1\n' });
    chmodSync(join(trap, "helm"), 0o755);
    const env = { PATH: [trap, project.env.PATH].join(delimiter) };
    const pid = await mainPid(host, "uploader");
    assert.match((await project.ok("up --yes", env)).stdout, /no changes, 3 unchanged/);
    const bare = await project.pulumi("up --yes --skip-preview --expect-no-changes", env);
    assert.equal(bare.code, 0, bare.text);
    assert.ok(!existsSync(join(trap, "started")));
    assert.deepEqual(await project.revisions(), ["db.v1", "api.v1"]);
    assert.equal(await mainPid(host, "uploader"), pid);
  });

  test("where the checkout lies is not a change", async () => {
    const moved = Object.assign(new Project(cluster), { namespace: project.namespace });
    cpSync(project.dir, moved.dir, { recursive: true });
    await moved.ok("diff --detailed-exitcode");
  });

  test("after an edit of a value, both previews show that manifest line alone, and `up` touches only that release", async () => {
    project.stack(stack({ replicaCount: 3 }));
    const diff = await project.run("diff --detailed-exitcode");
    assert.equal(diff.code, 2, diff.text);
    assert.deepEqual(changedLines(diff.stdout), ["- replicas: 1", "+ replicas: 3"]);
    const { text } = await project.pulumi("preview --diff");
    assert.match(text, /Deployment\/NS\/api[\s\S]*~ 1 to update/);
    assert.deepEqual(changedLines(text), changedLines(diff.stdout));
    assert.doesNotMatch(text, /ConfigMap|image|revision|digest|\[secret\]/);

    const pid = await mainPid(host, "uploader");
    assert.deepEqual(unitEvents(await project.ok("up --yes")), ["api started", "api ok"]);
    assert.deepEqual((await project.revisions()).sort(), ["api.v1", "api.v2", "db.v1"]);
    assert.equal(await mainPid(host, "uploader"), pid);
  });

  test("after an edit of a variable, both show that environment line alone, and bare `pulumi up` applies it", async () => {
    project.stack(stack({ replicaCount: 3, level: "debug" }));
    const lines = changedLines((await project.ok("diff")).stdout);
    assert.match(lines.join("\n"), /^- LOG_LEVEL="?info"?\n\+ LOG_LEVEL="?debug"?$/);
    assert.deepEqual(changedLines((await project.pulumi("preview --diff")).stdout), lines);

    const bare = await project.pulumi("up --yes --skip-preview");
    assert.equal(bare.code, 0, bare.text);
    assert.match(await host.run(`cat /proc/${await mainPid(host, "uploader")}/environ`), /LOG_LEVEL=debug/);
    assert.equal((await project.revisions()).length, 3);
  });

  test("a changed secret shows as a changed line, and in clear only on request", async () => {
    project.stack(stack({ replicaCount: 3, level: "debug", password: "second-canary" }));
    const diff = await project.ok("diff");
    assert.match(
      changedLines(diff.stdout).join("\n"),
      /^- PASSWORD=.*\[secret \w+\].*\n\+ PASSWORD=.*\[secret \w+\].*$/,
    );
    assert.doesNotMatch(diff.text, /canary/);
    const revealed = changedLines((await project.ok("diff --show-sensitive-diffs")).stdout);
    assert.match(revealed.join("\n"), /^- PASSWORD="?first-canary"?\n\+ PASSWORD="?second-canary"?$/);
    project.stack(stack({ replicaCount: 3, level: "debug" }));
  });

  test("a refreshing preview names a deleted ConfigMap and an edited unit file, and `up --refresh` repairs both", async () => {
    await project.configMap("db", "DELETE");
    await host.run("echo 'Nice=5' >> /etc/systemd/system/uploader.service");
    assert.deepEqual(await project.actions("--no-refresh"), {});
    for (const { text } of [await project.ok("diff --refresh"), await project.pulumi("preview --refresh --diff")]) {
      assert.match(text, /ConfigMap\/NS\/db/);
      assert.match(text, /uploader\.service[\s\S]*- Nice=5/);
    }
    await project.ok("up --yes --refresh");
    assert.equal((await project.configMap("db")).data.greeting, "chart-canary");
    assert.doesNotMatch(await host.run("cat /etc/systemd/system/uploader.service"), /Nice=5/);
    assert.deepEqual(await project.actions("--refresh"), {});
  });

  test("`down` removes them in reverse, even when the stack no longer builds", async () => {
    writeFiles(project.dir, { "stacks/dev.yml": "releases: [" });
    const run = await project.ok("down --yes");
    assert.deepEqual(unitEvents(run), [
      "uploader started",
      "uploader ok",
      "api started",
      "api ok",
      "db started",
      "db ok",
    ]);
    assert.deepEqual(await project.revisions(), []);
    assert.equal(await mainPid(host, "uploader"), "0");
  });
});
