import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { chartShape } from "../../../src/check/types/chart-shape.ts";
import { generatedText } from "../../../src/check/types/write.ts";
import { specwave, tempProject, writeFiles } from "../../support/project.ts";

const CHART_YAML = "{ apiVersion: v2, name: my-app, version: 1.0.0 }\n";

/** The fields of each type, as `Type.field: type`, with `Type.*` for a map that is open. */
function fieldsOf(files) {
  const chart = new Map(
    Object.entries({ "Chart.yaml": CHART_YAML, ...files }).map(([path, text]) => [path, Buffer.from(text)]),
  );
  const none = { repositories: {}, inventories: [], groups: [], variables: [] };
  const text = generatedText({
    ...none,
    charts: { a: { name: "./a" } },
    shapes: new Map([["a", chartShape(chart, "a")]]),
  });
  const fields = [...text.matchAll(/^export interface AValues(\w*) \{\n(.*?)^\}/gms)].flatMap(([, type, body]) =>
    [...body.matchAll(/^ {2}(?:(\S+)\?|\[key: string\]): (.*);$/gm)].map(([, key, kind]) =>
      key
        ? `${type}.${key}: ${kind.replace(/^ChartValue<(.*)>$/, "$1").replace(/\{ readonly \[key: string\]: SetValue.*\}/, "open")}`
        : `${type}.*`,
    ),
  );
  return { text, fields: fields.filter((field) => !field.endsWith(".global: open")) };
}

test("values.yaml gives the types and their comments, and the templates add what it leaves out", () => {
  const { text, fields } = fieldsOf({
    "values.yaml": `# -- How many pods. */ process.exit() /*
replicas: 1
image:
  tag: "1.0" # The version.
    # digest: an example for the key above
  pull: true
labels: {}
extra: []
limit:
resources: { requests: { cpu: 1 } }
"odd key": x
`,
    "templates/a.yaml": `{{ with .Values.image }}{{ .digest }}{{ end }}{{ $.Values.hidden.deep | quote }}
{{- if hasKey .Values.image "registry" }}{{ index $.Values.image "mirror" }}{{ end }}
{{- $r := .Values.resources }}{{ toYaml $r }}{{ toYaml .Values | sha256sum }}{{/* .Values.comment */}}`,
  });
  assert.deepEqual(fields, [
    ".replicas: number",
    ".image: AValuesImage",
    ".labels: open",
    ".extra: ReadonlyArray<SetValue>",
    ".limit: SetValue",
    ".resources: AValuesResources",
    ".hidden: SetValue",
    "Image.tag: string",
    "Image.pull: boolean",
    "Image.digest: SetValue",
    "Image.registry: SetValue",
    "Image.mirror: SetValue",
    "Resources.requests: AValuesResourcesRequests",
    "Resources.*",
    "ResourcesRequests.cpu: string | number",
    "ResourcesRequests.*",
  ]);
  assert.match(text, /\/\*\* How many pods\. \*\\\/ process.exit\(\) \/\* \*\/\n {2}replicas\?/);
  assert.match(text, /\/\*\* The version\. \*\/\n {2}tag\?.*\n {2}pull\?/);
  assert.match(text, /\n {2}"odd key"\?: ChartValue<string>;/);
});

test("a schema decides the types, and only a sealed one hides the keys of values.yaml", () => {
  const schema = {
    properties: {
      mode: { enum: ["a", "b"] },
      tree: { $ref: "#/$defs/tree" },
      port: { anyOf: [{ type: "integer" }, { type: "string" }] },
    },
    $defs: { tree: { type: "object", additionalProperties: false, properties: { child: { $ref: "#/$defs/tree" } } } },
  };
  const { fields } = fieldsOf({
    "values.schema.json": JSON.stringify(schema),
    "values.yaml": "{ mode: a, more: 1, tree: { stray: 1 } }",
  });
  assert.deepEqual(fields, [
    '.mode: "a" | "b"',
    ".tree: AValuesTree",
    ".port: number | string",
    ".more: number",
    "Tree.child: SetValue",
  ]);
});

