import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateIdentity, identityToRecipient } from "age-encryption";
import fc from "fast-check";
import { logSettings } from "../../src/core/log.ts";
import { buildPlan } from "../../src/plan/build.ts";
import { loadStack } from "../../src/plan/load.ts";
import { readPlan, writePlan } from "../../src/plan/saved.ts";
import { findTarget } from "../../src/plan/target.ts";
import { isolatedEnv, ROOT, specwave, tempProject, writeFiles } from "../support/project.ts";
import { CHART } from "../support/stacks.ts";

const { XDG_CONFIG_HOME, PULUMI_CONFIG_PASSPHRASE } = isolatedEnv();
Object.assign(process.env, { XDG_CONFIG_HOME, PULUMI_CONFIG_PASSPHRASE });
logSettings.level = "error";

const CANARY = "canary-7f3a91";
const FILES = {
  ...CHART,
  "values.yml": "replicas: 2\n",
  "stacks/prod.yml": `repositories: { r: { url: "https://charts.example.com", password: ${CANARY} } }
releases:
  api@app@arn:aws/x: { chart: { name: ./chart }, values: [values.yml], stores: [values.yml], sets: { token: !secret ${CANARY} } }
  db: { chart: { name: r/db, version: 1.x } }
`,
};

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();
const asJson = (value) => JSON.parse(JSON.stringify(value));

async function built(args = [], env = {}) {
  const root = tempProject(FILES);
  const result = await specwave(root, ["build", ...args], { env });
  assert.equal(result.code, 0, result.stderr);
  return { root, folder: join(root, ".specwave/plan"), ...result };
}

test("a saved plan opens as the plan that was built", async () => {
  const { root, folder } = await built();
  assert.deepEqual(await readPlan(folder, { root }), asJson(await buildPlan(await loadStack(findTarget({}, root)))));
  assert.deepEqual(filesIn(folder), [
    "planfile.yml",
    "secrets.age",
    "stores/api@app@arn:aws%2Fx/00-values.yml",
    "values/api@app@arn:aws%2Fx/00-values.yml",
  ]);
});

