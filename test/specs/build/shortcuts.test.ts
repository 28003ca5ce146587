import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { hostOf, planOf, spec, textOf } from "./support.ts";

const orRefusal = (building) => building.catch(() => "refused");
const SIGNS = [..."\t\n\r\x01\x7f\x85é !\"#$%&'()*+,-./:<=>?@[\\]^_`|}~"];

test("a line of a unit is the same, whether or not it needs care", async () => {
  const unitOf = async (line) => {
    const text = JSON.stringify(line);
    return textOf(await hostOf(`description: ${text}\nexec:\n  start: ${text}`), "unit");
  };
  let written = 0;
  for (const line of SIGNS.flatMap((sign) => [`${sign}a b`, `a b${sign}`, `a${sign}b`])) {
    // A semicolon is never taken for plain.
    const careful = await orRefusal(unitOf(line.replace("a", "a;")));
    assert.equal(await orRefusal(unitOf(line)), careful.replaceAll(";", ""), JSON.stringify(line));
    if (careful !== "refused") written++;
  }
  assert.ok(written > 90);
});

test("labels are the same, whether or not the schema reads them", async () => {
  const keys = ["tier", "a.b/c", "constructor", "__proto__", "a b", "1", "true", '""'];
  const values = ["db", "''", "1", "'1'", "1.50", "yes", "null", "a b", "[a]", "{a: b}", "!unsafe db", "'{{ 1 + 1 }}'"];
  const labels = fc.uniqueArray(fc.tuple(fc.constantFrom(...keys), fc.constantFrom(...values)), {
    maxLength: 2,
    selector: ([key]) => key,
  });
  const labelsOf = (fields) =>
    orRefusal(planOf({ "specs/api.yml": spec(fields) }).then(({ units }) => units[0].labels));
  let taken = 0;
  await fc.assert(
    fc.asyncProperty(labels, async (pairs) => {
      const field = `labels: {${pairs.map((pair) => pair.join(": ")).join(", ")}}`;
      // A spec with needs always goes through the schema.
      const expected = await labelsOf(`${field}\nneeds: {}`);
      assert.deepEqual(await labelsOf(field), expected);
      if (expected !== "refused" && pairs.length > 0) taken++;
    }),
    { seed: 1, numRuns: 200 },
  );
  assert.ok(taken > 10);
});
