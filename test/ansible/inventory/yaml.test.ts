import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { originAt, toPlain } from "../../../src/core/data.ts";
import { SpecwaveError } from "../../../src/core/errors.ts";
import { isSecret } from "../../../src/core/secret.ts";
import { parseAllYaml, parseJson, parseYaml } from "../../../src/core/yaml/load.ts";

const load = (text, options?) => toPlain(parseYaml(text, options));

// Each value is what Ansible's loader gives.
const READABLE = {
  "a quoted string that continues at its key's column": ['a:\n  b: "x\n  y"\n  c: 1\n', { a: { b: "x y", c: 1 } }],
  "a bracket that closes at its key's column": ["a: [\n1,\n2\n]\nb: {\nc: 3\n}\n", { a: [1, 2], b: { c: 3 } }],
  "a comment with no space before it": ['a: "x"# c\nb: [1,#c\n  2]\n', { a: "x", b: [1, 2] }],
  "tabs in and before brackets": ['a:\t[1,\t"x\ty"]\nb: {c:\t2}\n', { a: [1, "x\ty"], b: { c: 2 } }],
  "a lone dash in brackets": ["a: [+, -]\n", { a: ["+", "-"] }],
  "a block that ends the file without a line break": ["a: |\n  x", { a: "x" }],
  "empty lines after an escaped line break": ['a: "x\\\n\n  y"\n', { a: "x\ny" }],
  "a byte-order mark and CRLF": ["\ufeffa: |\r\n  x\r\n  y\r\n", { a: "x\ny\n" }],
  "a bare = as a key": ["=: 1\n", { "=": 1 }],
  "JSON indented with tabs": ['{\n\t"a": 1e3\n}', { a: 1000 }],
};
for (const [title, [text, expected]] of Object.entries(READABLE)) {
  test(`YAML reads ${title}`, () => assert.deepEqual(load(text), expected));
}

const REFUSED = {
  "an unquoted template": ["a: 1\nb: {{ x }}\n", /f\.yml:2:\d+: .*\n.*quote a value that starts with a template/],
  "a quote that is never closed": ['a: 1\nb: "x\nc: 2\n', /f\.yml:2: .*never closed/],
  "a tab as indentation": ["a:\n\tb: 1\n", /f\.yml:2:1: .*\n.*spaces, not tabs/],
  "a repeated anchor": ["a: &x 1\nb: &x 2\n", /f\.yml:2:4: this anchor is already defined/],
  "an alias inside its own anchor": ["a: &x [*x]\n", /f\.yml:1:8: this alias is inside/],
  "a bare << as a value": ["a: <<\n", /f\.yml:1:4: a bare <</],
  "a second document": ["a: 1\n---\nb: 2\n", /f\.yml:2:1: a second YAML document/],
  "a day that no calendar has": ["a: 2023-02-29\n", /f\.yml:1:4: this is not a valid date/],
  "!secret in a file of Ansible's": ["a: !secret x\n", /only for stack and spec files/],
  "runaway nesting": [`a: ${"[".repeat(5000)}`, /nested more than 200 levels/],
  "runaway nesting in JSON": ["[".repeat(5000), /nested more than 200 levels/],
};
for (const [title, [text, message]] of Object.entries(REFUSED)) {
  test(`YAML refuses ${title}`, () => assert.throws(() => parseYaml(text, { file: "f.yml" }), message));
}

const chain = (length, link) =>
  `k0: &a0 x\n${Array.from({ length }, (_, n) => `k${n + 1}: &a${n + 1} ${link(`*a${n}`)}\n`).join("")}`;

test("aliases may not multiply or deepen a document without end", () => {
  assert.throws(() => parseYaml(chain(12, (alias) => `[${Array(9).fill(alias)}]`)), /more than 1000000 values/);
  assert.throws(() => parseYaml(chain(300, (alias) => `[${alias}]`)), /nested more than 200 levels/);
});

test("no error quotes a value that might be a password", () => {
  for (const value of [
    "!hunter2",
    "!hunter2^x",
    "!hunter2!x y",
    "*hunter2",
    "&hunter2.x",
    '"hunter2" x',
    "@hunter2",
    "{hunter2",
  ]) {
    assert.throws(
      () => parseYaml(`password: ${value}\n`),
      (error) => error instanceof SpecwaveError && !error.message.includes("hunter2"),
    );
  }
});

test("each entry knows its line and column, through merges and mended indentation", () => {
  const data = parseYaml("base: &b\n  x: 1\nlist: [\na,\n  b]\nmerged:\n  <<: *b\n  text: |\n    first\n", {
    file: "f.yml",
  });
  assert.deepEqual(originAt(data, ["merged", "x"]).key, { file: "f.yml", line: 2, column: 3 });
  assert.deepEqual(originAt(data, ["list", 1]).value, { file: "f.yml", line: 5, column: 3 });
  assert.equal(originAt(data, ["merged", "text"]).value.line, 9);
  assert.equal(originAt(parseYaml('{"a":\n {"b": 1}}'), ["a", "b"]).key.line, 2);
});

test("our own files may mark a secret, and may not repeat a key", () => {
  const value = parseYaml("pin: !secret 0123\n", { strict: true }).get("pin");
  assert.ok(isSecret(value));
  assert.equal(value.reveal(), "0123");
  assert.throws(() => parseYaml("a: 1\nb: 2\na: 3\n", { strict: true }), /:3:1: the key "a" is already set on line 1/);
  assert.deepEqual(load("a: &x {b: 1}\nc: {<<: *x, b: 2}\n", { strict: true }).c, { b: 2 });
});

test("a file's text is parsed once, and a changed text again", () => {
  const first = parseYaml("a: 1\n", { file: "cached.yml" });
  assert.deepEqual(load("a: 2\n", { file: "cached.yml" }), { a: 2 });
  assert.equal(parseYaml("a: 1\n", { file: "cached.yml" }), first);
  assert.notEqual(parseYaml("a: 1\n", { file: "other.yml" }), first);
});

test("a stream gives each of its documents", () => {
  assert.deepEqual(parseAllYaml("a: 1\n---\n---\n- b\n").map(toPlain), [{ a: 1 }, null, ["b"]]);
});

test("JSON keeps Python's types and the order of its keys", () => {
  assert.deepEqual(
    [...parseJson('{"2": 1, "1": 1.0}')],
    [
      ["2", 1n],
      ["1", 1],
    ],
  );
  assert.throws(() => parseJson('{"a": 1,\n}', { file: "f.json" }), /f\.json:2:1: invalid JSON/);
});

test("any text loads or is refused, and never crashes the loader", () => {
  const pieces = [
    "a",
    "1",
    ": ",
    ":",
    "- ",
    "-",
    "\n",
    "\n  ",
    "\t",
    " ",
    "#",
    '"',
    "'",
    "[",
    "]",
    "{",
    "}",
    ",",
    "? ",
    "|",
    ">",
    "\\",
  ];
  const rarer = [
    "&a ",
    "*a",
    "<<",
    "!unsafe ",
    "!!int ",
    "!!set ",
    "!",
    "---",
    "...",
    "%",
    "\r",
    "\0",
    "\ufeff",
    "2024-02-30",
    "0x_",
  ];
  const texts = fc
    .array(fc.constantFrom(...pieces, ...rarer), { maxLength: 30, size: "max" })
    .map((parts) => parts.join(""));
  const survives = (text) => {
    try {
      return parseYaml(text) !== undefined;
    } catch (error) {
      return error instanceof SpecwaveError;
    }
  };
  fc.assert(fc.property(texts, survives), { seed: 1, numRuns: 5000 });
});
