import assert from "node:assert/strict";
import { test } from "node:test";
import { fileOf, planOf, spec, stackWith, vault } from "./support.ts";

const FIELDS = `version: "{{ release }}"
exec: { start: "/bin/api {{ conf.path | default('none') }}" }
deploy: { probe: { port: "{{ port }}" } }
secrets: PW={{ password }}
files:
  /etc/api/password: { content: "{{ password }}" }
  /etc/api/peers: { content: "a {% for h in groups.web[:1] %}{{ h }}:{{ port }}{% endfor %} z" }
  /etc/api/self: { content: "{{ lookup('vars', 'inventory_hostname') }}" }`;

/** Every other host has the group's values, so each overlay comes after a host whose results must not be reused. */
const OVERLAYS = [
  "release: '2'",
  "base_port: 81",
  `password: ${vault("hunter2")}`,
  "password: other",
  "conf: { path: own }",
  "tail: null",
].flatMap((overlay) => ["", overlay]);

for (const ansible of ["2.16", "2.20"]) {
  test(`under ${ansible} each host of a service gets what it would get as the only one`, async () => {
    const hosts = OVERLAYS.map((_, index) => `web${index}`);
    const files = {
      "stacks/prod.yml": stackWith(`ansible: "${ansible}"`),
      "inventory/hosts": `[web]\n${hosts.join("\n")}\n`,
      "inventory/group_vars/web.yml":
        "release: '1'\nbase_port: 80\nport: '{{ base_port }}'\npassword: hunter2\ntail: { x: 1 }\n" +
        "conf: { path: usual, other: '{{ tail.x }}' }",
      ...Object.fromEntries(hosts.map((host, index) => [`inventory/host_vars/${host}.yml`, OVERLAYS[index]])),
    };
    const hostsOf = async (group) => {
      const { units } = await planOf({
        ...files,
        "specs/api.yml": spec(FIELDS).replace("group: web", `group: ${group}`),
      });
      return units[0].hosts;
    };
    const together = await hostsOf("web");
    for (const [index, host] of hosts.entries()) assert.deepEqual(together[index], (await hostsOf(host))[0]);
    assert.deepEqual(fileOf(together[5], "/etc/api/password").content.secrets, [[0, 7]]);
  });
}
