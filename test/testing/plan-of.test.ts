import assert from "node:assert/strict";
import { describe, test } from "node:test";
import fc from "fast-check";
import { defineStack, secret } from "../../src/index.ts";
import { planOf } from "../../src/testing/index.ts";
import { specwave, tempProject } from "../support/project.ts";
import { requires } from "../support/tools.ts";

const FILES = {
  "chart/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }\n",
  "chart/templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { url: {{ .Values.url | quote }}, count: {{ .Values.count | quote }} }
`,
  "base.yml": "{ a: { file: 1, both: file }, list: [1, 2], gone: 1 }",
  "later.yml": "a: { last: later }",
  "Pulumi.yaml": "name: shop\nconfig:\n  region: { type: string, default: eu }\n",
  "Pulumi.dev.yaml":
    "\ufeffconfig:\r\n  shop:tag: '1.10'\r\n  shop:loose: 1.10\r\n  shop:sizes: { a: 1 }\r\n  shop:token: { secure: v1:abc }\r\n",
};
const root = tempProject(FILES);
const chart = { name: "./chart" };
const plan = (stack, options) => planOf(defineStack(stack), { root, stack: "dev", ...options });

describe("planOf", requires("helm"), () => {
  test("gives a release's objects and a service's files, masked", async () => {
    const built = await plan({
      releases: { "api@app": { chart, values: [{ values: { url: secret("db://hunter22"), count: 3 } }] } },
      services: {
        hosts: { web1: { address: "127.0.0.1", groups: ["web"], vars: { level: "debug" } }, web2: {} },
        vars: [{ values: { db: { host: "db1", password: secret("hunter22") } } }, { values: { db: { host: "db2" } } }],
        specs: [
          { name: "all", needs: { releases: { "api@app": {} } }, ports: { http: "{{ 80 + 1 }}" } },
          { name: "web", group: "web", environments: { URL: "{{ db.password }}@{{ db.host }}", LOG: "{{ level }}" } },
        ],
      },
    });
    assert.equal(built.release("api@app").object("ConfigMap", "api").data.count, "3");
    assert.deepEqual(built.release("api@app").values, { url: "[secret]", count: 3 });
    assert.equal(built.service("web").host("web1").file("/etc/web/environment"), 'URL="[secret]@db2"\nLOG="debug"\n');
    const { hosts, ports, needs } = built.service("all");
    assert.deepEqual(
      [hosts.map(({ name }) => name), ports, needs],
      [["web1", "web2"], { http: 81 }, ["release:api@app"]],
    );
    assert.doesNotMatch(JSON.stringify(built), /hunter22/);
    assert.throws(() => built.release("api@app").object("ConfigMap", "apj"), /has no ConfigMap "apj"\n.*"api"/);
  });

  test("inline values merge in list order, beneath `sets`", async () => {
    const inline = { values: { a: { both: "inline", last: "inline", set: "inline" }, list: [3], gone: null } };
    const built = await plan({
      releases: { api: { chart, values: ["base.yml", inline, "later.yml"], sets: { "a.set": "set" } } },
    });
    assert.deepEqual(built.release("api").values, {
      a: { file: 1, both: "inline", last: "later", set: "set" },
      list: [3],
      gone: null,
    });
  });

  test("any inline value reaches the chart as it was written", async () => {
    const text = fc.oneof(
      fc.string({ unit: "grapheme" }),
      fc.constantFrom("no", "1.10", "<<", "\u2028\u0085\ufeff\x7f", "a\n b\t"),
    );
    const leaf = fc.oneof(text, fc.boolean(), fc.constant(null), fc.integer(), fc.constantFrom(1e21, 1.5e-7, -0.25));
    const samples = fc.sample(fc.dictionary(text, fc.oneof(leaf, fc.array(leaf)), { noNullPrototype: true }), {
      seed: 18,
      numRuns: 200,
    });
    const built = await plan({ releases: { api: { chart, values: [{ values: { samples } }] } } });
    assert.deepEqual(built.release("api").values, { samples });
  });

  const reading = ({ config, inputs }) => ({
    releases: {
      api: {
        chart,
        sets: {
          url: `db://${inputs.db}`,
          count: inputs.count,
          config: [
            config.require("tag"),
            config.get("region"),
            config.requireObject("sizes"),
            config.getNumber("none") ?? 0,
          ],
          token: config.requireSecret("token"),
        },
      },
    },
  });

  test("a stack's function reads the config files, and gets its inputs or placeholders", async () => {
    const config = ["1.10", "eu", { a: 1 }, 0];
    assert.deepEqual((await plan(reading)).release("api").values, {
      url: "db://input-db",
      count: "input-count",
      config,
      token: "[secret]",
    });
    const given = await plan(reading, { inputs: { db: secret("hunter22"), count: 2 }, config: { region: "us" } });
    assert.deepEqual(given.release("api").values, {
      url: "[secret]",
      count: 2,
      config: config.with(1, "us"),
      token: "[secret]",
    });
  });

  test("an input that would not arrive as it is given is refused", async () => {
    const sets = (make) =>
      plan(({ inputs, config }) => ({ releases: { api: { chart, sets: { a: make(inputs, config) } } } }));
    await assert.rejects(
      sets((inputs) => inputs.db.toUpperCase()),
      /inputs.db cannot be read/,
    );
    await assert.rejects(
      sets((inputs) => inputs.port * 2),
      /inputs.port cannot be read/,
    );
    await assert.rejects(
      sets((inputs) => JSON.stringify({ db: inputs.db })),
      /inputs.db cannot be read/,
    );
    await assert.rejects(
      sets((inputs) => encodeURIComponent(inputs.db)),
      /then trimmed, escaped or encoded/,
    );
    await assert.rejects(
      sets((inputs) => ({ [inputs.db]: 1 })),
      /has an input in a key/,
    );
    await assert.rejects(
      sets((_, config) => config.require("token")),
      /the config "token" is a secret/,
    );
    await assert.rejects(
      sets((_, config) => config.require("loose")),
      /Pulumi.dev.yaml:3:3: Pulumi would not read 1.10 as it is written/,
    );
    await assert.rejects(
      sets((_, config) => config.require("none")),
      /the config "none" is not set/,
    );
    await assert.rejects(
      plan(({ inputs }) => ({ releases: { api: { chart, labels: { a: inputs.tier } } } })),
      /cannot hold inputs.tier, as it shapes the graph/,
    );
  });
});

test("an error in a stack's function has its line, and a YAML stack takes inline values", async () => {
  const dir = tempProject({
    ...FILES,
    "stacks/dev.ts": `import { defineStack } from "specwave";
export default defineStack(({ inputs }) => ({
  releases: {
    api: { chart: { name: "./chart" }, sets: { url: inputs.db },
      timout: "5m" },
  },
}));`,
    "stacks/yaml.yml":
      "releases: { api: { chart: { name: ./chart }, values: [{ values: { tag: 1.10, key: !secret hunter22 } }] } }",
  });
  assert.match((await specwave(dir, ["graph", "-s", "dev"])).stderr, /stacks\/dev.ts:5:7: unknown field \\?"timout/);
  const { values } = (await planOf("yaml", { root: dir })).release("api");
  assert.deepEqual(values, { tag: "1.10", key: "[secret]" });
});
