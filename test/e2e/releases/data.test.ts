import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { keptEntries, releaseHandler } from "../../../src/releases/deploy/handler.ts";
import { CLAIM_SPEC, chartFiles, configMap, DEPLOYMENT, job, MESSAGE, widgetCrd } from "../../support/charts.ts";
import { writeFiles } from "../../support/project.ts";
import { changes, RELEASE_TOOLS, TestRelease, useBoundClaims, useCluster, withEnv } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

const when = (value, text) => `{{ if .Values.${value} }}\n${text}{{ end }}\n`;
const claim = (name, annotations = "") =>
  `apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { name: "${name}", annotations: { ${annotations} } }\n${CLAIM_SPEC}`;
const WIDER = "size: { type: integer }, colour: { type: string }";

describe("what a release must not lose", requires(...RELEASE_TOOLS), () => {
  const cluster = useCluster();
  useBoundClaims(cluster);
  const release = (templates, others) => new TestRelease(cluster, chartFiles(templates, others));
  const namesOf = async (app, resource) => {
    const { items } = await app.get(resource, "");
    return items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  };
  const crdOf = (group) =>
    cluster.api.call("GET", `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`);
  const fieldsOf = async (group) =>
    Object.keys((await crdOf(group)).spec.versions[0].schema.openAPIV3Schema.properties).sort();
  async function applyByHand(app, text) {
    writeFiles(app.root, { "by-hand.yaml": text });
    await app.kubectl("apply", "--server-side", "--force-conflicts", "-f", `${app.root}/by-hand.yaml`);
  }

  describe("data", { concurrency: 4 }, () => {
    test("a dropped CRD or Namespace, a renamed claim and a claim that is a hook are deletions", async () => {
      const app = release({
        crd: when("all", widgetCrd("dropped.test")),
        space: when("all", "apiVersion: v1\nkind: Namespace\nmetadata: { name: dropped }\n"),
        map: when("all", MESSAGE),
        claim: claim("{{ .Values.claim }}"),
        hook: claim("scratch", 'helm.sh/hook: "pre-install,pre-upgrade"'),
      });
      const first = { sets: { all: true, claim: "a" } };
      assert.deepEqual((await app.effects(first)).deletions, []);
      await app.up(first);
      assert.deepEqual((await app.effects({ ...first, labels: { only: "this" } })).deletions, []);
      const lost = [
        "CustomResourceDefinition/widgets.dropped.test",
        "Namespace/dropped",
        app.key("PersistentVolumeClaim", "a"),
      ];
      for (const each of [app, app.twin()]) {
        const { deletions } = await each.effects({ sets: { claim: "b" } });
        assert.deepEqual(deletions.sort(), [...lost, app.key("PersistentVolumeClaim", "scratch")]);
      }
    });

    test("the claims that a StatefulSet takes with it are deletions", async () => {
      const policy = "persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete, whenScaled: Delete }";
      const templates = `volumeClaimTemplates: [{ metadata: { name: data }, ${CLAIM_SPEC.trim()} }]`;
      const app = release({
        MESSAGE,
        set: when("set", `${DEPLOYMENT.replace("Deployment", "StatefulSet")}  ${policy}\n  ${templates}\n`),
      });
      await app.up({ sets: { set: true, replicas: 2 } });
      await applyByHand(app, ["data-app-0", "data-app-1", "data-other-1"].map((name) => claim(name)).join("---\n"));
      const keys = ["data-app-0", "data-app-1"].map((name) => app.key("PersistentVolumeClaim", name));
      assert.deepEqual((await app.effects({ sets: { set: true, replicas: 1 } })).deletions, keys.slice(1));
      assert.deepEqual((await app.effects()).deletions, keys);
    });

    test("a claim of a failed revision goes neither by an upgrade, a rollback nor autoRollback unasked", async () => {
      const app = release({ MESSAGE, claim: when("claim", claim("data")), job: when("jobTag", job()) });
      const broken = { sets: { claim: true, jobTag: "fail" } };
      await app.up();
      await assert.rejects(app.up(broken));
      assert.deepEqual((await app.effects()).deletions, [app.key("PersistentVolumeClaim", "data")]);
      await assert.rejects(app.rollback(), /would delete PersistentVolumeClaim\/\S+\/data.*--prune/s);
      await assert.rejects(app.up({ ...broken, autoRollback: true }), /rolled back to revision 1/);
      await assert.rejects(app.up({ ...broken, autoRollback: true }), /rolled back to revision 4/);
      assert.deepEqual(await namesOf(app, "persistentvolumeclaims"), ["data"]);
      await app.up({ sets: { claim: true } });
      await app.rollback(1, { prune: true });
      assert.deepEqual(await namesOf(app, "persistentvolumeclaims"), []);
    });

    const KEPT = {
      helm: claim("helm", "helm.sh/resource-policy: keep"),
      nelm: claim("nelm", 'werf.io/resource-policy: "skip-update, skip-delete"'),
      live: claim("live"),
      stripped: claim("stripped", "helm.sh/resource-policy: keep"),
    };
    const ways = {
      "an upgrade": (app) => app.up(),
      "a rollback": (app) => app.rollback(1),
      "an uninstall": (app) => app.down(),
    };
    for (const [way, drop] of Object.entries(ways)) {
      test(`what a policy in the chart or in the cluster keeps is shown as kept, and outlives ${way}`, async () => {
        const app = release({ MESSAGE, claims: when("claims", Object.values(KEPT).join("---\n")) });
        const keys = (...names) => names.map((name) => app.key("PersistentVolumeClaim", name));
        await app.up();
        await app.up({ sets: { claims: true } });
        await app.kubectl("annotate", "pvc/live", "helm.sh/resource-policy=keep");
        await app.up({ namespace: { delete: true }, sets: { claims: true, message: "unrelated" } });
        await app.kubectl("annotate", "pvc/stripped", "helm.sh/resource-policy-");
        const { deletions, kept } = await app.effects();
        assert.deepEqual([deletions, kept.sort()], [[], keys("helm", "live", "nelm", "stripped")]);
        assert.deepEqual(keptEntries(app.view).sort(), keys("helm", "nelm", "stripped"));
        await drop(app);
        assert.deepEqual(await namesOf(app, "persistentvolumeclaims"), Object.keys(KEPT).sort());
      });
    }

    test("keys that were added by hand are named, are no drift, and go only with prune", async () => {
      const empty = "apiVersion: v1\nkind: Secret\nmetadata: { name: app }\ndata:\n";
      const app = release({ MESSAGE, secret: `{{ if not .Values.none }}\n${empty}{{ end }}` });
      await app.up();
      await app.kubectl("patch", "secret/app", "-p", '{"stringData":{"licence":"only-copy"}}');
      await app.kubectl("patch", "configmap/app", "-p", '{"data":{"added":"x"}}');
      assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
      const { notes } = await releaseHandler.readLive(app.state, app.view, app.context());
      assert.match(notes.join(), /has keys that were added by hand: licence/);
      await app.kubectl("label", "configmap/app", "by=hand");
      const fields = { sets: { message: "next" } };
      assert.deepEqual((await app.effects(fields)).notes.sort(), [
        `${app.key("ConfigMap")} keeps the keys that were added by hand: added`,
        `${app.key("Secret")} keeps the keys that were added by hand: licence`,
      ]);
      assert.deepEqual((await app.effects({ sets: { none: true } })).deletions, [app.key("Secret")]);
      await app.up(fields);
      await app.rollback();
      const { data, metadata } = await app.get("configmaps");
      assert.deepEqual([data, metadata.labels.by], [{ added: "x", message: "hello" }, undefined]);
      assert.ok((await app.get("secrets")).data.licence);
      assert.match((await app.effects(fields, { prune: true })).notes.join(), /loses the keys .*: licence/);
      await app.up(fields, { prune: true });
      assert.deepEqual([await app.data(), (await app.get("secrets")).data], [{ message: "next" }, undefined]);
    });
  });

  describe("a live CRD", { concurrency: 4 }, () => {
    const shipping = (group) => release({ MESSAGE }, { "crds/widget.yaml": widgetCrd(group) });
    const ship = (app, group, fields) => writeFiles(app.root, { "chart/crds/widget.yaml": widgetCrd(group, fields) });

    test("is left alone by a first install, and by the upgrades after it", async () => {
      const app = shipping("theirs.test");
      await applyByHand(app, widgetCrd("theirs.test", WIDER));
      assert.match((await app.effects()).notes.join(), /widgets.theirs.test is left alone/);
      await app.up();
      ship(app, "theirs.test", "size: { type: integer }, shape: { type: string }");
      await app.up();
      assert.deepEqual(await fieldsOf("theirs.test"), ["colour", "size"]);
    });

    test("is left alone once another release has made it newer", async () => {
      const [app, other] = [shipping("shared.test"), shipping("shared.test")];
      await app.up();
      await other.up();
      ship(other, "shared.test", WIDER);
      await other.up();
      ship(app, "shared.test", "size: { type: integer }, shape: { type: string }");
      assert.match((await app.effects()).notes.join(), /is left alone/);
      await app.up();
      assert.deepEqual(await fieldsOf("shared.test"), ["colour", "size"]);
    });

    test("that plain Helm left older is a difference on adoption, and is updated", async () => {
      const app = shipping("older.test");
      await app.helm("install", "app", "chart", "--create-namespace");
      ship(app, "older.test", WIDER);
      assert.match(changes((await app.discover()).snapshot, await app.preview()).join(), /\+ colour/);
      await assert.rejects(app.up(), /--adopt/);
      await app.up({ adopt: true });
      assert.deepEqual(await fieldsOf("older.test"), ["colour", "size"]);
    });

    test("that a failed first install made is still the release's own", async () => {
      const app = release({ job: when("jobTag", job()) }, { "crds/widget.yaml": widgetCrd("retried.test") });
      await assert.rejects(app.up({ sets: { jobTag: "fail" } }));
      ship(app, "retried.test", WIDER);
      await app.up();
      assert.deepEqual(await fieldsOf("retried.test"), ["colour", "size"]);
    });

    test("is updated for a state that does not say how the cluster had it", async () => {
      const app = shipping("unrecorded.test");
      await app.up();
      delete app.state.liveCrds;
      ship(app, "unrecorded.test", "shape: { type: string }");
      await app.up();
      assert.deepEqual(await fieldsOf("unrecorded.test"), ["shape"]);
    });

    test("among the templates needs consent to lose a field added by hand, and survives a move to crds/", async () => {
      const app = release({ MESSAGE, crd: widgetCrd("templated.test") });
      await app.up();
      await applyByHand(app, widgetCrd("templated.test", WIDER));
      const { deletions } = await app.effects({ sets: { message: "next" } });
      assert.deepEqual(deletions, ["what someone else added to CustomResourceDefinition/widgets.templated.test"]);
      writeFiles(app.root, { "chart/templates/crd.yaml": "" });
      ship(app, "templated.test");
      assert.deepEqual((await app.effects()).deletions, []);
      await app.up();
      assert.deepEqual(await fieldsOf("templated.test"), ["colour", "size"]);
    });
  });

  test("rights that end at the namespace are enough for a chart whose CRDs are there", async () => {
    const app = release({ MESSAGE }, { "crds/widget.yaml": widgetCrd("tenant.test") });
    await applyByHand(app, widgetCrd("tenant.test"));
    await app.kubectl("create", "namespace", app.namespace);
    await app.kubectl("create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--user=tenant");
    await withEnv({ SPECWAVE_KUBE_IMPERSONATE_USER: "tenant" }, async () => {
      assert.match((await app.effects()).notes.join(), /no right to read it/);
      await app.up();
      await app.up({ sets: { message: "next" } });
      assert.equal((await app.status()).state, "deployed");
    });
  });

  describe("what Helm 3 deployed", { concurrency: 4 }, () => {
    const byHelm3 = (app) => app.helm("install", "app", "chart", "--create-namespace", "--server-side=false");
    const envOf = async (app) =>
      (await app.get("deployments")).spec.template.spec.containers[0].env.map(({ name, value }) => `${name}=${value}`);

    test("a repeated env name is upgraded, checked for drift, repaired and rolled back", async () => {
      const again = '            - { name: MODE, value: {{ .Values.again | default "first" }} }\n';
      const app = release({ deployment: `${DEPLOYMENT}{{ if not .Values.once }}\n${again}{{ end }}` });
      await byHelm3(app);
      const fields = { adopt: true, sets: { again: "second" } };
      await app.up(fields);
      assert.deepEqual(await envOf(app), ["MODE=plain", "MODE=second"]);
      assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
      await app.kubectl("set", "image", "deployment/app", "main=app:9");
      assert.deepEqual(changes(app.view, await app.refresh()), ["- image: app:1", "+ image: app:9"]);
      await app.up(fields);
      assert.equal((await app.status()).state, "deployed");
      await app.up({ sets: { once: true } });
      assert.deepEqual(await envOf(app), ["MODE=plain"]);
      await app.rollback(1);
      assert.deepEqual(await envOf(app), ["MODE=plain", "MODE=first"]);
    });

    test("a Deployment changes to Recreate, and back", async () => {
      const app = release({ deployment: DEPLOYMENT + when("recreate", "  strategy: { type: Recreate }\n") });
      const strategy = async () => (await app.get("deployments")).spec.strategy.type;
      await app.up();
      await app.up({ sets: { recreate: true } });
      assert.deepEqual([await strategy(), await app.refresh()], ["Recreate", app.view]);
      await app.up();
      assert.equal(await strategy(), "RollingUpdate");
    });

    test("a misplaced field that it has already is let pass, and a new one is refused", async () => {
      const app = release({ map: `${configMap('a: "{{ .Values.a }}"')}{{ .Values.field | default "stray" }}: 1\n` });
      await byHelm3(app);
      await app.up({ adopt: true, sets: { a: "b" } });
      assert.deepEqual([await app.data(), (await app.status()).state], [{ a: "b" }, "deployed"]);
      await assert.rejects(app.up({ sets: { field: "typo" } }), /typo: field not declared/);
    });
  });
});
