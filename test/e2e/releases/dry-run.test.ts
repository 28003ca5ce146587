import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { secret } from "../../../src/core/secret.ts";
import { releaseHandler as handler } from "../../../src/releases/deploy/handler.ts";
import { chartFiles, configMap, DEPLOYMENT, job, secretObject, widget, widgetCrd } from "../../support/charts.ts";
import { newNamespace } from "../../support/cluster.ts";
import { writeFiles } from "../../support/project.ts";
import { changes, RELEASE_TOOLS, TestRelease, useCluster } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

const SELECTING = DEPLOYMENT.replaceAll("app: {{ .Release.Name }}", 'app: {{ .Values.selector | default "a" }}');
const annotated = (annotation) => SELECTING.replace("metadata:\n", `metadata:\n  annotations: { ${annotation} }\n`);
const MOVED = { sets: { selector: "b" } };

describe("what a release's diff says will happen", { ...requires(...RELEASE_TOOLS), concurrency: 4 }, () => {
  const cluster = useCluster();
  const release = (templates, others) => new TestRelease(cluster, chartFiles(templates, others));

  test("an immutable field fails the diff, until recreate is set", async () => {
    const app = release({ SELECTING });
    await app.up();
    await assert.rejects(
      app.effects(MOVED),
      /refuse Deployment\/\S+\/app: spec.selector: field is immutable.*recreate: true/s,
    );
    assert.deepEqual((await app.effects(MOVED, { stateOnly: true })).recreated, []);
    const { recreated, summary, deletions } = await app.effects({ ...MOVED, recreate: true });
    assert.deepEqual([recreated, summary, deletions], [[app.key("Deployment")], ["recreates Deployment/app"], []]);
    await assert.rejects(app.effects({ recreate: true, sets: { selector: "b", replicas: -1 } }), /spec.replicas/);
    await app.up({ ...MOVED, recreate: true });
    assert.deepEqual((await app.get("deployments")).spec.selector.matchLabels, { app: "b" });
  });

  test("nelm's delete policy allows a recreation, and a resource policy forbids it", async () => {
    const app = release({ asked: annotated("werf.io/delete-policy: before-creation-if-immutable") });
    await app.up();
    assert.deepEqual((await app.effects(MOVED)).recreated, [app.key("Deployment")]);
    await app.kubectl("annotate", "deployment/app", "helm.sh/resource-policy=keep");
    await assert.rejects(app.effects(MOVED), /resource policy keeps it/);
  });

  test("a changed Job is recreated, by a rollback too", async () => {
    const app = release({ job: job() });
    const image = async () => (await app.get("jobs", "work")).spec.template.spec.containers[0].image;
    await app.up();
    assert.deepEqual((await app.effects({ sets: { jobTag: "2" } })).recreated, [app.key("Job", "work")]);
    await app.up({ sets: { jobTag: "2" } });
    assert.equal(await image(), "job:2");
    const preview = await handler.previewRollback(app.state, undefined, app.context(), app.view);
    assert.deepEqual(preview.summary, ["image job:2 → 1", "recreates Job/work"]);
    await app.rollback();
    assert.equal(await image(), "job:1");
  });

  test("recreating what holds the only copy of a value is a deletion", async () => {
    const app = release({ secret: `${secretObject("a: b")}type: {{ .Values.type | default "Opaque" }}\n` });
    await app.up();
    await app.kubectl("patch", "secret/app", "-p", '{"stringData":{"licence":"only-copy"}}');
    const fields = { recreate: true, sets: { type: "example.test/other" } };
    assert.deepEqual((await app.effects(fields)).deletions, [app.key("Secret")]);
    await assert.rejects(app.up(fields, { stateOnly: true }), /immutable/);
    assert.ok((await app.get("secrets")).data.licence);
  });

  test("an invalid object fails a first diff, before its namespace exists, and no secret is quoted", async () => {
    const app = release({ SELECTING, hook: job("pre-install") });
    assert.deepEqual((await app.effects()).notChecked, []);
    await assert.rejects(app.effects({ sets: { selector: secret("canary value!") } }), ({ message }) => {
      assert.match(message, /would refuse Deployment\/\S+\/app: .*spec.selector/);
      return !message.includes("canary");
    });
    writeFiles(app.root, { "chart/templates/typo.yaml": `${configMap("a: b")}date: {}\n` });
    await assert.rejects(app.effects(), /would refuse ConfigMap\/\S+\/app: .*"date"/);
  });

  test("an object is not refused for a CRD that this run creates or changes", async () => {
    const group = `${newNamespace()}.test`;
    const app = release(
      { widget: widget(group, '{{ .Values.field | default "size" }}: 1') },
      { "crds/widget.yaml": widgetCrd(group) },
    );
    assert.match((await app.effects()).notChecked.join(), /Widget\/.*does not have its kind yet/);
    await app.up();
    const fields = { sets: { field: "weight" } };
    await assert.rejects(app.effects(fields), /would refuse Widget\/\S+: .*weight/);
    writeFiles(app.root, { "chart/crds/widget.yaml": widgetCrd(group, "weight: { type: integer }") });
    assert.match((await app.effects(fields)).notChecked.join(), /this run changes the CRD first/);
  });

  test("the summary, the history and a rollback's preview name versions, objects and secrets", async () => {
    const app = release({ DEPLOYMENT, secret: secretObject("password: {{ .Values.password }}\nuser: app") });
    const version = (chart, application) => {
      const text = `apiVersion: v2\nname: app\nversion: ${chart}\nappVersion: "${application}"\n`;
      writeFiles(app.root, { "chart/Chart.yaml": text });
    };
    version("1.0.0", "7");
    await app.up(
      { sets: { password: secret("old-canary"), mode: secret("mode-canary") } },
      { actor: { user: "a", dirty: true } },
    );
    version("1.1.0", "8");
    const fields = { sets: { password: secret("new-canary"), mode: secret("next-canary"), tag: "2" } };
    const { summary } = await app.effects(fields);
    assert.deepEqual(summary, ["chart 1.0.0 → 1.1.0", "app 7 → 8", "image app:1 → 2", "rolls Deployment/app"]);
    await app.up(fields);
    const both = [app.key("Deployment"), app.key("Secret")];
    assert.deepEqual(
      (await app.history()).map(({ versions, changed, dirty }) => [versions, changed, dirty]),
      [
        ["app 1.0.0 (app 7)", both, true],
        ["app 1.1.0 (app 8)", both, undefined],
      ],
    );
    const preview = await handler.previewRollback(app.state, undefined, app.context(), app.view);
    assert.deepEqual(preview.secrets, [`password in ${app.key("Secret")}`, `MODE in ${app.key("Deployment")}`]);
    assert.ok(changes(preview.before, preview.after).includes("+ image: app:1"));
    assert.doesNotMatch(JSON.stringify(preview), /canary/);
    assert.deepEqual([preview.revision, await app.revisions()], [1, ["1 superseded", "2 deployed"]]);
  });

  const LOOKUP = configMap(
    'found: {{ if .Values.look }}{{ (lookup "v1" "Secret" .Release.Namespace "db").data.key | b64dec }}{{ else }}none{{ end }}',
  );
  const OLD_CHARTS = {
    "its unchanged template": chartFiles({ LOOKUP }, { "values.yaml": "look: true" }, "old"),
    "a subchart": {
      ...chartFiles({}, {}, "old"),
      ...chartFiles({ LOOKUP }, { "values.yaml": "look: true" }, "old/charts/sub"),
    },
  };
  for (const [place, files] of Object.entries(OLD_CHARTS)) {
    test(`adoption does not show a Secret that the old chart looked up in ${place}`, async () => {
      const app = new TestRelease(cluster, { ...files, ...chartFiles({ LOOKUP }) });
      await app.kubectl("create", "namespace", app.namespace);
      await app.kubectl("create", "secret", "generic", "db", "--from-literal=key=lookedUpCanary");
      await app.helm("install", "app", "old");
      assert.equal((await app.data()).found, "lookedUpCanary");
      const { snapshot } = await app.discover();
      await app.up({}, { adopt: true });
      const { after } = await handler.previewRollback(app.state, 1, app.context(), app.view);
      for (const shown of [snapshot, after]) assert.match(shown[app.key("ConfigMap")], /found: '\[secret/);
    });
  }
});
