import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { createEngine, parseYaml } from "../../../src/ansible/index.ts";
import { markTemplateText } from "../../../src/ansible/scope.ts";
import { tempProject } from "../../support/project.ts";
import { engineWith, failure, RELEASES, scopeOf } from "./support.ts";

test("each release keeps its own types", () => {
  const vars = parseYaml('a: 1\nb: 2\nxs: "[{{ a }}, {{ b }}]"');
  assert.equal(createEngine({ ansible: "2.16" }).render("{{ xs | type_debug }}", vars), "list");
  assert.equal(createEngine({ ansible: "2.20" }).render("{{ xs | type_debug }}", vars), "str");
  assert.throws(() => createEngine({ ansible: 2.2 }), /must be the string "2.16" or "2.20"/);
});

test("variables may be a plain object", () => {
  assert.equal(createEngine().render("{{ a.b[0] + 1 }} {{ c }}", { a: { b: [1] }, c: "{{ 1.5 }}" }), "2 1.5");
  assert.throws(() => createEngine().render("", parseYaml("[1]")), /must be a mapping/);
});

test("a template changes neither the loaded data nor what another render sees", () => {
  const text = 'l: [a]\nd: {k: [1]}\nv: "{{ [[1]] }}"';
  const change =
    "{{ l.append(1) }}{{ d.k.append(2) }}{{ d.update(x=1) }}{{ v[0].append(2) }}{{ groups.all.append(1) }}.";
  for (const ansible of RELEASES) {
    const scope = scopeOf(text, { ansible });
    scope.renderText(change);
    assert.equal(
      scope.renderText("{{ l }} {{ d }} {{ v }} {{ groups.all }}").text,
      "['a'] {'k': [1]} [[1]] ['localhost']",
    );
  }
  assert.deepEqual(parseYaml(text, { file: "vars.yml" }), parseYaml(text, { file: "other.yml" }));
});

test("a variable is rendered once, and only if it is read", () => {
  const engine = createEngine();
  const seen = [];
  engine.registerFilter("note", (value) => seen.push(value));
  const scope = engine.scope({
    layers: [parseYaml(`d: {a: "{{ 'a' | note }}", b: "{{ 'b' | note }}"}\nv: "{{ d.a }}"`)],
  });
  assert.equal(scope.renderText("{{ d.a }}{{ v }}").text + scope.renderText("{{ d.a }}").text, "111");
  assert.deepEqual(seen, ["a"]);
});

test("under 2.16 an unread undefined leaf fails nothing, yet still counts where Ansible's output shows it", () => {
  const render = (template) =>
    scopeOf('d: {ok: 1, bad: "{{ nope }}"}\nv: "{{ d.ok }}"', { ansible: "2.16" }).renderText(template).text;
  assert.equal(render("{{ d.ok }}"), "1");
  assert.equal(render("{{ d.ok | default('x') }} {{ v | default('y') }}"), "x y");
  assert.equal(render("{% if d is defined %}{{ d.bad }}{% else %}absent{% endif %}"), "absent");
  assert.equal(render("{{ d.ok | default('x') }} {{ d.ok }}"), "1 1");
});

test("render() sees an included file change", () => {
  const baseDir = tempProject({ "i.j2": "old" });
  const engine = createEngine({ baseDir });
  assert.equal(engine.render("{% include 'i.j2' %}"), "old");
  writeFileSync(join(baseDir, "i.j2"), "new");
  assert.equal(engine.render("{% include 'i.j2' %}"), "new");
});

test("a variable that names the template differs for each file", () => {
  const files = { "a.j2": "{{ ansible_managed }}", "b.j2": "{{ ansible_managed }}" };
  const scope = scopeOf('ansible_managed: "from {{ template_path | basename }}"', { files });
  assert.deepEqual([scope.renderFile("a.j2").text, scope.renderFile("b.j2").text], ["from a.j2", "from b.j2"]);
  assert.match(
    scopeOf("", { files, ansible: "2.16", ansibleManaged: "{file} %%" }).renderFile("a.j2").text,
    /a\.j2 %$/,
  );
});

