import assert from "node:assert/strict";
import { test } from "node:test";
import { expectKeys, MOST_AT_ONCE, takeTurn } from "../../src/check/keys-ahead.ts";
import { offlineOpener } from "../../src/check/offline.ts";
import { findTarget } from "../../src/plan/target.ts";
import { project, spec } from "../specs/support.ts";

test("keys are derived for what the specs read, and no more than a few once rendering has stopped", async (t) => {
  const tokens = Array.from({ length: MOST_AT_ONCE + 6 }, (_, index) => `token${index}`);
  const root = project({
    "inventory/group_vars/all.yml": `unread: !vault no\nalias: "{{ tokens }}"\ntokens: [!vault ${tokens.join(", !vault ")}]`,
    "specs/api.yml": spec("secrets:\n  TOKEN: '{{ alias[0] }}'"),
  });
  const { estate } = (await (await offlineOpener(root, {}))(findTarget({}, root))).services;
  const { mock } = t.mock.method(estate.keyring, "deriveAhead");
  const asked = () => mock.calls.flatMap((call) => call.arguments[0]);

  expectKeys(estate);
  await Promise.all(mock.calls.map(({ result }) => result));
  assert.deepEqual(asked(), tokens.slice(0, MOST_AT_ONCE));
  await takeTurn();
  assert.deepEqual(asked(), tokens);
});
