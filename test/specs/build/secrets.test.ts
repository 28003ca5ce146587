import assert from "node:assert/strict";
import { test } from "node:test";
import { maskText } from "../../../src/core/secret.ts";
import { specwave } from "../../support/project.ts";
import { fileOf, hostOf, project, refusalOf, spec, stackWith } from "./support.ts";

const shown = (host, name) => [fileOf(host, name).mode, maskText(fileOf(host, name).content)];

test("what is made from a spec's secrets is secret, in any field", async () => {
  const host = await hostOf(`secrets: { TOKEN: canary, PIN: 4711 }
environments: "URL=https://app:{{ service.secrets.TOKEN }}@api"
files: { /all: { content: "{{ service.secrets | to_json }}" }, /pin: { content: "pin {{ service.secrets.PIN }}" } }
deploy: { before_restart: "login {{ service.secrets.TOKEN | b64encode }}" }`);
  assert.deepEqual(shown(host, "environment"), ["0640", "URL=https://app:[secret]@api"]);
  assert.deepEqual(shown(host, "/all"), ["0640", "[secret]"]);
  assert.deepEqual(shown(host, "/pin"), ["0640", "pin [secret]"]);
  assert.equal(maskText(host.beforeRestart), "login [secret]");
  assert.match(
    await refusalOf(hostOf('secrets: { V: "1" }\nversion: "{{ service.secrets.V }}"')),
    /made from a secret/,
  );
});

test("a stack's own templates still show the names of secrets, and may ask whether there are any", async () => {
  const host = await hostOf('secrets: "TOKEN=canary"\nfiles: { /copy: { content: "{{ service.secrets }}" } }', {
    "stacks/prod.yml": stackWith("templates: { secrets: secrets.j2, unit: unit.j2 }"),
    "secrets.j2": "{{ service.secrets }}",
    "unit.j2": "{% if service.secrets is defined and service.secrets %}EnvironmentFile=secrets{% endif %}",
  });
  assert.deepEqual(shown(host, "secrets"), ["0640", "TOKEN=[secret]"]);
  assert.deepEqual(shown(host, "unit"), ["0644", "EnvironmentFile=secrets"]);
  assert.deepEqual(shown(host, "/copy"), ["0640", "[secret]"]);
});

const PASSWORDS = {
  "inventory/hosts": "[web]\nweb1 ansible_ssh_pass=canary-1\n[web:vars]\nansible_sudo_pass=canary-2\n",
  "inventory/group_vars/all.yml": "ansible_become_password: canary-3\n",
};

test("a password for logging in or for sudo is secret, wherever it is written", async () => {
  const content = "{{ ansible_ssh_pass }} {{ ansible_sudo_pass }} {{ ansible_become_password }}";
  const host = await hostOf(`files: { /x: { content: "${content}" } }`, PASSWORDS);
  assert.deepEqual(shown(host, "/x"), ["0640", "[secret] [secret] [secret]"]);
});

test("explain and inventory show neither kind", async () => {
  const root = project({ ...PASSWORDS, "specs/api.yml": spec("secrets: { TOKEN: canary-4 }") });
  const lines = [
    "explain service --host web1 --service api",
    "explain ansible_password --host web1 -e ansible_password=canary-5 --json",
    "inventory -i inventory --list",
    "inventory -i inventory --graph --vars --export",
  ];
  for (const line of lines) {
    const { stdout, stderr } = await specwave(root, line.split(" "));
    assert.match(stdout, /\[secret\]/, stderr);
    assert.doesNotMatch(stdout + stderr, /canary/);
  }
});