test("users' filters, tests and lookups get and give ordinary values", () => {
  const engine = createEngine();
  engine.registerFilter("show", (...args) => JSON.stringify(args));
  engine.registerFilter("acme.tools.grow", (map) => Object.assign(map, { extra: [1, 1.5, null] }));
  engine.registerTest("privileged", (port) => port < 1024);
  engine.registerLookup("twice", (...terms) => terms.map((term) => term + term));
  assert.equal(engine.render("{{ {'a': (1, 2.5)} | show(none, true, k='v') }}"), '[{"a":[1,2.5]},null,true,{"k":"v"}]');
  assert.equal(
    engine.render("={{ {443: 'a', 80: 'b'} | acme.tools.grow }}"),
    "={443: 'a', 80: 'b', 'extra': [1, 1.5, None]}",
  );
  assert.equal(engine.render("={{ [80, 8080] | select('privileged') }}"), "=[80]");
  assert.equal(engine.render("{{ lookup('twice', 'a', 'b') }} {{ query('twice', 2) }}"), "aa,bb [4]");
});

test("a user's filter renders only the entries that it reads, and a secret one masks its result", () => {
  const engine = createEngine({ decrypt: () => "pw" });
  engine.registerFilter("pick", (map, key) => map[key]);
  const scope = engine.scope({ layers: [parseYaml('d: {a: x, bad: "{{ 1 / 0 }}", s: !vault c}')] });
  assert.deepEqual(scope.renderText("{{ d | pick('a') }}{{ d | pick('s') }}"), { text: "xpw", secrets: [[1, 3]] });
});

test("a taken name is refused unless it is to be replaced, and only that engine changes", () => {
  const engine = createEngine();
  assert.throws(() => engine.registerFilter("upper", () => "mine"), /already.*replace: true/s);
  assert.throws(() => engine.registerLookup("env", () => []), /already/);
  assert.throws(() => engine.registerTest("a-b", () => true), /could not call/);
  engine.registerFilter("upper", () => "mine", { replace: true });
  assert.equal(engine.render("{{ 'a' | upper }}") + createEngine().render("{{ 'a' | upper }}"), "mineA");
});

test("what a user's filter throws or wrongly returns is an error with a place", () => {
  const engine = createEngine();
  engine.registerFilter("boom", () => undefined.x);
  engine.registerFilter("later", async () => 1);
  engine.registerFilter("leak", () => () => 1);
  assert.match(failure(() => engine.render("\n{{ 1 | boom }}")).message, /^<template>:2:1: the filter 'boom' failed/);
  assert.match(failure(() => engine.render("{{ 1 | later }}")).message, /promise/);
  assert.match(failure(() => engine.render("{{ 1 | leak }}")).message, /cannot use/);
});

const HOSTS = `
all:
  vars: { addr: "{{ inventory_hostname_short }}.lan", needs_play: "{{ from_play }}" }
  children:
    web:
      hosts:
        web1.example.com: { ansible_host: 10.0.0.1 }
        web2.example.com:
`;

test("hostvars renders each host's inventory variables as that host, and holds no others", async () => {
  const engine = await engineWith({ "hosts.yml": HOSTS });
  const scope = engine.scope({ host: "web2.example.com", layers: [parseYaml("from_play: 1")] });
  const render = (template) => scope.renderText(template).text;
  assert.equal(render("{{ groups.web | map('extract', hostvars, 'addr') | join(' ') }}"), "web1.lan web2.lan");
  assert.equal(render("{{ needs_play }} {{ hostvars[inventory_hostname].needs_play is defined }}"), "1 False");
  assert.equal(render("{{ group_names }} {{ ansible_host }} {{ hostvars | length }}"), "['web'] web2.example.com 2");
  assert.match(failure(() => render("{{ hostvars['web1.example.com'].update(a=1) }}")).message, /cannot be changed/);
});

test("2.16 leaves as written a hostvars value that needs something undefined", async () => {
  const engine = await engineWith({ "hosts.yml": HOSTS }, { ansible: "2.16" });
  assert.equal(engine.scope().renderText("{{ hostvars['web1.example.com'].needs_play }}").text, "{{ from_play }}");
});

test("a host's value is rendered once however many peers read it", async () => {
  const engine = await engineWith({
    "hosts.yml": 'all: {hosts: {"h[1:200]": }, vars: {addr: "{{ inventory_hostname | note }}"}}',
  });
  let renders = 0;
  engine.registerFilter("note", () => ++renders);
  for (let index = 1; index <= 200; index++) {
    engine.scope({ host: `h${index}` }).renderText("{% for h in groups.all %}{{ hostvars[h].addr }},{% endfor %}");
  }
  assert.equal(renders, 200);
});

