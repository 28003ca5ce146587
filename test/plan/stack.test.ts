import assert from "node:assert/strict";
import { test } from "node:test";
import { maskText } from "../../src/core/secret.ts";
import { findTarget, listTargets } from "../../src/plan/target.ts";
import { tempProject } from "../support/project.ts";
import { planOf, problemsOf } from "../support/stacks.ts";

const TYPESCRIPT = `import { defineStack } from "specwave";
import { chart } from "./shared.ts";

export default defineStack({
  defaults: { labels: { env: "prod" }, autoRollback: true, chart },
  releases: {
    "api@app": { needs: { matchLabels: { tier: "db" } }, sets: { replicaCount: 3 }, timeout: "1m30s" },
    "postgres@data": { labels: { tier: "db" }, protect: true },
  },
  tasks: { migrate: { run: "./migrate.sh", needs: { releases: { "postgres@data": {} } } } },
});
`;

const YAML = `defaults: { labels: { env: prod }, autoRollback: true, chart: { name: ./chart } }
releases:
  api@app: { needs: { matchLabels: { tier: db } }, sets: { replicaCount: 3 }, timeout: 1m30s }
  postgres@data: { labels: { tier: db }, protect: true }
tasks:
  migrate: { run: ./migrate.sh, needs: { releases: { postgres@data: {} } } }
`;

test("a TypeScript stack and its YAML twin give the same plan, with no package.json", async () => {
  const plan = await planOf({
    "stacks/prod.ts": TYPESCRIPT,
    "stacks/shared.ts": 'export const chart = { name: "./chart" };',
  });
  assert.deepEqual(plan, await planOf({ "stacks/prod.yml": YAML }));
  assert.deepEqual(
    plan.units.map(({ id }) => id),
    ["postgres@data", "api@app", "migrate"],
  );
  assert.deepEqual(
    [plan.units[1].labels, plan.units[1].timeoutSeconds, plan.units[1].autoRollback],
    [{ env: "prod" }, 90, true],
  );
});

