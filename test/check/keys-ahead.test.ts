import assert from "node:assert/strict";
import { test } from "node:test";
import { guessVaults } from "../../src/check/keys-ahead.ts";
import { offlineOpener } from "../../src/check/offline.ts";
import { findTarget } from "../../src/plan/target.ts";
import { project, spec } from "../specs/support.ts";

test("the vaults guessed are those that the specs read, through any variable", async () => {
  const tokens = ["one", "two", "three"];
  const root = project({
    "inventory/group_vars/all.yml": `unread: !vault no\nalias: "{{ tokens }}"\ntokens: [!vault ${tokens.join(", !vault ")}]`,
    "specs/api.yml": spec("secrets:\n  TOKEN: '{{ alias[0] }}'"),
  });
  const { estate } = (await (await offlineOpener(root, {}))(findTarget({}, root))).services;
  assert.deepEqual(guessVaults(estate), tokens);
});
