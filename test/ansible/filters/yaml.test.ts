import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { createEngine, parseYaml } from "../../../src/ansible/index.ts";
import { UnsafeText } from "../../../src/core/data.ts";
import { mapStrings } from "../../../src/core/yaml/tags.ts";
import { RELEASES, scopeOf } from "../templates/support.ts";

const PIECES = [
  ..." \n:#-?,[]{}'\"\\\t!&*|>%@=~é😀",
  "  ",
  "word",
  "x".repeat(30),
  "yes",
  "1",
  "1.5",
  "---",
  "2024-01-02",
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 40 }).map((pieces) => pieces.join(""));
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, fc.bigInt(), fc.double(), fc.boolean(), fc.constant(null)),
    fc.array(tie("data"), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie("data")), { maxLength: 4 }).map((entries) => new Map(entries)),
  ),
}));

test("dumped YAML loads back equal, at any indent and width", () => {
  const engine = createEngine();
  const filter = fc.constantFrom("to_yaml", "to_nice_yaml");
  const property = fc.property(
    data,
    filter,
    fc.integer({ min: 2, max: 9 }),
    fc.nat(100),
    (value, name, indent, width) => {
      const variables = new Map([["value", mapStrings(value, (each) => new UnsafeText(each))]]);
      const dumped = engine.render(`{{ value | ${name}(indent=${indent}, width=${width}) }}`, variables);
      assert.deepEqual(parseYaml(dumped, { json: false }), value, dumped);
    },
  );
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test("dumped JSON loads back equal", () => {
  const engine = createEngine();
  const property = fc.property(data, fc.constantFrom("to_json", "to_nice_json"), (value, name) => {
    const variables = new Map([["value", mapStrings(value, (each) => new UnsafeText(each))]]);
    assert.deepEqual(parseYaml(engine.render(`{{ value | ${name} }}`, variables)), value);
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});

for (const ansible of RELEASES) {
  test(`an inline vault value is dumped as YAML still encrypted, under ${ansible}`, () => {
    const decrypted = [];
    const scope = scopeOf("db:\n  password: !vault |\n    cipher\n", { ansible, decrypted });
    assert.equal(scope.renderText("{{ db | to_nice_yaml }}").text, "password: !vault |\n    cipher\n");
    assert.deepEqual(decrypted, []);
  });
}
