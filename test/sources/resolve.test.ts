import assert from "node:assert/strict";
import { test } from "node:test";
import { watchReads } from "../../src/core/files.ts";
import { tempProject } from "../support/project.ts";
import { failureOf, logged, rendered, resolveIn, run, valuesOf } from "../support/sources.ts";
import { requires } from "../support/tools.ts";

const VALUE_FILES = {
  "scalars.yml": `booleans: [y, N, yes, No, on, OFF, True, "yes", tRue]
numbers: [0755, 0o17, 0x1F, 0b11, 1_000, +1, 089, 1e3, .5, 1., 1.10, 10000000, 9007199254740993, 18446744073709551616]
strings: [1:30, 2024-03-09, 2024-03-09T10:20:30Z, 1.2.3, 0x, _1, =, <<, "1", !!str 2, !custom 3, !!binary YWI=]
tagged: [!!float 1, !!int "3", !!bool yes]
nulls: [~, null, Null, ""]
keys: {1: a, 0x10: b, on: c, 1.50: d, 3.14159265358979: e, 1e7: f, 2024-03-09: g, __proto__: h}
twice: 1
twice: 2
`,
  "anchors.yml": "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nmerged: {x: 0, <<: [*a, *b], z: 9}\ncopy: *a\n",
  "documents.yml": "# only a comment\n---\nm: {a: 1, b: 1}\nl: [1, 2]\n---\n---\nm: {b: 2, c: {d: 1}}\nl: [3]\n",
  "saved.yml": '\ufeffcrlf: |\r\n  one\r\n  two\r\nloose: [\r\n1,\r\n]\r\nquoted: "a\r\nb"\r\nlast: é',
  "tabs.json": '{\n\t"m": {"c": {"e": 1.0}},\n\t"copy": {"x": 5}\n}',
  "over.yml": "b: text\nl: {now: a map}\nm: {a: {deep: true}}\n",
  "empty.yml": "",
};

test("value files are read and merged as the real Helm does", requires("helm"), async () => {
  const chart = {
    "Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
    "templates/v.yaml": "values: {{ toJson .Values | b64enc }}",
  };
  const cwd = tempProject({ ...chart, ...VALUE_FILES });
  const names = Object.keys(VALUE_FILES);
  const output = await run("helm", ["template", ".", ...names.flatMap((name) => ["-f", name])], { cwd });
  const { values } = await resolveIn({ files: VALUE_FILES, values: names });
  assert.deepEqual(values.json, JSON.parse(Buffer.from(/values: (.*)/.exec(output)[1], "base64").toString()));
  assert.deepEqual(values.secrets, []);
});

test("a null is kept, so that it can delete a chart's default", async () => {
  const files = { "a.yml": "limits: {cpu: 1}\ntolerations: [a]", "b.yml": "limits: null\ntolerations: []" };
  const { values } = await resolveIn({ files, values: ["a.yml", "b.yml"] });
  assert.deepEqual(values.json, { limits: null, tolerations: [] });
});

test("every source that fails is reported, with the release, the file and the line", async () => {
  const files = {
    "syntax.yml": "a: 1\nb: c: d\n",
    "list.yml": "- a",
    "inf.yml": "\n\na: .inf",
    "latin.yml": Buffer.from("a: \xe9", "latin1"),
  };
  const message = await failureOf(
    resolveIn({ files, values: [...Object.keys(files), "absent.yml", "gs://bucket/v.yml"] }),
  );
  assert.match(message, /^syntax\.yml:2: api@app: invalid YAML/m);
  assert.match(message, /^list\.yml:1: api@app: values must be a map/m);
  assert.match(message, /^inf\.yml:3: api@app: Helm cannot read \.inf/m);
  assert.match(message, /^latin\.yml:1: api@app: this file is not UTF-8/m);
  assert.match(message, /^nelmwave\.yml:5: api@app: cannot read absent\.yml: it does not exist/m);
  assert.match(message, /^nelmwave\.yml:6: .*the scheme "gs" is not supported; .* file, env, http, https, s3, git/m);
});

