import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, specwave, tempProject } from "../support/project.ts";

const project = () => tempProject({ "stacks/prod.yml": "releases: {}" });

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  assert.equal((await specwave(ROOT, ["--version"])).stdout, `${version}\n`);
});

test("a flag beats its SPECWAVE_ variable, which beats its NELMWAVE_ one", async () => {
  const root = project();
  await specwave(root, ["build"], { env: { NELMWAVE_OUTPUT: "a" } });
  await specwave(root, ["build"], { env: { NELMWAVE_OUTPUT: "no", SPECWAVE_OUTPUT: "b" } });
  await specwave(root, ["build", "--output", "c"], { env: { SPECWAVE_OUTPUT: "no" } });
  assert.deepEqual(
    ["a", "b", "c", "no"].map((name) => existsSync(join(root, name))),
    [true, true, true, false],
  );
});

test("a switch's variable may be false, and a bad value names the variable", async () => {
  assert.match((await specwave(project(), ["build"], { env: { SPECWAVE_JSON: "false" } })).stdout, /^Built prod/);
  assert.equal(
    JSON.parse((await specwave(project(), ["build"], { env: { SPECWAVE_JSON: "1" } })).stdout).stack,
    "prod",
  );
  const { code, stderr } = await specwave(project(), ["build"], { env: { NELMWAVE_LOG_LEVEL: "loud" } });
  assert.deepEqual([code, stderr.split("\n")[0]], [1, 'error: NELMWAVE_LOG_LEVEL cannot be "loud"']);
});

test("an error goes to stderr with exit 1 and no stack trace, as JSON if that was asked for", async () => {
  const { code, stdout, stderr } = await specwave(tempProject(), ["build"]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /^error: no project here.*\n {2}hint: run `specwave init`.*\n$/);
  assert.equal(JSON.parse((await specwave(tempProject(), ["build", "--log-format", "json"])).stderr).level, "error");
});
