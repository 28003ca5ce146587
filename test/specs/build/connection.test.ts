import assert from "node:assert/strict";
import { test } from "node:test";
import { hostOf, planOf, refusalOf, spec, stackWith, vault } from "./support.ts";

const connectionOf = async (files) => (await hostOf("", files)).connection;
const variables = (text) => ({ "inventory/host_vars/web1.yml": text });

const CONFIG = `[defaults]
remote_user = cfg
remote_port = 2200
private_key_file = keys/id
host_key_checking = False
[ssh_connection]
ssh_common_args = -o 'ProxyCommand=ssh -W %h:%p jump'
[privilege_escalation]
become = yes
`;

test("with no settings, ssh's own config decides and host keys are checked", async () => {
  assert.deepEqual(await connectionOf({}), { type: "ssh", address: "web1", sshArgs: [], become: false });
});

test("ansible.cfg's settings are honoured", async () => {
  assert.deepEqual(await connectionOf({ "ansible.cfg": CONFIG }), {
    type: "ssh",
    address: "web1",
    port: 2200,
    user: "cfg",
    privateKeyFile: "keys/id",
    sshArgs: ["-o", "StrictHostKeyChecking=no", "-o", "ProxyCommand=ssh -W %h:%p jump"],
    become: true,
  });
});

test("a host's variables beat the stack's ssh block, which beats ansible.cfg", async () => {
  const files = { "ansible.cfg": CONFIG, "stacks/prod.yml": stackWith("ssh: { user: stack, become: false }") };
  const { units } = await planOf({
    ...files,
    ...variables("{ ansible_user: '{{ who }}', who: own, ansible_host: '::1', ansible_become: yes }"),
    "specs/api.yml": spec(),
  });
  const seen = units[0].hosts.map(({ connection: { address, user, become } }) => [address, user, become]);
  assert.deepEqual(seen, [
    ["::1", "own", true],
    ["web2", "stack", false],
  ]);
});

test("a become password is secret", async () => {
  const connection = await connectionOf(
    variables(`ansible_connection: local\nansible_become: true\nansible_become_password: ${vault("pw")}`),
  );
  assert.deepEqual([connection.type, connection.becomePassword], ["local", { text: "pw", secrets: [[0, 2]] }]);
});

const REFUSED = {
  "ansible_host: -oProxyCommand=x": /ansible_host is refused/,
  "ansible_user: 'a b'": /ansible_user is refused/,
  "ansible_port: ssh": /ansible_port must be a port/,
  "ansible_connection: winrm": /ansible_connection must be ssh or local/,
  "ansible_become_method: su\nansible_become: true": /ansible_become_method must be sudo/,
  'ansible_ssh_common_args: "-o \'open"': /each quote closed/,
};

for (const [text, reason] of Object.entries(REFUSED)) {
  test(`${text.split("\n")[0]} is refused with its place, but not offline`, async () => {
    const files = { ...variables(text), "specs/api.yml": spec() };
    const message = await refusalOf(planOf(files));
    assert.match(message, reason);
    assert.match(message, /^inventory\/host_vars\/web1\.yml:1/);
    assert.equal((await planOf(files, { offline: true })).units.length, 1);
  });
}

test("a host whose name could leave a folder is refused", async () => {
  const files = {
    "inventory/hosts": undefined,
    "inventory/hosts.yml": "web: { hosts: { ../up: } }",
    "specs/api.yml": spec(),
  };
  assert.match(await refusalOf(planOf(files, { offline: true })), /"\.\.\/up" is not a valid host name/);
});