test("two builds in different places give the same planfile, with no secret and no path in the folder", async () => {
  const [first, second] = await Promise.all([built(), built()]);
  assert.deepEqual(readFileSync(join(first.folder, "planfile.yml")), readFileSync(join(second.folder, "planfile.yml")));
  for (const name of filesIn(first.folder)) {
    const text = readFileSync(join(first.folder, name), "latin1");
    assert.ok(!text.includes(CANARY) && !text.includes(first.root), name);
  }
  assert.match(first.stderr, /sealed with the stack's passphrase/);
});

test("any JSON in sets survives the planfile", async () => {
  const root = tempProject(CHART);
  const exact = (value) => !/\d{16}|e\+|-0\b/.test(JSON.stringify(value));
  const value = fc.jsonValue({ stringUnit: "binary", maxDepth: 3 }).filter(exact).map(asJson);
  const tricky = [
    "no",
    "1e3",
    "0o7",
    "~",
    " a\n",
    "a\r\nb\n\n",
    "\u2028",
    { $text: "x" },
    { text: "", secrets: [] },
    { "<<": 1 },
  ];
  const values = [...tricky, ...fc.sample(value, { seed: 1, numRuns: 300 })];
  writeFiles(root, {
    "stacks/prod.ts": `export default { releases: { a: { chart: { name: "./chart" }, sets: { v: JSON.parse(${JSON.stringify(JSON.stringify(values))}) } } } };`,
  });
  await writePlan(findTarget({}, root), join(root, "plan"));
  assert.deepEqual((await readPlan(join(root, "plan"), { root })).units[0].values.json.v, values);
});

test("a plan is refused when a source has changed, and the message names it", async () => {
  const { root, folder } = await built();
  writeFiles(root, { "values.yml": "replicas: 3\n" });
  await assert.rejects(readPlan(folder, { root }), /the plan is stale\n {2}changed since it was built: values.yml\n/);
  rmSync(join(root, "values.yml"));
  assert.equal((await readPlan(folder, { root })).units[0].values.json.replicas, 2);
  writeFiles(root, { "chart/templates/new.yaml": "" });
  await assert.rejects(readPlan(folder, { root }), /changed since it was built: chart\n/);
});

test("a plan that was edited is refused", async () => {
  const { root, folder } = await built();
  for (const name of ["planfile.yml", "values/api@app@arn:aws%2Fx/00-values.yml"]) {
    const copy = tempProject();
    cpSync(folder, copy, { recursive: true });
    appendFileSync(join(copy, name), "# edited\n");
    await assert.rejects(readPlan(copy, { root }), /not as the build wrote it/);
  }
});

test("a plan of a newer format says to upgrade", async () => {
  const root = tempProject({ "planfile.yml": "format: 99\n" });
  await assert.rejects(readPlan(root, { root }), /format 99[\s\S]*upgrade specwave/);
});

test("secrets are sealed to a recipient if one is given, and open only with its key", async (t) => {
  const identity = await generateIdentity();
  const { root, folder, stderr } = await built(["--recipient", await identityToRecipient(identity)]);
  assert.match(stderr, /sealed with the age recipients/);
  await assert.rejects(readPlan(folder, { root }), /cannot open the plan's secrets[\s\S]*SPECWAVE_IDENTITY/);
  process.env.SPECWAVE_IDENTITY = join(tempProject({ key: `# a key\n${identity}\n` }), "key");
  t.after(() => delete process.env.SPECWAVE_IDENTITY);
  assert.equal((await readPlan(folder, { root })).units[0].values.json.token, CANARY);
});

test("with no passphrase, secrets are sealed to a private key in the user's config folder", async () => {
  const { root, folder, stderr } = await built([], { PULUMI_CONFIG_PASSPHRASE: "" });
  assert.match(stderr, /sealed with the key in .*plan-key.txt/);
  assert.equal(statSync(join(XDG_CONFIG_HOME, "specwave/plan-key.txt")).mode & 0o777, 0o600);
  assert.equal((await readPlan(folder, { root })).units[0].values.json.token, CANARY);
});

test("a build replaces the whole folder, and one that fails leaves it as it was", async () => {
  const { root, folder } = await built();
  const before = readFileSync(join(folder, "planfile.yml"));
  assert.equal((await specwave(root, ["build", "--recipient", "nonsense"])).code, 1);
  assert.deepEqual([readFileSync(join(folder, "planfile.yml")), readdirSync(join(folder, ".."))], [before, ["plan"]]);
  writeFiles(root, { "stacks/prod.yml": "releases: { web: { chart: { name: ./chart } } }" });
  assert.equal((await specwave(root, ["build"])).code, 0);
  assert.deepEqual(filesIn(folder), ["planfile.yml"]);
});

test("a build never replaces a folder that holds anything but a plan", async () => {
  const root = tempProject({ ...FILES, "mine/values/a.yml": "" });
  for (const output of [".", "chart", "mine", "values.yml"]) {
    const { code, stderr } = await specwave(root, ["build", "--output", output]);
    assert.deepEqual([code, /is not a plan folder/.test(stderr)], [1, true], output);
  }
  assert.ok(existsSync(join(root, "mine/values/a.yml")));
});

test("a plan that was saved in format 1 opens whole", async () => {
  const { units } = await readPlan(join(ROOT, "test/cases/plan-format-1"), { root: tempProject() });
  const [release, service, task] = units;
  assert.deepEqual(release.values, { json: { replicas: 2, token: "not-a-real-token" }, secrets: [["token"]] });
  assert.equal(release.chart.downloaded.version, "1.0.0");
  assert.equal(service.hosts[0].files.find(({ role }) => role === "environment").content.text, 'A="b"\n');
  assert.deepEqual([task.run, task.needs], ["true", [{ unit: "service:worker", type: "required" }]]);
});
