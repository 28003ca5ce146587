// Projects that the real helmfile renders and deploys, read as they are.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { dump, load, loadAll } from "js-yaml";
import { makeCertificate } from "../../../scripts/rig/cluster.ts";
import { buildPlan } from "../../../src/plan/build.ts";
import { withCalls } from "../../../src/plan/formats/helmfile/releases.ts";
import { labelsOf } from "../../../src/plan/formats/helmfile/settings.ts";
import { loadStack } from "../../../src/plan/load.ts";
import { findTarget } from "../../../src/plan/target.ts";
import { LOGIN, packageChart, startRegistry, startRepository } from "../../support/chart-servers.ts";
import { chartFiles, configMap, workload } from "../../support/charts.ts";
import { newNamespace } from "../../support/cluster.ts";
import { commit, initRepository } from "../../support/git.ts";
import { serve } from "../../support/http.ts";
import { readCases } from "../../support/jsonl.ts";
import { isolatedEnv, specwave, tempProject, writeFiles } from "../../support/project.ts";
import { PULUMI, pulumiPath } from "../../support/pulumi.ts";
import { RELEASE_TOOLS, runTool, setEnv, useCluster } from "../../support/releases.ts";
import { ageKey, sops } from "../../support/sources.ts";
import { requires } from "../../support/tools.ts";

const CASES = readCases("helmfile/cases.jsonl");
const CHART = chartFiles({ values: configMap("values.json: {{ toJson .Values | quote }}") });
const stackFor = (helmfile = {}) => ({ "stacks/dev.yml": JSON.stringify({ helmfile }) });
const planIn = async (root) => buildPlan(await loadStack(findTarget({}, root)));

