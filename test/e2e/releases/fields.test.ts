import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  chartFiles,
  configMap,
  DEPLOYMENT,
  EXTRA,
  job,
  MESSAGE,
  secretObject,
  widget,
  widgetCrd,
} from "../../support/charts.ts";
import { writeFiles } from "../../support/project.ts";
import { changes, eventually, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

describe("a release's fields", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const release = (templates, others, options) => new TestRelease(cluster, chartFiles(templates, others), options);
  const namespaceOf = (app) => cluster.api.call("GET", `/api/v1/namespaces/${app.namespace}`);
  const crdOf = (group) =>
    cluster.api.call("GET", `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`);

  test("a release is installed ready, upgraded by the line that its preview shows, and uninstalled", async () => {
    const app = release({ DEPLOYMENT, MESSAGE });
    await app.up();
    assert.equal((await app.get("deployments")).status.readyReplicas, 1);
    assert.deepEqual(Object.keys(app.view).sort(), [app.key("ConfigMap"), app.key("Deployment")]);
    assert.equal(app.events.at(-1).detail, `revision 1, awaited ${app.key("Deployment")}`);

    assert.deepEqual(changes(app.view, await app.preview({ sets: { replicas: 3 } })), [
      "- replicas: 1",
      "+ replicas: 3",
    ]);
    await app.up({ sets: { replicas: 3 } });
    assert.equal((await app.get("deployments")).status.readyReplicas, 3);

    await app.down();
    assert.deepEqual(
      [await app.get("deployments"), await app.data(), await app.revisions()],
      [undefined, undefined, []],
    );
  });

  test("values that are taken away go back to the chart's defaults", async () => {
    const app = release({ MESSAGE });
    await app.up({ sets: { message: "other" } });
    await app.up();
    assert.deepEqual(await app.data(), { message: "hello" });
  });

  test("values reach the chart as written, and sets keep their types", async () => {
    const fields = ["limits", "tolerations"].map((name) => `${name}: {{ .Values.${name} | toJson | quote }}`);
    const types =
      'types: "{{ .Values.big }} {{ typeOf .Values.big }} {{ .Values.tag }} {{ index .Values.odd "a.b,c" | typeOf }}"';
    const app = release(
      {
        map: configMap(
          [...fields, types, "text: {{ .Values.text | b64enc }}", "list: {{ index .Values.list 1 | typeOf }}"].join(
            "\n",
          ),
        ),
      },
      { "values.yaml": "limits: { cpu: 1 }\ntolerations: [a]\n" },
    );
    writeFiles(app.root, { "values.yml": "limits: null\ntolerations: []\ntag: 'no'\n" });
    const text = 'é😀 "q" $x\u0085\n';
    await app.up({ values: ["values.yml"], sets: { big: 10_000_000, text, odd: { "a.b,c": 1 }, list: ["a", 2] } });
    const data = await app.data();
    assert.equal(Buffer.from(data.text, "base64").toString(), text);
    assert.deepEqual([data.limits, data.tolerations, data.list], ["null", "[]", "int64"]);
    assert.equal(data.types, "10000000 int64 no int64");
  });

  test("a pre-install hook is previewed, and runs once, before the other objects", async () => {
    const app = release({ MESSAGE, hook: job("pre-install") });
    await app.up();
    assert.ok(app.view[`${app.key("Job", "pre-install")} (hook)`]);
    const [hook, map] = [await app.get("jobs", "pre-install"), await app.get("configmaps")];
    assert.ok(Number(hook.metadata.resourceVersion) < Number(map.metadata.resourceVersion));
    await app.up({ sets: { message: "again" } });
    assert.equal((await app.get("jobs", "pre-install")).metadata.uid, hook.metadata.uid);
  });

  test("labels go on Helm's storage object, and changing them makes no revision", async () => {
    const app = release({ MESSAGE });
    const labels = async (revision) =>
      (await app.get("secrets", `sh.helm.release.v1.app.v${revision}`)).metadata.labels;
    await app.up({ labels: { tier: "db", old: true, name: "mine", empty: "" } });
    const { tier, old, name, empty } = await labels(1);
    assert.deepEqual([tier, old, name, empty], ["db", "true", "app", ""]);
    await app.up({ labels: { tier: "web", old: true } });
    assert.deepEqual([(await labels(1)).tier, await app.revisions()], ["web", ["1 deployed"]]);
    await app.up({ labels: { tier: "web" }, sets: { message: "new" } });
    assert.deepEqual([(await labels(2)).tier, (await labels(2)).old], ["web", undefined]);
  });

  test("annotations are kept with each revision, a failed one too", async () => {
    const app = release({ job: job(), MESSAGE });
    const annotations = async (revision) =>
      JSON.parse(await app.helm("get", "metadata", "app", `--revision=${revision}`, "-ojson")).annotations;
    await app.up({ annotations: { "ci/url": "https://ci.test/1?a=b,c", on: "no" } });
    await assert.rejects(app.up({ annotations: { "ci/url": "second" }, sets: { jobTag: "fail" } }), /upgrade failed/);
    assert.deepEqual(await annotations(1), { "ci/url": "https://ci.test/1?a=b,c", on: "no" });
    assert.deepEqual(await annotations(2), { "ci/url": "second" });
  });

  test("a namespace gets its labels and annotations before the release, and keeps other keys", async () => {
    const seen =
      '{{ (lookup "v1" "Namespace" "" .Release.Namespace) | dig "metadata" "labels" "mesh" "none" | quote }}';
    const app = release({ map: configMap(`seen: ${seen}`) });
    await cluster.api.call("POST", "/api/v1/namespaces", {
      metadata: { name: app.namespace, labels: { theirs: "1" } },
    });
    await app.up({ namespace: { create: false, labels: { mesh: "on" }, annotations: { team: "data" } } });
    const { labels, annotations } = (await namespaceOf(app)).metadata;
    assert.deepEqual(
      [labels.mesh, labels.theirs, annotations.team, (await app.data()).seen],
      ["on", "1", "data", "on"],
    );
  });

  test("with namespace.create off, a missing namespace is an error", async () => {
    const app = release({ MESSAGE });
    await assert.rejects(app.up({ namespace: { create: false } }), /does not exist, and namespace.create is false/);
    assert.equal(await namespaceOf(app), undefined);
  });

  test("namespace.delete removes the namespace, but only with the last release in it", async () => {
    const app = release({ MESSAGE });
    const neighbour = app.twin({ name: "neighbour" });
    await Promise.all([app.up({ namespace: { delete: true } }), neighbour.up()]);
    await app.down();
    assert.match(app.notes.at(-1), /stays for now: other releases live there: neighbour/);
    assert.ok(await neighbour.data());
    await neighbour.down();
    assert.equal(await namespaceOf(app), undefined);
  });

  test("namespace.delete spares a namespace where a release of the kubernetes engine has objects", async () => {
    const app = release({ MESSAGE });
    await app.up({ namespace: { delete: true } });
    await app.kubectl("create", "configmap", "theirs", "--from-literal=a=b", "--field-manager=pulumi-kubernetes-1a2b");
    await app.down();
    assert.match(app.notes.at(-1), /other releases live there: one that Pulumi manages/);
    assert.equal((await namespaceOf(app)).status.phase, "Active");
  });

  test("a timeout ends the wait, with the pods' status and events", async () => {
    const app = release({ DEPLOYMENT });
    const error = await app.up({ timeout: "8s", sets: { tag: "fail" } }).catch((caught) => caught);
    assert.match(error.message, /Deployment\/test-\d+\/app: 1 of 1 updated, 0 ready/);
    assert.match(error.message, /pod app-\S+: Running; container main: CrashLoopBackOff, 3 restarts/);
    assert.match(error.message, /event of app-\S+: BackOff: Back-off restarting failed container/);
    assert.match(app.events.find(({ step }) => step === "wait").detail, /^Deployment\/test-\d+\/app/);
    assert.deepEqual(await app.revisions(), ["1 failed"]);
    assert.equal((await app.status()).state, "failed");
  });

  test("a Job that fails fails the release", async () => {
    const app = release({ job: job() });
    await assert.rejects(app.up({ sets: { jobTag: "fail" } }), /work: failed: BackoffLimitExceeded.*exit code 1/s);
  });

  test("autoRollback restores the last good revision, and says why the new one failed", async () => {
    const app = release({ MESSAGE, EXTRA, job: `{{ if .Values.jobTag }}\n${job()}{{ end }}` });
    await app.up({ autoRollback: true });
    const broken = { autoRollback: true, sets: { message: "bad", extra: true, jobTag: "fail" } };
    await assert.rejects(app.up(broken), /exit code 1.*rolled back to revision 1/s);
    assert.deepEqual([await app.data(), await app.data("extra")], [{ message: "hello" }, undefined]);
    await app.up({ autoRollback: true });
    assert.deepEqual(await app.revisions(), ["1 superseded", "2 failed", "3 deployed"]);
  });

  test("autoRollback leaves nothing of a first install that fails", async () => {
    const app = release({ MESSAGE, job: job() });
    await assert.rejects(app.up({ autoRollback: true, sets: { jobTag: "fail" } }), /uninstalled again/);
    assert.deepEqual([app.state, await app.data(), await app.revisions()], [undefined, undefined, []]);
  });

  test("forceAdoption takes another release's object, which that release's removal then spares", async () => {
    const old = release({ MESSAGE, shared: configMap("by: {{ .Release.Name }}", "shared") });
    const renamed = old.twin({ name: "renamed" });
    await old.up();
    const { uid } = (await old.get("configmaps", "shared")).metadata;
    await assert.rejects(renamed.up(), /invalid ownership metadata.*set forceAdoption/s);
    await renamed.up({ forceAdoption: true });
    await old.down();
    const shared = await old.get("configmaps", "shared");
    assert.deepEqual([shared.metadata.uid, shared.data, await old.data()], [uid, { by: "renamed" }, undefined]);
  });

  test("an object that moved to another release is not pruned by the one that gave it up", async () => {
    const first = release({ MESSAGE, EXTRA });
    await first.up({ sets: { extra: true } });
    await first.twin({ name: "second" }).up({ forceAdoption: true, sets: { extra: true } });
    await first.up();
    assert.deepEqual(await first.data("extra"), { a: "b" });
  });

  for (const removeManualChanges of [true, false]) {
    test(`with removeManualChanges ${removeManualChanges}, an upgrade ${removeManualChanges ? "drops" : "keeps"} a field added by hand`, async () => {
      const app = release({ DEPLOYMENT });
      await app.up({ removeManualChanges });
      await app.kubectl("set", "env", "deployment/app", "BY_HAND=1", "MODE=edited");
      await app.kubectl("rollout", "restart", "deployment/app");
      const { generation } = (await app.get("deployments")).metadata;
      await app.up({ removeManualChanges, sets: { tag: "2" } }, { stateOnly: true });
      const { metadata, spec } = await app.get("deployments");
      const env = spec.template.spec.containers[0].env.map(({ name, value }) => `${name}=${value}`);
      assert.deepEqual(env, removeManualChanges ? ["MODE=plain"] : ["MODE=plain", "BY_HAND=1"]);
      assert.ok(spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]);
      assert.equal(metadata.generation, generation + 1);
      assert.equal(app.notes.join().includes("undoes what kubectl changed"), removeManualChanges);
    });
  }

  test("a chart's CRDs are previewed, installed before their objects, and upgraded with the chart", async () => {
    const group = "shipped.test";
    const app = release({ widget: widget(group) }, { "crds/widget.yaml": widgetCrd(group) });
    await app.up();
    assert.match(app.notes.join(), /the cluster has no kind Widget yet; rendered by helm template/);
    assert.deepEqual(Object.keys(app.view), [`CustomResourceDefinition/widgets.${group}`, app.key("Widget")]);
    writeFiles(app.root, {
      "chart/crds/widget.yaml": widgetCrd(group, "size: { type: integer }, colour: { type: string }"),
    });
    await app.up({ deletePropagation: "Background" });
    assert.ok((await crdOf(group)).spec.versions[0].schema.openAPIV3Schema.properties.colour);
    await app.down();
    assert.ok(await crdOf(group));
  });

  test("with installCRDs off, crds/ is neither previewed nor installed", async () => {
    const app = release({ MESSAGE }, { "crds/widget.yaml": widgetCrd("skipped.test") });
    await app.up({ installCRDs: false });
    await app.up({ installCRDs: false, sets: { message: "again" } });
    assert.deepEqual([Object.keys(app.view), await crdOf("skipped.test")], [[app.key("ConfigMap")], undefined]);
  });

  for (const deletePropagation of ["Foreground", "Background", "Orphan"]) {
    test(`deletePropagation ${deletePropagation} governs what becomes of an object's dependents`, async () => {
      const app = release({ MESSAGE });
      await app.up({ deletePropagation });
      const { uid } = (await app.get("configmaps")).metadata;
      const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "app", uid, blockOwnerDeletion: true }];
      const maps = `/api/v1/namespaces/${app.namespace}/configmaps`;
      await cluster.api.call("POST", maps, { metadata: { name: "child", ownerReferences, finalizers: ["test/hold"] } });
      const removal = app.down();
      if (deletePropagation !== "Foreground") await removal;
      const child = async () => (await app.get("configmaps", "child")).metadata;
      if (deletePropagation === "Orphan") return assert.equal((await child()).ownerReferences, undefined);
      await eventually(async () => (await child()).deletionTimestamp);
      assert.equal((await app.get("configmaps")) !== undefined, deletePropagation === "Foreground");
      await cluster.api.call("PATCH", `${maps}/child`, { metadata: { finalizers: null } });
      await removal;
    });
  }

  test("deletePropagation Orphan also spares the dependents of what an upgrade prunes", async () => {
    const app = release({ MESSAGE, old: `{{ if .Values.old }}\n${DEPLOYMENT}{{ end }}` });
    await app.up({ deletePropagation: "Orphan", sets: { old: true } });
    await app.up({ deletePropagation: "Orphan" });
    await eventually(async () => (await app.get("deployments")) === undefined);
    const { items } = await app.get("replicasets", "");
    assert.deepEqual(
      items.map(({ metadata }) => metadata.ownerReferences),
      [undefined],
    );
  });

  test("historyLimit bounds the revisions that are kept", async () => {
    const app = release({ MESSAGE });
    for (const message of ["a", "b", "c"]) await app.up({ historyLimit: 2, sets: { message } });
    assert.deepEqual(await app.revisions(), ["2 superseded", "3 deployed"]);
  });

  test("a change to a field that no object depends on makes no revision", async () => {
    const app = release({ MESSAGE });
    await app.up();
    await app.up({ timeout: "9m", autoRollback: true, deletePropagation: "Orphan" });
    assert.deepEqual([await app.revisions(), app.state.deletePropagation], [["1 deployed"], "Orphan"]);
  });

  test("a key that leaves a Secret's stringData leaves the Secret", async () => {
    const app = release({ secret: secretObject("kept: a\n{{ if .Values.old }}old: b{{ end }}") });
    await app.up({ sets: { old: true } });
    await app.up();
    assert.deepEqual(Object.keys((await app.get("secrets")).data), ["kept"]);
  });
});
