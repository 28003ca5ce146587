import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Engine } from "../../../src/ansible/engine.ts";
import { loadInventory, parseYaml } from "../../../src/ansible/index.ts";
import { markTemplateText } from "../../../src/ansible/scope.ts";
import { tempProject } from "../../support/project.ts";
import { RELEASES } from "./support.ts";

const HOSTS = `
all:
  vars: {url: "{{ zone }}.{{ conf.name | default('none') }}", key_path: "{{ inventory_dir }}/key"}
  children:
    web: {hosts: {a: {zone: eu}, b: {zone: eu, rack: 2}}}
    db: {hosts: {c: {zone: us}}}
`;
const VARS = `
conf:
  name: base
  n: 1
  zero: 0.0
  map: {x: 1, y: [1, 2], z: "{{ zone }}"}
  plain: {x: 1, y: 2}
  list: [1, {k: v}]
  numbers: {inner: [1], zero: 0.0}
  text: "{{ [1] }}"
  line: "{{ zone }}"
  token: !vault abc
  peer: "{{ hostvars.c.zone }}"
whole: {fine: {x: 1}, other: 1}
top: [[1], 2]
page: {text: "{{ [1] }}"}
`;

/** Each makes a project that differs from the first in one way. */
const VARIANTS = [
  {},
  {},
  { vars: ["name: base", "name: other"] },
  { vars: ["name: base", "name: !secret base"] },
  { vars: ["name: base", "nome: base"] },
  { vars: ["n: 1", "n: 1.0"] },
  { vars: ["n: 1", "n: '1'"] },
  { vars: ["n: 1", "n: true"] },
  { vars: ["zero: 0.0", "zero: -0.0"] },
  { vars: ["{x: 1, y: 2}", "{y: 2, x: 1}"] },
  { vars: ["{x: 1, y: 2}", "{x: 1, z: 2}"] },
  { vars: ["{x: 1, y: 2}", "{x: 1, y: 2, z: 3}"] },
  { vars: ["{x: 1, y: 2}", "!secret {x: 1, y: 2}"] },
  { vars: ["{x: 1, y: 2}", "5"] },
  { vars: ["[1, 2]", "[1, 3]"] },
  { vars: ["[1, 2]", "[1, 2, 3]"] },
  { vars: ["{k: v}", "{k: w}"] },
  { vars: ["{inner: [1]", "!unsafe {inner: [1]"] },
  { vars: ["zero: 0.0}", "zero: -0.0}"] },
  { vars: ["[[1], 2]", "!unsafe [[1], 2]"] },
  { vars: [/^/, "!unsafe"] },
  { vars: ['line: "', 'line: !secret "'] },
  { vars: ["!vault abc", "!vault xyz"] },
  { vars: ["other: 1", 'other: "{{ nope }}"'] },
  { vars: ["other: 1", 'other: "{{ zone }}"'] },
  { asFile: "conf" },
  { asFile: "page" },
  { hosts: ["zone: us", "zone: ap"] },
  { hosts: ["rack: 2", "rack: 3"] },
  { hosts: ["db: {", "store: {"] },
  { hosts: ["db: {", "empty: {}\n    db: {"] },
  { hosts: ["c: {zone: us}", "c: {zone: us}, d: {}"] },
  { hosts: ["db: {hosts", "db: {children: {web: {}}, hosts"] },
  { files: { "host_vars/c.yml": "zone: file" } },
  { files: { "marker.txt": "" } },
  { extraVars: "zone: extra" },
  { options: { ansibleManaged: "Ours" } },
  { filters: { upper: () => "mine" } },
  { filters: { twice: (text) => text + text } },
  { environment: "other" },
];

const SUBJECTS = `conf conf.name conf.n conf.zero conf.map conf.map.y conf.map.z conf.plain conf.plain.x conf.plain.z
  conf.plain['items'] conf.list conf.numbers conf.numbers.inner conf.text conf.line conf.token conf.peer conf.name.nope
  whole.fine whole.fine.x top page url vars.conf.n groups.db groups.web group_names ansible_managed playbook_dir inventory_dir
  hostvars.c.zone hostvars.b.rack hostvars.c.url hostvars.c.group_names hostvars.a.group_names hostvars.a.groups
  hostvars.d.zone hostvars|list ('d')in(hostvars) 'marker.txt'is(exists) 'x'|realpath '*.txt'|fileglob '/x'|relpath
  '$SHARING_TEST'|expandvars ['$SHARING_TEST']|map('ansible.builtin.expandvars')|join 'twice'is(filter) zone|upper`
  .split(/\s+/)
  .map((subject) => subject.replace(/is\((\w+)\)/, " is $1"));