const pathsOf = (reads) =>
  reads.map(({ path, host, defined }) => `${host ? `${host}:` : ""}${path.join(".")}${defined ? "" : "?"}`);
const traceOf = ({ text, reads }) => reads.map(({ span, reads }) => [text.slice(...span), ...pathsOf(reads)]);

test("a trace says which variables each part of the output read, through locals and other variables", () => {
  const vars = 'p: {api: {port: 1, host: "{{ domain }}"}, other: 2}\ndomain: d\nflag: true\nl: [x, y]';
  const template =
    "{{ p.api.get('port') }} {% set h = p.api.host %}{{ h }} {% if flag %}on{% endif %} " +
    "{{ p.nope | default(3) }} {% for i in l %}{{ i }}{% endfor %} {{ p | length }}";
  for (const ansible of RELEASES) {
    const scope = scopeOf(vars, { ansible });
    scope.renderText(template);
    const traced = scope.renderText(template, { trace: true });
    assert.deepEqual(traceOf(traced), [
      ["1", "p.api.port"],
      ["d", "p.api.host"],
      ["d", "domain"],
      ["on", "flag"],
      ["3", "p.nope?"],
      ["xy", "l"],
      ["x", "l.0"],
      ["y", "l.1"],
      ["2", "p"],
    ]);
    assert.deepEqual(traced.reads[2].reads[0].at, { file: "vars.yml", line: 2, column: 1 });
    assert.deepEqual(scope.renderText(template, { trace: true }), traced);
  }
});

test("a trace goes into a service's text and into hostvars", async () => {
  const vars = parseYaml(
    `a: 1\nservice:\n  environments: |\n    A={{ a }}\n    B={{ hostvars['web1.example.com'].ansible_host }}\n`,
  );
  markTemplateText(vars.get("service"), "environments");
  const scope = (await engineWith({ "hosts.yml": HOSTS })).scope({ layers: [vars] });
  assert.deepEqual(traceOf(scope.renderText("# x\n{{ service.environments }}", { trace: true })), [
    ["A=1\nB=10.0.0.1\n", "service.environments"],
    ["1", "a"],
    ["10.0.0.1", "web1.example.com:ansible_host"],
  ]);
});

const SHARED_VARS = `
zone_domain: "{{ zone }}.{{ domain | default('lan') }}"
url: "https://{{ zone_domain }}/{{ conf.path | upper }}"
alias: "{{ conf }}"
through_alias: "{{ alias.path }}"
by_name: "{{ vars['zone'] }}{{ lookup('vars', 'zone') }}"
optional: "{{ maybe is defined }}{{ failing | default('-') }}"
failing: "{{ maybe.x }}"
peers: "{{ groups.all | map('extract', hostvars, 'zone_domain') | join(',') }}"
`;
const SHARED_TEMPLATE =
  "{{ url }} {{ alias.path }} {{ through_alias | lower }} {{ by_name }} {{ optional }} {{ peers | length }} " +
  "{% for z in [zone] %}{{ z | upper }}{{ url | length }}{% endfor %} {{ conf.path | default('none') }} {% include 'i.j2' %}";

test("scopes that share results render what separate engines do, whatever differs between them", async () => {
  const files = {
    "hosts.yml": 'all: {hosts: {a: {zone: eu}, b: {zone: eu}, c: {zone: us}}, vars: {zone_domain: "{{ zone }}"}}',
    "i.j2": "{{ zone | title }}",
  };
  const layer = fc.subarray([
    "zone: ap",
    "domain: 1",
    "domain: 1.0",
    "maybe: {x: m}",
    "maybe: {}",
    'conf: {path: "{{ inventory_hostname }}"}',
    'conf: {path: q, bad: "{{ nope }}"}',
  ]);
  const scopes = fc.array(fc.tuple(fc.constantFrom("a", "b", "c"), layer), { minLength: 60, maxLength: 60 });
  for (const ansible of RELEASES) {
    const shared = await engineWith(files, { ansible });
    for (const [host, texts] of fc.sample(scopes, { seed: 4, numRuns: 1 })[0]) {
      const options = {
        host,
        layers: [SHARED_VARS, 'conf: {path: "{{ zone }}"}', ...texts].map((text) => parseYaml(text)),
      };
      const alone = await engineWith(files, { ansible });
      assert.deepEqual(
        shared.scope(options).renderText(SHARED_TEMPLATE),
        alone.scope(options).renderText(SHARED_TEMPLATE),
      );
    }
  }
});

