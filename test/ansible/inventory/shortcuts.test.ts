import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { tryParseAddress } from "../../../src/ansible/inventory/address.ts";
import { loadInventory } from "../../../src/ansible/inventory/load.ts";
import { logSettings } from "../../../src/core/log.ts";
import { tempProject } from "../../support/project.ts";

logSettings.level = "error";

test("a name is a host's with a port as it is without", () => {
  const name = fc.string({ unit: fc.constantFrom(..."aaZ1_-..é *\n"), maxLength: 6 });
  fc.assert(
    fc.property(name, (text) => {
      assert.equal(tryParseAddress(text)?.host, tryParseAddress(`${text}:22`)?.host);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

test("one word matches the hosts that it matches in a list", async () => {
  const hosts = "lone\n[web]\nb\na\nb\n[db]\nweb\na\n[both:children]\ndb\nweb\n[empty]\n[localhost]\n[1]\nc\n";
  const inventory = await loadInventory({ root: tempProject({ hosts }), sources: ["hosts"] });
  for (const word of [...inventory.groups.keys(), ...inventory.hosts, "unknown"]) {
    assert.deepEqual(inventory.match(word), inventory.match(`${word},`), word);
  }
  assert.deepEqual(inventory.match("both").sort(), ["a", "b", "web"]);
});
