import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { exec } from "../../../src/core/exec.ts";
import { lookAt } from "../../../src/releases/deploy/describe.ts";
import { surveyRevision } from "../../../src/releases/deploy/drift.ts";
import { dryRun } from "../../../src/releases/deploy/dry-run.ts";
import { releaseHandler as handler } from "../../../src/releases/deploy/handler.ts";
import { chartFiles, configMap, DEPLOYMENT, job, MESSAGE, secretObject } from "../../support/charts.ts";
import { ROOT } from "../../support/project.ts";
import { changes, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

const SERVICE = `apiVersion: v1
kind: Service
metadata: { name: app }
spec: { selector: { app: app }, ports: [{ name: http, port: 80 }] }
`;
const AUTOSCALER = `{{ if not .Values.fixed }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: app }
spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: app } }
{{ end }}`;

describe("the live comparison of a release", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const release = (templates) => new TestRelease(cluster, chartFiles(templates));
  const read = async (app, fields, kube = {}) =>
    handler.readLive(app.state, app.view, { ...app.context(), kube }, fields && (await app.plan(fields)));
  const patchAs = (app, manager, object, patch, ...more) =>
    app.kubectl("patch", object, `--field-manager=${manager}`, "-p", JSON.stringify(patch), ...more);

  /** Gives the settings under which a run has only these rights. */
  async function account(app, verbs, resources) {
    const user = `${app.namespace}-${resources.length}`;
    await app.kubectl("create", "role", user, `--verb=${verbs}`, `--resource=${resources}`);
    await app.kubectl("create", "rolebinding", user, `--role=${user}`, `--user=${user}`);
    return { KUBE_IMPERSONATE_USER: user };
  }

  for (const manager of ["kubectl-edit", "dashboard"]) {
    test(`a port that ${manager} changed is shown, passes the dry run, and is repaired`, async () => {
      const app = release({ SERVICE, DEPLOYMENT });
      await app.up();
      await patchAs(
        app,
        manager,
        "service/app",
        [{ op: "replace", path: "/spec/ports/0/port", value: 81 }],
        "--type=json",
      );
      const env = { name: "MODE", valueFrom: { configMapKeyRef: { name: "x", key: "y" } } };
      const path = "/spec/template/spec/containers/0/env/0";
      await patchAs(app, manager, "deployment/app", [{ op: "replace", path, value: env }], "--type=json");
      const lines = changes(app.view, await app.refresh());
      for (const line of ["- port: 80", "+ port: 81", "- value: plain", "+ valueFrom:"])
        assert.ok(lines.includes(line), `${lines}`);
      assert.deepEqual((await app.effects()).notChecked, []);
      await app.up();
      assert.deepEqual(
        (await app.get("services")).spec.ports.map(({ port }) => port),
        [80],
      );
      assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
    });
  }

  test("the dry run of a repair is answered though the object has changed since it was read", async () => {
    const app = release({ SERVICE });
    await app.up();
    await patchAs(
      app,
      "dashboard",
      "service/app",
      [{ op: "replace", path: "/spec/ports/0/port", value: 81 }],
      "--type=json",
    );
    const input = await lookAt(await app.plan(), app.context());
    const [{ written, live, drifted }] = (await surveyRevision(input, input.records[0])).changed;
    await app.kubectl("annotate", "service/app", "seen=now");
    const verdict = await dryRun(input.connection, { object: written, live, drifted, clientSide: false });
    assert.deepEqual(verdict, { outcome: "accepted" });
  });

  test("a field that was removed, and a key added to a selector, are drift", async () => {
    const strict = DEPLOYMENT.replace(
      "      containers:",
      "      automountServiceAccountToken: false\n      containers:",
    );
    const app = release({ strict, SERVICE, secret: secretObject("a: one\nb: two") });
    await app.up();
    await patchAs(app, "script", "deployment/app", {
      spec: { template: { spec: { automountServiceAccountToken: null } } },
    });
    await patchAs(app, "script", "service/app", { spec: { selector: { track: "canary" } } });
    await patchAs(app, "script", "secret/app", { data: { b: null } });
    const lines = changes(app.view, await app.refresh()).map((line) => line.replace(/ \w{8}\]/, "]"));
    assert.deepEqual(lines.sort(), ["+ track: canary", "- automountServiceAccountToken: false", "- b: '[secret]'"]);
    await app.up();
    assert.deepEqual(await app.refresh(), app.view);
  });

  test("an autoscaler's replicas are no drift, and neither a repair, an upgrade nor a rollback touches them", async () => {
    const app = release({ DEPLOYMENT, AUTOSCALER, MESSAGE });
    await app.up();
    await patchAs(app, "kube-controller-manager", "deployment/app", { spec: { replicas: 3 } }, "--subresource=scale");
    assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
    const { generation } = (await app.get("deployments")).metadata;
    await app.kubectl("delete", "configmap/app");
    await app.up({}, { refresh: true });
    const fields = { sets: { tag: "2", replicas: 2 } };
    assert.match((await app.effects(fields)).notes.join(), /stays at the 3 replicas/);
    await app.up(fields);
    await app.rollback();
    const { metadata, spec } = await app.get("deployments");
    assert.deepEqual([spec.replicas, metadata.generation - generation, await app.data()], [3, 2, { message: "hello" }]);
    assert.match((await app.effects({ sets: { fixed: true } })).notes.join(), /goes from the 3 replicas .* to 1/);
    await app.up({ sets: { fixed: true } });
    assert.equal((await app.get("deployments")).spec.replicas, 1);
  });

  test("what controllers fill in is no drift, and outlasts an upgrade", async () => {
    const role = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: "{{ .Release.Namespace }}" }
aggregationRule: { clusterRoleSelectors: [{ matchLabels: { to: app } }] }
rules: []
`;
    const app = release({ role, DEPLOYMENT, map: configMap('ca: ""') });
    await app.up();
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
    await patchAs(app, "clusterrole-aggregation-controller", `clusterrole/${app.namespace}`, { rules });
    await patchAs(app, "injector", "configmap/app", { data: { ca: "PEM" } });
    const containers = [{ name: "proxy", image: "proxy:1" }];
    await patchAs(app, "injector", "deployment/app", { spec: { template: { spec: { containers } } } });
    assert.deepEqual([await app.refresh(), app.state.owed], [app.view, []]);
    await app.up({ sets: { tag: "2" } });
    const live = await cluster.api.call("GET", `/apis/rbac.authorization.k8s.io/v1/clusterroles/${app.namespace}`);
    assert.deepEqual([live.rules, await app.data(), await app.refresh()], [rules, { ca: "PEM" }, app.view]);
  });

  test("ignoreDrift counts in the same diff, makes no revision, and spares the field in an upgrade", async () => {
    const app = release({ DEPLOYMENT });
    await app.up();
    await app.kubectl("set", "image", "deployment/app", "main=app:9");
    await app.kubectl("annotate", "deployment/app", "a.test/b=c");
    const paths = ["spec.template.spec.containers[*].image", "/metadata/annotations/a.test~1b"];
    const ignoreDrift = paths.map((path) => ({ kind: "Deployment", name: "app", path }));
    assert.deepEqual((await read(app, { ignoreDrift })).live, app.view);
    await app.up({ ignoreDrift }, { refresh: true });
    assert.deepEqual([await app.revisions(), (await app.status()).state], [["1 deployed"], "deployed"]);
    await app.up({ ignoreDrift, sets: { mode: "other" } });
    const lines = changes(app.view, (await read(app, {})).live);
    assert.deepEqual(lines, ["- image: app:1", "+ annotations:", "+ a.test/b: c", "+ image: app:9"]);
    await assert.rejects(
      app.plan({ ignoreDrift: [{ kind: "Deployment", path: "spec replicas" }] }),
      /not a field's path/,
    );
  });

  test("a hotfix after a failed upgrade is shown, and what that upgrade changed is not", async () => {
    const app = release({ DEPLOYMENT, MESSAGE, hook: job("post-upgrade") });
    await app.up();
    const { view } = app;
    await assert.rejects(app.up({ sets: { message: "next", jobTag: "fail" } }));
    await app.kubectl("set", "image", "deployment/app", "main=app:hotfix");
    assert.deepEqual(changes(view, await app.refresh()), ["- image: app:1", "+ image: app:hotfix"]);
  });

  test("a webhook's certificate and the policy that came with it are no drift, and that policy set by hand is", async () => {
    const webhook = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: "{{ .Release.Namespace }}" }
webhooks:
  - name: a.b.test
    failurePolicy: Ignore
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: { caBundle: Cg==, service: { name: app, namespace: "{{ .Release.Namespace }}" } }
`;
    const app = release({ webhook });
    const patch = (manager, fields) =>
      patchAs(app, manager, `validatingwebhookconfiguration/${app.namespace}`, {
        webhooks: [{ name: "a.b.test", ...fields }],
      });
    await app.up();
    await patch("kube-webhook-certgen", { failurePolicy: "Fail", clientConfig: { caBundle: "UEVN" } });
    assert.deepEqual(await app.refresh(), app.view);
    for (const failurePolicy of ["Ignore", "Fail"]) await patch("kubectl-edit", { failurePolicy });
    assert.deepEqual(changes(app.view, await app.refresh()), ["- failurePolicy: Ignore", "+ failurePolicy: Fail"]);
  });

  test("a repair keeps the keys that were added by hand, even with prune", async () => {
    const app = release({ MESSAGE });
    await app.up();
    await patchAs(app, "kubectl-edit", "configmap/app", { data: { added: "x", message: "edited" } });
    assert.deepEqual(changes(app.view, await app.refresh({ prune: true })), ["- message: hello", "+ message: edited"]);
    await app.up({}, { prune: true });
    assert.deepEqual(await app.data(), { added: "x", message: "hello" });
  });

  test("an account that may only read sees drift, and is told what it could not see", async () => {
    const app = release({ DEPLOYMENT, MESSAGE, secret: secretObject("a: one") });
    await app.up();
    await app.kubectl("scale", "deployment/app", "--replicas=2");
    const reader = await account(app, "get,list", "deployments,configmaps,secrets");
    const viewer = await account(app, "get", "deployments,configmaps");
    const [all, some] = [await read(app, {}, reader), await read(app, {}, viewer)];
    for (const { live } of [all, some]) assert.deepEqual(changes(app.view, live), ["- replicas: 1", "+ replicas: 2"]);
    assert.deepEqual(all.notChecked, []);
    assert.match(some.notChecked.join(), /Helm's history: .*Secret\/\S+\/app: this account may not read it/);
    for (const kube of [reader, viewer]) {
      const [unit, context] = [await app.plan({ sets: { tag: "2" } }), { ...app.context(), kube }];
      const snapshots = { before: app.view, after: await handler.renderSnapshot(unit, app.view, context) };
      assert.match(
        (await handler.effects(unit, app.state, snapshots, context)).notChecked.join(),
        /the dry run.*may not/,
      );
    }
  });

  test("a new run lists the objects of unchanged releases, and still finds one that has lost Helm's label", async () => {
    const app = release({ DEPLOYMENT, MESSAGE });
    await app.up();
    await app.kubectl("label", "configmap/app", "app.kubernetes.io/managed-by-");
    await app.kubectl("scale", "deployment/app", "--replicas=2");
    const call = JSON.stringify([app.state, app.view]);
    const input = `import { releaseHandler } from "./src/releases/deploy/handler.ts";
      const context = { kube: {}, options: {}, standIn: () => "[secret]" };
      console.log(JSON.stringify(await releaseHandler.readLive(...${call}, context)));
      await releaseHandler.close();`;
    // Without a PATH there is no Helm to run.
    const options = { cwd: ROOT, input, env: { PATH: "" } };
    const { stdout } = await exec(process.execPath, ["--import", "tsx", "--input-type=module"], options);
    const { live, state } = JSON.parse(stdout);
    assert.deepEqual(
      changes(app.view, live).filter((line) => line.includes("replicas")),
      ["- replicas: 1", "+ replicas: 2"],
    );
    assert.deepEqual(state.owed, [
      `${app.key("ConfigMap")} was changed by hand`,
      `${app.key("Deployment")} was changed by hand`,
    ]);
  });

  test("adoption shows a change by hand, and undoes it only with consent", async () => {
    const app = release({ MESSAGE });
    await app.helm("install", "app", "chart", "--create-namespace");
    await patchAs(app, "kubectl-edit", "configmap/app", { data: { message: "hotfix" } });
    assert.deepEqual(changes((await app.discover()).snapshot, await app.preview()), [
      "- message: hotfix",
      "+ message: hello",
    ]);
    await app.up({}, { adopt: true });
    assert.deepEqual(await app.data(), { message: "hello" });
  });

  test("a field that the server dropped from a client-side apply is no drift, and one removed by hand is", async () => {
    const app = release({ misplaced: DEPLOYMENT.replace("  selector:", "  image: misplaced\n  selector:") });
    await app.helm(
      "install",
      "app",
      "chart",
      "--create-namespace",
      "--server-side=false",
      "--disable-openapi-validation",
    );
    await app.up();
    assert.deepEqual([await app.refresh(), await app.revisions()], [app.view, ["1 deployed"]]);
    await app.kubectl("set", "env", "deployment/app", "MODE-");
    assert.deepEqual(changes(app.view, await app.refresh()), [
      "- - env:",
      "- - name: MODE",
      "- value: plain",
      "- image: app:1",
      "+ - image: app:1",
    ]);
  });
});
