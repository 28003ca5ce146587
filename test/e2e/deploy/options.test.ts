import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { initRepository } from "../../support/git.ts";
import { needsHost } from "../../support/hosts.ts";
import { writeFiles } from "../../support/project.ts";
import { requires } from "../../support/tools.ts";
import { accessTo, Program } from "./program.ts";
import { changedLines, mainPid, needsCluster, unitEvents, useCluster } from "./project.ts";

describe("names, options and commands in a program of the user's own", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  before(async () => {
    host = await startHost({ name: "web1" });
  });
  after(() => host?.stop());

  test("`ignoreChanges` keeps what is deployed, and `aliases` gives a unit another Pulumi name", async () => {
    const hosts = JSON.stringify({ web1: accessTo(host) });
    const body = (value, names, options) => `
new Release("${names[0]}", { release: "api@NS", chart, sets: { replicaCount: ${value}, greeting: "g${value}" } }, ${options[0]});
new Service("peer", { hosts: ${hosts}, cli: true, ports: { http: 82 } });
new Service("${names[1]}", {
  service: "kept",
  hosts: ${hosts},
  exec: { start: "/bin/sleep infinity" },
  environments: { A: pulumi.secret("a${value}"), PEER: "{{ ports.peer.http }}" },
}, ${options[1]});`;
    const program = await Program.create(cluster, body(2, ["api-old", "kept-old"], ["{}", "{}"]));
    await program.bare("up --yes --skip-preview");
    const pid = await mainPid(host, "kept");

    const options = [
      '{ ignoreChanges: ["sets.replicaCount"], aliases: [{ name: "api-old" }] }',
      '{ ignoreChanges: ["environments.A"], aliases: [{ name: "kept-old" }] }',
    ];
    program.write(body(5, ["api@NS", "kept"], options));
    assert.deepEqual(changedLines((await program.ok("diff")).stdout), ["- greeting: g2", "+ greeting: g5"]);
    await program.bare("up --yes --skip-preview");
    const { spec } = await cluster.api.call("GET", `/apis/apps/v1/namespaces/${program.namespace}/deployments/api`);
    assert.deepEqual([spec.replicas, await program.revisions()], [2, ["api.v1", "api.v2"]]);
    assert.equal(await host.run("cat /etc/kept/environment"), 'A="a2"\nPEER="82"\n');
    assert.equal(await mainPid(host, "kept"), pid);

    program.write(body(5, ["api@NS", "kept"], ['{ ignoreChanges: ["sets.replicaCont"] }', options[1]]));
    await program.bareFails("preview", /`ignoreChanges` has "sets.replicaCont", where the arguments have no value/);

    // Without an alias, the new name takes over what runs, and only the old record goes.
    program.write(
      body(5, ["api-new", "kept-new"], ["{}", "{}"]).replace('"a5"', '"a2"').replace("Count: 5", "Count: 2"),
    );
    const actions = { "release:api-new": "adopt", "service:kept-new": "adopt" };
    assert.deepEqual(await program.actions(), { ...actions, "release:api@NS": "rename", "service:kept": "rename" });
    await program.bare("up --yes --skip-preview");
    assert.deepEqual([await program.revisions(), await mainPid(host, "kept")], [["api.v1", "api.v2"], pid]);

    program.write(body(5, ["api@NS", "kept"], options).replaceAll("-old", "-new"));
    await program.bare("up --yes --skip-preview");
    await program.bare("destroy --yes --skip-preview");
    assert.deepEqual(await program.revisions(), []);
    assert.notEqual((await host.tryRun("test -e /etc/systemd/system/kept.service")).code, 0);
  });

  test("a hold and `protect` on a former name stop the unit that takes its place", async () => {
    const hosts = JSON.stringify({ web1: accessTo(host) });
    const body = (word, guarded = 'new Service("guarded", quiet, { protect: true });') => `
const quiet = { hosts: ${hosts}, cli: true, environments: { A: "${word}" } };
new Release("db-${word}", { release: "db@NS", chart, sets: { greeting: "${word}" } });
${guarded}`;
    const program = await Program.create(cluster, body("old"));
    await program.bare("up --yes --skip-preview");
    await program.ok("hold db --reason hotfix");
    program.write(body("new"));
    assert.match((await program.ok("diff")).text, /release db-new: adopt \(waits\)/);
    await program.bareFails("up --yes --skip-preview", /release db-new: its change waits, as it is held/);
    assert.equal((await program.configMap("db")).data.greeting, "old");

    program.write(body("old", 'new Service("heir", { ...quiet, renamed_from: "guarded" });'));
    await program.bareFails("up --yes --skip-preview", /renamed from service guarded, which is protected/);
    assert.equal(await host.run("ls -d /etc/guarded /etc/heir 2>/dev/null || true"), "/etc/guarded\n");
  });

  test("`--set`, `lock` and `manifests` reach the releases that stand alone", requires("git"), async () => {
    const body = `new Release("api@NS", { chart });
new Release("api-eu", { release: "api@NS-eu", chart: { name: "git+file://" + process.cwd() + "//chart" } });`;
    const program = await Program.create(cluster, body);
    initRepository(program.dir);
    assert.match((await program.ok("lock")).stdout, /^git\+file:.*\/\/chart +[\da-f]{40}.*\nLocked 1 chart/);
    const { stdout } = await program.ok("manifests --set api-eu:greeting=set");
    assert.deepEqual(
      program
        .plain(stdout)
        .match(/(?<=# Release: ).*(?=\n.*\nkind: ConfigMap)|(?<=greeting: ).*/g)
        .sort(),
      ["api-eu", "api@NS", "hello", "set"],
    );

    program.write(`${body}\nnew Platform("platform");`).stack({ releases: { "db@NS": {} } });
    assert.match((await program.ok("lock")).stdout, /Locked 1 chart/);
    const { changes } = JSON.parse(
      (await program.ok("diff --json --set api@NS:greeting=alone --set db:greeting=within")).stdout,
    );
    const greetings = changes.map(
      ({ unit, entries }) => `${unit} ${/greeting: (\w+)/.exec(JSON.stringify(entries))[1]}`,
    );
    assert.deepEqual(greetings.map((each) => program.plain(each)).sort(), [
      "release:api-eu hello",
      "release:api@NS alone",
      "release:db@NS within",
    ]);
  });

  test("`init` sets the project up, and the commands work on its units, which have a cluster of their own", async () => {
    const body = (greeting, comment = "") => `import { readFileSync } from "node:fs";
const cluster = new Cluster("eu", { kubeconfig: readFileSync("${cluster.kubeconfig}", "utf8") + "${comment}" });
const db = new Release("db@NS", { cluster, chart });
new Release("api-eu", { release: "api@NS", cluster, chart, labels: { tier: "api" }, needs: [db], sets: { greeting: "${greeting}" } });
new Release("idle@NS", { cluster, chart });`;
    const program = await Program.create(cluster, body("one"));
    const project =
      "name: specwave # mine\nmain: index.ts\nruntime:\n  name: nodejs\n  options: { typescript: false, nodeargs: --import tsx }\n";
    writeFiles(program.dir, { "Pulumi.yaml": project, "no-cluster": "{}" });
    program.env.KUBECONFIG = join(program.dir, "no-cluster");
    await program.fails("doctor", /failed +plugin +Pulumi.yaml has no `plugins` entry/);
    assert.match((await program.ok("init --yes")).stdout, /^ {2}edit +Pulumi.yaml\n\n/);
    const entry = "plugins:\n  providers:\n    - { name: specwave, path: node_modules/specwave/bin }\n";
    assert.equal(readFileSync(join(program.dir, "Pulumi.yaml"), "utf8"), project + entry);
    assert.match((await program.ok("doctor")).stdout, /ok +program +runs for the stack dev, and has 3 units/);

    await program.fails("up --yes -l tier=api", /release api-eu needs release db@NS, which the selection leaves out/);
    const first = await program.ok("up --yes -l tier=api --include-needs");
    assert.deepEqual(unitEvents(first), ["db started", "db ok", "api-eu started", "api-eu ok"]);
    await program.ok("up --yes api --set api:greeting=two");
    assert.equal((await program.configMap("api")).data.greeting, "two");

    await program.ok("rollback api@NS --yes");
    assert.equal((await program.configMap("api")).data.greeting, "one");
    await program.ok("hold db --reason maintenance");
    assert.match(
      (await program.run("status")).text,
      /release api-eu: it is held.*\nrelease db@NS: it is held.*maintenance/,
    );
    const retried = await program.write(body("one", " # rotated")).ok("diff --set api:greeting=two");
    assert.match(retried.text, /release api-eu: update \(waits\)/);

    await program.ok("unhold db");
    await program.ok("down --yes");
    assert.deepEqual(await program.revisions(), []);
  });
});
