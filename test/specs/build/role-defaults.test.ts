import assert from "node:assert/strict";
import { test } from "node:test";
import { hostOf, refusalOf, stackWith, textOf } from "./support.ts";

const DEFAULTS = { "roles/api/defaults/main.yml": "level: info\nport: 80\nurl: 'http://x:{{ port }}'\n" };
const listing = (entry: string) => ({ ...DEFAULTS, "stacks/prod.yml": stackWith(`vars: [${entry}]`) });

test("a role's defaults lie beneath the inventory, and are not in hostvars", async () => {
  const host = await hostOf(`environments: "{{ level }} {{ url }} {{ hostvars.web2.level is defined }}"`, {
    ...listing("{ src: roles/api/defaults/main.yml, precedence: defaults }"),
    "inventory/group_vars/all.yml": "port: 81\n",
  });
  assert.equal(textOf(host, "environment"), "info http://x:81 False");
});

test("a role's defaults among the other vars are refused with the form to write", async () => {
  const message = await refusalOf(hostOf("", listing("roles/api/defaults/main.yml")));
  assert.match(message, /stacks\/prod.yml:4.*would outrank the inventory/);
  assert.match(message, /\{ src: roles\/api\/defaults\/main.yml, precedence: defaults \}/);
});

test("a folder that is only called defaults is no role", async () => {
  const files = { "vars/defaults/main.yml": "level: warn\n", ...listing("vars/defaults/main.yml") };
  assert.equal(textOf(await hostOf(`environments: "{{ level }}"`, files), "environment"), "warn");
});
