import assert from "node:assert/strict";
import { test } from "node:test";
import { logSettings } from "../../src/core/log.ts";
import { maskText } from "../../src/core/secret.ts";
import { planOf, problemsOf } from "../support/stacks.ts";

const releasesOf = async (text, files = {}) => (await planOf({ "nelmwave.yml.tpl": text, ...files })).units;
const releaseWith = async (body, files) =>
  (await releasesOf(`releases:\n  api:\n    chart: { name: ./chart }\n    ${body}\n`, files))[0];

test("a .tpl manifest is rendered, and a plain one is not", async () => {
  const text = "releases:\n  api: { chart: { name: ./chart }, sets: { a: '[[ add 1 2 ]]' } }\n";
  assert.equal((await releasesOf(text))[0].values.json.a, "3");
  assert.equal((await planOf({ "nelmwave.yml": text })).units[0].values.json.a, "[[ add 1 2 ]]");
});

test("an error in a rendered manifest points at the template's line", async () => {
  const text =
    "releases:\n[[- range seq 1 9 ]]\n  app[[ . ]]: { chart: { name: ./chart } }\n[[- end ]]\n  api:\n    chrat: {}\n";
  assert.match((await problemsOf({ "nelmwave.yml.tpl": text }))[0], /^nelmwave.yml.tpl:6 unknown field "chrat"/);
});

test("type defaults lie beneath each entry: maps merge, lists are replaced, and null is unset", async () => {
  const [api, web] = await releasesOf(
    `Chart: { name: ./chart }
Namespace: { labels: { managed: yes }, create: false }
Release: { labels: { team: platform, env: prod }, values: [a.yml], historyLimit: 3, namespace: { create: true } }
releases:
  api: { labels: { team: data }, values: [b.yml], historyLimit: null, namespace: { labels: { mesh: on } } }
  web:
`,
    { "a.yml": "a: 1", "b.yml": "b: 1" },
  );
  assert.deepEqual([api.labels, api.values.json, api.historyLimit], [{ team: "data", env: "prod" }, { b: 1 }, 3]);
  assert.deepEqual(api.namespace, {
    create: true,
    delete: false,
    labels: { managed: "yes", mesh: "on" },
    annotations: {},
  });
  assert.deepEqual(web.values.json, { a: 1 });
});

test("field names match in any letter case, and users' own keys keep theirs", async () => {
  const [api] = await releasesOf(
    "RELEASES:\n  api: { Chart: { NAME: ./chart }, installcrds: false, Labels: { App: x }, sets: { Name: 1 } }",
  );
  assert.deepEqual([api.installCRDs, api.labels, api.values.json], [false, { App: "x" }, { Name: 1 }]);
  const twice = await problemsOf({ "nelmwave.yml": "releases:\n  api:\n    timeout: 1s\n    Timeout: 2s" });
  assert.match(twice[0], /:4 "Timeout" is set twice/);
});

test("labels and versions stay as they were typed", async () => {
  const [api] = await releasesOf(`repositories: { r: "https://charts.example.com" }
releases:
  api: { chart: { name: r/api, version: 1.10 }, labels: { a: true, b: 3, c: 1.10, d: 0123, e: 12e345, f: 2024-01-02 } }`);
  assert.deepEqual(api.labels, { a: "true", b: "3", c: "1.10", d: "0123", e: "12e345", f: "2024-01-02" });
  assert.equal(api.chart.version, "1.10");
});

test("a key gives the name, the namespace and the context, in one spelling", async () => {
  const units = await releasesOf("Chart: { name: ./chart }\nreleases: { a@: , b@@prod: , c@app@admin@cluster: }");
  assert.deepEqual(
    units.map(({ id, namespaceName, context }) => [id, namespaceName, context]),
    [
      ["a", undefined, undefined],
      ["b@@prod", undefined, "prod"],
      ["c@app@admin@cluster", "app", "admin@cluster"],
    ],
  );
});

