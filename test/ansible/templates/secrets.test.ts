import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createEngine,
  encryptVault,
  Keyring,
  loadVarsFile,
  maskText,
  parseYaml,
  secret,
  VaultPasswordError,
} from "../../../src/ansible/index.ts";
import { markTemplateText } from "../../../src/ansible/scope.ts";
import { tempProject } from "../../support/project.ts";
import { failure, masked, RELEASES, scopeOf } from "./support.ts";

const VARS = `
pw: !vault hunter2
alias: "{{ pw }}"
url: "pg://app:{{ pw }}@db/main"
db: { user: app, password: "{{ pw }}" }
keys: [public, !vault other]
lines: " A={{ pw }}\\nB=1\\nC={{ pw }}\\n"
as_list: "{{ [pw | lower] }}"
decided: "{% if pw == 'x' %}a{% else %}b{% endif %}"
`;

const MASKED = [
  ["the value alone", "a {{ pw }} b {{ db.user }}", "a *** b app"],
  ["a filter's result", "{{ pw | b64encode }} {{ pw | length }} {{ pw[:2] }}.", "*** *** ***."],
  ["only the secret part of another variable", "URL={{ url }}", "URL=pg://app:***@db/main"],
  ["all of a partly secret variable that is changed", "URL={{ url | upper }}", "URL=***"],
  ["a partly secret variable through default", "{{ url | default('') }}", "pg://app:***@db/main"],
  [
    "the same parts after trim",
    "<{{ lines | trim }}> <{{ lines | string }}>",
    "<A=***\nB=1\nC=***> < A=***\nB=1\nC=***\n>",
  ],
  ["the same parts after indent", "{{ lines | indent(2) }}", " A=***\n  B=1\n  C=***\n"],
  ["all after a trim of other characters", "<{{ lines | trim(' A=H') }}>", "<***\n>"],
  ["a variable that a secret decided", "<{{ decided }}>", "<***>"],
  ["a list made from one", "<{{ as_list[0] }}>", "<***>"],
  ["a printed container", "<{{ db }}> <{{ keys | join }}> {{ keys[0] }}", "<***> <***> public"],
  ["each secret value of a loop", "{% for k, v in db.items() %}{{ k }}={{ v }} {% endfor %}", "user=app password=*** "],
  ["each secret item of a loop", "{% for k in keys %}{{ k }};{% endfor %}", "public;***;"],
  ["a set variable", "{% set a = pw | lower %}{% set b = 1 %}{{ a }} {{ b }}", "*** 1"],
  ["unpacked variables", "{% set a, b = pw.split('T') %}{{ a }} {{ b }}", "*** ***"],
  ["a with variable", "{% with a = pw ~ '' %}<{{ a }}>{% endwith %}", "<***>"],
  ["part of a captured block", "{% set a %}x{{ pw }}y{% endset %}{{ a }} {{ a | lower }}", "x***y ***"],
  ["a filter block", "<{% filter lower %}a{{ pw }}{% endfilter %}>", "<***>"],
  ["part of a macro's result", "{% macro m(a, b) %}{{ a }}={{ b }}{% endmacro %}{{ m('k', pw | lower) }}", "k=***"],
  ["what a macro reads itself", "{% macro m() %}{{ pw | length }}{% endmacro %}<{{ m() | string }}>", "<***>"],
  ["a call block", "{% macro m() %}[{{ caller() }}]{% endmacro %}{% call m() %}{{ pw }}{% endcall %}", "[***]"],
  ["one entry of a literal", "{% set d = {'a': 1, 'b': pw | lower} %}{{ d.a }} {{ d.b }}", "1 ***"],
  ["a list that it is appended to", "{% set l = [] %}{% set _ = l.append(pw) %}{{ l[0] }} {{ db.user }}", "*** app"],
  ["a list that holds such a list", "{% set l = [] %}{% set o = [l] %}{% set _ = l.append(pw) %}<{{ o }}>", "<***>"],
  ["a list changed by a stored method", "{% set l = [] %}{% set f = l.append %}{% set _ = f(pw) %}<{{ l }}>", "<***>"],
  ["a dict that it updates", "{% set d = {} %}{% set _ = d.update({pw: 1}) %}<{{ d | list }}>", "<***>"],
  ["a namespace's field", "{% set n = namespace(a=1) %}{% set n.b = pw | lower %}{{ n.a }} {{ n.b }}", "1 ***"],
  ["the branch taken", "a{% if pw == 'HUNTER2' %}yes{% endif %}b", "a***b"],
  ["the branch not taken", "a{% if pw == 'x' %}yes{% endif %}b", "a***b"],
  ["a later branch", "a{% if pw == 'x' %}1{% elif true %}2{% endif %}b", "a***b"],
  ["an inline if", "<{{ 'a' if pw == 'x' else 'b' }}>", "<***>"],
  ["what a branch assigned", "{% if pw != 'x' %}{% set a = 1 %}{% endif %}<{{ a }}>", "***<***>"],
  ["what a branch did not assign", "{% set a = 0 %}{% if pw == 'x' %}{% set a = 1 %}{% endif %}<{{ a }}>", "***<***>"],
  [
    "what a branch did not append to",
    "{% set l = [] %}{% if pw == 'x' %}{{ l.append(1) }}{% endif %}<{{ l }}>",
    "***<***>",
  ],
  ["what an `and` did not append to", "{% set l = [] %}{% set _ = pw == 'x' and l.append(1) %}<{{ l }}>", "<***>"],
  ["a loop over it", "<{% for c in pw %}.{% endfor %}>", "<***>"],
  ["a loop that it filters", "<{% for c in 'HI' if c in pw %}{{ c }}{% endfor %}>", "<***>"],
  [
    "a count kept by such a loop",
    "{% set n = namespace(i=0) %}{% for c in pw %}{% set n.i = n.i + 1 %}{% endfor %}<{{ n.i }}>",
    "***<***>",
  ],
  ["a joiner called in a branch", "{% set j = joiner() %}{% if pw %}{{ j() }}{% endif %}<{{ j() }}>", "***<***>"],
  ["an item that it picks", "<{{ {'HUNTER2': 'a'}[pw] }}>", "<***>"],
  [
    "a lookup of it",
    "<{{ lookup('vars', 'pw') }}> <{{ vars.pw }}> <{{ query('items', keys)[1] }}>",
    "<***> <***> <***>",
  ],
  ["part of an included template", "{% set a = pw %}{% include 'inc.j2' %}", "in *** ***"],
  ["part of a template lookup", "{{ lookup('template', 'own.j2') }}", "own ***"],
  ["a template that it picks", "<{% include pw ~ '.j2' %}>", "<***>"],
  [
    "nothing for asking what kind of value it is",
    "{% if pw is defined and url is string and url %}yes{% endif %}",
    "yes",
  ],
];
const files = { "inc.j2": "in {{ a }} {{ pw }}", "own.j2": "own {{ pw }}", "HUNTER2.j2": "chosen" };

