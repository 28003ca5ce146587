import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { writeFiles } from "../../support/project.ts";
import { needsCluster, Project, unitEvents, useCluster } from "./project.ts";

const needs = (name, optional = false) => ({ needs: { releases: { [`${name}@NS`]: { optional } } } });

const OPERATOR = {
  "operator/Chart.yaml": "{ apiVersion: v2, name: operator, version: 1.0.0 }\n",
  "operator/templates/crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: databases.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: databases, kind: Database }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]
`,
  "db/Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }\n",
  "db/templates/db.yaml": "{ apiVersion: example.com/v1, kind: Database, metadata: { name: main } }\n",
};

describe("the graph and selection", needsCluster, () => {
  const cluster = useCluster();

  test("a selector brings in nothing unasked, and `down` may take away an optional need", async () => {
    const project = new Project(cluster).stack({
      releases: { "app@NS": { labels: { tier: "web" }, ...needs("redis", true) }, "redis@NS": {} },
    });
    const run = await project.ok("up --yes -l tier=web");
    assert.match(run.text, /dropping the edge from release app@NS to release redis@NS/);
    assert.deepEqual(await project.revisions(), ["app.v1"]);

    await project.ok("up --yes");
    await project.ok("down --yes redis");
    assert.deepEqual(await project.revisions(), ["app.v1"]);
  });

  test("a partial run leaves the rest, and the state, sound", async () => {
    const project = new Project(cluster).stack({ releases: { "a@NS": {}, "b@NS": {} } });
    await project.ok("up --yes");
    const sets = { greeting: "new" };
    project.stack({ releases: { "a@NS": { sets }, "b@NS": { sets, ...needs("c") }, "c@NS": {} } });
    await project.fails("up --yes b", /release b@NS needs release c@NS, which the selection leaves out/);
    await project.ok("up --yes a");
    assert.deepEqual((await project.revisions()).sort(), ["a.v1", "a.v2", "b.v1"]);
    assert.deepEqual(unitEvents(await project.ok("up --yes")), ["c started", "c ok", "b started", "b ok"]);

    await project.fails("down --yes c", /cannot remove release c@NS: release b@NS stays/);
    const removal = await project.ok("down --yes c --include-needs");
    assert.deepEqual(unitEvents(removal), ["b started", "b ok", "c started", "c ok"]);
    assert.deepEqual((await project.revisions()).sort(), ["a.v1", "a.v2"]);
  });

  test("a failure stops its own branch, no other unit waits for it, and the next run goes on from there", async () => {
    const project = new Project(cluster).stack({ releases: { "old@NS": {} } });
    await project.ok("up --yes");
    const rest = {
      "b@NS": needs("a"),
      "old@NS": { sets: { greeting: "new" }, ...needs("b") },
      "c@NS": {},
      "d@NS": needs("c"),
    };
    project.stack({ releases: { "a@NS": { sets: { tag: "hang" }, timeout: "10s" }, ...rest } });
    const run = await project.fails("up --yes", /^failed +release a@NS/m);
    assert.match(run.text, /^skipped +release b@NS +because release a@NS failed/m);
    assert.match(run.text, /^skipped +release old@NS +because release a@NS failed/m);
    assert.ok(unitEvents(run).indexOf("d started") < unitEvents(run).indexOf("a failed"));
    assert.deepEqual((await project.revisions()).sort(), ["a.v1", "c.v1", "d.v1", "old.v1"]);

    project.stack({ releases: { "a@NS": {}, ...rest } });
    const events = unitEvents(await project.ok("up --yes"));
    assert.deepEqual(events, ["a started", "a ok", "b started", "b ok", "old started", "old ok"]);
  });

  test("the first run works on an empty cluster, where one release brings the CRD that another uses", async () => {
    const project = new Project(cluster, OPERATOR).stack({
      releases: {
        "db@NS": { chart: { name: "./db" }, ...needs("operator") },
        "operator@NS": { chart: { name: "./operator" } },
      },
    });
    await project.ok("up --yes");
    assert.ok(await cluster.api.call("GET", `/apis/example.com/v1/namespaces/${project.namespace}/databases/main`));
  });

  test("what leaves the stack is removed, with consent; what is only unselected is not", async () => {
    const a = { labels: { team: "one" } };
    const project = new Project(cluster).stack({
      releases: { "a@NS": a, "b@NS": { labels: { team: "two" }, ...needs("a") } },
    });
    await project.ok("up --yes --concurrency 1");
    project.stack({ releases: { "a@NS": { ...a, sets: { greeting: "new" } } } });
    assert.deepEqual(await project.actions(), { "release:a@NS": "update", "release:b@NS": "remove" });

    await project.fails(
      "up --yes",
      /nothing was changed, because this run would remove:\s+release b@NS\s+hint: .*--prune/,
    );
    assert.equal((await project.revisions()).length, 2);
    assert.deepEqual(unitEvents(await project.ok("up --yes --prune -l team=one")), ["a started", "a ok"]);
    assert.deepEqual(unitEvents(await project.ok("up --yes --prune -l team=two")), ["b started", "b ok"]);
    assert.deepEqual((await project.revisions()).sort(), ["a.v1", "a.v2"]);
  });

  test("a respelt name uninstalls nothing and needs no --prune", async () => {
    const project = Object.assign(new Project(cluster), { namespace: "default" });
    await project.stack({ releases: { api: {} } }).ok("up --yes");
    const { uid } = (await project.configMap("api")).metadata;
    assert.match((await project.stack({ releases: { "api@NS": {} } }).ok("up --yes")).text, /^renamed +release api /m);
    assert.equal((await project.configMap("api")).metadata.uid, uid);
    assert.deepEqual(await project.revisions(), ["api.v1"]);
    assert.deepEqual(await project.actions(), {});
  });

  test("a manifest deploys its built plan, and a stale plan is refused first", async () => {
    const project = new Project(cluster);
    const manifest = `project: shop\nreleases:\n  api@${project.namespace}: { chart: { name: ./chart }, values: [values.yml] }\n`;
    writeFiles(project.dir, { "nelmwave.yml": manifest, "values.yml": "greeting: planned\n" });
    await project.fails("up --yes", /there is no plan.*\s+hint: run `specwave build`/);
    await project.ok("build");
    writeFiles(project.dir, { "values.yml": "greeting: edited\n" });
    await project.fails("up --yes", /the plan is stale\s+changed since it was built: values\.yml/);
    assert.match((await project.ok("up --build --dry-run")).stdout, /greeting: edited/);
    assert.deepEqual(await project.revisions(), []);

    await project.ok("up --yes --plan .specwave/plan");
    assert.equal((await project.configMap("api")).data.greeting, "edited");
    await project.ok("down --yes");
    assert.deepEqual(await project.revisions(), []);
  });
});