describe("a helmfile project", {
  ...requires(PULUMI, "helmfile", "sops", "age-keygen", ...RELEASE_TOOLS),
  concurrency: 2,
}, () => {
  const cluster = useCluster();
  const helmfile = (cwd, ...args) =>
    runTool("helmfile", ["--quiet", ...args], {
      cwd,
      env: {
        ...isolatedEnv(),
        KUBECONFIG: cluster.kubeconfig,
        HELMFILE_UPGRADE_NOTICE_DISABLED: "1",
        // helmfile does not hand a registry's `caFile` to every command of Helm's.
        SSL_CERT_FILE: join(cwd, "cert.pem"),
      },
    });

  async function run(root, args, { code = 0, ...env } = {}) {
    const all = { PATH: pulumiPath(), KUBECONFIG: cluster.kubeconfig, SPECWAVE_LOG_FORMAT: "console", ...env };
    const result = await specwave(root, args, { env: all });
    assert.equal(result.code, code, result.stdout + result.stderr);
    return { ...result, text: result.stdout + result.stderr };
  }

  async function assertSameObjects(root, environment) {
    const sorted = (text) =>
      loadAll(text)
        .filter(Boolean)
        .map((each) => JSON.stringify(each))
        .sort();
    const { stdout } = await run(root, ["manifests", "--show-secrets"]);
    assert.deepEqual(sorted(stdout), sorted(await helmfile(root, "-e", environment, "template")));
  }

  const revisionsIn = async (namespace) =>
    (await cluster.api.call("GET", `/api/v1/namespaces/${namespace}/secrets?labelSelector=owner%3Dhelm`)).items.map(
      ({ metadata }) => metadata.name,
    );

  for (const { name, files, environment } of CASES) {
    test(`${name}: renders as helmfile does, and what \`helmfile sync\` deployed is adopted with no revision`, async () => {
      const root = tempProject({ ...files, ...stackFor({ environment }) });
      await assertSameObjects(root, environment);
      await helmfile(root, "-e", environment, "sync");
      const { results } = JSON.parse((await run(root, ["up", "--yes", "--json"])).stdout);
      assert.deepEqual([...new Set(results.map(({ action }) => action))], ["adopt"]);
      const namespaces = new Set(results.map(({ unit }) => unit.split("@")[1]));
      const revisions = (await Promise.all([...namespaces].map(revisionsIn))).flat();
      assert.deepEqual(
        revisions.map((each) => each.slice(-3)),
        results.map(() => ".v1"),
      );
    });
  }

  test("needs, labels, the order of files and helmfile's defaults reach the plan", async () => {
    const unitsOf = async (name) => {
      const { files, environment } = CASES.find((each) => each.name === name);
      const { units } = await planIn(tempProject({ ...files, ...stackFor({ environment }) }));
      return Object.fromEntries(units.map((unit) => [unit.id, unit]));
    };
    const needsOf = ({ needs }) => needs.map(({ unit, type }) => `${unit} ${type}`);
    assert.deepEqual(needsOf((await unitsOf("needs"))["front@apps"]), [
      "release:back@apps required",
      "release:cache@data required",
    ]);
    assert.deepEqual(Object.values(await unitsOf("nested-helmfiles")).map(needsOf), [
      [],
      ["release:dns@nest optional"],
      ["release:wanted@nest optional"],
    ]);
    const { labels, wait, timeoutSeconds } = (await unitsOf("labels"))["two@tagged"];
    assert.deepEqual([labels.note, labels.owner, wait, timeoutSeconds], ["has spaces, too", "platform", false, 300]);
    const shop = (await unitsOf("plain-values-order"))["shop@retail"];
    assert.deepEqual(
      [shop.wait, shop.waitForJobs, shop.autoRollback, shop.historyLimit, shop.timeoutSeconds],
      [undefined, false, true, 3, 120],
    );
    const { secrets } = (await unitsOf("vals-refs"))["vault@refs"].values;
    assert.deepEqual(secrets.map((path) => path.join(".")).sort(), [
      "config.fromFile",
      "config.inline",
      "config.viaSet",
    ]);
  });

  test("a release is read wherever its kubeContext is set, and one that helmfile passes over is not taken for off", async () => {
    const releases = `releases:
- { name: a, namespace: x, chart: ./chart }
- { name: b, namespace: x, chart: ./chart, needs: [a], set: [{ name: n, value: 1 }] }
`;
    const heads = [
      "helmDefaults: { kubeContext: eks/one }",
      "environments: { default: { kubeContext: eks/one } }\n---",
    ];
    for (const head of heads) {
      const { units } = await planIn(tempProject({ ...CHART, ...stackFor(), "helmfile.yaml": `${head}\n${releases}` }));
      assert.deepEqual(
        units.map(({ id, needs, values }) => [id, needs.map(({ unit }) => unit), values.json]),
        [
          ["a@x@eks/one", [], {}],
          ["b@x@eks/one", ["release:a@x@eks/one"], { n: 1 }],
        ],
      );
    }
    const state = { renderedvalues: { on: { enabled: true }, off: { enabled: false } } };
    const unrendered = (release) => () => withCalls([{ id: "a", state, release }], [], { file: "stack" });
    assert.throws(unrendered({}), /lists release a, but did not render it/);
    assert.throws(unrendered({ condition: "on.enabled" }), /did not render it/);
    assert.doesNotThrow(unrendered({ condition: "off.enabled" }));
  });

  test("a need is met in its own file, through a release that is off, or not at all if a selector leaves it out", async () => {
    const root = tempProject({
      ...CHART,
      ...stackFor(),
      "helmfile.yaml": `helmfiles:
- { path: each.yaml.gotmpl, values: [{ context: one, mid: { enabled: false } }] }
- { path: each.yaml.gotmpl, values: [{ context: two, mid: { enabled: false } }], selectors: [name!=gone] }
- { path: each.yaml.gotmpl, values: [{ context: one, mid: { enabled: true } }], selectors: [name=mid] }
`,
      "each.yaml.gotmpl": `helmDefaults: { kubeContext: {{ .Values.context }} }
releases:
- { name: gone, namespace: x, chart: ./chart }
- { name: db, namespace: x, chart: ./chart }
- { name: mid, namespace: x, chart: ./chart, needs: [db], condition: mid.enabled }
- { name: app, namespace: x, chart: ./chart, needs: [mid, gone] }
`,
    });
    const { units } = await planIn(root);
    const needs = units.map(({ id, needs }) => `${id}: ${needs.map(({ unit }) => unit.slice(8)).sort()}`);
    assert.deepEqual(needs.sort(), [
      "app@x@one: db@x@one,gone@x@one",
      "app@x@two: app@x@one,db@x@one,gone@x@one",
      "db@x@one: ",
      "db@x@two: app@x@one,db@x@one,gone@x@one",
      "gone@x@one: ",
      "mid@x@one: app@x@two,db@x@one,db@x@two",
    ]);
  });

  test("the last release can be switched off, and each file has its own meaning of a repository's name", async (t) => {
    const { host } = await serve(t, (response) => response.writeHead(404).end());
    const file = (name) => `environments: { default: { values: [{ ${name}: { enabled: {{ .Values.is }} } }] } }
---
repositories: [{ name: charts, url: "http://${host}/${name}" }]
releases: [{ name: ${name}, chart: charts/app, version: 1.0.0, condition: ${name}.enabled }]
`;
    const planWith = (is) => {
      const [a, b] = ["a", "b"].map((name) => file(name).replace("{{ .Values.is }}", is));
      return planIn(tempProject({ ...stackFor(), "helmfile.d/a.yaml": a, "helmfile.d/b.yaml": b }));
    };
    assert.deepEqual(
      (await planWith(true)).units.map(({ chart }) => chart.repository.url),
      [`http://${host}/a`, `http://${host}/b`],
    );
    assert.deepEqual((await planWith(false)).units, []);
  });

  test(
    "what is gone when helmfile ends is refused: a cleaned-up chart, and a remote file's folder",
    requires("git"),
    async () => {
      const source = tempProject({
        ...CHART,
        "sub.yaml": "releases: [{ name: far, chart: ./chart, hooks: [{ events: [presync], command: ls }] }]",
      });
      initRepository(source);
      const around = (file) =>
        `[{ events: [prepare], command: touch, args: [${file}] }, { events: [cleanup], command: rm, args: [${file}] }]`;
      const root = tempProject({
        ...CHART,
        ...chartFiles({}, {}, "other"),
        ...stackFor(),
        "helmfile.yaml": `helmfiles: ["git::file://localhost${source}@sub.yaml?ref=main"]
releases:
- { name: changed, chart: ./chart, hooks: ${around("chart/made.txt")} }
- { name: kept, chart: ./other, hooks: ${around("made.txt")} }
`,
      });
      const { problems } = await planIn(root).catch((error) => error);
      assert.deepEqual(
        problems.map(({ message }) => message),
        [
          "release far: a hook on presync in a remote helmfile is not supported",
          "release changed: a cleanup hook that changes or deletes the chart ./chart is not supported",
        ],
      );
    },
  );

  test("a secret from a release's env or a store is kept out of values, errors and arguments", async (t) => {
    t.after(setEnv({ FOR_DB: "canary-of-variable" }));
    const fetched = '"ref+file://secret.yaml#/token" | fetchSecretValue';
    const planWith = (fields) =>
      planIn(
        tempProject({
          ...CHART,
          ...stackFor(),
          "secret.yaml": "token: canary7\n",
          "helmfile.yaml.gotmpl": `releases: [{ name: a, chart: ./chart, ${fields} }]\n`,
        }),
      );
    const { units } = await planWith("env: [{ name: db.password, value: FOR_DB }]");
    assert.deepEqual(units[0].values.secrets, [["db", "password"]]);
    assert.deepEqual(labelsOf({ labels: { chart: "web?ref=v1&sshkey=canary" } }), { chart: "web" });
    await assert.rejects(planWith(`version: {{ ${fetched} | fail }}`), /error calling fail: \[secret\]$/m);
    await assert.rejects(
      planWith(`postRenderer: ./edit, postRendererArgs: [{{ ${fetched} }}]`),
      /postRendererArgs that may be/,
    );
  });

  test("a secret is found wherever the template that gets it is, and however it names it", async (t) => {
    t.after(setEnv({ DB_PASSWORD: "canary8" }));
    const inFile = (action) => ({ "v.yaml.gotmpl": `x: {{ ${action} }}\n` });
    const inBase = (action) => ({ "base.yaml": `templates: { t: { valuesTemplate: [{ x: '{{ ${action} }}' }] } }\n` });
    const projects = [
      inFile('printf "ref+%s://secret.yaml#/token" "file"'),
      { ...inFile('readFile "names.txt"'), "names.txt": "ref+file://secret.yaml#/token" },
      inFile('expandenv "$DB_PASSWORD"'),
      inBase('requiredEnv "DB_PASSWORD"'),
      inBase('exec "cat" (list "secret.yaml")'),
    ];
    for (const files of projects) {
      const fields = "base.yaml" in files ? "inherit: [{ template: t }]" : "values: [v.yaml.gotmpl]";
      const root = tempProject({
        ...CHART,
        ...stackFor(),
        "secret.yaml": "token: canary9\n",
        "base.yaml": "templates: {}\n",
        "helmfile.yaml": `bases: [base.yaml]\n---\nreleases: [{ name: a, chart: ./chart, ${fields} }]\n`,
        ...files,
      });
      const { json, secrets } = (await planIn(root)).units[0].values;
      assert.deepEqual([/canary/.test(json.x), secrets], [true, [["x"]]], JSON.stringify(files));
    }
  });

  test("a file's scalars are typed by Helm and inline ones by helmfile, in a folder of state files too", async () => {
    const scalars = "day: 2020-01-01\nanswer: no\nmode: 0755\nratio: 1.10\n";
    const set =
      "[{ name: a, value: '+5' }, { name: b, value: 'x\\y{z}' }, { name: c, value: '007' }, { name: d, values: ['1', 'p,q'] }, { name: e, value: 'NULL' }]";
    const root = tempProject({
      ...CHART,
      ...stackFor(),
      "helmfile.d/10-a.yaml": `releases:\n- name: a\n  chart: ../chart\n  values: [../v.yaml, { inline: { day: 2020-01-01, answer: no } }]\n  set: ${set}\n`,
      "helmfile.d/20-b.yaml":
        "releases: [{ name: b, chart: ../chart, values: [../v.yaml.gotmpl], set: [{ name: f, file: ../v.yaml }] }]\n",
      "v.yaml": `${scalars}---\nsecond: document\n`,
      "v.yaml.gotmpl": scalars,
    });
    await assertSameObjects(root, "default");
    assert.deepEqual(
      (await planIn(root)).units.map(({ needs }) => needs.length),
      [0, 1],
    );
  });

  test("sops secrets, references, passwords and what is made from them reach the cluster, and nothing else", async (t) => {
    const { host } = await serve(t, (response) => response.writeHead(404).end());
    const [{ identity, recipient }, namespace] = [await ageKey(), newNamespace()];
    const encrypt = (text) => sops(["encrypt", "--age", recipient], "yaml", text);
    const root = tempProject({
      ...CHART,
      ...stackFor({ environment: "prod" }),
      "env.yaml": await encrypt("password: canary-of-env\n"),
      "release.yaml": await encrypt("own: canary-of-release\n"),
      "store.yaml": "token: canary-of-store\n",
      "values.yaml.gotmpl": `url: "db://app:{{ .Values.password }}@db"
hash: {{ .Values.password | sha256sum }}
token: ref+file://store.yaml#/token
variable: {{ requiredEnv "API_TOKEN" | b64enc }}
host: {{ .Environment.Name }}.example.com
`,
      "helmfile.yaml.gotmpl": `environments: { prod: { secrets: [env.yaml] } }
---
repositories: [{ name: shop, url: "http://${host}", username: me, password: {{ requiredEnv "REPO" }} }]
releases:
  - { name: app, namespace: ${namespace}, chart: ./chart, values: [values.yaml.gotmpl], secrets: [release.yaml] }
{{ if env "BREAK" }}{{ fail .Values.password }}{{ end }}`,
    });
    const env = { SOPS_AGE_KEY: identity, API_TOKEN: "canary-of-variable", REPO: "canary-of-repository" };
    const printed = [
      (await run(root, ["up", "--build", "--yes", "--log-level=debug"], env)).text,
      (await run(root, ["manifests"], env)).text,
      (await run(root, ["diff"], { ...env, BREAK: "1", code: 1 })).text,
    ];
    assert.match(printed[2], /helmfile failed: .*helmfile.yaml.gotmpl.*error calling fail: \[secret\]/);
    const { data } = await cluster.api.call("GET", `/api/v1/namespaces/${namespace}/configmaps/app`);
    const { url, own, token, hash, variable } = JSON.parse(data["values.json"]);
    assert.deepEqual([url, own, token], ["db://app:canary-of-env@db", "canary-of-release", "canary-of-store"]);
    const stored = readdirSync(join(root, ".specwave"), { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    const all = [
      ...printed,
      ...stored.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")),
    ].join("\n");
    for (const text of ["canary", hash, variable]) assert.ok(!all.includes(text), text);
    const restore = setEnv(env);
    const { secrets } = (await planIn(root).finally(restore)).units[0].values;
    assert.deepEqual(secrets.flat().sort(), ["hash", "own", "token", "url", "variable"]);
    assert.match((await run(root, ["diff"], { ...env, SOPS_AGE_KEY: "", code: 1 })).text, /cannot decrypt env.yaml/);
  });

  test("hooks run around a change only, patches are applied, and nothing is waited for unasked", async () => {
    const namespace = newNamespace();
    const project = (greeting, last = "true") => ({
      "deploy/helmfile.yaml": `releases:
  - name: app
    namespace: ${namespace}
    chart: ../chart
    values: [{ greeting: ${greeting} }]
    hooks:
      - events: [presync, postsync]
        command: sh
        args: [-c, 'echo "{{ .Event.Name }} {{ .Release.Name }} $(kubectl get cm -n {{ .Release.Namespace }} -o name)" >>log']
      - { events: [postsync], command: "${last}" }
    strategicMergePatches: [patch.yaml.gotmpl]
    jsonPatches: [{ target: { version: v1, kind: ConfigMap, name: app }, patch: [{ op: add, path: /data/json, value: "no" }] }]
  - { name: stray, namespace: ${namespace}, chart: ../chart, installed: false }
`,
    });
    const root = tempProject({
      ...CHART,
      ...chartFiles({ web: workload("web", { tag: "hang" }) }),
      ...stackFor({ file: "deploy/helmfile.yaml" }),
      ...project("one"),
      "deploy/patch.yaml.gotmpl":
        "{ apiVersion: v1, kind: ConfigMap, metadata: { name: app }, data: { merged: {{ .Release.Name }} } }\n",
    });
    const log = () => readFileSync(join(root, "deploy/log"), "utf8").trim().split("\n");
    assert.match((await run(root, ["up", "--yes"])).text, /runs its presync hook: sh -c/);
    const { data } = await cluster.api.call("GET", `/api/v1/namespaces/${namespace}/configmaps/app`);
    assert.deepEqual([data.merged, data.json], ["app", "no"]);
    await runTool("helm", ["install", "stray", join(tempProject(CHART), "chart"), "-n", namespace]);
    assert.match(
      (await run(root, ["up", "--yes"])).text,
      /release stray@\S+ has installed: false, but stays installed/,
    );
    assert.deepEqual(log(), ["presync app ", "postsync app configmap/app"]);
    writeFiles(root, project("two", "false"));
    assert.match(
      (await run(root, ["up", "--yes"], { code: 1 })).text,
      /its postsync hook failed with exit code 1: false/,
    );
    writeFiles(root, project("two"));
    await run(root, ["up", "--yes"]);
    assert.equal(log().filter((line) => line.startsWith("postsync")).length, 3);
  });

  test("charts from a repository, at the version of helmfile.lock, a registry and git are adopted", {
    ...requires("docker-registry", "git"),
  }, async (t) => {
    const [root, folder, namespace] = [tempProject(), tempProject(), newNamespace()];
    const tls = await makeCertificate(root);
    const [repository, registry] = [await startRepository(folder, { login: LOGIN }), await startRegistry(tls)];
    t.after(() => Promise.all([repository.stop(), registry.stop()]));
    const publish = async (version) => {
      await packageChart(folder, "classic", version);
      await runTool("helm", ["repo", "index", folder]);
    };
    await publish("1.0.0");
    await registry.push(await packageChart(tempProject(), "pushed", "2.0.0"));
    const open = await startRepository(dirname(await packageChart(tempProject(), "linked", "1.0.0")));
    t.after(() => open.stop());
    const source = tempProject(CHART);
    initRepository(source);
    const state = {
      repositories: [
        { name: "web", url: repository.url, ...LOGIN },
        { name: "oci", url: `${registry.host}/charts`, oci: true, caFile: "cert.pem", ...LOGIN },
      ],
      releases: [
        { name: "classic", namespace, chart: "web/classic", version: "1.x" },
        { name: "pushed", namespace, chart: "oci/pushed", version: "2.0.0" },
        { name: "linked", namespace, chart: `${open.url}/linked-1.0.0.tgz` },
        { name: "cloned", namespace, chart: `git::file://${source}@chart?ref=main` },
      ],
    };
    writeFiles(root, { "helmfile.yaml": dump(state), ...stackFor() });
    await helmfile(root, "deps");
    await publish("1.1.0");
    await helmfile(root, "sync");
    const { stdout, text } = await run(root, ["up", "--yes", "--json"]);
    assert.deepEqual(
      JSON.parse(stdout).results.map(({ action }) => action),
      ["adopt", "adopt", "adopt", "adopt"],
    );
    assert.equal((await revisionsIn(namespace)).length, 4);
    assert.ok(!text.includes(LOGIN.password));
    await run(root, ["lock"]);
    assert.ok(!readFileSync(join(root, "specwave.lock"), "utf8").includes(LOGIN.password));
    await planIn(root);
    commit(source, { "chart/values.yaml": "moved: on\n" });
    await assert.rejects(planIn(root), /@chart\?ref=main is not the one that specwave.lock has/);
  });

  test("what cannot be honoured is refused by name, with its line", async () => {
    const root = tempProject({
      ...CHART,
      ...stackFor(),
      "plain/map.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n",
      "helmfile.yaml": `helmDefaults: { reuseValues: true }
releases:
  - { name: a, chart: ./chart, force: true, reuseValues: false, hooks: [{ events: [preuninstall], command: "true" }] }
  - { name: b, chart: ./plain }
  - { name: c, chart: ./chart, force: true, installed: false, hooks: [{ events: [postuninstall], command: "true" }] }
`,
    });
    const { problems } = await planIn(root).catch((error) => error);
    assert.deepEqual(
      problems.map(({ at, message }) => `${at.line} ${message.replace(/ (is|or) .*/, "")}`),
      [
        "3 release a: force",
        "3 release a: a hook on preuninstall",
        "4 release b: helmDefaults.reuseValues",
        "5 release c: a hook on postuninstall",
        "4 release b: ./plain",
      ],
    );
    writeFiles(root, stackFor({ environment: "nope" }));
    await assert.rejects(planIn(root), /helmfile finds no release for this environment/);
  });

  test("a variable of Helm's is refused where it would have placed a release", async () => {
    const root = tempProject({
      ...CHART,
      ...stackFor(),
      "helmfile.yaml": "releases: [{ name: a, namespace: x, chart: ./chart }]",
    });
    const env = { HELM_NAMESPACE: "y", HELM_KUBECONTEXT: "staging", HELM_DRIVER: "secret" };
    const { text } = await run(root, ["build"], { code: 1, ...env });
    assert.deepEqual(text.match(/HELM_\w+/g), ["HELM_KUBECONTEXT"]);
  });

  test("init writes a stack for each environment, and a missing helmfile is a clear error, in doctor too", async () => {
    const root = tempProject(CASES.find(({ name }) => name === "environments").files);
    await run(root, ["init", "--yes"]);
    assert.deepEqual(readdirSync(join(root, "stacks")), ["index.ts", "prod.yml", "stg.yml"]);
    assert.deepEqual(load(readFileSync(join(root, "stacks/prod.yml"), "utf8")), { helmfile: { environment: "prod" } });
    const bare = { PATH: tempProject(), code: 1 };
    assert.match(
      (await run(root, ["graph", "-s", "prod"], bare)).text,
      /stacks\/prod.yml:2:1: cannot run helmfile: it is not on PATH/,
    );
    assert.match((await run(root, ["doctor", "-s", "prod"], bare)).text, /helmfile +not on PATH/);
  });
});
