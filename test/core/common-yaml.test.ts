import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { originOf } from "../../src/core/data.ts";
import { tryReadCommon } from "../../src/core/yaml/common.ts";
import { parseAllYaml } from "../../src/core/yaml/load.ts";
import { Source } from "../../src/core/yaml/source.ts";

const RUNS = Number(process.env.YAML_RUNS ?? 20_000);

/** Data with the order and the origin of every entry. */
function located(data) {
  if (!(data instanceof Map || Array.isArray(data))) return data;
  const entries = [...data.entries()].map(([key, value]) => [key, originOf(data, key), located(value)]);
  return [data.constructor.name, entries];
}

/** Whether the short reader took the text. If it did, js-yaml must read the same from it. */
function agrees(text) {
  const common = tryReadCommon(new Source(text, "f.yml"));
  if (common === undefined) return false;
  assert.deepEqual([located(common)], parseAllYaml(text, { file: "f.yml", strict: true }).map(located), text);
  return true;
}

const SCALARS = [
  ...["a", "b", "c", "key", "a b", "a  b", "a#b", "a:b", "a-b", "-a", "--x=1", "/usr/bin", "é", "\u00a0", "a'b", 'a"b'],
  ...["1", "-1", "0644", "1_000", "1.10", "1e3", "1:30", "no", "True", "~", "null", "2024-01-02", "2024-13-40"],
  ...['""', "''", '"a: b"', "'a # b'", '"{{ x }}"', "'\\n'", '" a "', "a[0]", "a,b", "a?", "x{{ y }}", "...", "---"],
];
const NOISE = [
  ..." \n:-#\"'[]{},|>!&*?%@`\\=\t\r.",
  ": ",
  "- ",
  " #",
  "\n\n",
  "\n ",
  "  ",
  "<<",
  "''",
  "---\n",
  "\u2028",
];

const scalar = fc.constantFrom(...SCALARS);
const key = fc.oneof(fc.stringMatching(/^[a-z]{2,4}$/), fc.stringMatching(/^[a-z]{3}$/), scalar);
const gap = fc.constantFrom("", "", " ", "  ");
const ending = fc.constantFrom("\n", "\n", "\n", " \n", " # c\n", "\n\n", "\n# c\n", "\n   # c: d\n", "\n  \n");
const line = fc.constantFrom("a", "a: b", "# c", "", "", " ", "  x", "- x", "x  ", "---", '"');
const few = (item, minLength = 1) => fc.array(item, { minLength, maxLength: 3 });
const indented = (text, width) => text.replace(/^(?=.)/gm, " ".repeat(width));

const { block } = fc.letrec((tie) => ({
  flow: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.tuple(few(tie("flow"), 0), gap).map(([items, space]) => `[${space}${items.join(`,${space}`)}${space}]`),
    fc
      .tuple(few(fc.tuple(key, tie("flow")), 0), gap)
      .map(([pairs, space]) => `{${space}${pairs.map((pair) => pair.join(`:${space}`)).join(", ")}}`),
  ),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(tie("flow"), ending).map(([value, end]) => ` ${value}${end}`),
    ending,
    fc
      .tuple(fc.constantFrom("|", "|-", "!vault |", "| "), few(line), fc.integer({ min: 1, max: 4 }))
      .map(([header, lines, width]) => ` ${header}\n${indented(lines.join("\n"), width)}\n`),
    fc.tuple(ending, tie("block"), fc.nat(3)).map(([end, inner, width]) => end + indented(inner, width)),
  ),
  mapping: few(fc.tuple(key, tie("value"))).map((pairs) => pairs.map((pair) => pair.join(":")).join("")),
  block: fc.oneof(
    tie("mapping"),
    few(
      fc.oneof(
        tie("value"),
        tie("mapping").map((inner) => indented(inner, 2).slice(1)),
      ),
    ).map((items) => items.map((item) => `-${item}`).join("")),
  ),
}));

const document = fc.tuple(fc.constantFrom("", "", "---\n", "# c\n\n--- \n"), block).map((parts) => parts.join(""));
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...NOISE)), { maxLength: 2 });

function edited(text, [place, cut, added]) {
  const at = place % (text.length + 1);
  return text.slice(0, at) + added + text.slice(at + cut);
}

test("whatever the short reader takes, js-yaml reads the same, with the same origins", () => {
  let taken = 0;
  fc.assert(
    fc.property(document, edits, (text, changes) => {
      if (agrees(changes.reduce(edited, text))) taken++;
    }),
    { seed: 1, numRuns: RUNS },
  );
  assert.ok(taken > RUNS / 10, `it took only ${taken}`);
});

test("the short reader takes the forms that specs and inventories are written in", () => {
  const text = `---
service: # a comment
  ports: { http: 80, more: [1, "2", {"a":null}] }
  empty:
  files:
  - src: a.j2
    mode: "0644"
  - plain
  environments: |
    A={{ a }}

      # kept
  token: !vault |-
    $ANSIBLE_VAULT;1.1;AES256
    3133
`;
  assert.ok(agrees(text));
});

test("the short reader copes with the longest runs that it may meet", () => {
  assert.ok(agrees(`a: 1${"\n".repeat(999_000)}b: 2\n`));
  assert.ok(agrees(`a: ${"x ".repeat(499_000)}\n`));
  assert.equal(agrees(`a: ${"[".repeat(100_000)}\n`), false);
});
