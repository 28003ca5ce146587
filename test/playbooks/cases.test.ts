import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { exec } from "../../src/core/exec.ts";
import { ROOT } from "../support/project.ts";

for (const file of ["cases.jsonl", "more.jsonl", "corners.jsonl"]) {
  test(`each playbook of ${file} gives the recap, the exit code and the files that Ansible gave`, async () => {
    const cases = join(ROOT, "test/cases/playbooks", file);
    const specwave = [process.execPath, join(ROOT, "bin/specwave.js"), "play"];
    const { code, stdout, stderr } = await exec(process.execPath, [
      join(ROOT, "scripts/oracles/check-playbooks.mjs"),
      cases,
      "--",
      ...specwave,
    ]);
    assert.equal(code, 0, stdout + stderr);
  });
}
