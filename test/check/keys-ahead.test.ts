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

test("a spec's resources are guessed first, and a map that names many vaults last", async () => {
  const many = Array.from({ length: 30 }, (_, index) => `v${index}`);
  const variables = [
    ...["listed", "unlisted", "own", ...many].map((name) => `${name}: !vault ${name}`),
    `service_resources: { a: "{{ unlisted }}", b: "{{ listed }}" }`,
    `big: { ${many.map((name) => `${name}: "{{ ${name} }}"`)} }`,
  ];
  const root = project({
    "inventory/group_vars/all.yml": variables.join("\n"),
    "specs/api.yml": spec("resources: [b]\nsecrets: { A: '{{ big.v1 }}', B: '{{ own }}' }"),
  });
  const { estate } = (await (await offlineOpener(root, {}))(findTarget({}, root))).services;
  assert.deepEqual(guessVaults(estate), ["listed", "own", "unlisted", ...many]);
});
