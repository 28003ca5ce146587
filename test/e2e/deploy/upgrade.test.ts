// Today's specwave on what the first release stored. test/cases/ac92a71/README.md says how those files were made.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { sshConfigFor, startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, writeFiles } from "../../support/project.ts";
import { environmentOf, exists, pidOf } from "../../support/services.ts";
import { changedLines, needsCluster, Project, until, useCluster } from "./project.ts";

const CASE = join(ROOT, "test/cases/ac92a71");
const stored = (name) => readFileSync(join(CASE, name), "utf8");

/** The project, with a state that names this cluster. */
async function projectWith(cluster, state, namespace) {
  const project = Object.assign(new Project(cluster), { namespace });
  cpSync(join(CASE, "project"), project.dir, { recursive: true });
  const { uid } = (await cluster.api.call("GET", "/api/v1/namespaces/kube-system")).metadata;
  writeFiles(project.dir, {
    ".specwave/state/.pulumi/meta.yaml": "version: 1\n",
    ".specwave/state/.pulumi/stacks/specwave/dev.json": stored(state)
      .replaceAll("$SERVER", cluster.server)
      .replaceAll("$UID", uid),
  });
  return project;
}

async function restoreCluster({ api }) {
  await api.call("POST", "/api/v1/namespaces", { metadata: { name: "upgraded" } });
  for (const [path, objects] of Object.entries(JSON.parse(stored("cluster.json"))))
    for (const object of objects) await api.call("POST", path, object);
  const deployment = "/apis/apps/v1/namespaces/upgraded/deployments/api";
  await until("its pod is ready", async () => (await api.call("GET", deployment)).status.availableReplicas);
}

async function restoreHost(host) {
  await host.run("useradd --system --user-group worker");
  for (const { path, mode, owner, text } of JSON.parse(stored("host.json"))) {
    await (text === undefined ? host.run(`install -d -m ${mode} ${path}`) : host.write(path, text, mode));
    await host.run(`chown ${owner} ${path}`);
  }
  await host.run("systemctl daemon-reload && systemctl enable --now worker");
}

describe("a stack that the first release deployed, one step after another", { ...needsCluster, ...needsHost }, () => {
  const cluster = useCluster();
  let host;
  let project;
  before(async () => {
    host = await startHost();
    [project] = await Promise.all([
      projectWith(cluster, "state.json", "upgraded"),
      restoreCluster(cluster),
      restoreHost(host),
    ]);
    cpSync(join(CASE, "plan"), join(project.dir, "plan"), { recursive: true });
    writeFiles(project.dir, { ssh_config: sshConfigFor(host) });
  });
  after(() => host?.stop());

  test("its state and its saved plan give an empty diff, with and without a look at the cluster and the host", async () => {
    for (const flags of ["", "--plan plan", "--no-refresh", "--no-refresh --plan plan"]) {
      const { text } = await project.ok(`diff --detailed-exitcode ${flags}`);
      assert.doesNotMatch(text, /not checked/i);
    }
  });

  test("`up` makes no revision and no restart", async () => {
    const [pid, secrets] = [await pidOf(host, "worker"), await project.revisions()];
    await project.ok("up --yes --plan plan");
    assert.equal(await pidOf(host, "worker"), pid);
    assert.deepEqual(await project.revisions(), secrets);
  });

  test("the first edit masks the old line, which that release may have stored in clear though it was secret", async () => {
    writeFiles(project.dir, { "values.yml": "greeting: first\n" });
    const { stdout } = await project.ok("up --yes");
    assert.match(changedLines(stdout).join("\n"), /^- greeting: '\[secret \w+\]'\n\+ greeting: first$/);
  });

  test("the next edit shows as its line alone, and the secrets stay as they are", async () => {
    writeFiles(project.dir, { "values.yml": "greeting: edited\n" });
    const { stdout, text } = await project.ok("up --yes");
    assert.deepEqual(changedLines(stdout), ["- greeting: first", "+ greeting: edited"]);
    assert.doesNotMatch(text + project.stored(), /not-a-real/);
    assert.deepEqual((await project.configMap("api")).data, {
      greeting: "edited",
      url: "postgres://app:not-a-real-password@db/app",
    });
  });

  test("the host's records give the history, and a rollback to a revision in them", async () => {
    assert.match((await project.ok("history worker")).stdout, /^ *1 .*tester.*\n *2 .*tester/m);
    await project.ok("rollback worker --yes");
    const { LEVEL, TOKEN } = await environmentOf(host, "worker");
    assert.deepEqual({ LEVEL, TOKEN }, { LEVEL: "debug", TOKEN: "not-a-real-token" });
  });

  test("`down` removes all that those records claim", async () => {
    await project.ok("down --yes");
    assert.equal(await project.configMap("api"), undefined);
    for (const path of ["/etc/worker/worker.conf", "/etc/worker/secrets", "/etc/systemd/system/worker.service"])
      assert.equal(await exists(host, path), false, path);
  });
});

describe("a state that the first release damaged, by removing a need after a failure", needsCluster, () => {
  const cluster = useCluster();

  test("is named and mended, and keeps its units", async () => {
    const project = await projectWith(cluster, "damaged-state.json", "damaged");
    project.stack({ releases: { "new@NS": {}, "web@NS": { needs: { releases: { "new@NS": {} } } } } });
    await project.fails("diff", /dev\.json\) is \w+: web@NS refers to old@NS.*\s+hint: run `specwave repair -s dev`/);
    assert.match((await project.ok("repair")).text, /web@NS refers to old@NS, which is not in the state/);
    assert.deepEqual(await project.actions("--no-refresh"), { "release:new@NS": "update", "release:web@NS": "update" });
    await project.ok("up --yes");
    assert.deepEqual(await project.actions(), {});
  });
});
