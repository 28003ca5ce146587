import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { findTool } from "../../../scripts/tools/find.ts";
import { encryptVault } from "../../../src/ansible/vault/cipher.ts";
import { toPlain } from "../../../src/core/data.ts";
import { exec } from "../../../src/core/exec.ts";
import { parseYaml } from "../../../src/core/yaml/load.ts";
import { specwave, tempProject } from "../../support/project.ts";
import { requires } from "../../support/tools.ts";

const inline = encryptVault("inline secret", "throwaway").replace(/^(?=.)/gm, "  ");
const root = tempProject({
  hosts:
    "solo\n[web]\nb x=1\na\n[db]\nc\n[empty]\n[prod:children]\nweb\ndb\n[web:vars]\nz=é\ny={{ x }}\nansible_group_priority=2\n",
  "group_vars/db/main.yml": `day: 2024-01-02\nraw: !unsafe "{{ a }}"\nratio: 1.0\ninline: !vault |\n${inline}`,
  "group_vars/db/vault.yml": encryptVault("whole: file secret\n", "throwaway"),
  "ansible.cfg": "[defaults]\ninventory = hosts\nvault_password_file = pw\n",
  pw: "throwaway\n",
});
const inventory = (...args) => specwave(root, ["inventory", ...args]);

describe("inventory prints what ansible-inventory does", requires("ansible-2.16/ansible-inventory"), () => {
  const uses = [
    ["--list"],
    ["--list", "--export"],
    ["--list", "--limit", "web:!a"],
    ["--host", "c", "-e", "n=1"],
    ["--graph"],
    ["--graph", "web", "--vars"],
  ];
  for (const args of uses) {
    test(args.join(" "), async () => {
      const theirs = await exec(findTool("ansible-2.16/ansible-inventory"), args, {
        cwd: root,
        env: { LC_ALL: "C.UTF-8" },
      });
      const read = args[0] === "--graph" ? String : JSON.parse;
      assert.deepEqual(read((await inventory(...args)).stdout), read(theirs.stdout));
    });
  }
});

test("an inventory exported as YAML loads back with the same variables", async () => {
  const exported = (await inventory("--list", "--export", "--yaml")).stdout;
  assert.equal(toPlain(parseYaml(exported)).all.children.prod.children.web.vars.z, "é");
  const again = await specwave(tempProject({ "hosts.yml": exported }), ["inventory", "-i", "hosts.yml", "--host", "c"]);
  assert.deepEqual(JSON.parse(again.stdout), JSON.parse((await inventory("--host", "c")).stdout));
  assert.match(again.stdout, /"ratio": 1\.0/);
});

test("a mistaken use says what to do", async () => {
  for (const [args, message] of [
    [[], /choose one of --list, --host and --graph/],
    [["--host", "sol"], /no host "sol"\n.*did you mean "solo"/],
    [["--host", "web"], /matches 2 hosts/],
    [["--graph", "prd"], /did you mean "prod"/],
  ]) {
    const { code, stdout, stderr } = await inventory(...args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, message);
  }
});