for (const [what, template, expected] of MASKED) {
  test(`a secret masks ${what}`, () => {
    for (const ansible of RELEASES) assert.equal(masked(template, VARS, { ansible, files }), expected, ansible);
  });
}

test("a variable stays secret when it comes from the cache", () => {
  const scope = scopeOf(VARS);
  for (const _ of [1, 2])
    assert.equal(maskText(scope.renderText("{{ url | length }} {{ alias }}")), "[secret] [secret]");
});

test("a variable first read in a secret branch is not secret itself", () => {
  assert.equal(masked("{% if pw %}{{ v }}{% endif %} {{ v }}", `${VARS}v: "{{ 1 }}"`), "*** 1");
});

test("a service's text keeps its spans and follows the rules of a file", () => {
  for (const ansible of RELEASES) {
    const vars = parseYaml(
      `${VARS}service:\n  environments: |\n    [{{ 1 }}]{{ '\\n' }}B={{ pw }}\n  secrets: "[{{ 1 }}]"`,
    );
    for (const key of ["environments", "secrets"]) markTemplateText(vars.get("service"), key);
    const scope = createEngine({ ansible, decrypt: () => "x" }).scope({ layers: [vars] });
    const template =
      "{% if service.environments is not mapping %}{{ service.environments }}{% endif %}{{ service.secrets is string }}";
    assert.equal(maskText(scope.renderText(template)), "[1]\nB=[secret]\nTrue");
  }
});

test("only what is read is decrypted, and vault_base64 decrypts nothing", () => {
  for (const ansible of RELEASES) {
    const decrypted = [];
    const scope = scopeOf(VARS, { ansible, decrypted });
    const template =
      "{{ db.user | default('') }} {{ db | length }} {{ keys[0] }} {{ alias | vault_base64 }} " +
      "{% for k, v in db.items() if k == 'password' %}{{ v | default('') | vault_base64 }}{% endfor %}";
    assert.deepEqual(scope.renderText(template), { text: "app 2 public aHVudGVyMg== aHVudGVyMg==", secrets: [] });
    assert.deepEqual(decrypted, []);
  }
});

test("under 2.16 a vault value becomes plain text, or the dict that it spells, by passing through a variable", () => {
  const vars = `pw: !vault abc\njson: !vault '{"a": 1}'\nalias: "{{ pw }}"\nparsed: "{{ json }}"\nd: {k: !vault abc}\ncopy: "{{ d }}"`;
  const render = (template) => scopeOf(vars, { ansible: "2.16" }).renderText(template).text;
  assert.equal(render("{{ pw is string }} {{ alias is string }} {{ parsed is mapping }}"), "False True True");
  assert.equal(render("{{ json }} {{ parsed }} {{ copy | to_yaml }}"), `{"A": 1} {'A': 1} {k: ABC}\n`);
  assert.match(render("{{ d | to_yaml }}"), /!vault/);
});

