import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { partsOfUnit } from "../../src/check/render/parts.ts";
import { maskText } from "../../src/core/secret.ts";
import { saysSecret } from "../../src/core/secret-names.ts";
import { splitPlan } from "../../src/plan/saved/references.ts";
import { leaksIn } from "../support/canaries.ts";
import { planOf, problemsOf } from "../support/stacks.ts";

// One variable says by its name that it is secret, one does not, and one is no secret at all.
const HIDDEN = { DB_PASSWORD: "k7qzw3xv9jm2hp5r", DB_LOGIN: "u4ncy8tb6fd1gs0e" };
Object.assign(process.env, HIDDEN, { IMAGE_TAG: "v1-readable" });

/** Builds a project, and checks what a saved plan and render-check would show of it. */
async function checked(files) {
  const plan = await planOf(files);
  const { tree, files: saved } = splitPlan(plan);
  const parts = plan.units.flatMap((unit) => [...partsOfUnit(unit).values()].map((part) => maskText(part)));
  const shown = [JSON.stringify(tree), ...saved.values(), ...parts].join("\n");
  assert.deepEqual(leaksIn(shown, HIDDEN), []);
  assert.match(shown, /v1-readable/);
  return plan.units;
}

const withValues = (template, more = "") => ({
  "stacks/prod.yml": `releases: { api: { chart: { name: ./chart }, ${more} values: [v.yml.tpl], sets: { a: v1-readable } } }`,
  "v.yml.tpl": template,
});

test("a name says that its value is secret by a word in it, unless it only points to one", () => {
  const secret = ["PGPASSWORD", "db.password", "apiKey", "APIKEY", "GH_TOKEN", "client_secret", "credentials", "KEY2"];
  const plain = ["KEYCLOAK_URL", "TOKENIZER", "PWD", "TLS_KEY_FILE", "secretName", "HOME", "bypass", ""];
  assert.deepEqual([...secret, ...plain].filter(saysSecret), secret);
});

describe("a values template", () => {
  const HIDES = [
    'a1: [[ getenv "DB_PASSWORD" | base64.Encode ]]',
    "a1: [[ .Env.DB_PASSWORD ]]",
    'a1: [[ index .Env "DB_PASSWORD" ]]',
    'a1: [[ env.ExpandEnv "x-$DB_PASSWORD" ]]',
    "a1: [[ $e := env.Env ]][[ with $e ]][[ .DB_PASSWORD | toUpper ]][[ end ]]",
    "a1: [[ .Env | toJSON | quote ]]",
    'a1: [[ range $k, $v := .Env ]][[ if eq $k "DB_PASSWORD" ]][[ $v ]][[ end ]][[ end ]]',
    'a1: [[ tpl "[[ .Env.DB_PASSWORD ]]" ]]',
    'password: [[ getenv "DB_LOGIN" | base64.Encode ]]',
    "secrets:\n  db: [[ $v := .Env.DB_LOGIN ]][[ $v ]]",
    'env: [{ name: API_TOKEN, value: [[ getenv "DB_LOGIN" ]] }, { name: A, value: b }]',
    'config: |\n  a = b\n  password = [[ getenv "DB_LOGIN" ]]',
    'token: [[ include "env:DB_LOGIN" ]]',
  ];
  for (const line of HIDES) {
    test(`hides ${JSON.stringify(line)}, and nothing beside it`, async () => {
      const [{ values }] = await checked(withValues(`tag: [[ getenv "IMAGE_TAG" ]]\n${line}\nlast: 1\n`));
      assert.equal(values.secrets.length, 1);
      assert.ok(!["tag", "last", undefined].includes(values.secrets[0][0]));
    });
  }

  test("hides what it reads from a store that holds one", async () => {
    await checked(withValues('b: [[ include "stores/s" ]]', "stores: [{ src: 'env:DB_PASSWORD', name: s }],"));
  });

  test("quotes none in an error", async () => {
    for (const template of ["[[ fail .Env.DB_PASSWORD ]]", "a: *[[ .Env.DB_PASSWORD | strings.Trunc 12 ]]"]) {
      assert.deepEqual(leaksIn((await problemsOf(withValues(template))).join(), HIDDEN), []);
    }
  });
});

test("a manifest hides the values of `sets` that hold one, and cannot print one into a label", async () => {
  const manifest = (body) => ({
    "nelmwave.yml.tpl": `releases:\n  external-secrets:\n    chart: { name: ./chart }\n    ${body}`,
  });
  const sets =
    "sets: { tag: [[ .Env.IMAGE_TAG ]], n: 1, a: [x, [[ .Env.DB_PASSWORD ]] ], db.token: [[ .Env.DB_LOGIN ]] }";
  const [{ values }] = await checked(manifest(sets));
  assert.deepEqual(values.secrets, [
    ["a", 1],
    ["db", "token"],
  ]);
  const [problem] = await problemsOf(manifest("labels: { a: [[ .Env.DB_PASSWORD ]] }"));
  assert.match(problem, /:4 this is made from a secret/);
});

const SERVICES = { "hosts.ini": "[web]\nweb1\n" };

test("a TypeScript stack hides them in `sets`, tasks and services, and cannot put one in a command", async () => {
  const stack = (body) => ({
    ...SERVICES,
    "stacks/prod.ts": `const { DB_PASSWORD: named, DB_LOGIN: other, IMAGE_TAG: tag } = process.env;\nexport default { ${body} };`,
  });
  const units = await checked(
    stack(`releases: { api: { chart: { name: "./chart" }, sets: { tag, url: "db://u:" + named + "@db", b: btoa(named), apiKey: other } } },
      tasks: { t: { run: "true", environment: { A: named, MY_TOKEN: other } } },
      services: { inventory: "hosts.ini", specs: [{ name: "app", group: "web", environments: { A: named, MY_TOKEN: other },
        files: { "/etc/a": { content: "a " + named + "\\n" } } }] }`),
  );
  assert.deepEqual(units.find(({ kind }) => kind === "release").values.secrets, [["apiKey"], ["b"], ["url"]]);
  const { files } = units.find(({ kind }) => kind === "service").hosts[0];
  assert.equal(files.find(({ path }) => path === "/etc/a").content.text, `a ${HIDDEN.DB_PASSWORD}\n`);
  const [problem] = await problemsOf(stack('tasks: { t: { run: "login " + named } }'));
  assert.match(problem, /^stacks\/prod.ts:2 this is made from DB_PASSWORD/);
});

test("Jinja hides them by the variable's name, by a variable that receives one, and by a key in a file", async () => {
  const [{ hosts }] = await checked({
    ...SERVICES,
    "group_vars/web.yml": `login: "{{ lookup('env', 'DB_LOGIN') }}"\ndb: { password: "{{ login }}" }\n`,
    "stacks/prod.yml": "services: { inventory: hosts.ini, specs: app.yml }",
    "app.yml": `service:
  name: app
  group: web
  environments:
    TAG: "{{ lookup('env', 'IMAGE_TAG') }}"
    A: "{{ lookup('ansible.builtin.env', 'DB_PASSWORD') | b64encode }}"
    B: "{{ '$DB_PASSWORD' | expandvars }}"
    MY_TOKEN: "{{ lookup('env', 'DB_LOGIN') | b64encode }}"
    C: "{{ db.password }}"
  files:
    /etc/a: { content: "password={{ lookup('env', 'DB_LOGIN') }}\\n" }
`,
  });
  assert.equal(maskText(hosts[0].files.find(({ path }) => path === "/etc/a").content), "password=[secret]\n");
});
