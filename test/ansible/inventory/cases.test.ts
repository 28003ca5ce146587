import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { loadConfig } from "../../../src/ansible/config.ts";
import { loadInventory } from "../../../src/ansible/inventory/load.ts";
import { Keyring } from "../../../src/ansible/vault/keyring.ts";
import { DataTuple, Timestamp, UnsafeText, VaultText } from "../../../src/core/data.ts";
import { SpecwaveError } from "../../../src/core/errors.ts";
import { logSettings } from "../../../src/core/log.ts";
import { isSecret } from "../../../src/core/secret.ts";
import { ROOT, tempProject } from "../../support/project.ts";

logSettings.level = "error";

function readCases(name) {
  const lines = readFileSync(join(ROOT, "test/cases/inventory", name), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** Python's repr, for the few values that JSON cannot carry. */
function repr(value) {
  if (typeof value === "string") return `'${value}'`;
  if (value === null) return "None";
  if (value instanceof Timestamp) return `datetime.date(${Object.values(value.date).join(", ")})`;
  if (value instanceof DataTuple) return `(${value.items.map(repr).join(", ")}${value.items.length === 1 ? "," : ""})`;
  if (value === Number.POSITIVE_INFINITY) return "inf";
  if (Object.is(value, -0)) return "-0.0";
  return typeof value === "number" && Number.isInteger(value) ? value.toFixed(1) : String(value);
}

/** A value as the oracle writes it, but with each map as a list of pairs, so that order counts. */
function encode(value) {
  if (isSecret(value)) return encode(value.reveal());
  if (value instanceof VaultText) return [["__ansible_vault", value.ciphertext]];
  if (value instanceof UnsafeText) return value.text.includes("{{") ? [["__ansible_unsafe", value.text]] : value.text;
  if (value instanceof Map) return pairsOf(Object.fromEntries([...value].map(([k, v]) => [k, encode(v)])), (v) => v);
  if (Array.isArray(value)) return { list: value.map(encode) };
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  if (typeof value === "number" && value % 1) return value;
  return value === null || ["string", "boolean"].includes(typeof value) ? value : [["__python", repr(value)]];
}

const pairsOf = (object, each) => Object.entries(object).map(([key, value]) => [key, each(value)]);

function ordered(json) {
  if (Array.isArray(json)) return { list: json.map(ordered) };
  return json !== null && typeof json === "object" ? pairsOf(json, ordered) : json;
}

function tryMatch(inventory, pattern) {
  try {
    return inventory.match(pattern);
  } catch (error) {
    assert.ok(error instanceof SpecwaveError);
    return { error: true };
  }
}

async function check({ files, sources, playbookDir, executables = [] }, release, expected) {
  const root = tempProject(files);
  for (const name of executables) chmodSync(join(root, name), 0o755);
  const loading = loadInventory({ root, sources, playbookDir, release, config: loadConfig(root, { HOME: root }) });
  if (expected.error) return assert.rejects(loading, SpecwaveError);

  const inventory = await loading;
  assert.deepEqual(inventory.hosts.toSorted(), Object.keys(expected.hosts).sort());
  for (const [host, variables] of Object.entries(expected.hosts)) {
    const actual = Object.fromEntries(encode(inventory.variables(host)));
    delete actual.ansible_facts;
    assert.deepEqual(actual, Object.fromEntries(ordered(variables)), host);
    assert.deepEqual(inventory.groupNames(host), expected.groupNames[host]);
  }
  const settled = (kind, name, hosts) => (expected.unordered?.[kind].includes(name) ? hosts.toSorted() : hosts);
  const groups = [...inventory.groups].map(([name, hosts]) => [name, settled("groups", name, hosts)]);
  assert.deepEqual(Object.entries(Object.fromEntries(groups)), Object.entries(expected.groups));
  for (const [pattern, hosts] of Object.entries(expected.patterns)) {
    assert.deepEqual(settled("patterns", pattern, tryMatch(inventory, pattern)), hosts, pattern);
  }
}

describe("an inventory reads as in Ansible", () => {
  for (const each of [...readCases("inventory.jsonl"), ...readCases("edges.jsonl")]) {
    test(`${each.id}, 2.16`, () => check(each, "2.16", each.expect));
    test(`${each.id}, 2.20`, () => check(each, "2.20", each.expect220 ?? each.expect));
  }
});

describe("a vault decrypts as in Ansible", () => {
  for (const { id, passwords, ciphertext, expect, expect220 = expect } of readCases("vault.jsonl")) {
    test(id, () => {
      const keyring = new Keyring(Object.entries(passwords).map(([label, text]) => ({ label, read: () => text })));
      for (const expected of [expect, expect220]) {
        if (expected.error) assert.throws(() => keyring.decryptBytes(ciphertext), SpecwaveError);
        else assert.equal(keyring.decryptBytes(ciphertext).toString("base64"), expected.plaintextBase64);
      }
    });
  }
});
