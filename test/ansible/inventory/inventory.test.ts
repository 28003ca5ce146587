import assert from "node:assert/strict";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { loadConfig } from "../../../src/ansible/config.ts";
import { parseExtraVars } from "../../../src/ansible/extra-vars.ts";
import { loadInventory } from "../../../src/ansible/inventory/load.ts";
import { encryptVault } from "../../../src/ansible/vault/cipher.ts";
import { VaultPasswordError } from "../../../src/ansible/vault/errors.ts";
import { originAt, originOf, toPlain } from "../../../src/core/data.ts";
import { formatOrigin, SpecwaveError } from "../../../src/core/errors.ts";
import { logSettings } from "../../../src/core/log.ts";
import { isSecret } from "../../../src/core/secret.ts";
import { tempProject, writeFiles } from "../../support/project.ts";

logSettings.level = "error";

const open = (root, sources = ["hosts"]) => loadInventory({ root, sources, config: loadConfig(root, { HOME: root }) });
const load = (files, sources?) => open(tempProject(files), sources);

test("a variable remembers each definition, weakest first, with file and line", async () => {
  const inventory = await load({
    hosts: "[web]\nweb1 x=line\n[web:vars]\ny=1\nx=section\n",
    "group_vars/all.yml": "# all\nx: all\n",
    "group_vars/web/main.yml": "x: web\n",
    "host_vars/web1.json": '{\n  "x": "host"\n}',
  });
  const places = inventory.layersOf("web1").map(({ data }) => formatOrigin(originOf(data, "x").key));
  const expected = [
    "hosts:5",
    "group_vars/all.yml:2:1",
    "group_vars/web/main.yml:1:1",
    "hosts:2",
    "host_vars/web1.json:2:4",
  ];
  assert.deepEqual(places, expected);
  assert.equal(originOf(inventory.variables("web1"), "x").key.file, "host_vars/web1.json");
});

test("hosts share their groups' variables instead of copying them", async () => {
  const inventory = await load({ hosts: "[web]\nweb[0001:1000]\n", "group_vars/web.yml": "x: 1\n" });
  assert.equal(inventory.hosts.length, 1000);
  assert.equal(inventory.layers("web0001")[0], inventory.layers("web1000")[0]);
});

test("every fault of every source is reported at once, with file and line", async () => {
  const files = {
    "inv/a": "[web]\nweb1 oops\n[web:var]\nx\n",
    "inv/b.yml": "db:\n  hosts:\n    - db1\n",
    "inv/c": "[p:children]\nwbe\n",
  };
  const error = await load(files, ["inv", "missing"]).catch((caught) => caught);
  const places = error.problems.map(({ at }) => at && `${at.file}:${at.line}`);
  assert.deepEqual(places, ["inv/a:2", "inv/a:3", "inv/b.yml:2", "inv/c:2", undefined]);
  assert.match(error.message, /did you mean "web"/);
  assert.match(error.message, /cannot read missing: it does not exist/);
});

test("a broken YAML inventory gets YAML's error, and a broken INI one INI's", async () => {
  await assert.rejects(load({ hosts: "all:\n  hosts:\n    a:\n   b:\n" }), /hosts:4:\d+: invalid YAML/);
  await assert.rejects(load({ "hosts.yml": "[web]\na b\n" }, ["hosts.yml"]), /hosts\.yml:2: expected name=value/);
});

test("a broken file of variables stops the load", async () => {
  await assert.rejects(load({ hosts: "a\n", "host_vars/a.yml": "x: [1\n" }), /host_vars\/a\.yml:\d/);
});

test("an INI file's comments may be in any encoding, but its values may not", async () => {
  assert.deepEqual((await load({ hosts: Buffer.from("# café\na\n", "latin1") })).hosts, ["a"]);
  await assert.rejects(load({ hosts: Buffer.from("a\nb x=café\n", "latin1") }), /hosts:2: this file is not UTF-8/);
});

test("a runaway range and an empty pattern are refused", async () => {
  await assert.rejects(load({ hosts: "h[1:999][1:999]x\n" }), /more than 100000 hosts/);
  const inventory = await load({ hosts: "a\n" });
  assert.throws(() => inventory.match(" , "), /the host pattern is empty/);
});

test("a data file that is marked executable is read, not run", async () => {
  const root = tempProject({ hosts: "touch ran=1\n" });
  chmodSync(join(root, "hosts"), 0o755);
  assert.deepEqual((await open(root)).hosts, ["touch"]);
  assert.ok(!existsSync(join(root, "ran=1")));
});

