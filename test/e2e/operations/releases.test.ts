import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { writeFiles } from "../../support/project.ts";
import { needsCommandPlugin } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";
import { changedLines, needsCluster, Project, useCluster } from "../deploy/project.ts";
import { json } from "./estate.ts";

const states = async (project, flags = "") =>
  Object.fromEntries((await json(project, `status ${flags}`)).units.map(({ unit, state }) => [unit, state]));

describe("looking at releases, and going back", needsCluster, () => {
  const cluster = useCluster();
  const api = (greeting) => ({ needs: { releases: { "db@NS": {} } }, labels: { tier: "api" }, sets: { greeting } });
  const stack = (greeting) => ({ releases: { "db@NS": { protect: true }, "api@NS": api(greeting) } });
  let project;

  test("rollback brings back a release whose chart is gone, and diff then shows the way forward", async () => {
    project = new Project(cluster);
    await project.stack(stack("first")).ok("up --yes", { GITHUB_ACTOR: "ci" });
    await project.stack(stack("second")).ok("up --yes", { GITHUB_ACTOR: "ci" });
    renameSync(join(project.dir, "chart"), join(project.dir, "gone"));
    await project.fails("rollback api --to 9 --yes", /api has no revision 9/);
    await project.ok(`rollback api --yes --kube-config ${cluster.kubeconfig}`, { KUBECONFIG: "", GITHUB_ACTOR: "ops" });
    assert.equal((await project.configMap("api")).data.greeting, "first");
    const { revisions } = await json(project, "history api");
    assert.deepEqual(
      revisions.map(({ number, user, outcome }) => `${number} ${user} ${outcome}`),
      ["1 ci superseded", "2 ci superseded", "3 ops deployed (rollback to 1)"],
    );

    renameSync(join(project.dir, "gone"), join(project.dir, "chart"));
    await project.ok("unhold api");
    const { stdout } = await project.ok("up --yes");
    assert.deepEqual(changedLines(stdout), ["- greeting: first", "+ greeting: second"]);
    assert.equal((await project.configMap("api")).data.greeting, "second");
  });

  test("status finds drift, takes a selection, and fails on what may be another cluster", async () => {
    await project.configMap("api", "DELETE");
    assert.deepEqual(await states(project), { "release:api@NS": "drifted", "release:db@NS": "deployed" });
    assert.deepEqual(await states(project, "-l tier=api"), { "release:api@NS": "drifted" });
    const noConfig = { KUBECONFIG: join(project.dir, "none") };
    assert.match((await project.ok("status", noConfig)).text, /^release db@NS +unreachable/m);
    const elsewhere = `--kube-api-server ${cluster.server.replace("127.0.0.1", "localhost")}`;
    await project.fails(`status ${elsewhere}`, /^release db@NS +unknown.*the kubeconfig now points to/ms, noConfig);
    await project.ok("up --yes");
  });

  test("a protected release that another needs can be forgotten, and stays installed", async () => {
    const revisions = await project.revisions();
    await project.fails("forget db", /release db@NS \(protected\).*add --yes/s);
    await project.ok("forget db --yes");
    assert.deepEqual(await project.actions(), { "release:db@NS": "adopt" });
    await project.stack({ releases: { "api@NS": { ...api("second"), needs: {} } } }).ok("up --yes");
    assert.deepEqual((await project.revisions()).sort(), revisions.sort());
    await project.ok("down --yes");
    assert.deepEqual(await project.revisions(), ["db.v1"]);
  });

  const needsProvider = requires("pulumi-resource-kubernetes");
  test(
    "the kubernetes engine has a status and no history, and is forgotten with its objects",
    needsProvider,
    async () => {
      const project = new Project(cluster);
      await project
        .stack({ releases: { "db@NS": { engine: "kubernetes", protect: true }, "api@NS": api("a") } })
        .ok("up --yes");
      assert.match((await project.ok("status db")).text, /^release db@NS +deployed +3 objects$/m);
      await project.fails("rollback db --yes", /engine "kubernetes" keeps no revisions/);
      await project.ok("forget db --yes");
      await project.ok("down --yes");
      assert.equal(await project.configMap("api"), undefined);
      assert.equal((await project.configMap("db")).data.greeting, "hello");
    },
  );
});

test(
  "a task's status is its last run's, it has no history, and once forgotten it runs again",
  needsCommandPlugin(),
  async () => {
    const stack = (run) => ({ tasks: { a: { run: "echo a >> log" }, b: { run, needs: { tasks: { a: {} } } } } });
    const project = new Project(undefined);
    await project.stack(stack("true")).ok("up --yes");
    await project.stack(stack("false")).fails("up --yes", /^failed +task b/m);
    writeFiles(project.dir, { "stacks/dev.yml": "tasks: [" });
    assert.deepEqual(await states(project), { "task:a": "deployed", "task:b": "failed" });
    await project.fails("history a", /a task keeps no revisions/);
    await project.ok("forget a --yes");
    await project.stack(stack("true")).ok("up --yes");
    assert.equal(readFileSync(join(project.dir, "log"), "utf8"), "a\na\n");
    await project.ok("status --detailed-exitcode");
  },
);
