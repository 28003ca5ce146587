import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeEstate } from "../../../scripts/rig/estate.ts";
import { LatestResults } from "../../../src/ansible/cache/cache.ts";
import { buildPlan } from "../../../src/plan/build.ts";
import { loadStack } from "../../../src/plan/load.ts";
import { findTarget } from "../../../src/plan/target.ts";
import { ROOT, specwave, tempProject } from "../../support/project.ts";
import { readTree } from "./support.ts";

for (const layout of ["before", "after"]) {
  test(`the estate's ${layout} layout renders to all 761 of Ansible's files, byte for byte`, async () => {
    const estate = makeEstate(tempProject(), ["--layout", layout]);
    let count = 0;
    for (const stack of ["production", "staging"]) {
      const out = tempProject();
      const { code, stderr } = await specwave(estate, ["render", "-s", stack, "--out", out]);
      assert.equal(code, 0, stderr);
      const hashes = Object.entries(readTree(out))
        .filter(([name]) => !name.endsWith(".service"))
        .map(([name, text]) => `${createHash("sha256").update(text).digest("hex")}  ${name}`);
      const expected = readFileSync(join(ROOT, "test/cases/estate", `${stack}.sha256`), "utf8");
      assert.deepEqual(hashes, expected.trimEnd().split("\n"));
      count += hashes.length;
    }
    assert.equal(count, 761);
  });
}

test("the estate's plan is the same with the render cache off, secret marks included", async (t) => {
  const estate = makeEstate(tempProject(), ["--layout", "after"]);
  const { find } = LatestResults.prototype;
  let lookups = 0;
  LatestResults.prototype.find = function (reader) {
    lookups++;
    return find.call(this, reader);
  };
  t.after(() => Object.assign(LatestResults.prototype, { find }));
  const unitsOf = async (renderCache) =>
    (await buildPlan(await loadStack(findTarget({ stack: "production" }, estate)), { renderCache })).units;

  const plain = await unitsOf(false);
  assert.equal(lookups, 0);
  assert.deepEqual(await unitsOf(true), plain);
  assert.ok(lookups > 0 && plain.length > 50);
});
