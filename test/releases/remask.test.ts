import assert from "node:assert/strict";
import { test } from "node:test";
import { sha256 } from "../../src/core/hash.ts";
import { maskLike } from "../../src/releases/deploy/remask.ts";
import { toEntries } from "../../src/releases/preview/entries.ts";

const standIn = (text) => `[secret ${sha256(text).slice(0, 8)}]`;
const context = { standIn, options: {} };
const [CURRENT, OLD, OLD_AND_PLAIN] = [{ masking: "complete" }, {}, { masking: "no lookups" }];

function snapshot(data, annotations) {
  const metadata = { name: "app", ...(annotations && { annotations }) };
  return toEntries([{ role: "object", body: { apiVersion: "v1", kind: "ConfigMap", metadata, data } }], "ns");
}

test("a value or a key that has become secret, and is otherwise the same, makes no line", () => {
  const newer = snapshot({
    token: standIn("canary"),
    [standIn("KEY")]: standIn("x"),
    file: `a\nb = ${standIn("c")}\n`,
  });
  const older = snapshot({ token: "canary", KEY: standIn("x"), file: "a\nb = c\n" });
  for (const state of [CURRENT, OLD]) assert.deepEqual(maskLike(older, newer, context, state), newer);
});

test("an earlier specwave's snapshot shows nothing that the newer one has dropped or replaced", () => {
  const older = snapshot({ gone: "canary1", replaced: "canary2", canary3: standIn("x") });
  for (const state of [OLD, { ...OLD_AND_PLAIN, hadSecrets: true }]) {
    for (const newer of [snapshot({ replaced: "plain" }), {}])
      assert.doesNotMatch(JSON.stringify(maskLike(older, newer, context, state)), /canary/);
  }
});

test("what the older snapshot's own annotation calls sensitive is masked", () => {
  const older = snapshot({ a: "canary" }, { "werf.io/sensitive": "true" });
  assert.doesNotMatch(JSON.stringify(maskLike(older, snapshot({ a: "b" }), context, OLD_AND_PLAIN)), /canary/);
});

test("an ordinary change stays readable, and masks stay as they are", () => {
  const kept = {
    token: standIn("one"),
    random: "[varies]",
    file: `a = ${standIn("b")}\nlevel = info\n`,
    url: `db ${standIn("c")}`,
  };
  const older = snapshot({ ...kept, level: "info", gone: standIn("z") });
  const newer = snapshot({
    ...kept,
    level: "debug",
    token: standIn("two"),
    added: standIn("y"),
    file: `a = ${standIn("b")}\nlevel = debug\n`,
  });
  for (const state of [CURRENT, OLD_AND_PLAIN]) assert.deepEqual(maskLike(older, newer, context, state), older);
});
