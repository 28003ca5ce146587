import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { HOST_CASES, hostCaseNames, runHostCase } from "../../../scripts/rig/host-playbooks.ts";
import { needsDebianHost } from "../../support/hosts.ts";
import { ROOT } from "../../support/project.ts";

describe("playbooks on a Debian with no Python", needsDebianHost, () => {
  for (const name of hostCaseNames()) {
    test(`${name}: check mode, a first run and a second end each task as Ansible did`, async () => {
      const recorded = JSON.parse(readFileSync(join(HOST_CASES, `${name}.json`), "utf8"));
      assert.deepEqual(await runHostCase(name, [process.execPath, join(ROOT, "bin/specwave.js"), "play"]), recorded);
    });
  }
});
