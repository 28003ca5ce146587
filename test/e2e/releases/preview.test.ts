import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { freePorts } from "../../../scripts/rig/cluster-processes.ts";
import { exec } from "../../../src/core/exec.ts";
import { scratchFolder } from "../../../src/core/scratch.ts";
import { secret } from "../../../src/core/secret.ts";
import { releaseHandler as handler } from "../../../src/releases/deploy/handler.ts";
import { renderOffline } from "../../../src/releases/preview/offline.ts";
import { chartFiles, configMap, DEPLOYMENT, MESSAGE, secretObject, widget, widgetCrd } from "../../support/charts.ts";
import { ROOT, tempProject, writeFiles } from "../../support/project.ts";
import { changes, RELEASE_TOOLS, spyOnHelm, TestRelease, useCluster, withEnv } from "../../support/releases.ts";
import { requires } from "../../support/tools.ts";

const CANARY = "Zq7xCanaryW4vK9";
const base64 = (text) => Buffer.from(text).toString("base64");

function assertNoCanary(...outputs) {
  const text = JSON.stringify(outputs);
  const forms = [
    CANARY.slice(0, 5),
    CANARY.slice(-5),
    CANARY.toUpperCase(),
    base64(CANARY),
    base64(CANARY.slice(2, 11)),
  ];
  for (const form of forms) assert.ok(!text.includes(form), `${form} is in ${text}`);
}