const LOOPS = [
  "{% for h in groups.all %}{{ h }}={{ hostvars[h].zone }}/{{ zone }}{{ ',' if not loop.last }}{% endfor %}",
  "{% for n in [1, 2] %}{{ n }}:{{ password }} {% endfor %}",
  "{% for c in password %}x{% else %}none{% endfor %}",
  "{% for n in [1] if password == 'no' %}{{ n }}{% endfor %}",
  "{% for n in [1] %}{% if maybe is defined %}{{ [maybe, password] }}{% endif %}{% endfor %}",
  "{% for n in [1] %}{% set zone = n %}{{ zone }}{% endfor %}{{ zone }}",
  "{% set z = zone %}{% for n in [1] %}{{ z }}{% endfor %}",
  "{% set _ = items['append'](zone) %}{% for item in items %}{{ item }}{% endfor %}{{ items | join }}",
];

const INDIRECT_CHANGES = ["{% set _ = items[name](zone) %}", "{% set add = items[name] %}{% set _ = add(zone) %}"];

test("a list that is changed through a method whose name is computed is not shared between hosts", async () => {
  const engine = await engineWith({ "hosts.yml": "all: {hosts: {a: {zone: eu}, b: {zone: us}}}" }, { ansible: "2.16" });
  const layers = [parseYaml("items: [i]\nname: append")];
  for (const change of INDIRECT_CHANGES) {
    const template = `<${change}{% for item in items %}{{ item }}{% endfor %} {{ items | join }}>`;
    const texts = ["a", "b"].map((host) => engine.scope({ host, layers }).renderText(template).text);
    assert.deepEqual(texts, ["<ieu ieu>", "<ius ius>"]);
  }
});

test("a loop that hosts share gives the text and the secret marks that it gives unshared", async () => {
  const files = { "hosts.yml": "all: {hosts: {a: {zone: eu}, b: {zone: eu}, c: {zone: us}}}" };
  const overlays = ["password: !secret hunter2", "password: hunter2", "password: !secret ''\nmaybe: '{{ zone }}'"];
  const layers = overlays.map((text) => [parseYaml(`items: [i]\n${text}`, { strict: true })]);
  for (const ansible of RELEASES) {
    const engine = await engineWith(files, { ansible });
    for (const loop of LOOPS) {
      // Only a loop at the top level is shared.
      const [shared, unshared] = [`<${loop}>`, `<{% with %}${loop}{% endwith %}>`];
      for (const options of layers.flatMap((layers) => ["a", "b", "c"].map((host) => ({ host, layers })))) {
        assert.deepEqual(engine.scope(options).renderText(shared), engine.scope(options).renderText(unshared), loop);
      }
    }
    assert.equal(
      engine
        .scope({ host: "c", layers: layers[0] })
        .renderText(`<${LOOPS.at(-1)}>`)
        .text.includes("us"),
      true,
    );
  }
});

test("an expression that was seen before keeps its own white space, scope and place", () => {
  for (const ansible of RELEASES) {
    const scope = scopeOf("word: a", { ansible });
    const texts = [
      "< {{ word | upper }} >",
      "< {{- word | upper }} >",
      "< {{ word | upper -}} >",
      "{% set word = 'b' %}<{{ word | upper }}>",
    ];
    assert.deepEqual(
      [...texts, ...texts.map((text) => `${text}.`)].map((text) => scope.renderText(text).text),
      ["< A >", "<A >", "< A>", "<B>", "< A >.", "<A >.", "< A>.", "<B>."],
    );
    assert.throws(() => scope.renderText("{{ nope }}"), /:1:1: 'nope'/);
    assert.throws(() => scope.renderText("\n  {{ nope }}"), /:2:3: 'nope'/);
  }
});

test("what is random is drawn anew for each scope", () => {
  const engine = createEngine();
  const layers = [parseYaml('n: "{{ (10 ** 15) | random }}"\nv: "x{{ n }}"')];
  for (const template of ["{{ v }}", "{{ v | upper }}", "{{ [10 ** 15] | map('random') | join }}"]) {
    const [first, second] = [1, 2].map(() => engine.scope({ layers }).renderText(template).text);
    assert.notEqual(first, second);
  }
});
