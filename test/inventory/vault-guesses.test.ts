import assert from "node:assert/strict";
import crypto, { pbkdf2Sync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import fc from "fast-check";
import { assembleLanes } from "../../scripts/sha256-lanes.ts";
import { loadLanes } from "../../src/ansible/vault/guesses/lanes.ts";
import { startSpareThread } from "../../src/ansible/vault/guesses/spare.ts";
import { deriveGuesses } from "../../src/ansible/vault/guesses/threads.ts";
import { deriveKeys } from "../../src/ansible/vault/keys.ts";

const newSources = (count) =>
  Array.from({ length: count }, () => ({ password: randomBytes(12), salt: randomBytes(32) }));
const byOpenSsl = ({ password, salt }) => pbkdf2Sync(password, salt, 10_000, 80, "sha256");
const taken = ({ password, salt }) => Buffer.concat(Object.values(deriveKeys(password, salt)));

/** The keys, and how many of them this thread had to derive. */
function takeAll(t, sources) {
  const { mock } = t.mock.method(crypto, "pbkdf2Sync");
  syncBuiltinESMExports();
  const keys = sources.map(taken);
  const derivedHere = mock.callCount();
  mock.restore();
  syncBuiltinESMExports();
  return { keys, derivedHere };
}

function ended(thread) {
  thread.ref();
  return once(thread, "exit");
}

test("four lanes give OpenSSL's keys, for any password, salt, count and length", async () => {
  const lanes = loadLanes(await assembleLanes());
  const bytes = fc.uint8Array({ maxLength: 150, size: "max" });
  const sources = fc.array(fc.record({ password: bytes, salt: bytes }), { maxLength: 7 });
  const edges = [0, 63, 64, 65].map((length) => ({ password: new Uint8Array(length).fill(7), salt: new Uint8Array() }));
  fc.assert(
    fc.property(sources, fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 170 }), (all, count, length) => {
      const expected = all.map(({ password, salt }) => pbkdf2Sync(password, salt, count, length, "sha256"));
      assert.deepEqual([...lanes.derive(all, count, length)], expected);
    }),
    { seed: 5, numRuns: 300, examples: [[edges, 2, 80]] },
  );
});

test("guessed keys come from other threads, each to its own salt", async (t) => {
  const sources = newSources(35);
  await Promise.all(deriveGuesses([...sources, ...sources]).map(ended));
  const backwards = sources.toReversed();
  assert.deepEqual(takeAll(t, backwards), { keys: backwards.map(byOpenSsl), derivedHere: 0 });
});

test("a thread that was started ahead takes the first guesses, and only those", async (t) => {
  startSpareThread();
  for (const sources of [newSources(3), newSources(3)]) {
    await Promise.all(deriveGuesses(sources).map(ended));
    assert.deepEqual(takeAll(t, sources), { keys: sources.map(byOpenSsl), derivedHere: 0 });
  }
});

test("a key that its thread never delivers is derived when it is needed", async (t) => {
  const sources = newSources(3);
  await Promise.all(deriveGuesses(sources).map((thread) => thread.terminate()));
  assert.deepEqual(takeAll(t, sources), { keys: sources.map(byOpenSsl), derivedHere: 3 });
});

test("no thread starts for a few keys, or for keys that are known", () => {
  const sources = newSources(4);
  assert.deepEqual(deriveGuesses(sources.slice(0, 2)), []);
  sources.forEach(taken);
  assert.deepEqual(deriveGuesses(sources), []);
});
