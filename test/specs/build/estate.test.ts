import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeEstate } from "../../../scripts/rig/estate.ts";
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