test("an alias bomb is refused", async () => {
  const levels = Array.from(
    { length: 20 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  const files = { "bomb.yml": ["l0: &l0 x", ...levels].join("\n") };
  assert.match(await failureOf(resolveIn({ files, values: ["bomb.yml"] })), /aliases expand to more than/);
});

test("a default name is the source's position and base name, less the suffixes of its treatment", async () => {
  const files = { "a/base.yml": "", "b/base.yml.tpl": "", "ünï code.yml.tmpl": "" };
  const { valueFiles } = await resolveIn({
    files,
    values: [...Object.keys(files), "env:EXTRA?type=text/plain"],
    env: { EXTRA: "a: 1" },
  });
  assert.deepEqual(
    valueFiles.map(({ name }) => name),
    ["00-base.yml", "01-base.yml", "02-_n__code.yml", "03-env_EXTRA"],
  );
});

test("a name cannot leave the plan folder or collide", async () => {
  const named = (...names) =>
    failureOf(resolveIn({ files: { "a.yml": "" }, stores: names.map((name) => ({ src: "a.yml", name })) }));
  for (const name of ["../x", "a/../../x", "/etc/x", ".", "a/", "a\\..\\x", "a\0"])
    assert.match(await named(name), /is not a file inside stores/);
  for (const pair of [
    ["a", "./a"],
    ["a", "A"],
    ["a/b", "a"],
    [undefined, "00-a.yml"],
  ])
    assert.match(await named(...pair), /collide in stores/);
});

test("only .tpl and .tmpl are rendered, and {{ }} passes through", async () => {
  const text = "a: '[[ add 1 1 ]] {{ .Release.Name }}'";
  const { stores } = await resolveIn({
    files: { "a.yml": text, "a.tpl": text, "a.tmpl": text },
    stores: ["a.yml", "a.tpl", "file://a.tmpl"],
  });
  assert.deepEqual(
    stores.map(({ content }) => content.text),
    [text, "a: '2 {{ .Release.Name }}'", "a: '2 {{ .Release.Name }}'"],
  );
});

test("a template reads stores and earlier values with ds and include", async () => {
  const files = {
    "site.toml": 'region = "eu"',
    "base.yml": "replicas: 2",
    "more.yml.tpl": `worker: [[ mul (ds "values/base.yml").replicas 2 ]]\nregion: [[ (ds "stores/00-site.toml").region ]]\nraw: [[ include "values/base.yml" | quote ]]`,
  };
  const { values } = await resolveIn({
    files,
    stores: ["site.toml"],
    values: [{ src: "base.yml", name: "base.yml" }, "more.yml.tpl"],
  });
  assert.deepEqual(values.json, { replicas: 2, worker: 4, region: "eu", raw: "replicas: 2" });
});

test("a later source is not visible, and the error lists those that are", async () => {
  const files = { "s.yml": "", "a.tpl": '\n[[ ds "values/01-b.yml" ]]', "b.yml": "" };
  const message = await failureOf(resolveIn({ files, stores: ["s.yml"], values: ["a.tpl", "b.yml"] }));
  assert.match(message, /^a\.tpl:2:4: api@app: ds: no datasource is named "values\/01-b\.yml".*: stores\/00-s\.yml$/m);
});

test("an optional source that does not exist is skipped with a warning, and reads as empty", async () => {
  const stores = [
    { src: "absent.yml", name: "x.yml", optional: true },
    { src: "env:UNSET", optional: true },
  ];
  assert.equal(
    (await rendered('[[ include "stores/x.yml" | quote ]] [[ ds "stores/x.yml" ]]', { stores })).text,
    '"" map[]',
  );
  assert.ok(logged.some((line) => /warning: api@app: skipped the optional source absent\.yml/.test(line)));
});

test("an optional source that exists and fails is an error", async () => {
  const files = {
    "a.tpl": '[[ file.Read "absent" ]]',
    "b.tpl": '[[ defineDatasource "d" "absent" ]][[ ds "d" ]]',
    "c.yml.sops": "a: 1",
  };
  for (const src of Object.keys(files)) await failureOf(resolveIn({ files, values: [{ src, optional: true }] }));
});

test("a folder is not taken for a source's text", async () => {
  assert.match(await failureOf(resolveIn({ files: { "d/a.yml": "" }, stores: ["d"] })), /d is a folder/);
});

test("an environment variable is a source, also through NAME_FILE", async () => {
  assert.deepEqual(await valuesOf("env:///EXTRA", { EXTRA: "a: é" }), { a: "é" });
  assert.deepEqual(await valuesOf("env:EXTRA", { EXTRA_FILE: `${tempProject({ f: "a: 2\n" })}/f` }), { a: 2 });
});

test("the files that sources and templates read are recorded, so that a saved plan can tell it is stale", async () => {
  const read = [];
  const stop = watchReads((path) => read.push(path.split("/").at(-1)));
  await rendered('[[ file.Read "a" ]][[ defineDatasource "b" "b" ]][[ include "b" ]]', { files: { a: "", b: "" } });
  stop();
  assert.deepEqual(read, ["t.tpl", "a", "b"]);
});
