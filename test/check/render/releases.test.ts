import assert from "node:assert/strict";
import { test } from "node:test";
import { requires } from "../../support/tools.ts";
import { check, checkJson, repository } from "./support.ts";

const chart = (name, data = "size: {{ .Values.size | quote }}") => ({
  [`${name}/Chart.yaml`]: `{ apiVersion: v2, name: ${name}, version: 1.0.0 }`,
  [`${name}/templates/map.yaml`]: `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\ndata:\n  ${data}\n`,
});

const releases = (entries, file = "stacks/prod.yml") => ({
  "stacks/prod.yml": undefined,
  [file]: `releases:\n${Object.entries(entries)
    .map(([id, fields]) => `  ${id}: { ${fields} }\n`)
    .join("")}`,
});

const APP = "chart: { name: ./app }";

test("a release differs by its chart, its merged values or its options, and not by how its values are split", async () => {
  const root = repository(
    {
      ...chart("app"),
      ...chart("edited"),
      "both.yml": "{ size: big, zone: a }",
      ...releases({
        "split@ns": `${APP}, values: [both.yml]`,
        "values@ns": `${APP}, sets: { size: big }`,
        "type@ns": `${APP}, sets: { size: "1" }`,
        "option@ns": APP,
        "chart@ns": "chart: { name: ./edited }",
        "version@ns": "chart: { name: oci://registry.invalid/app, version: 1.0.0 }",
      }),
    },
    {
      ...chart("edited", "size: fixed"),
      "zone.yml": "zone: a",
      "stacks/prod.yml": releases({
        "split@ns": `${APP}, values: [zone.yml], sets: { size: big }`,
        "values@ns": `${APP}, sets: { size: small }`,
        "type@ns": `${APP}, sets: { size: 1 }`,
        "option@ns": `${APP}, timeout: 1m`,
        "chart@ns": "chart: { name: ./edited }",
        "version@ns": "chart: { name: oci://registry.invalid/app, version: 1.1.0 }",
      })["stacks/prod.yml"],
    },
  );
  const { results } = await checkJson(root);
  assert.deepEqual(
    results.map(({ unit, verdict, changes = [] }) => [
      unit,
      verdict,
      ...changes.flatMap(({ part, added }) => [part, ...added]),
    ]),
    [
      ["chart@ns", "DIFF", "chart's templates/map.yaml", "  size: fixed"],
      ["option@ns", "DIFF", "options", "timeoutSeconds: 60"],
      ["split@ns", "IDENTICAL"],
      ["type@ns", "DIFF", "values", "size: 1"],
      ["values@ns", "DIFF", "values", 'size: "small"'],
      ["version@ns", "DIFF", "chart", 'version: "1.1.0"'],
    ],
  );
});

test("a nelmwave manifest is checked like a stack", async () => {
  const files = {
    ...chart("app"),
    ...releases({ "api@ns": `${APP}, values: [v.yml.tpl]` }, "nelmwave.yml.tpl"),
    "v.yml.tpl": "size: [[ add 1 1 ]]",
  };
  assert.deepEqual((await checkJson(repository(files, { "v.yml.tpl": "size: 2" }))).verdicts, {
    "api@ns": "IDENTICAL",
  });
  assert.deepEqual(
    (await checkJson(repository(files, { "v.yml.tpl": "size: 3" }), ["-f", "nelmwave.yml.tpl"])).verdicts,
    { "api@ns": "DIFF" },
  );
  assert.deepEqual((await checkJson(repository(files, { "v.yml.tpl": "size: [[ nope ]]" }))).verdicts, {
    "api@ns": "TREE-FAIL",
  });
});

test("a number that moves from sets to a file differs only where the chart can tell", requires("helm"), async () => {
  const root = repository(
    { ...chart("app"), ...releases({ small: `${APP}, sets: { size: 3 }`, large: `${APP}, sets: { size: 10000000 }` }) },
    {
      "small.yml": "size: 3",
      "large.yml": "size: 10000000",
      "stacks/prod.yml": releases({ small: `${APP}, values: [small.yml]`, large: `${APP}, values: [large.yml]` })[
        "stacks/prod.yml"
      ],
    },
  );
  assert.deepEqual((await checkJson(root)).verdicts, { large: "DIFF", small: "IDENTICAL" });
});

test(
  "--manifests shows what the chart makes of a change, without its secrets or its random output",
  requires("helm"),
  async () => {
    const data = "size: {{ .Values.size }}\n  key: {{ .Values.key | b64enc }}\n  salt: {{ randAlphaNum 8 }}";
    const stack = (size, key) =>
      releases({
        api: `${APP}, sets: { size: ${size}, key: !secret ${key} }`,
        same: `${APP}, sets: { size: a, key: !secret canary }`,
      })["stacks/prod.yml"];
    const root = repository(
      { ...chart("app", data), "stacks/prod.yml": stack("big", "canary-1") },
      { "stacks/prod.yml": stack("small", "canary-2") },
    );
    const { stdout } = await check(root, ["--manifests"]);
    assert.match(stdout, /@ ConfigMap\/default\/settings\n(.*\n)*? {2}\+ {3}size: small/);
    assert.match(stdout, /! key: \[secret\] \(changed\)/);
    assert.match(stdout, /1 IDENTICAL, 1 DIFF/);
    assert.doesNotMatch(stdout, /canary|Y2FuYXJ5|salt/);
  },
);

test("a changed release is not said to restart nothing", async () => {
  const side = (size) => releases({ "api@ns": `${APP}, sets: { size: ${size} }` });
  const { stdout } = await check(repository({ ...chart("app"), ...side("big") }, side("small")));
  assert.match(stdout, /1 DIFF\. Releases may restart pods, which are not counted\./);
});
