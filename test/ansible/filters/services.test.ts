import assert from "node:assert/strict";
import { test } from "node:test";
import { engineWith, failure, RELEASES, scopeOf } from "../templates/support.ts";

const HOSTS = `
web:
  hosts:
    a: { ansible_host: 192.0.2.1, rack: r1, id: 1 }
    b: { ansible_host: "2001:db8::2", id: 2 }
    c: { id: 3 }
`;

for (const ansible of RELEASES) {
  const render = async (template) => (await engineWith({ "hosts.yml": HOSTS }, { ansible })).render(template);

  test(`hosts_addrs falls back to a host's name, and hosts_port brackets IPv6, under ${ansible}`, async () => {
    const peers = await render("{{ groups.web | hosts_addrs(hostvars) | hosts_port(80) | join(' ') }}");
    assert.equal(peers, "192.0.2.1:80 [2001:db8::2]:80 c:80");
    assert.equal(await render("{{ groups.web | hosts_addrs(hostvars, attr='rack') | join(' ') }}"), "r1 b c");
  });

  test(`each_hostvars feeds keep_attribute and each_format, under ${ansible}`, async () => {
    const hosts = "groups.web | each_hostvars(hostvars)";
    assert.equal(await render(`{{ ${hosts} | keep_attribute('id') | sum }}`), "6");
    assert.equal(
      await render(`{{ ${hosts} | each_format('{inventory_hostname}={id:02}') | join(',') }}`),
      "a=01,b=02,c=03",
    );
    await assert.rejects(render(`{{ ${hosts} | keep_attribute('rack') }}`), /an item has no key 'rack'/);
    await assert.rejects(render("{{ ['gone'] | hosts_addrs(hostvars) }}"), /the inventory has no host 'gone'/);
  });

  test(`set_flags keeps the map's order, drops false and null, and repeats a list, under ${ansible}`, () => {
    const scope = scopeOf("flags: { z: 0, quiet: true, a: false, b: null, peer: [x, y], empty: '' }", { ansible });
    assert.equal(scope.renderText("{{ flags | set_flags }}").text, "--z=0 --quiet --peer=x --peer=y --empty=");
    assert.equal(scope.renderText("{{ {'k': 1.0} | set_flags('-') }}").text, "-k=1.0");
  });

  test(`vault_base64 encodes the ciphertext without decrypting it, also through an alias, under ${ansible}`, () => {
    const decrypted = [];
    const vars = 'token: !vault |\n  cipher\nalias: "{{ token }}"\nusers: [{ key: "{{ token }}" }]\nplain: x';
    const scope = scopeOf(vars, { ansible, decrypted });
    const encoded = Buffer.from("cipher\n").toString("base64");
    for (const expression of ["alias | vault_base64", "users | map(attribute='key') | map('vault_base64') | first"]) {
      assert.equal(scope.renderText(`{{ ${expression} }}`).text, encoded);
    }
    assert.deepEqual(decrypted, []);
    assert.match(failure(() => scope.renderText("{{ plain | vault_base64 }}")).message, /takes an inline !vault value/);
  });
}
