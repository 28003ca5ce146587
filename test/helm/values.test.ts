import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { loadChart } from "../../src/helm/charts/load.ts";
import { render } from "../../src/helm/render.ts";
import { helmValues, isUnder } from "../../src/helm/values.ts";
import { writePlan } from "../../src/plan/saved/write.ts";
import { readPlan } from "../../src/plan/saved.ts";
import { findTarget } from "../../src/plan/target.ts";
import { chartFiles, configMap } from "../support/charts.ts";
import { tempProject } from "../support/project.ts";
import { planOf } from "../support/stacks.ts";
import { requires } from "../support/tools.ts";

process.env.PULUMI_CONFIG_PASSPHRASE = "only for this test";

/** What the chart gets for each of these, as it is typed. */
const ARRIVES = {
  "5432": "int64 5432",
  "10485760": "int64 10485760",
  "-7": "int64 -7",
  "9007199254740993": "int64 9007199254740993",
  "99999999999999999999": "string 99999999999999999999",
  "0.5": "float64 0.5",
  true: "bool true",
  '"5432"': "string 5432",
  ...Object.fromEntries(
    ["1.10", "1.0", "0123456", "22:22", "1e3", "0x1F", "1_000", "+5", "1234567.5", "0.00001", ".inf", "2024-01-02"].map(
      (text) => [text, `string ${text}`],
    ),
  ),
};

const show = (name, expression) => `${name}: "{{ kindOf (${expression}) }} {{ ${expression} }}"`;

/** The data of the chart's ConfigMaps, by way of a saved plan. */
async function dataOf(files) {
  const root = tempProject(files);
  await writePlan(findTarget({}, root), join(root, "plan"));
  const [release] = (await readPlan(join(root, "plan"), { root })).units;
  const chart = await loadChart(release.chart, { root });
  const objects = await render({ release, chart, namespace: "default", mode: "offline" });
  return { release, data: Object.assign({}, ...objects.map(({ body }) => body.data)) };
}

describe("a value of `sets`", requires("helm"), () => {
  for (const file of ["stacks/prod.yml", "nelmwave.yml"]) {
    test(`reaches the chart with its type and digits, secret or not, from ${file}`, async () => {
      const forms = { plain: "%", secret: "!secret %", inside: "!secret [ { a: % } ]" };
      const cases = Object.keys(forms).flatMap((form) =>
        Object.keys(ARRIVES).map((typed, index) => ({ form, typed, name: `${form}${index}` })),
      );
      const lines = cases.map(({ form, name }) =>
        show(name, form === "inside" ? `(first .Values.${name}).a` : `.Values.${name}`),
      );
      const sets = cases.map(({ form, typed, name }) => `      ${name}: ${forms[form].replace("%", typed)}\n`);
      const { data } = await dataOf({
        ...chartFiles({ all: configMap(lines.join("\n")) }),
        [file]: `releases:\n  api:\n    chart: { name: ./chart }\n    sets:\n${sets.join("")}`,
      });
      assert.deepEqual(data, Object.fromEntries(cases.map(({ typed, name }) => [name, ARRIVES[typed]])));
    });
  }

  test("that is a secret integer is one in lists, subcharts and globals too, and is no argument of Helm's", async () => {
    const inner = [show("port", ".Values.port"), show("shared", ".Values.global.pin.a")].join("\n");
    const { release, data } = await dataOf({
      ...chartFiles(
        { all: configMap(show("item", "index .Values.grid 0 1")) },
        { "values.schema.json": '{"properties":{"db":{"properties":{"port":{"type":"integer"}}}}}' },
      ),
      ...chartFiles(
        { "a/b/c": configMap(inner, "db") },
        { "Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n" },
        "chart/charts/db",
      ),
      "stacks/prod.yml": `releases:
  api:
    chart: { name: ./chart }
    sets: { db.port: !secret 7654321, global.pin.a: !secret 7654322, grid: [[a, !secret 7654323, b]] }`,
    });
    assert.deepEqual(data, { port: "int64 7654321", shared: "int64 7654322", item: "int64 7654323" });
    assert.deepEqual(helmValues(release.values, release.integers).args, ["--values=-"]);
  });
});

test("a number in a stack that is written as JSON stays as typed too", async () => {
  const stack = '{"releases": {"api": {"chart": {"name": "./chart"}, "sets": {"tag": 1.10, "count": 2}}}}';
  assert.deepEqual((await planOf({ "stacks/prod.yml": stack })).units[0].values.json, { tag: "1.10", count: 2 });
});

test("a release's own `sets` beat the defaults', however either is spelt", async () => {
  const cases = [
    ["image.tag: d, image.name: d", "image: { tag: r }", { image: { tag: "r", name: "d" } }],
    ["image: { tag: d, name: d }", "image.tag: r", { image: { tag: "r", name: "d" } }],
    ["a.b: { x: d, y: d }", "a: { b: { y: r } }", { a: { b: { x: "d", y: "r" } } }],
    ["a.b: d", "a: null", { a: null }],
    ["a.b: d, a.c: d", "a: !secret { b: r }", { a: { b: "r", c: "d" } }],
    ["'a[0]': d, 'a[1]': d", "a: [r]", { a: ["r"] }],
    ["a: [d, d]", "'a[1]': r", { a: ["d", "r"] }],
    ["'a[0].x': d, 'a[0].y': d", "'a[0]': { x: r }", { a: [{ x: "r", y: "d" }] }],
    ["'a[0]': d", "a.b: r", { a: { b: "r" } }],
    ["'a.l[0]': d", "a: { l: [] }", { a: { l: [] } }],
  ];
  for (const [defaults, own, expected] of cases) {
    const stack = `defaults: { sets: { ${defaults} } }\nreleases: { api: { chart: { name: ./chart }, sets: { ${own} } } }`;
    const [{ values }] = (await planOf({ "stacks/prod.yml": stack })).units;
    assert.deepEqual(values.json, expected, `${own} over ${defaults}`);
    assert.equal(isUnder(["a", "b"], values.secrets), own.includes("!secret"));
  }
});
