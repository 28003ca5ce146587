import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listTargets } from "../../src/plan/target.ts";
import { ROOT, specwave, tempProject } from "../support/project.ts";

const examples = readdirSync(join(ROOT, "examples"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && !["charts", "pulumi"].includes(entry.name))
  .map(({ name }) => `examples/${name}`);

for (const folder of [".", ...examples]) {
  test(`every stack of ${folder} builds, and names only the demo's cluster`, async () => {
    const root = join(ROOT, folder);
    const key = readdirSync(root).find((name) => /key/.test(name));
    const targets = listTargets(root);
    assert.ok(targets.length > 0);
    for (const { name } of targets) {
      const output = tempProject();
      const env = { SOPS_AGE_KEY_FILE: key && join(root, key) };
      const { code, stdout, stderr } = await specwave(root, ["build", "-s", name, "--json", "--output", output], {
        env,
      });
      assert.equal(code, 0, stderr);
      assert.ok(existsSync(join(output, "planfile.yml")));
      for (const unit of JSON.parse(stdout).units) assert.match(unit, /^(service|task):|@specwave-demo$/);
    }
  });
}

// test/e2e/deploy/example.test.ts deploys this one.
test("the types of examples/pulumi are those of its chart", async () => {
  const { code, stderr } = await specwave(join(ROOT, "examples", "pulumi"), [
    "types",
    "--check",
    "--out",
    "specwave.gen.ts",
  ]);
  assert.equal(code, 0, stderr);
});