test("no error quotes a secret, however it was changed", () => {
  const broken = [
    "{{ db[pw | lower] }}",
    "{{ [1].index(pw[1:]) }}",
    "{% set a = db[pw | lower] %}{{ a }}",
    "{{ lookup('file', pw | lower) }}",
    "{% include pw | lower %}",
    "{% for c in [pw | lower] %}{{ db[c].x }}{% endfor %}",
    "{% for c in pw.lower().split() %}{{ [1].index(c) }}{% endfor %}",
    "{% macro m(a) %}{{ a | from_json }}{% endmacro %}{{ m(pw | lower) }}",
    "{{ 1 | map(pw | lower) }}",
    "{{ bad }}",
    "<{{ [db[pw | lower]] }}>",
    "{{ lookup('template', 'own.j2', template_vars={'k': pw | lower}) }}",
  ];
  for (const ansible of RELEASES) {
    const scope = scopeOf(`${VARS}bad: "{{ db[pw | lower] }}"`, { ansible, files: { "own.j2": "{{ db[k] }}" } });
    for (const template of broken) {
      const { message } = failure(() => scope.renderText(template));
      assert.doesNotMatch(message, /unter2/i, template);
      assert.match(message, /withheld/, template);
    }
  }
});

test("a missing variable is named even beside a secret", () => {
  assert.match(failure(() => scopeOf(VARS).renderText("{{ pw ~ vault_other }}")).message, /'vault_other' is undefined/);
});

test("a value that the user marked is secret, and so is the Jinja in it", () => {
  const layer = new Map([
    ["token", secret("t0ken")],
    ["nested", secret(parseYaml("a: [1]"))],
    ["broken", secret("p4ss{{ word }}")],
    ["invalid", secret("p4ss{{ w0rd")],
  ]);
  const scope = createEngine().scope({ layers: [layer] });
  assert.equal(
    maskText(scope.renderText("{{ token }} {{ nested.a[0] }} {{ nested is defined }}")),
    "[secret] [secret] True",
  );
  for (const name of ["broken", "invalid"]) {
    assert.doesNotMatch(failure(() => scope.renderText(`{{ ${name} }}`)).message, /p4ss|w.rd/);
  }
});

test("an evaluated value says which of its parts are secret", () => {
  const scope = scopeOf(VARS);
  assert.deepEqual(scope.read(["db"]), {
    value: new Map([
      ["user", "app"],
      ["password", "HUNTER2"],
    ]),
    secret: true,
    secretPaths: [["password"]],
  });
  assert.equal(maskText(scope.read(["url"]).marked), "pg://app:[secret]@db/main");
  assert.deepEqual(scope.read(["as_list"]).secretPaths, [[0]]);
  assert.equal(scope.read(["db", "user"]).secret, false);
  assert.equal(scope.evaluate("{{ pw | length > 3 }}").secret, true);
});

const keyring = (password) => new Keyring([{ label: "default", read: () => Buffer.from(password) }]);

test("an encrypted template or file is secret, and a wrong password is the caller's own error", () => {
  const baseDir = tempProject({ "t.j2": encryptVault(Buffer.from("top {{ 1 }}"), Buffer.from("right")) });
  const scope = createEngine({ baseDir, decrypt: keyring("right").decrypt }).scope();
  assert.deepEqual(scope.renderFile("t.j2"), { text: "top 1", secrets: [[0, 5]] });
  const template = "<{% include 't.j2' %}> <{{ lookup('file', 't.j2') }}> <{{ lookup('template', 't.j2') }}>";
  assert.equal(maskText(scope.renderText(template)), "<[secret]> <[secret]> <[secret]>");

  const wrong = createEngine({ baseDir, decrypt: keyring("wrong").decrypt });
  assert.throws(() => wrong.render("{{ lookup('file', 't.j2', errors='ignore') | default('') }}"), VaultPasswordError);
});

test("a templated vars file keeps raw what it is told to, and marks what a secret went into", () => {
  const text = 'a: {{ 1 + 1 }}\nraw: "x{{ vault_key | lower }}"\nm:\n  open: 1\n  url: {{ url }}\n';
  const decrypted = [];
  const scope = scopeOf(`${VARS}vault_key: !vault key`, { files: { "v.yml": text }, decrypted });
  const loaded = loadVarsFile(scope, { src: "v.yml", template: true, keep_raw: ["vault_*"] });
  assert.equal(loaded.get("a"), 2n);
  assert.equal(loaded.get("raw"), "x{{ vault_key | lower }}");
  assert.deepEqual(decrypted, ["hunter2"]);
  assert.equal(
    maskText(
      createEngine()
        .scope({ layers: [loaded] })
        .renderText("{{ m.open }} {{ m.url }}"),
    ),
    "1 [secret]",
  );
});