test("every wrong field of a YAML stack is reported at once, with its line and a suggestion", async () => {
  const problems = await problemsOf({
    "stacks/prod.yml": `release: {}
releases:
  api@app:
    autoRolback: true
    deletePropagation: foreground
    historyLimit: many
    timeout: 5
    namespace: production
    values: [{ scr: a.yml }]
    labels: { "bad key": x }
  Bad_Name: {}
  api@app@: {}
`,
  });
  const expected = [
    /:1 unknown field "release" \(did you mean "releases"/,
    /:4 unknown field "autoRolback" in releases\["api@app"\] \(did you mean "autoRollback"/,
    /:5 .*cannot be "foreground" \(did you mean "Foreground"/,
    /:6 .*historyLimit must be a number, but is text/,
    /:7 .*not a duration \(write a number and a unit/,
    /:8 .*\(the name belongs in the release's key: "api@production"/,
    /:9 .*values\[0\].src is missing/,
    /:9 unknown field "scr" .*did you mean "src"/,
    /:10 .*not a label key/,
    /:11 "Bad_Name" cannot name a release/,
    /:12 "api@app@" is the same release as "api@app" \(stacks\/prod.yml:3/,
  ];
  assert.equal(problems.length, expected.length, problems.join("\n"));
  for (const [index, pattern] of expected.entries()) assert.match(problems[index], pattern);
});

test("a wrong field of a TypeScript stack has its own line, also behind a constant or a spread", async () => {
  const problems = await problemsOf({
    "stacks/prod.ts": `import { defineStack } from "specwave";
interface Unused { a: string }
const common = {
  protcet: true,
};
export default defineStack({
  releases: {
    api: {
      ...common,
      chart: { name: "./chart", verison: "1" },
    },
  },
} as never);
`,
  });
  assert.match(problems[0], /^stacks\/prod.ts:4 unknown field "protcet".*"protect"/);
  assert.match(problems[1], /^stacks\/prod.ts:10 unknown field "verison".*"version"/);
});

test("a script that does not compile, or throws, is reported at its line", async () => {
  assert.match((await problemsOf({ "stacks/prod.ts": "\nexport default {,};" }))[0], /^stacks\/prod.ts:2 Expected/);
  assert.match(
    (await problemsOf({ "stacks/prod.ts": '\nimport x from "./nope.ts";\nexport default x;' }))[0],
    /^stacks\/prod.ts:2 Could not resolve/,
  );
  const thrown = await problemsOf({
    "stacks/prod.ts": 'import { fail } from "../lib.ts";\nexport default fail();',
    "lib.ts": 'type T = 1;\n\nexport function fail(): T {\n  throw new Error("no region");\n}',
  });
  assert.deepEqual(thrown, ["lib.ts:4 this script failed: no region"]);
});

test("a secret that a script joins into a text is an error, not a mask deployed as the password", async () => {
  const stackWith = (value) => ({
    "stacks/prod.ts": `import { defineStack, secret } from "specwave";
const password = secret("hunter2");
const url = ${value};
export default defineStack({ releases: { api: { chart: { name: "./chart" }, sets: { url } } } });`,
  });
  for (const value of ['"pg://app:" + password', '["app", password].join(":")', "JSON.stringify({ password })"]) {
    assert.match((await problemsOf(stackWith(value)))[0], /^stacks\/prod.ts:3 .*a secret cannot be a part of a text/);
  }
  const [{ values }] = (await planOf(stackWith("{ password }"))).units;
  assert.deepEqual(values, { json: { url: { password: "hunter2" } }, secrets: [["url", "password"]] });
});

test("a script knows where it lies, and may await", async () => {
  const plan = await planOf({
    "stacks/tag": "v7",
    "stacks/prod.ts": `import { readFile } from "node:fs/promises";
const tag = await readFile(new URL("tag", import.meta.url), "utf8");
export default { releases: { api: { chart: { name: "./chart" }, sets: { tag } } } };`,
  });
  assert.deepEqual(plan.units[0].values.json, { tag: "v7" });
});

test("an unknown need, a cycle and a missing chart are reported together", async () => {
  const problems = await problemsOf({
    "stacks/prod.yml": `defaults: { chart: { name: ./chart } }
releases:
  a: { needs: { releases: { b: } } }
  b: { needs: { releases: { a: } } }
  web: { needs: { releases: { aa: } }, chart: { name: ./nope } }
`,
  });
  assert.equal(problems.length, 3);
  assert.match(problems[0], /:3 needs form a cycle: a -> b -> a/);
  assert.match(problems[1], /:5 release web needs release aa/);
  assert.match(problems[2], /:5 .*nope/);
});

test("an empty stack file is an error, not a stack with nothing in it", async () => {
  assert.match((await problemsOf({ "stacks/prod.yml": "# nothing\n" }))[0], /holds no stack/);
});

test("a project's stacks are the files of stacks/ that define one, found from any folder below", () => {
  const root = tempProject({
    "stacks/prod.ts": "export default {};",
    "stacks/stg.yaml": "{}",
    "stacks/shared.ts": "export const a = 1;",
    "stacks/index.ts": "export default {};",
    "stacks/Pulumi.prod.yaml": "{}",
    "deep/er/file": "",
  });
  assert.deepEqual(
    listTargets(root).map(({ name }) => name),
    ["prod", "stg"],
  );
  assert.equal(findTarget({ stack: "stg" }, `${root}/deep/er`).root, root);
  assert.throws(() => findTarget({}, root), /which stack\?[\s\S]*prod, stg/);
  assert.throws(() => findTarget({ stack: "prd" }, root), /did you mean "prod"/);
});

test("what secret() holds reaches a service exactly, even where it looks like Jinja", async () => {
  const { units } = await planOf({
    hosts: "web1",
    "stacks/prod.ts": `import { secret } from "specwave";
const environments = { A: secret("a{#b#}c{{ d"), B: secret(5) };
export default { services: { inventory: "hosts", specs: [{ name: "api", group: "all", environments }] } };`,
  });
  const { content } = units[0].hosts[0].files.find(({ role }) => role === "environment");
  assert.equal(content.text, 'A="a{#b#}c{{ d"\nB="5"\n');
  assert.equal(maskText(content), 'A="[secret]"\nB="[secret]"\n');
});
