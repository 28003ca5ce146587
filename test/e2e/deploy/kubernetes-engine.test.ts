import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { writeFiles } from "../../support/project.ts";
import { requires } from "../../support/tools.ts";
import { changedLines, needsCluster, Project, useCluster } from "./project.ts";

const stack = ({ db = {}, password = "first-canary" } = {}) => ({
  defaults: { engine: "kubernetes" },
  releases: {
    "db@NS": { namespace: { labels: { team: "data" } }, ...db },
    "api@NS": { needs: { releases: { "db@NS": {} } }, sets: { greeting: `secret:${password}` } },
  },
});

describe('engine "kubernetes", one step after another', {
  ...needsCluster,
  ...requires("pulumi-resource-kubernetes"),
}, () => {
  const cluster = useCluster();
  let project;

  test("a field or flag that the engine cannot honour is an error", async () => {
    project = new Project(cluster).stack(stack({ db: { autoRollback: true, historyLimit: 3 } }));
    await project.fails("up --yes", /dev\.yml:\d+.*cannot honour autoRollback[\s\S]*cannot honour historyLimit/);
    await project.stack(stack()).fails("up --yes --kube-impersonate-user ci", /cannot honour --kube-impersonate-user/);
  });

  test("each object is a Pulumi resource, Helm keeps no record, and a secret value is not stored in clear", async () => {
    const run = await project.ok("up --yes");
    assert.equal((await project.configMap("api")).data.greeting, "first-canary");
    assert.equal(
      (await cluster.api.call("GET", `/api/v1/namespaces/${project.namespace}`)).metadata.labels.team,
      "data",
    );
    assert.deepEqual(await project.revisions(), []);
    assert.match(project.stored(), /kubernetes:apps\/v1:Deployment::db@/);
    assert.doesNotMatch(run.text + project.stored(), /-canary/);
    assert.deepEqual(await project.actions(), {});
  });

  test("an edit shows as its line, and an object that fails skips the releases that need its own", async () => {
    project.stack(stack({ db: { sets: { tag: "hang" }, timeout: "3s" }, password: "second-canary" }));
    const run = await project.fails("up --yes", /^skipped +release api@NS +because release db@NS failed/m);
    assert.deepEqual(changedLines(run.stdout), [
      "- - image: app:good",
      "+ - image: app:hang",
      "- data: '[secret]'",
      "+ data: '[secret, changed]'",
    ]);
    assert.equal((await project.configMap("api")).data.greeting, "first-canary");

    await project.stack(stack({ password: "second-canary" })).ok("up --yes api --include-needs");
    assert.equal((await project.configMap("api")).data.greeting, "second-canary");
  });

  test("the provider gets the chart as Helm would: with its linked dependencies, and without specwave's files", async () => {
    const dependsOn = (version) =>
      `apiVersion: v2\nname: own\nversion: 1.0.0\ndependencies: [{ name: lib, version: ${version}, repository: "file://../lib" }]\n`;
    const other = new Project(cluster).stack({
      releases: { "own@NS": { engine: "kubernetes", chart: { name: "./own" } } },
    });
    writeFiles(other.dir, {
      "own/Chart.yaml": dependsOn("2.0.0"),
      "own/.specwave/state/a": "",
      "own/a.txt": "",
      "own/templates/a.yaml": `{ apiVersion: v1, kind: ConfigMap, metadata: { name: own }, data: { files: "{{ range $path, $_ := .Files }}{{ $path }} {{ end }}", lib: "{{ .Values.lib.a }}" } }`,
      "lib/Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\n",
      "lib/values.yaml": "a: linked",
    });
    await other.fails("up --yes", /the dependency lib is at version 1.0.0, which does not fit "2.0.0"/);
    writeFiles(other.dir, { "own/Chart.yaml": dependsOn("1.0.0") });
    await other.ok("up --yes");
    assert.deepEqual((await other.configMap("own")).data, { files: "a.txt ", lib: "linked" });
    assert.doesNotMatch(other.stored(), /specwave-helm-/);
    assert.deepEqual(await other.actions(), {});
  });

  test("`down` removes the objects and keeps the namespace", async () => {
    await project.ok("down --yes");
    assert.equal(await project.configMap("db"), undefined);
    assert.equal((await cluster.api.call("GET", `/api/v1/namespaces/${project.namespace}`)).status.phase, "Active");
  });
});
