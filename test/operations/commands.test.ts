import assert from "node:assert/strict";
import { lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { formatMetrics } from "../../src/cli/print/metrics.ts";
import { specwave, tempProject } from "../support/project.ts";
import { requires } from "../support/tools.ts";

test("forget never takes an empty choice, or a variable, for everything", async () => {
  const dir = tempProject({ "stacks/dev.yml": "{}" });
  const env = { SPECWAVE_ALL: "true", SPECWAVE_HOST: "web1", SPECWAVE_SELECTOR: "a=b" };
  for (const args of [[], ["-l", " "]]) {
    const { code, stderr } = await specwave(dir, ["forget", "--yes", ...args], { env });
    assert.equal(code, 1);
    assert.match(stderr, /say what to forget/);
  }
  assert.match((await specwave(dir, ["forget", "--all", "api"])).stderr, /--all goes with no unit/);
});

test("a stack that does not load still leaves metrics, through a link", requires("pulumi"), async () => {
  const dir = tempProject({ "stacks/dev.yml": "releases: [", "out/run.prom": "old" });
  symlinkSync("out/run.prom", join(dir, "link"));
  const { code, stderr } = await specwave(dir, ["up", "--yes", "--metrics", "link"]);
  assert.equal(code, 1);
  assert.match(stderr, /stacks\/dev\.yml:1/);
  assert.match(readFileSync(join(dir, "out/run.prom"), "utf8"), /^specwave_run_success{stack="dev",command="up"} 0$/m);
  assert.deepEqual(readdirSync(join(dir, "out")), ["run.prom"]);
  assert.ok(lstatSync(join(dir, "link")).isSymbolicLink());
});

test(
  "a new checkout whose stack does not load looks for the state of its own project",
  requires("pulumi"),
  async () => {
    const dir = tempProject({
      "stacks/a.yml": "vars:\n  project: other\nproject: shop # ours\r\nreleases: [",
      "stacks/b.ts": 'export default {\n  project: "shop",\n  releases: {\n',
    });
    for (const stack of ["a", "b"]) {
      assert.match(
        (await specwave(dir, ["status", "-s", stack])).stderr,
        /no state for the stack . of the project shop/,
      );
    }
  },
);

test("a metrics path that cannot be written stops the run first", async () => {
  const dir = tempProject({ "stacks/dev.yml": "{}" });
  for (const path of ["stacks", "stacks/dev.yml/run.prom"]) {
    const { code, stderr } = await specwave(dir, ["up", "--yes", "--metrics", path]);
    assert.equal(code, 1);
    assert.match(stderr, /^error: --metrics cannot write stacks/);
  }
  assert.deepEqual(readdirSync(dir), ["stacks"]);
});

test("metrics escape label values, and sum a step that ran twice", () => {
  const step = { unit: 'release:a@b@arn:"c"\\\n', step: "upgrade", outcome: "ok" };
  const events = [0.1, 0.2].map((seconds) => ({ ...step, seconds }));
  const text = formatMetrics({ command: "up", stack: "dev", endedAt: new Date(0), seconds: 1, events });
  assert.deepEqual(text.match(/^specwave_step.*/gm), [
    String.raw`specwave_step_duration_seconds{stack="dev",command="up",kind="release",unit="a@b@arn:\"c\"\\\n",step="upgrade",outcome="ok"} 0.3`,
  ]);
});