describe("a release's preview", requires(...RELEASE_TOOLS), () => {
  const cluster = useCluster();
  const release = (templates, others) => new TestRelease(cluster, chartFiles(templates, others));
  const essenceOf = async (app, fields) => handler.digestInputs(await app.plan(fields), app.context());

  test("an edited chart is a change and a moved checkout is not, and telling starts no Helm", async () => {
    const app = release({ map: configMap("token: {{ randAlphaNum 16 }}") });
    const helm = spyOnHelm();
    await withEnv(helm.env, async () => {
      const before = await essenceOf(app);
      const moved = tempProject();
      cpSync(app.root, moved, { recursive: true });
      assert.deepEqual(await essenceOf(app.twin({ root: moved })), before);
      writeFiles(app.root, chartFiles({ map: configMap("token: fixed") }));
      assert.notDeepEqual(await essenceOf(app), before);
    });
    assert.deepEqual(helm.calls(), []);
  });

  test("a first install takes one Helm process to preview and one to apply", async () => {
    const helm = spyOnHelm();
    const app = release({ DEPLOYMENT });
    await withEnv(helm.env, async () => {
      assert.equal(await app.discover(), undefined);
      await app.up();
    });
    assert.deepEqual(helm.commands(), ["template", "install"]);
  });

  test("random output and the time are no difference between two previews", async () => {
    const lines = ["token: {{ randAlphaNum 16 | quote }}", "at: {{ now | unixEpoch | quote }}"];
    const file = "conf: |\n  id = {{ uuidv4 }}\n  mode = {{ .Values.mode }}";
    const named = configMap("a: b", "once-{{ randAlphaNum 8 | lower }}");
    const app = release({ map: configMap([...lines, file].join("\n")), named });
    await app.up({ sets: { mode: "a" } });
    assert.deepEqual(changes(app.view, await app.preview({ sets: { mode: "b" } })), ["- mode = a", "+ mode = b"]);
    assert.match(app.view[app.key("ConfigMap")], /id = \[varies\]/);
  });

  test("a password that the chart makes once and then looks up is no difference", async () => {
    const old = '(lookup "v1" "Secret" .Release.Namespace .Release.Name)';
    const password = `password: {{ ${old} | dig "data" "password" (randAlphaNum 16 | b64enc) | b64dec | quote }}`;
    const app = release({ MESSAGE, secret: secretObject(password) });
    await app.up();
    const view = await app.preview({ sets: { message: "bye" } });
    assert.deepEqual(changes(app.view, view), ["- message: hello", "+ message: bye"]);
  });

  test("an upgrade is previewed with its revision's number and the cluster's version", async () => {
    const app = release({ map: configMap('at: "{{ .Release.Revision }} {{ .Capabilities.KubeVersion }}"') });
    await app.up();
    const { gitVersion } = await cluster.api.call("GET", "/version");
    assert.deepEqual(changes(app.view, await app.preview()), [`- at: 1 ${gitVersion}`, `+ at: 2 ${gitVersion}`]);
  });

  test("a kind whose CRD a needed release brings is previewed on an empty cluster, then installed", async () => {
    const operator = release({ crd: widgetCrd("operator.test") });
    const database = release({ widget: widget("operator.test") });
    const view = await database.preview();
    assert.match(view[database.key("Widget")], /size: 1/);
    await assert.rejects(database.up(), /name the release that installs this kind under needs/);
    await operator.up();
    await database.up();
    assert.deepEqual(database.view, view);
  });

  test("with no cluster, an unknown context or a dead server, it is helm template's and says so", async () => {
    const [port] = await freePorts(1);
    const cases = [
      [{ KUBECONFIG: join(tempProject(), "none") }, /no cluster is configured/],
      [{ SPECWAVE_KUBE_CONTEXT: "rug" }, /the kubeconfig has no context "rug"/],
      [{ SPECWAVE_KUBE_API_SERVER: `https://127.0.0.1:${port}` }, /cannot reach the cluster at https:/],
    ];
    const app = release({ MESSAGE });
    const online = await app.preview();
    for (const [env, reason] of cases) {
      await withEnv(env, async () => {
        assert.deepEqual(await app.preview(), online);
        assert.match(app.notes.at(-1), reason);
        assert.match(app.notes.at(-1), /rendered by helm template/);
        await assert.rejects(app.up(), reason);
      });
    }
  });

  test("a chart that does not render is an error with the template's file and line", async () => {
    const app = release({ map: configMap('a: {{ required "give a value" .Values.a }}') });
    await assert.rejects(app.preview(), /app\/templates\/map.yaml:6:\d+\): give a value/);
  });

  describe("with secrets", () => {
    const DERIVED = [
      "plain: {{ .Values.password | quote }}",
      "encoded: {{ .Values.password | b64enc }}",
      "slice: {{ .Values.password | substr 2 11 | b64enc }}",
      "tail: {{ .Values.password | trunc -6 }}",
      "upper: {{ .Values.password | upper }}",
      'mixed: "{{ .Values.password }} {{ randAlphaNum 8 }}"',
      "{{ .Values.password }}: key",
      "conf: |\n  url = postgres://db:{{ .Values.password }}@db/app\n  mode = {{ .Values.mode }}",
    ];
    const templates = {
      map: configMap(DERIVED.join("\n")),
      named: configMap("a: b", "n-{{ .Values.password | sha1sum }}"),
    };
    const fields = (password, mode = "a") => ({ sets: { password: secret(password), mode } });

    test("whatever a chart makes from a secret is masked, and is on no command line and in no file", async () => {
      const app = release(templates);
      const helm = spyOnHelm();
      await withEnv(helm.env, async () => {
        await app.up(fields(CANARY));
        const paths = readdirSync(scratchFolder(), { recursive: true }).map((name) => join(scratchFolder(), name));
        assertNoCanary(paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "latin1")));
      });
      assert.equal((await app.data()).plain, CANARY);
      assertNoCanary(app.view, app.state, app.events, app.notes, helm.calls(), await app.refresh());
      assert.match(app.view[app.key("ConfigMap")], /url = postgres:\S*\[secret \w{8}\]\n\s+mode = a\n/);
      assert.ok(Object.keys(app.view).some((key) => /\/\[secret \w{8}\]$/.test(key)));
    });

    test("a changed secret shows as a changed line, and an unchanged one as none", async () => {
      const app = release({ map: configMap([DERIVED[1], DERIVED.at(-1)].join("\n")) });
      const view = await app.preview(fields(CANARY));
      assert.deepEqual(changes(view, await app.preview(fields(CANARY, "b"))), ["- mode = a", "+ mode = b"]);
      assert.equal(changes(view, await app.preview(fields("another"))).length, 4);
    });

    test("a Secret's values are masked though no value is secret, unless sensitive diffs are asked for", async () => {
      const app = release({ secret: secretObject(`password: ${CANARY}`) });
      assertNoCanary(await app.preview());
      assert.match((await app.preview({}, { reveal: true }))[app.key("Secret")], new RegExp(CANARY));
    });

    test("what a chart copies from a Secret that it looks up is masked", async () => {
      const found = '{{ lookup "v1" "Secret" "default" "looked-up" | dig "data" "password" "" | b64dec | upper }}';
      const app = release({ map: configMap(`url: "db://${found}"\nmode: plain`) });
      const object = { metadata: { name: "looked-up" }, stringData: { password: CANARY } };
      await cluster.api.call("POST", "/api/v1/namespaces/default/secrets", object);
      await app.up();
      assert.equal((await app.data()).url, `db://${CANARY.toUpperCase()}`);
      assertNoCanary(app.view, await app.preview(), await app.twin().discover(), await app.refresh());
      assert.match(app.view[app.key("ConfigMap")], /mode: plain/);
    });

    const FOUND = '(lookup "v1" "Secret" .Release.Namespace "db")';
    const PASSWORD = `${FOUND}.data.password | b64dec`;
    const lookups = {
      "with no guard": `{{ ${PASSWORD} | upper }}`,
      "in a template that is put together": `{{ tpl (b64dec "${base64(`{{ ${PASSWORD} }}`)}") . }}`,
      "in a list":
        '{{ range (lookup "v1" (print "Sec" "ret") .Release.Namespace "").items }}{{ .data.password }}{{ end }}',
      "through kubectl's copy": `{{ ${FOUND}.metadata.annotations | toJson | replace "\\"" "" | replace "\\\\" "" }}`,
      "by a chart that checks it": `{{ if ne (${PASSWORD} | sha1sum) "${createHash("sha1").update(CANARY).digest("hex")}" }}{{ fail "no" }}{{ end }}{{ ${PASSWORD} }}`,
    };
    async function withSecret(templates) {
      const app = release(templates);
      await cluster.api.call("POST", "/api/v1/namespaces", { metadata: { name: app.namespace } });
      const annotations = { "kubectl.kubernetes.io/last-applied-configuration": `{"password":"${CANARY}"}` };
      const object = { metadata: { name: "db", annotations }, stringData: { password: CANARY } };
      await cluster.api.call("POST", `/api/v1/namespaces/${app.namespace}/secrets`, object);
      return app;
    }
    for (const [how, action] of Object.entries(lookups)) {
      test(`a Secret that is looked up ${how} is masked`, async () => {
        const app = await withSecret({ map: configMap(`url: "db://${action}"\nmode: plain`) });
        await app.up();
        assert.throws(assertNoCanary.bind(null, await app.data()));
        assertNoCanary(app.view, app.state, app.notes, await app.twin().discover());
        assert.equal(/mode: plain/.test(app.view[app.key("ConfigMap")]), !how.includes("checks"));
      });
    }

    test("a looked-up Secret is in no error, nor in the old revision of a chart that no longer looks it up", async () => {
      const app = await withSecret({ map: configMap(`url: {{ ${PASSWORD} }}`) });
      await app.up();
      const broken = [`{{ fail (${PASSWORD} | upper) }}`, configMap(`"{{ ${PASSWORD} }}!": a`)];
      for (const map of [MESSAGE, ...broken]) {
        await handler.close();
        writeFiles(app.root, chartFiles({ map }));
        if (map === MESSAGE) assertNoCanary(await app.twin().discover());
        const error = await app.up().catch((caught) => caught);
        assert.equal(error === undefined, map === MESSAGE);
        assertNoCanary(error?.problems, app.events);
      }
      await app.rollback(1);
      assertNoCanary(app.view);
    });

    test("what werf.io/sensitive and sensitive-paths mark is masked in previews, drift and offline renders", async () => {
      const marked = (template, annotation) =>
        template.replace("metadata:", `metadata:\n  annotations: { ${annotation} }`);
      const paths = `werf.io/sensitive-paths: "$.spec.template.spec.containers[?(@.name=='main')].env[*].value"`;
      const app = release({
        whole: marked(configMap(`token: ${CANARY}`, "whole"), 'werf.io/sensitive: "true"'),
        part: marked(
          configMap(`tls.key: ${CANARY}\nb: ${CANARY}\nc: open`),
          `werf.io/sensitive-paths: "data.tls.key, $..['b']"`,
        ),
        unreadable: marked(configMap(`a: ${CANARY}`, "unreadable"), 'werf.io/sensitive-paths: "{.data[}"'),
        deployment: marked(DEPLOYMENT, paths),
      });
      const fields = { sets: { mode: CANARY } };
      await app.up(fields);
      await app.kubectl("patch", "configmap/whole", "-p", `{"data":{"token":"${CANARY}2"}}`);
      const live = await app.refresh();
      assert.equal(changes(app.view, live).length, 2);
      assertNoCanary(app.view, live, await renderOffline(await app.plan(fields), { root: app.root }));
      assert.match(app.view[app.key("ConfigMap")], /c: open/);
      assert.match(app.view[app.key("Deployment")], /image: app:1/);
    });

    test("a chart that refuses the stand-ins has every value masked", async () => {
      const check = `{{ if ne (sha1sum .Values.password) (sha1sum (b64dec "${base64(CANARY)}")) }}{{ fail "no" }}{{ end }}`;
      const app = release({ map: check + configMap("a: {{ .Values.password | upper }}\nmode: {{ .Values.mode }}") });
      const view = await app.preview(fields(CANARY));
      assertNoCanary(view);
      assert.match(view[app.key("ConfigMap")], /mode: '\[secret/);
      assert.match(app.notes.join(), /every value is masked/);
    });

    const failures = {
      "a template's": [
        { map: '{{ fail (printf "bad %s" (.Values.password | substr 2 11 | b64enc)) }}' },
        /map.yaml:1:\d+\): bad \[secret\]/,
      ],
      "the API server's": [
        { map: configMap("a: b").replace(/^data:/m, '  labels: { a: "-{{ .Values.password | upper }}" }\ndata:') },
        /Invalid value/,
      ],
      "a key's": [{ map: configMap('"{{ .Values.password | upper }}!": a') }, /data\[\[secret\]!\]: Invalid value/],
      "the schema's": [
        { MESSAGE },
        /password/,
        { "values.schema.json": '{"properties":{"password":{"pattern":"^a+$"}}}' },
      ],
    };
    for (const [whose, [broken, expected, others]] of Object.entries(failures)) {
      test(`${whose} error says what is wrong without the secret`, async () => {
        const app = release(broken, others);
        const error = await app.up(fields(CANARY)).catch((caught) => caught);
        assert.match(error.message, expected);
        assertNoCanary(error.message, error.problems, error.stack, app.events, app.state && (await app.history()));
      });
    }

    test("an object's name that is made from a secret is in no event, status or state, in a later process too", async () => {
      const named = DEPLOYMENT.replace(
        "name: {{ .Release.Name }}",
        "name: app-{{ .Values.password | trunc 10 | lower }}",
      );
      const [app, name] = [release({ named }), `app-${CANARY.slice(0, 10).toLowerCase()}`];
      await app.up(fields(CANARY));
      await app.kubectl("scale", `deployment/${name}`, "--replicas=2");
      const live = await app.refresh();
      const script = `import { releaseHandler } from "./src/releases/deploy/handler.ts";
        console.log(JSON.stringify(await releaseHandler.status(${JSON.stringify(app.state)}, { kube: {}, options: {} })));`;
      const args = ["--import", "tsx", "--input-type=module"];
      const { stdout: status } = await exec(process.execPath, args, { cwd: ROOT, input: script });
      assert.match(status, /Deployment\/test-\d+\/\[secret\] was changed by hand/);
      await app.up(fields(CANARY));
      const shown = JSON.stringify([app.events, app.notes, app.view, live, status, { ...app.state, secrets: null }]);
      assert.ok(!shown.includes(name.slice(4)), shown);
    });

    test("an old secret is shown by neither adoption, drift nor rollback", async () => {
      const app = release({
        DEPLOYMENT,
        map: configMap("{{ if .Values.password }}old: {{ .Values.password | upper }}{{ end }}\na: b"),
      });
      await app.up({ sets: { password: secret(CANARY), mode: secret(CANARY) } });
      const next = { sets: { mode: secret("something else") } };
      const found = await app.twin().discover(next);
      await app.kubectl("set", "env", "deployment/app", `COPY=${CANARY.toUpperCase()}`);
      const drifted = await app.refresh();
      await app.up(next);
      await app.rollback();
      assert.equal((await app.data()).old, CANARY.toUpperCase());
      assertNoCanary(found, drifted, app.view, app.state);
    });
  });
});