test("sets go over the values by Helm's paths, and keep their types", async () => {
  const sets = String.raw`{ image.tag: "1.10", n: 10000000, f: 1.5, off: false, word: no, gone: null, 'a\.b': 1, "l[2].x": y, m: { k: [1] } }`;
  const api = await releaseWith(`values: [v.yml]\n    sets: ${sets}`, {
    "v.yml": "image: { name: app, tag: old }\nl: [a]\nm: { old: 1 }",
  });
  assert.deepEqual(api.values.json, {
    image: { name: "app", tag: "1.10" },
    n: 10000000,
    f: 1.5,
    off: false,
    word: "no",
    gone: null,
    "a.b": 1,
    l: ["a", null, { x: "y" }],
    m: { k: [1] },
  });
  assert.deepEqual(api.integers, [["a.b"], ["m", "k", 0], ["n"]]);
});

test("a path in sets that is malformed is an error", async () => {
  const problems = await problemsOf({
    "nelmwave.yml": 'releases:\n  api:\n    chart: { name: ./chart }\n    sets:\n      a..b: 1\n      "l[x]": 1',
  });
  assert.deepEqual(
    problems.map((line) => line.split(" ")[0]),
    ["nelmwave.yml:5", "nelmwave.yml:6"],
  );
});

test("__proto__ in sets is a key like any other", async () => {
  const api = await releaseWith("sets: { __proto__.polluted: 1 }");
  assert.equal(JSON.stringify(api.values.json), '{"__proto__":{"polluted":1}}');
  assert.equal({}.polluted, undefined);
});

test("a value marked !secret is secret at its path", async () => {
  const api = await releaseWith("sets: { db.password: !secret hunter22, db.user: app }");
  assert.deepEqual(api.values, { json: { db: { password: "hunter22", user: "app" } }, secrets: [["db", "password"]] });
});

test("an OCI chart belongs to the registry with the longest address, whatever the scheme", async () => {
  const units = await releasesOf(`Repository: { username: all }
repositories:
  host: oci://registry.example.com
  team: { url: "oci+http://registry.example.com/team/", username: team }
releases:
  a: { chart: { name: "oci://registry.example.com/team/api" } }
  b: { chart: { name: "oci://registry.example.com/teams/api" } }
  c: { chart: { name: "oci://registry.example.com.evil.example/api" } }`);
  assert.deepEqual(
    units.map(({ chart }) => chart.repository?.username),
    ["team", "all", undefined],
  );
});

test("a repository's password is secret, also inside its URL", async () => {
  const [api] = await releasesOf(
    'repositories: { r: "https://me:p%40ss@charts.example.com" }\nreleases: { api: { chart: { name: r/api } } }',
  );
  const { url, username, password } = api.chart.repository;
  assert.deepEqual(
    [url, username, password.text, maskText(password)],
    ["https://charts.example.com", "me", "p@ss", "[secret]"],
  );
});

test("an unknown repository is suggested the nearest one", async () => {
  const problems = await problemsOf({
    "nelmwave.yml": 'repositories: { stable: "https://example.com" }\nreleases: { a: { chart: { name: stabel/a } } }',
  });
  assert.match(problems[0], /:2 .*did you mean "stable"/);
});

test("a password in driverURL is marked, with a warning that does not quote it", async (t) => {
  const write = t.mock.method(logSettings, "write", () => {});
  const api = await releaseWith("driverURL: psql://helm:hunter23@127.0.0.1/helm?sslmode=disable");
  assert.equal(maskText(api.driverURL), "psql://helm:[secret]@127.0.0.1/helm?sslmode=disable");
  assert.match(write.mock.calls[0].arguments[0], /^warning: nelmwave.yml.tpl:4:5: .*set PGPASSWORD instead$/);
});

test("a stack can take in a manifest, and need its releases", async () => {
  const manifest = { "nelmwave.yml.tpl": "releases: { db: { chart: { name: ./chart }, labels: { tier: db } } }" };
  const stack = "manifest: nelmwave.yml.tpl\ndefaults: { chart: { name: ./chart }, protect: true }\nreleases:\n";
  const { units } = await planOf({
    ...manifest,
    "stacks/prod.yml": `${stack}  api: { needs: { matchLabels: { tier: db } } }`,
  });
  assert.deepEqual(
    units.map(({ id, protect, needs }) => [id, protect, needs.length]),
    [
      ["db", false, 0],
      ["api", true, 1],
    ],
  );
  const problems = await problemsOf({ ...manifest, "stacks/prod.yml": `${stack}  db@:` });
  assert.match(problems[0], /^stacks\/prod.yml:4 nelmwave.yml.tpl has release db too/);
});
