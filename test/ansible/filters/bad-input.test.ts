import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { ANSIBLE_FILTERS } from "../../../src/ansible/filters/index.ts";
import { createEngine, RenderError } from "../../../src/ansible/index.ts";
import { LOOKUPS } from "../../../src/ansible/lookups/index.ts";
import { ANSIBLE_TESTS } from "../../../src/ansible/tests/index.ts";
import { JINJA_FILTERS } from "../../../src/jinja/filters/index.ts";
import { JINJA_TESTS } from "../../../src/jinja/tests/index.ts";
import { tempProject } from "../../support/project.ts";
import { failure, RELEASES } from "../templates/support.ts";

const TEXTS = ["", "a", "2", "[", "%", "\\0", "constructor", "__proto__.a", "10.0.0.1/24", "::1", "a b\\n😀"];
const ODD = [
  ...TEXTS.map((text) => `'${text}'`),
  ...["none", "true", "0", "-1", "3", "10 ** 30", "1.5", "'nan' | float", "'inf' | float", "nope", "omit", "range"],
  ...["[]", "[1, 'a']", "[[1], none]", "[{'a': 1}]", "{}", "{'a': [1]}", "(1, 2)", "range(3)", "'a'.encode()", "loop"],
].map((each) => `(${each})`);

const odd = fc.constantFrom(...ODD);
const namesOf = (...tables) => tables.flatMap(Object.keys).filter((name) => /^(?!ansible\.netcommon)\w/.test(name));
/** Hashing a password takes a second by design. */
const FILTERS = namesOf(JINJA_FILTERS, ANSIBLE_FILTERS).filter((name) => name !== "password_hash");

function survives(engine, expression) {
  try {
    engine.render(`{% set loop = [] %}{% set _ = loop.append(loop) %}{{ ${expression} }}`);
  } catch (error) {
    assert.ok(error instanceof RenderError && !error.cause, `${expression}: ${error.cause?.stack ?? error}`);
  }
}

for (const ansible of RELEASES) {
  test(`no filter, test or lookup crashes on arguments of the wrong kind, under ${ansible}`, () => {
    const engine = createEngine({ ansible, baseDir: tempProject() });
    const calls = [
      ...FILTERS.map((name) => (input, args) => `${input} | ${name}(${args})`),
      ...namesOf(JINJA_TESTS, ANSIBLE_TESTS).map((name) => (input, args) => `${input} is ${name}(${args})`),
      ...namesOf(LOOKUPS).map((name) => (input, args) => `query('${name}', ${input}, ${args})`),
    ];
    for (const [seed, call] of calls.entries()) {
      const samples = fc.sample(fc.tuple(odd, fc.array(odd, { maxLength: 2 })), {
        seed,
        numRuns: 20,
      });
      for (const [input, args] of samples) survives(engine, call(input, args.join(", ")));
    }
  });
}

test("any text as a pattern, a query or a date format gives a result or a clear error", () => {
  const engine = createEngine();
  const text = fc.string({ unit: fc.constantFrom(..."ab1()[]{}?*+\\^$-|,.<>=!:#&@`'\"%Pdi "), maxLength: 10 });
  const property = fc.property(
    text,
    fc.constantFrom("regex_findall", "json_query", "to_datetime"),
    (argument, filter) => survives(engine, `'ab 1' | ${filter}(${JSON.stringify(argument)})`),
  );
  fc.assert(property, { seed: 4, numRuns: 1500 });
});

for (const [what, expression] of Object.entries({
  "catastrophic backtracking": "('a' * 60) is match('(a+)+b')",
  "too many permutations": "range(20) | permutations",
  "too large a product": "range(1000) | product(repeat=9)",
  "too long a sequence": "query('sequence', 'end=99999999999')",
  "too large a network to list": "'2001:db8::/64' | ansible.utils.usable_range",
  "too many rounds of hashing": "'a' | password_hash('sha512', 'salt', rounds=999999999)",
  "too wide an indent": "('a\\n' * 9999) | indent(9999999)",
  "too long a replacement": "('a' * 99999) | regex_replace('a', 'b' * 99999)",
})) {
  test(`${what} is refused`, () => {
    assert.equal(failure(() => createEngine().render(`{{ ${expression} }}`)).kind, "limit");
  });
}

test("a pattern that repeats a group over a long text still matches", () => {
  assert.equal(createEngine().render("{{ ('ab' * 100000) is match('(?:a|b)*$') }}"), "True");
});

test("what cannot be done exactly is refused, with the reason", () => {
  for (const [expression, reason] of [
    ["'a' | regex_replace('\\\\N{DASH}', '')", /not supported/],
    ["'/w==' | b64decode", /not valid utf-8/],
    ["'a' | password_hash('des_crypt')", /not supported.*sha512/s],
    ["lookup('url', 'http://127.0.0.1/')", /never uses the network/],
    ["lookup('file', '.')", /not a regular file/],
    ["{} | to_nice_yaml(widht=9)", /no option 'widht'.*width/s],
  ]) {
    assert.match(failure(() => createEngine({ baseDir: tempProject() }).render(`{{ ${expression} }}`)).message, reason);
  }
});
