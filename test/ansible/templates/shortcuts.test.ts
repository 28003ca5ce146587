import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseYaml } from "../../../src/ansible/index.ts";
import { engineWith, RELEASES, scopeOf } from "./support.ts";

const FILES = {
  "hosts.yml": `
all:
  vars: {zone_url: "{{ zone }}.{{ conf.name }}", shared: {n: 1, own: "{{ inventory_hostname }}"}}
  hosts: {a: {zone: eu}, b: {zone: eu, rack: 2}, c: {zone: us, shared: {n: 2}}, d: {zone: ap}, e: {zone: sa}}
`,
};
const BASE = `
conf: {name: base, n: 3, f: 1.5, none: null, items: key, _x: 1, list: [1, "{{ zone }}"], deep: {url: "{{ zone_url }}"}}
whole: {fine: "{{ zone }}", broken: "{{ nope }}"}
alias: "{{ conf }}"
listed: "{{ [zone, 1] }}"
as_json: "{{ conf.list | to_json }}"
looks_true: "{{ 'True' }}"
number: "{{ conf.n }}"
token: !vault abc
mixed: "{{ zone }}:{{ token }}"
secret_size: "{{ mixed | length }}"
secret_json: "{{ [mixed, token] | to_json }}"
hidden: !secret {name: "{{ zone }}"}
raw: !unsafe {n: 1, text: "{{ x }}", inner: {n: 2}}
loop_a: "{{ loop_a }}"
vars: mine
`;
const OVERLAYS = ["zone: top", "conf: {name: other, n: 4}", "conf: 5", "rack: '{{ zone }}'", "whole: {fine: 1}"];

const PATHS =
  `zone zone_url rack nope shared.n shared.own conf.name conf.n conf.f conf.none conf.items conf['items'] conf['_x']
  conf.list conf.list[1] conf.deep.url conf.deep.nope conf.name.nope whole.fine whole.broken alias.name alias.deep.url listed
  as_json looks_true number token mixed secret_size secret_json hidden.name
  raw.n raw.text raw.inner.n loop_a vars.zone inventory_hostname
  hostvars.c.zone hostvars['a'].zone_url groups.all ansible_play_hosts`.split(/\s+/);
const FORMS = [
  "{{ P }}",
  "{{ P | default('d') }}",
  "{{ P is defined }}",
  "{{ P | string | upper }}",
  "{{ [P, P] | to_yaml }}",
  "{{ P ~ zone }}",
  "{% if P %}y{% else %}n{% endif %}",
  "{% set v = P %}{{ v | default(0) }}",
  "{% for zone in [1] %}{{ P }}{% endfor %}",
  "{% for n in [P] %}{{ n }}{{ zone }}{% endfor %}",
];

const BETWEEN = " & ";

function outcome(scope, text, options?) {
  try {
    const rendered = scope.renderText(text, options);
    return { text: rendered.text, secrets: rendered.secrets };
  } catch (error) {
    return error.message;
  }
}

test("whatever hosts and plays came before, a render equals one that takes no shortcut", async () => {
  const piece = fc
    .tuple(fc.constantFrom(...FORMS), fc.constantFrom(...PATHS))
    .map(([form, path]) => form.replaceAll("P", path));
  const template = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => `<${pieces.join(BETWEEN)}>`);
  const [base, ...overlays] = [BASE, ...OVERLAYS].map((text) => parseYaml(text, { strict: true }));
  const playHosts = ["a", "b", "c", "d", "e"];
  for (const ansible of RELEASES) {
    const options = { ansible, decrypt: (text) => text.toUpperCase() };
    const [quick, plain] = [await engineWith(FILES, options), await engineWith(FILES, options)];
    let rendered = 0;
    fc.assert(
      fc.property(template, fc.subarray(overlays, { maxLength: 2 }), (text, chosen) => {
        for (const host of playHosts) {
          const where = { host, layers: [base, ...chosen], playHosts };
          // A traced render reads every variable step by step, and takes no result from another.
          const expected = outcome(plain.scope(where), text, { trace: true });
          const actual = outcome(quick.scope(where), text);
          // Of two faults in a template, either may be met first.
          const bothFail = typeof actual === "string" && typeof expected === "string" && text.includes(BETWEEN);
          if (!bothFail) assert.deepEqual(actual, expected, `${ansible} ${host} ${text}`);
          if (expected.text) rendered++;
        }
      }),
      { seed: 1, numRuns: Number(process.env.RENDER_RUNS ?? 1500) },
    );
    assert.ok(rendered > 2000);
  }
});

test("scopes that take turns each keep their own variables", async () => {
  const [one, two] = [await engineWith(FILES), await engineWith(FILES, { ansible: "2.16" })];
  const plays = ["conf: {name: x}", "conf: {name: y}", "conf: {name: z}\nzone: top"].map((text) => parseYaml(text));
  const scopes = [one, two].flatMap((engine) =>
    plays.flatMap((play) => ["a", "c"].map((host) => engine.scope({ host, layers: [play], playHosts: ["a", "c"] }))),
  );
  const expected = ["eu x", "us x", "eu y", "us y", "top z", "top z"];
  const template = "{{ zone }} {{ conf.name }}, {{ hostvars.d.zone }} {{ zone_url | replace('.', ' ') }}";
  fc.assert(
    fc.property(fc.nat(scopes.length - 1), (index) => {
      const own = expected[index % expected.length];
      assert.equal(scopes[index].renderText(template).text, `${own}, ap ${own}`);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a dotted name is read as the parser reads it, whatever its words", () => {
  const words = [
    "a",
    "not",
    "nota",
    "true",
    "True",
    "none",
    "None",
    "false",
    "if",
    "in",
    "is",
    "and",
    "self",
    "_a",
    "a1",
  ];
  for (const ansible of RELEASES) {
    const scope = scopeOf(
      JSON.stringify(Object.fromEntries(words.map((one) => [one, Object.fromEntries(words.map((two) => [two, 1]))]))),
      { ansible },
    );
    for (const name of words.flatMap((one) => [one, ...words.map((two) => `${one}.${two}`)])) {
      // Without spaces it goes through the parser.
      assert.equal(outcome(scope, `<{{ ${name} }}>`).text, outcome(scope, `<{{${name}}}>`).text, name);
    }
  }
});

test("a variable that names the template is rendered once for each file", () => {
  const files = { "a.j2": "{{ v }} {{ v }}", "b.j2": "{{ v }}" };
  const scope = scopeOf('v: "{{ template_path | basename }}-{{ (10 ** 15) | random }}"', { files });
  const [first, again] = scope.renderFile("a.j2").text.split(" ");
  assert.match(first, /^a\.j2-/);
  assert.equal(again, first);
  assert.match(scope.renderFile("b.j2").text, /^b\.j2-/);
});
