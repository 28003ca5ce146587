import assert from "node:assert/strict";
import { test } from "node:test";
import { openStack } from "../../../src/plan/build.ts";
import { loadStack } from "../../../src/plan/load.ts";
import { findTarget } from "../../../src/plan/target.ts";
import { hostOf, planOf, project, refusalOf, spec, stackWith, textOf, vault } from "./support.ts";

test("variables rank: inventory, vars files in order, then extra vars", async () => {
  const files = {
    "stacks/prod.yml": stackWith("vars: [a.yml, b.yml]"),
    "inventory/host_vars/web1.yml": "{ one: host, two: host, three: host, map: { lost: host } }",
    "a.yml": "{ two: a, three: a, map: { x: a, y: a, list: [1, 2] } }",
    "b.yml": "{ map: { y: b, list: [3] } }",
    "inventory/group_vars/web.yml": "one: group",
    "specs/api.yml": spec("environments: '{{ one }} {{ two }} {{ three }} {{ map }} {{ hostvars.web1.two }}'"),
  };
  const { units } = await planOf(files, { extraVars: ["three=extra"] });
  assert.equal(textOf(units[0].hosts[0], "environment"), "host a extra {'x': 'a', 'y': 'b', 'list': [3]} host");
});

test("a spec lies over its fragments, in order, and they over the stack's defaults", async () => {
  const host = await hostOf("spec_import: [parts/a.yml, parts/b.yml]\nenvironments: { D: spec }\nversion: null", {
    "stacks/prod.yml": stackWith("defaults: { environments: { A: defaults, B: defaults }, version: '1' }"),
    "specs/parts/a.yml": "service: { spec_import: [base.yml], environments: { C: a, D: a } }",
    "specs/parts/base.yml": "service: { environments: { B: base, C: base, E: base } }",
    "specs/parts/b.yml": "service: { environments: { E: b } }",
  });
  assert.equal(textOf(host, "environment"), 'A="defaults"\nB="base"\nC="a"\nE="b"\nD="spec"\n');
  assert.deepEqual(host.packages, []);
});

test("ports holds every spec's ports, even of one that is not in the stack", async () => {
  const files = {
    "specs/api.yml": spec("environments: 'P={{ ports }}'"),
    "specs/auth.yml": "service: { group: nowhere, ports: { http: 81 } }",
  };
  const { units, absent } = await planOf(files);
  assert.equal(textOf(units[0].hosts[0], "environment"), "P={'api': {}, 'auth': {'http': 81}}");
  assert.deepEqual(absent, ["auth"]);
});

test("a glob may also catch fragments, and ! leaves files out", async () => {
  const { units } = await planOf({
    "stacks/prod.yml": "services: { inventory: inventory, specs: ['specs/**/*.yml', '!specs/old/**'] }",
    "specs/api.yml": spec("spec_import: [parts/base.yml]"),
    "specs/parts/base.yml": "service: { resources: [] }",
    "specs/old/gone.yml": spec(),
  });
  assert.deepEqual(
    units.map(({ id }) => id),
    ["api"],
  );
});

test("a group may be a list, and a number may be quoted", async () => {
  const { units } = await planOf({
    "specs/api.yml": "service: { group: [monitoring, web, '!web1'], deploy: { serial: '2' } }",
  });
  assert.deepEqual([units[0].hosts.map(({ name }) => name), units[0].serial], [["mon1", "web2"], 2]);
});

test("x- keys are the user's own, and templates can read them", async () => {
  const host = await hostOf("x-team: media\ndeploy: { x-note: 1 }\nenvironments: \"{{ service['x-team'] }}\"");
  assert.equal(textOf(host, "environment"), "media");
});

test("the name, group, labels and serial may hold Jinja", async () => {
  const { units } = await planOf({
    "inventory/group_vars/all.yml": "{ env: prod, target: 'web:!web2', batch: 50% }",
    "specs/api.yml":
      "service: { name: 'api-{{ env }}', group: '{{ target }}', labels: { env: '{{ env }}' }, deploy: { serial: '{{ batch }}' } }",
  });
  const [{ id, labels, serial, hosts }] = units;
  assert.deepEqual([id, labels, serial, hosts.map(({ name }) => name)], ["api-prod", { env: "prod" }, "50%", ["web1"]]);
});