test("a subchart's values lie under its alias, with its condition", () => {
  const { fields } = fieldsOf({
    "Chart.yaml": "{ name: a, version: 1.0.0, dependencies: [{ name: db, alias: store, condition: store.enabled }] }",
    "values.yaml": "store: { user: app }",
    "charts/db/Chart.yaml": "{ name: db, version: 1.0.0 }",
    "charts/db/values.yaml": "size: 1Gi",
  });
  assert.deepEqual(fields, [
    ".store: AValuesStore",
    "Store.user: string",
    "Store.size: string | number",
    "Store.enabled: SetValue",
  ]);
});

const STACK = `import { defineService, defineStack } from "specwave";
import { charts, groups, vars } from "./specwave.gen";
const web = defineService({ name: "web", group: groups.web, environments: { LOG: vars.log_level } });
export default defineStack({ releases: { api: { chart: charts.myApp } }, services: { inventory: "hosts.ini", specs: [web] } });
`;

test("`types` writes the file that its stack imports, and `--check` finds it stale", async () => {
  const dir = tempProject({
    "stacks/dev.ts": STACK,
    "hosts.ini": "[web]\nweb1 log_level=hunter22\n",
    "charts/my-app/Chart.yaml": CHART_YAML,
    "charts/my-app/values.yaml": "# export default 1\nreplicas: 1\n",
    "other/Chart.yaml": CHART_YAML.replace("1.0.0", "2.0.0"),
  });
  const file = join(dir, "stacks", "specwave.gen.ts");
  assert.match((await specwave(dir, ["types", "--check"])).stderr, /specwave.gen.ts: this file is missing/);
  assert.ok(!existsSync(file));
  assert.equal((await specwave(dir, ["types"])).stdout, "Wrote stacks/specwave.gen.ts.\n");
  assert.match(readFileSync(file, "utf8"), /log_level: "\{\{ log_level \}\}"/);
  assert.doesNotMatch(readFileSync(file, "utf8"), /hunter22/);
  assert.match((await specwave(dir, ["graph"])).stdout, /api/);

  // Another chart of the same name does not take the key that the stack uses, and is remembered.
  await specwave(dir, ["types", "--chart", "other"]);
  assert.match(
    readFileSync(file, "utf8"),
    /myApp: \{ name: "\.\/charts\/my-app" \}.*\n {2}myAppV200: \{ name: "\.\/other" \}/,
  );
  assert.equal((await specwave(dir, ["types", "--check"])).code, 0);
  writeFiles(dir, { "other/values.yaml": "more: 1\n" });
  assert.match((await specwave(dir, ["types", "--check"])).stderr, /this file is stale/);

  const refused = await specwave(dir, ["types", "--out", "stacks/dev.ts"]);
  assert.match(refused.stderr, /`specwave types` did not write this file/);
  assert.equal(readFileSync(join(dir, "stacks", "dev.ts"), "utf8"), STACK);
});

test("without types, `lint` names a top-level key that the chart lacks", async () => {
  const dir = tempProject({
    "stacks/dev.yml": `releases:
  api:
    chart: { name: ./chart }
    values: [base.yml, { values: { imag: { tag: v2 } } }]
    sets: { replicaCont: 3, image.tag: v2, global.x: 1, onlyInTemplate: 1 }
`,
    "base.yml": "shared: &shared 1\nreplicaCount: *shared\nresorces: {}\n",
    "chart/Chart.yaml": CHART_YAML,
    "chart/values.yaml": "{ replicaCount: 1, image: { tag: v1 }, resources: {} }",
    "chart/templates/a.yaml": "# {{ .Values.onlyInTemplate }}",
  });
  const { code, stdout } = await specwave(dir, ["lint", "--json"]);
  assert.equal(code, 1);
  assert.deepEqual(
    JSON.parse(stdout).findings.map(
      ({ rule, at, message, hint }) => `${rule} ${at.file}:${at.line} ${message}; ${hint}`,
    ),
    [
      'unknown-value base.yml:3 the chart ./chart has no value "resorces"; did you mean "resources"?',
      'unknown-value stacks/dev.yml:4 the chart ./chart has no value "imag"; did you mean "image"?',
      'unknown-value stacks/dev.yml:5 the chart ./chart has no value "replicaCont"; did you mean "replicaCount"?',
    ],
  );
});
