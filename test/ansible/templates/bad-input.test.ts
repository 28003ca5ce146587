import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { createEngine, parseYaml, RenderError } from "../../../src/ansible/index.ts";
import { readCases } from "../../support/jsonl.ts";
import { tempProject } from "../../support/project.ts";
import { engineWith, failure, RELEASES, scopeOf } from "./support.ts";

const messageOf = (template, vars = "", options = {}) =>
  failure(() => scopeOf(vars, options).renderText(template)).message;

test("an error gives the file, the line, the expression and the variables that led there", () => {
  const vars = 'a: 1\nurl: "x{{ db.host }}"\ndb:\n  host: |\n    first\n    {{ domian }}\ndomain: d\n';
  for (const ansible of RELEASES) {
    const scope = scopeOf(vars, { ansible, files: { "t.j2": "#jinja2: trim_blocks: True\none\n  {{ url }}\nthree" } });
    assert.deepEqual(failure(() => scope.renderFile("t.j2")).problems, [
      {
        at: { file: "vars.yml", line: 6, column: undefined },
        message: "'domian' is undefined",
        notes: [
          "in {{ domian }} (the value of db.host)",
          "from vars.yml:2:8: {{ db.host }} (the value of url)",
          "from t.j2:3:3: {{ url }}",
        ],
        hint: 'did you mean "domain"?',
      },
    ]);
  }
});

test("an error in hostvars names the expression, the service and the host, and not the whole template", async () => {
  const engine = await engineWith({
    "hosts.yml": "all: {hosts: {web1: , web2: }}",
    "env.j2": "FIRST=1\n{% for h in groups.all %}\nPEER={{ hostvars[h].nope }}\n{% endfor %}\n",
  });
  const { message } = failure(() =>
    engine.scope({ host: "web2", notes: ["service api, host web2"] }).renderFile("env.j2"),
  );
  assert.equal(
    message,
    "env.j2:3:6: the host 'web1' has no variable 'nope'\n  in {{ hostvars[h].nope }}\n  service api, host web2",
  );
});

test("an error in an included file or a macro names both places", () => {
  const files = { "m.j2": "\n{% macro half(n) %}{{ 1 / n }}{% endmacro %}", "bad.j2": "ok\n{% if %}" };
  assert.match(
    messageOf("{% from 'm.j2' import half %}\n{{ half(0) }}", "", { files }),
    /^m\.j2:2:20: division by zero.*<template>:2:1/s,
  );
  assert.match(
    messageOf("{% include 'bad.j2' %}", "", { files }),
    /^bad\.j2:2:7: expected an expression.*<template>:1:1/s,
  );
});

test("a syntax error says what is wrong and where", () => {
  assert.match(messageOf("a\n{% for x in y %}\nb"), /:2:1: this block has no {% endfor %}/);
  assert.match(messageOf("{% if a %}\n{% endfor %}"), /:2:1: unexpected 'endfor'.*needs {% endif %}/s);
  assert.match(messageOf("{{ a && b }}"), /:1:6: unexpected character '&'.*write `and`/s);
  assert.match(messageOf("echo ${#list[@]}"), /comment is never closed.*raw/s);
  assert.match(messageOf("#jinja2: trim_blocks: false\n"), /:1:1: cannot read this header/);
});

test("an unknown filter, test or lookup names the nearest and says how to add one", () => {
  assert.match(messageOf("{{ 1 | to_jsno }}"), /no filter named 'to_jsno'.*"to_json".*registerFilter/s);
  assert.match(messageOf("{{ 1 is defnied }}"), /no test named 'defnied'.*"defined".*registerTest/s);
  assert.match(messageOf("{{ lookup('fiel', 'a') }}"), /no lookup named 'fiel'.*"file".*registerLookup/s);
});

test("a missing fact says how to supply it", () => {
  for (const template of [
    "{{ ansible_memtotal_mb }}",
    "{{ ansible_facts.memtotal_mb }}",
    "{{ ansible_facts['os_family'] }}",
  ]) {
    assert.match(messageOf(template), /fact_caching = jsonfile/);
  }
});

test("a variable that needs itself is named", () => {
  assert.match(messageOf("{{ a }}", 'a: "{{ b }}"\nb: "{{ a }}"'), /'a' needs its own value.*value of b.*value of a/s);
});

test("a template cannot reach JavaScript", () => {
  const owners = [
    "''",
    "[]",
    "{}",
    "1",
    "d",
    "l",
    "range",
    "range(1)",
    "namespace()",
    "''.upper",
    "vars",
    "self",
    "m",
    "nope",
    "now()",
    "d.items()",
  ];
  const names = [
    "constructor",
    "__proto__",
    "prototype",
    "toString",
    "valueOf",
    "length",
    "typeName",
    "run",
    "stored",
    "call",
  ];
  for (const ansible of RELEASES) {
    const scope = scopeOf("d: {a: 1}\nl: [1]", { ansible });
    const isDefined = (expression) =>
      scope.renderText(`{% macro m() %}{% endmacro %}{{ (${expression}) is defined }}`).text;
    for (const owner of owners) {
      for (const name of names) {
        for (const read of [`(${owner}).${name}`, `(${owner})['${name}']`])
          assert.equal(isDefined(read), "False", read);
      }
    }
    for (const name of [...names, "process", "globalThis", "require"]) assert.equal(isDefined(name), "False", name);
    for (const use of [
      "1 | constructor",
      "1 is constructor",
      "lookup('constructor')",
      "'{0.constructor}'.format([])",
    ]) {
      failure(() => scope.renderText(`{{ ${use} }}`));
    }
    assert.equal(
      scope.renderText("{{ {'__proto__': 1} | to_json }}{{ {}.x is defined }}").text,
      '{"__proto__": 1}False',
    );
  }
});