test("an encrypted file's values are secret, and still merge with plain ones", async () => {
  const files = {
    hosts: "[web]\na\n",
    "group_vars/all.yml": "db: {user: app}\n",
    "group_vars/web.yml": encryptVault("db:\n  password: hunter2\n", "throwaway"),
  };
  await assert.rejects(load(files), VaultPasswordError);
  const settings = "[defaults]\nvault_password_file = pw\nhash_behaviour = merge\n";
  const variables = (await load({ ...files, pw: "throwaway\n", "ansible.cfg": settings })).variables("a");
  assert.equal(variables.get("db").get("user"), "app");
  assert.ok(isSecret(variables.get("db").get("password")));
  assert.equal(originAt(variables, ["db", "password"]).key.line, 2);
});

test("cached facts are also under ansible_facts, without their prefix", async () => {
  const tagged = { value: "Debian", tags: [], __ansible_type: "_AnsibleTaggedStr" };
  const inventory = await load({
    hosts: "a\n",
    "cache/s1_a": JSON.stringify({ __payload__: JSON.stringify({ ansible_distribution: tagged, ansible_local: {} }) }),
    "ansible.cfg": "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\ninject_facts_as_vars = no\n",
  });
  assert.deepEqual(toPlain(inventory.variables("a")), { ansible_facts: { distribution: "Debian", ansible_local: {} } });
});

test("ansible.cfg's paths start at its own folder, and the environment overrides it", () => {
  const root = tempProject({
    "etc/ansible.cfg": '[defaults]\ninventory = a, ~/b ; two\nansible_managed = "Do not edit"\n',
  });
  const env = { ANSIBLE_CONFIG: "etc", HOME: "/home/user" };
  const inventory = (more) =>
    loadConfig(root, { ...env, ...more }).getPaths("defaults", "inventory", "ANSIBLE_INVENTORY");
  assert.deepEqual(inventory({}), [join(root, "etc/a"), "/home/user/b"]);
  assert.deepEqual(inventory({ ANSIBLE_INVENTORY: "c" }), [join(root, "c")]);
  assert.equal(loadConfig(root, env).ansibleManaged, "Do not edit");
});

test("a broken ansible.cfg is refused with its line", () => {
  assert.throws(
    () => loadConfig(tempProject({ "ansible.cfg": "[defaults]\na = 1\nA = 2\n" }), {}),
    /ansible\.cfg:3: .*set twice/,
  );
});

test("extra vars come as pairs, as YAML or from a file, and the last wins", () => {
  const root = tempProject({ "more.yml": "c: 3\n" });
  const args = ["a=1 b='two words' c=x t={{ a | default('x y') }} n=a\\nb e=", "{d: [1]}", "@more.yml"];
  const expected = { a: "1", b: "two words", c: 3, t: "{{ a | default('x y') }}", n: "a\nb", e: "", d: [1] };
  assert.deepEqual(toPlain(parseExtraVars(args, { root })), expected);
  assert.throws(() => parseExtraVars(["more.yml"], { root }), /@file/);
  assert.throws(() => parseExtraVars(["a='open"], { root }), /never closed/);
});

test("any inventory or pattern loads or is refused, and never crashes", async () => {
  const pieces = [
    "a",
    "b",
    "1",
    "[",
    "]",
    ":",
    ":vars]",
    ":children]",
    "[a]\n",
    "\n",
    " ",
    "=",
    "'",
    '"',
    "\\",
    "#",
    ",",
    "(",
    "{",
    "-",
  ];
  const rarer = ["*", "?", "!", "&", "~", "all", "ungrouped", "hosts: ", "children: ", "\n  ", "[1:2]", "0"];
  const texts = fc
    .array(fc.constantFrom(...pieces, ...rarer), { maxLength: 16, size: "max" })
    .map((parts) => parts.join(""));
  const root = tempProject();
  const known = await load({ hosts: "[a]\nb\na1\n" });
  const refused = (error) => assert.ok(error instanceof SpecwaveError, error.stack);
  const property = fc.asyncProperty(texts, async (text) => {
    writeFiles(root, { hosts: text, values: `[all:vars]\nx=${text}` });
    await open(root).catch(refused);
    await open(root, ["values"]).catch(refused);
    await (async () => known.match(text))().catch(refused);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
