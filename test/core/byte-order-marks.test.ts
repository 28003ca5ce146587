import assert from "node:assert/strict";
import { test } from "node:test";
import { readSource } from "../../src/ansible/data-file.ts";
import { encryptVault } from "../../src/ansible/vault/cipher.ts";
import { Keyring } from "../../src/ansible/vault/keyring.ts";
import { parseYaml } from "../../src/core/yaml/load.ts";
import { renderGoTemplate } from "../../src/gotemplate/index.ts";
import { tempProject } from "../support/project.ts";
import { problemsOf } from "../support/stacks.ts";

const BOM = "\uFEFF";
const keyringOf = (password) => new Keyring([{ label: "default", source: "pw.txt", read: () => password }]);

test("a mark in the middle of a YAML file is named, with its line, unless it is in a text", async () => {
  for (const rest of ["b: 2", "# note\nb: 2", "---\nb: 2", "- b"]) {
    assert.throws(() => parseYaml(`a: 1\n${BOM}${rest}\n`, { file: "v.yml" }), /v\.yml:2:1: .*byte-order mark/);
  }
  assert.equal(parseYaml(`${BOM}a: |\n  ${BOM}b\n`).get("a"), `${BOM}b\n`);
  const stack = "releases: { api: { chart: { name: ./chart }, values: [v.yml] } }";
  const [problem] = await problemsOf({ "stacks/prod.yml": stack, "v.yml": `a:\n  ${BOM}b: 2\n` });
  assert.match(problem, /^v.yml:2 .*byte-order mark/);
});

test("a mark before a host or a variable of an INI inventory is named", async () => {
  for (const text of [`[web]\n${BOM}web1\n`, `[all:vars]\n${BOM}a=1\n`]) {
    const files = { "stacks/prod.yml": "services: { inventory: hosts.ini, specs: [] }", "hosts.ini": text };
    assert.match((await problemsOf(files))[0], /^hosts.ini:2 .*byte-order mark/);
  }
});

test("a vault after a mark is decrypted, and a mark in a password is named", () => {
  const root = tempProject({ "v.yml": BOM + encryptVault("a: 1", "right") });
  assert.equal(readSource(root, "v.yml", { keyring: keyringOf("right") }).text, "a: 1");
  assert.throws(
    () => readSource(root, "v.yml", { keyring: keyringOf(`${BOM}right`) }),
    /pw.txt holds a byte-order mark/,
  );
});

test("an env file, a table and JSON are read past their marks", async () => {
  const baseDir = tempProject({ "a.env": `${BOM}A=1\n${BOM}B=2\n`, "a.csv": `${BOM}x,y\n`, "a.json": `${BOM}{"k":3}` });
  const template = ["env", "csv", "json"].map(
    (type) => `[[ defineDatasource "${type}" "a.${type}" ]][[ ds "${type}" | toJSON ]]`,
  );
  assert.equal(await renderGoTemplate(template.join(" "), { baseDir }), '{"A":"1","B":"2"} [["x","y"]] {"k":3}');
});