test("a templated vars file renders for each host, and keep_raw defers what it names", async () => {
  const { units } = await planOf({
    "stacks/prod.yml": stackWith("vars: [{ src: v.yml, template: true, keep_raw: ['vault_*'] }]"),
    "v.yml":
      'app:\n{% for n in [1, 2] %}\n  k{{ n }}: {{ inventory_hostname }}\n{% endfor %}\n  token: "{{ vault_token }}"\n  unread: "{{ vault_missing }}"\n',
    "inventory/group_vars/all.yml": `vault_token: ${vault("s3cret")}`,
    "specs/api.yml": spec("environments: '{{ app.k2 }} {{ app.token }}'"),
  });
  assert.deepEqual(
    units[0].hosts.map((host) => host.files[0].content),
    [
      { text: "web1 s3cret", secrets: [[5, 11]] },
      { text: "web2 s3cret", secrets: [[5, 11]] },
    ],
  );
});

test("a stack's own filters and tests come from a module", async () => {
  const host = await hostOf("environments: \"{{ 'a' | shout }} {{ 4 is big }} {{ {} | set_flags }}\"", {
    "stacks/prod.yml": stackWith("filters: filters.ts\ntests: tests.mjs"),
    "filters.ts": "export const shout = (text: string) => text.toUpperCase();\nexport const set_flags = () => 'mine';",
    "tests.mjs": "export default { big: (n) => n > 3 };",
  });
  assert.equal(textOf(host, "environment"), "A True mine");
});

test("a lookup that runs a command works only where the stack allows it", async () => {
  const fields = "environments: \"{{ lookup('pipe', 'echo hi') }}\"";
  assert.match(await refusalOf(hostOf(fields)), /specs\/api\.yml:3.*pipe/);
  assert.equal(
    textOf(await hostOf(fields, { "stacks/prod.yml": stackWith("allow_lookups: [pipe]") }), "environment"),
    "hi",
  );
});

test("every spec's problems are reported at once, each with its place", async () => {
  const message = await refusalOf(
    planOf({
      "specs/a.yml": spec("enviroments: x\nports: { http: eighty }"),
      "specs/b.yml": spec("environments: |\n  A=1\n  B={{ hostvars[inventory_hostname].nope }}\nlimits: { nice: 99 }"),
      "specs/c.yml": "service: {}",
      "specs/d.yml": spec("spec_import: [gone.yml]"),
      "specs/e.yml": spec("spec_import: [e.yml]"),
      "specs/f.yml": spec("name: g"),
      "specs/g.yml": spec(),
    }),
  );
  assert.match(message, /specs\/a\.yml:3:3: unknown field "enviroments".*\n.*did you mean "environments"/);
  assert.match(message, /specs\/a\.yml:4:\d+: service\.ports\.http must be a/);
  assert.match(message, /specs\/b\.yml:5:.*nope(.*\n)+?.*service b, hosts web1, web2/);
  assert.match(message, /specs\/b\.yml:6:\d+: limits\.nice must be a whole number from -20 to 19/);
  assert.match(message, /specs\/c\.yml:1: this spec has no group/);
  assert.match(message, /specs\/d\.yml:3:\d+: cannot read specs\/gone\.yml/);
  assert.match(message, /specs\/e\.yml:3:\d+: spec_import forms a cycle: specs\/e\.yml -> specs\/e\.yml/);
  assert.match(message, /specs\/g\.yml:1: service g is already defined at specs\/f\.yml:3/);
});

test("a spec that does not parse fails alone, under its own name", async () => {
  const root = project({ "specs/a.yml": spec("name: api\nlabels: [unclosed"), "specs/b.yml": spec() });
  const open = await openStack(await loadStack(findTarget({}, root)));
  assert.match(await refusalOf(open.build("service:api")), /^specs\/a\.yml:\d+/);
  assert.equal((await open.build("service:b")).hosts.length, 2);
});

test("a folder of specs that does not exist is an error, not an empty stack", async () => {
  assert.match(await refusalOf(planOf({})), /stacks\/prod\.yml:3:\d+: no spec file matches "specs\/\*\.yml"/);
});

test("a spec written in TypeScript builds as its YAML twin does, and fails with its line", async () => {
  const stack = (fields) => ({
    "stacks/prod.yml": undefined,
    "stacks/prod.ts": `import { defineService, defineStack, secret } from "specwave";
const api = defineService({
  name: "api", group: "web", ports: { http: 80 },
  ${fields}
});
export default defineStack({ services: { inventory: "inventory", specs: [api], filters: { twice: (n: number) => 2 * n } } });`,
  });
  const { units } = await planOf(
    stack('environments: { PORT: "{{ service.ports.http | twice }}", KEY: secret("k3y") },'),
  );
  assert.deepEqual(units[0].hosts[0].files[0].content, { text: 'PORT="160"\nKEY="k3y"\n', secrets: [[16, 19]] });
  assert.match(await refusalOf(planOf(stack("limit: {},"))), /stacks\/prod\.ts:4:\d+: unknown field "limit"/);
});