const chain = (length, value) =>
  Array.from({ length }, (_, index) => `v${index}: "${value(`v${index + 1}`)}"\n`).join("");

const RUNAWAYS = [
  ["a macro that calls itself", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"],
  ["a template that includes itself", "{% include 'self.j2' %}"],
  ["a template that extends itself", "{% extends 'child.j2' %}"],
  ["a template that looks itself up", "{{ lookup('template', 'lookup.j2') }}"],
  ["a recursive loop", "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}"],
  ["a chain of variables", "{{ v0 }}", chain(2000, (next) => `{{ ${next} }}`)],
  ["a huge range", "{% for i in range(10 ** 12) %}{% endfor %}"],
  ["a loop over a list that it extends", "{% set l = [1] %}{% for i in l %}{{ l.extend(l) }}{% endfor %}"],
  ["a huge string", "{{ 'a' * 10 ** 10 }}"],
  ["a huge padding", "{{ '{:>9999999999}'.format(1) }}"],
  ["a huge list", "{{ [1] * 10 ** 10 }}"],
  ["a huge power", "{{ 9 ** (9 ** 9) }}"],
  [
    "a string that doubles",
    "{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
  ],
  ["an int that squares", "{% set n = namespace(i=9) %}{% for i in range(99) %}{% set n.i = n.i * n.i %}{% endfor %}"],
  ["variables that double", "{{ v0 }}", `${chain(60, (next) => `{{ ${next} }}{{ ${next} }}`)}v60: abc`],
  ["lists that double", "={{ v0 }}", `${chain(60, (next) => `{{ [${next}, ${next}] }}`)}v60: abc`],
  [
    "a local list that doubles",
    "{% set n = namespace(l=[]) %}{% for i in range(60) %}{% set n.l = [n.l, n.l] %}{% endfor %}={{ n.l }}",
  ],
  ["a huge output", "{% for i in range(999) %}{{ 'a' * 10 ** 6 }}{% endfor %}"],
  ["deep brackets", `{{ ${"(".repeat(5000)}1${")".repeat(5000)} }}`],
  ["deep blocks", "{% if 1 %}".repeat(5000)],
  ["an endless expression", `{{ ${"not ".repeat(100_000)}1 }}`],
];

for (const [what, template, vars] of RUNAWAYS) {
  test(`${what} is refused at a limit`, () => {
    const files = {
      "self.j2": "{% include 'self.j2' %}",
      "child.j2": "{% extends 'child.j2' %}",
      "lookup.j2": "{{ lookup('template', 'lookup.j2') }}",
    };
    for (const ansible of RELEASES) {
      const message = messageOf(template, vars, { ansible, files });
      assert.match(message, /the limit is|too (large|long)/);
      assert.ok(message.length < 3000);
    }
  });
}

test("a chain of a hundred variables and a macro a hundred deep are well within the limits", () => {
  const scope = scopeOf(`${chain(100, (next) => `{{ ${next} }}`)}v100: end`);
  const template = "{% macro m(n) %}{{ v0 if n == 0 else m(n - 1) }}{% endmacro %}{{ m(100) }}";
  assert.equal(scope.renderText(template).text, "end");
});

const ENGINES = RELEASES.map((ansible) => createEngine({ ansible, baseDir: tempProject() }));

/** Renders or is refused with a diagnosis; anything else is a crash. */
function survives(template, vars) {
  for (const engine of ENGINES) {
    try {
      assert.equal(typeof engine.render(template, vars), "string");
    } catch (error) {
      if (!(error instanceof RenderError) || error.cause) throw error.cause ?? error;
    }
  }
}

const PIECES = [
  ..."{{ }} {% %} {# #} - + ( ) [ ] { } , : . | ~ * ** / // % = == < ' \" \\ 0 1 1.5 1e 0x a b l d".split(" "),
  ..."if else elif endif for in endfor set endset macro endmacro call raw endraw is not and or block with none".split(
    " ",
  ),
  ...[" ", "\n", "\r\n", "\t", "é", "😀", "\ud800", "\0", "#jinja2:", "upper", "defined"],
];
const VARS = parseYaml('a: 1\nb: "{{ a }}x"\nl: [1, a]\nd: {a: [1], b: "{{ nope }}"}');

test("no text crashes or hangs the parser", () => {
  const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 24 }).map((pieces) => pieces.join(""));
  const tags = fc.oneof(
    text,
    text.map((inner) => `{{ ${inner} }}`),
    text.map((inner) => `{% ${inner} %}`),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(tags, (template) => survives(template, VARS)),
    { seed: 4, numRuns: 2500 },
  );
});

test("no damage to a valid template crashes the engine", () => {
  const cases = ["syntax", "python-values"].flatMap((name) => readCases(`templates/${name}.jsonl`));
  const damage = fc.tuple(fc.constantFrom(...cases), fc.nat(), fc.nat(6), fc.constantFrom("", ...PIECES));
  fc.assert(
    fc.property(damage, ([{ template, vars }, place, removed, inserted]) => {
      const at = place % (template.length + 1);
      survives(template.slice(0, at) + inserted + template.slice(at + removed), parseYaml(vars));
    }),
    { seed: 4, numRuns: 2500 },
  );
});