/** Once one of these is read, `hostvars` is no longer shared. */
const PLACES = [
  "hostvars.c.playbook_dir",
  "hostvars.c.inventory_dir",
  "hostvars.c.inventory_file",
  "hostvars.c.key_path",
];
const FORMS = [
  "{{ (S) | to_json }}",
  "{{ (S) | default('d') | to_json }}",
  "{{ (S) | default('d') | to_json ~ (conf.plain | to_json) }}",
  "{{ [S, S] | to_yaml }}",
  "{{ [S, conf.plain, conf] | default('d') | to_yaml }}",
  "{{ ((S) is defined) | string }}",
  "{% for each in [S] %}{{ each | to_json }}{% endfor %}",
  "{% for each in [1] %}\n{{ (S) | default('d') }}\n{% endfor %}",
  "#jinja2: trim_blocks: False\n<{% for each in [1] %}\n{{ (S) | default('d') }}\n{% endfor %}",
];

const edited = (text, [from, to] = ["", ""]) => text.replace(from, to);

async function projectOf(variant, ansible) {
  const root = tempProject({ "hosts.yml": edited(HOSTS, variant.hosts), ...variant.files });
  const loaded = await loadInventory({ root, sources: ["hosts.yml"] });
  const inventory = loaded.withExtraVars(parseYaml(variant.extraVars ?? "{}"));
  const layer = parseYaml(edited(VARS, variant.vars), { strict: true });
  if (variant.asFile) markTemplateText(layer.get(variant.asFile), "text");
  const options = { ansible, baseDir: root, inventory, decrypt: (text) => text.toUpperCase(), ...variant.options };
  return (pool?) => {
    const engine = new Engine(options, pool);
    for (const [name, filter] of Object.entries(variant.filters ?? {}))
      engine.registerFilter(name, filter, { replace: true });
    return (host, template, trace = false) => {
      process.env.SHARING_TEST = variant.environment ?? "usual";
      try {
        const { text, secrets } = engine.scope({ host, layers: [layer] }).renderText(template, { trace });
        return { text, secrets };
      } catch {
        return "fails";
      }
    };
  };
}

const templateOf = (form, subject) => {
  const text = form.replaceAll(/\bS\b/g, () => subject);
  return `${text.startsWith("#") ? "" : "<"}${text}>`;
};

test("after another project, and before it, each renders what it would alone", async () => {
  const templates = [...SUBJECTS, ...PLACES].flatMap((subject) => FORMS.map((form) => templateOf(form, subject)));
  // A traced render reads every variable step by step, and takes no result from another.
  const alone = (project) => {
    const render = project();
    return templates.map((template) => render("a", template, true));
  };
  for (const ansible of RELEASES) {
    const [first, ...others] = await Promise.all(VARIANTS.map((variant) => projectOf(variant, ansible)));
    const usual = alone(first);
    assert.ok(usual.filter((outcome) => outcome !== "fails").length > templates.length * 0.8);
    for (const [index, other] of others.entries()) {
      const sides = [
        [first, usual],
        [other, alone(other)],
      ];
      for (const order of [sides, sides.toReversed()]) {
        const pool = new Map();
        const renderers = order.map(([project, expected]) => [project(pool), expected]);
        for (const [at, template] of templates.entries()) {
          for (const [render, expected] of renderers)
            assert.deepEqual(render("a", template), expected[at], `${ansible}, variant ${index + 1}: ${template}`);
        }
      }
    }
  }
});

test("many projects, hosts and releases may take turns in any order", async () => {
  const projects = await Promise.all(RELEASES.flatMap((ansible) => VARIANTS.map((each) => projectOf(each, ansible))));
  const turn = fc.tuple(fc.nat(projects.length - 1), fc.constantFrom("a", "b", "c"));
  const subject = fc.constantFrom(...SUBJECTS, ...PLACES);
  const plain = projects.map((project) => project());
  fc.assert(
    fc.property(fc.constantFrom(...FORMS), subject, fc.array(turn, { minLength: 8 }), (form, chosen, turns) => {
      const pool = new Map();
      const renderers = [];
      const template = templateOf(form, chosen);
      for (const [index, host] of turns) {
        renderers[index] ??= projects[index](pool);
        assert.deepEqual(renderers[index](host, template), plain[index](host, template, true));
      }
    }),
    { seed: 1, numRuns: Number(process.env.RENDER_RUNS ?? 300) },
  );
});

test("a project takes over a result although other parts of its variables differ", async () => {
  const root = tempProject({ "hosts.yml": HOSTS });
  const token = parseYaml("!vault abc");
  const pool = new Map();
  const decrypted = [];
  const texts = [];
  for (const name of ["one", "two"]) {
    const engine = new Engine(
      {
        inventory: await loadInventory({ root, sources: ["hosts.yml"] }),
        decrypt(text) {
          decrypted.push(name);
          return text;
        },
      },
      pool,
    );
    const layer = parseYaml(`conf: {name: ${name}, map: {x: 1}}`).set("token", token);
    const template = "{{ conf.name }} {{ [conf.map, hostvars.c.zone, token | upper] | join }}";
    texts.push(engine.scope({ host: "a", layers: [layer] }).renderText(template).text);
  }
  assert.deepEqual(texts, ["one {'x': 1}usABC", "two {'x': 1}usABC"]);
  assert.deepEqual(decrypted, ["one"]);
});
