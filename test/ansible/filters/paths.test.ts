import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { createEngine } from "../../../src/ansible/index.ts";

test("expanduser finds another user's home as the shell does, and leaves an unknown user alone", () => {
  const expected = execFileSync("sh", ["-c", "printf '%s ' ~daemon/a ~no-such-user/a"], { encoding: "utf8" });
  const template = "{{ '~daemon/a' | expanduser }} {{ '~no-such-user/a' | expanduser }} ";
  assert.equal(createEngine().render(template), expected);
});
