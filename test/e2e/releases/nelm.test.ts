import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { annotatedMap, batch, chartFiles, workload } from "../../support/charts.ts";
import { READY, RELEASE_TOOLS, SUCCEEDED, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

const TAG = "{{ .Values.tag }}";
const weight = (number) => ({ "werf.io/weight": `${number}` });

describe("nelm's annotations", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const release = (templates, others) => new TestRelease(cluster, chartFiles(templates, others));
  const imageOf = async (app, name) => (await app.get("deployments", name))?.spec.template.spec.containers[0].image;
  const uidOf = async (app, resource, name) => (await app.get(resource, name))?.metadata.uid;

  test("each weight is applied only when the one before is ready, and it is all one revision", async () => {
    const app = release({
      db: workload("db", { tag: "hang", annotations: weight(-2) }),
      migrate: batch("migrate", {
        tag: "hang",
        annotations: weight(-1),
        pod: { volumes: [{ name: "v", configMap: { name: "used" } }] },
      }),
      used: annotatedMap("used"),
      web: workload("web"),
      last: annotatedMap("last", weight(5)),
      post: annotatedMap("post", { "helm.sh/hook": "post-install" }),
    });
    const present = async () => {
      const lists = await Promise.all(["deployments", "jobs", "configmaps"].map((resource) => app.get(resource, "")));
      return lists.flatMap(({ items }) => items.map(({ metadata }) => metadata.name)).sort();
    };
    const install = app.up();
    await app.awaits(/migrate.*: not applied until Deployment\S+db is ready/);
    assert.deepEqual([await present(), await app.revisions()], [["db"], ["1 pending-install"]]);
    await app.setPodStatus("db", READY);
    await app.awaits(/migrate: not complete/);
    assert.deepEqual(await present(), ["db", "migrate", "used"]);
    await app.setPodStatus("migrate", SUCCEEDED);
    await install;
    assert.deepEqual(await present(), ["db", "last", "migrate", "post", "used", "web"]);
    assert.deepEqual([(await app.history()).length, (await app.status()).state], [1, "deployed"]);
  });

  test("a failed migration leaves the app and what the chart drops as they were, and a rollback keeps the order", async () => {
    const app = release({
      migrate: batch("migrate", { tag: TAG, annotations: weight(-1) }),
      web: workload("web", { tag: TAG }),
      old: `{{ if eq .Values.tag "1" }}\n${annotatedMap("old")}{{ end }}`,
    });
    await app.up({ sets: { tag: "1" } });
    await assert.rejects(app.up({ sets: { tag: "fail" } }), /Job\S+migrate has failed/);
    assert.deepEqual([await imageOf(app, "web"), await app.data("old")], ["app:1", { a: "b" }]);
    await app.up({ sets: { tag: "2" } });
    assert.deepEqual([await imageOf(app, "web"), await app.data("old")], ["app:2", undefined]);
    await app.rollback();
    const [job, web] = [await app.get("jobs", "migrate"), await app.get("replicasets", "")];
    const serving = web.items.find(({ spec }) => spec.replicas === 1);
    assert.ok(Number(job.metadata.resourceVersion) < Number(serving.metadata.resourceVersion));
    assert.deepEqual(
      [await imageOf(app, "web"), await app.revisions()],
      ["app:1", ["1 superseded", "2 failed", "3 superseded", "4 deployed"]],
    );
  });

  test("autoRollback after a failure between groups deletes only what the failed revision added and does not keep", async () => {
    const early = { ...weight(-2), "werf.io/resource-policy": "skip-delete" };
    const app = release({
      kept: annotatedMap(`kept-${TAG}`, early),
      added: annotatedMap(`added-${TAG}`, weight(-2)),
      migrate: batch("migrate", { tag: TAG, annotations: weight(-1) }),
      late: annotatedMap(`late-${TAG}`),
    });
    const maps = async () =>
      (await app.get("configmaps", "")).items.map(({ metadata }) => [metadata.name, metadata.uid]);
    await app.up({ sets: { tag: "1" } });
    const before = await maps();
    await assert.rejects(app.up({ autoRollback: true, sets: { tag: "fail" } }), /rolled back to revision 1/);
    assert.deepEqual(await maps(), before.toSpliced(2, 0, ["kept-fail", await uidOf(app, "configmaps", "kept-fail")]));
  });

  test("an object that anyone may own outlives a release that was deployed without the check", async () => {
    const app = release({
      shared: annotatedMap("shared", { "werf.io/ownership": "anyone" }),
      own: annotatedMap("own"),
    });
    await app.up({ werfAnnotations: false });
    await app.down();
    assert.deepEqual([await app.data("shared"), await app.data("own")], [{ a: "b" }, undefined]);
  });

  test("the order holds where Helm must apply on the client's side", async () => {
    const container = {
      env: [
        { name: "A", value: "1" },
        { name: "A", value: "2" },
      ],
    };
    const app = release({
      migrate: batch("migrate", { tag: TAG, annotations: weight(-1) }),
      web: workload("web", { tag: TAG, container }),
      same: annotatedMap("same"),
    });
    await app.up({ sets: { tag: "1" } });
    await assert.rejects(app.up({ sets: { tag: "fail" } }), /migrate has failed/);
    assert.deepEqual([await imageOf(app, "web"), await app.revisions()], ["app:1", ["1 deployed", "2 failed"]]);
    await app.up({ sets: { tag: "2" } });
    assert.equal(await imageOf(app, "web"), "app:2");
  });

  test("a deploy dependency outranks a weight, and an external one holds back only its own object", async () => {
    const app = release({
      db: workload("db", { tag: "hang", annotations: weight(9) }),
      ready: annotatedMap("ready", {
        ...weight(-9),
        "werf.io/deploy-dependency-db": "state=ready,kind=Deployment,name=db",
      }),
      present: annotatedMap("present", { "werf.io/deploy-dependency-db": "state=present, name=db" }),
      outside: annotatedMap("outside", { ...weight(9), "vault.external-dependency.werf.io/resource": "secret/token" }),
      modern: annotatedMap("modern", { ...weight(9), "vault.external-dependency.werf.io": "v1:Secret:token" }),
    });
    const present = async () => (await app.get("configmaps", "")).items.map(({ metadata }) => metadata.name);
    const install = app.up();
    await app.awaits(/secret\/test-\d+\/token \(needed by ConfigMap\S+outside\): it does not exist/);
    assert.deepEqual(await present(), ["present"]);
    await app.kubectl("create", "secret", "generic", "token");
    await app.setPodStatus("db", READY);
    await install;
    assert.deepEqual(await present(), ["modern", "outside", "present", "ready"]);
  });

  test("a hook's weight and delete policy outrank Helm's, and the revision still equals the chart", async () => {
    const hook = (helm, more) => ({ "helm.sh/hook": "pre-install", "helm.sh/hook-weight": helm, ...more });
    const app = release({
      a: annotatedMap("a", hook("1", weight(3))),
      b: annotatedMap("b", hook("2")),
      c: annotatedMap("c", hook("0", { "werf.io/deploy-dependency-a": "state=ready,name=a" }), {
        zip: "0123",
        on: "yes",
      }),
      gone: batch("gone", { annotations: hook("0", { "werf.io/delete-policy": "succeeded" }) }),
    });
    await app.up();
    const { items } = await app.get("configmaps", "");
    items.sort((x, y) => x.metadata.resourceVersion - y.metadata.resourceVersion);
    assert.deepEqual(
      items.map(({ metadata }) => metadata.name),
      ["b", "a", "c"],
    );
    assert.deepEqual([await app.data("c"), await app.get("jobs", "gone")], [{ zip: "0123", on: "yes" }, undefined]);
    const twin = app.twin();
    await twin.up();
    assert.deepEqual(await app.revisions(), ["1 deployed"]);
  });

  test("what is non-blocking or may fail does not stop the deploy, as an object or as a hook", async () => {
    const [free, mayFail] = [
      { "werf.io/track-termination-mode": "NonBlocking" },
      { "werf.io/fail-mode": "IgnoreAndContinueDeployProcess" },
    ];
    const app = release({
      slow: workload("slow", { tag: "hang", annotations: free }),
      broken: workload("broken", { tag: "fail", annotations: mayFail }),
      slowHook: batch("slow", { tag: "hang", annotations: { "helm.sh/hook": "pre-install", ...free } }),
      brokenHook: batch("broken", { tag: "fail", annotations: { "helm.sh/hook": "post-install", ...mayFail } }),
    });
    await app.up();
    assert.deepEqual(await app.revisions(), ["1 deployed"]);
    assert.match(
      app.notes.join("\n"),
      /Deployment\S+broken: the container main keeps crashing; werf.io\/fail-mode.*Job\S+broken has failed/s,
    );
  });

  test("a larger budget outlasts a few crashes, until no-activity-timeout ends the wait", async () => {
    const annotations = {
      "werf.io/failures-allowed-per-replica": "5",
      "werf.io/no-activity-timeout": "2s",
      "werf.io/show-service-messages": "true",
    };
    const app = release({ web: workload("web", { tag: "fail", annotations }) });
    await assert.rejects(app.up(), /web has made no progress for 2s/);
    assert.ok(app.events.some(({ step, detail }) => step === "log" && /^event of web: ScalingReplicaSet/.test(detail)));
  });

  test("delete-policy makes an object anew, or deletes it after success or failure, and that is no drift", async () => {
    const policy = (words) => ({ "werf.io/delete-policy": words });
    const app = release({
      always: annotatedMap("always", policy("before-creation")),
      job: batch("job", { tag: TAG, annotations: policy("succeeded, failed") }),
    });
    await app.up({ sets: { tag: "1" } });
    const first = await uidOf(app, "configmaps", "always");
    assert.deepEqual([await app.get("jobs", "job"), (await app.status()).state], [undefined, "deployed"]);
    assert.deepEqual((await app.effects({ sets: { tag: "fail" } })).recreated, [app.key("ConfigMap", "always")]);
    await assert.rejects(app.up({ sets: { tag: "fail" } }), /job has failed/);
    assert.equal(await app.get("jobs", "job"), undefined);
    assert.notEqual(await uidOf(app, "configmaps", "always"), first);
  });

  test("skip-update and skip-create leave the cluster as it is, and the diff says so", async () => {
    const skipping = (word) => annotatedMap(word, { "werf.io/resource-policy": `skip-${word}` }, { tag: `v${TAG}` });
    const app = release({ update: skipping("update"), create: skipping("create") });
    await app.up({ sets: { tag: "1" } });
    assert.match(
      (await app.effects({ sets: { tag: "2" } })).notes.join(),
      /create is not created.*update is not updated/,
    );
    await app.up({ sets: { tag: "2" } });
    assert.deepEqual([await app.data("update"), await app.data("create")], [{ tag: "v1" }, undefined]);
    assert.equal((await app.status()).state, "deployed");
  });

  test("what cannot be honoured fails the diff by name, and with werfAnnotations: false only masking is left", async () => {
    const annotations = { "werf.io/deploy-on": "install", "werf.io/sensitive": "true", ...weight(1) };
    const app = release({
      late: annotatedMap("late", annotations, { a: "canary" }),
      web: workload("web", { tag: "hang" }),
    });
    await assert.rejects(
      app.preview(),
      /ConfigMap\S+late: werf.io\/deploy-on is not supported.*werfAnnotations: false/s,
    );
    await assert.rejects(app.up({ werfAnnotations: false, timeout: "1s" }), /timed out/);
    assert.deepEqual(await app.data("late"), { a: "canary" });
    assert.doesNotMatch(JSON.stringify(await app.preview({ werfAnnotations: false })), /canary/);
  });
});
