import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, specwave, tempProject, writeFiles } from "../../support/project.ts";
import { pulumiPath } from "../../support/pulumi.ts";
import { exists, pidsOf, startHosts, stopHosts } from "../../support/services.ts";
import { requires } from "../../support/tools.ts";

/** A test host has a network of its own. This leads a port of this machine's loopback to its port 8080. */
async function expose(host) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `127.0.0.1:${server.address().port}`;
  await once(server.close(), "close");
  await host.write(
    "/run/units/relay.socket",
    `[Socket]\nListenStream=${address}\nNetworkNamespacePath=/run/outer-network\n`,
  );
  await host.write(
    "/run/units/relay.service",
    "[Service]\nExecStart=/lib/systemd/systemd-socket-proxyd 127.0.0.1:8080\n",
  );
  await host.run("systemctl daemon-reload; systemctl start relay.socket");
  return `${host.name}=${address}`;
}

describe("examples/load-balancer", { ...needsHost, ...requires("pulumi", "curl") }, () => {
  const root = tempProject();
  let [hosts, balancer, url] = [];

  before(async () => {
    hosts = await startHosts(2);
    cpSync(join(ROOT, "examples/load-balancer"), root, { recursive: true });
    balancer = spawn(process.execPath, ["balancer.mjs", "0", "0", ...(await Promise.all(hosts.map(expose)))], {
      cwd: root,
    });
    const [port, admin] = String(await once(balancer.stdout, "data")).match(/\d+/g);
    url = `http://127.0.0.1:${port}/`;
    writeFiles(root, {
      "inventory/hosts": `[web]\n${hosts.map(({ inventoryLine }) => `${inventoryLine}\n`).join("")}`,
      "inventory/group_vars/web.yml": `balancer: http://127.0.0.1:${admin}\n`,
    });
  });
  after(() => {
    balancer.kill();
    return stopHosts(hosts);
  });

  async function run(line, expected = 0) {
    const { code, stdout, stderr } = await specwave(root, line.split(" "), {
      env: { PATH: pulumiPath(), no_proxy: "127.0.0.1" },
    });
    assert.equal(code, expected, `specwave ${line}:\n${stdout}${stderr}`);
    return stdout + stderr;
  }

  const ask = () =>
    fetch(url).then(
      async (response) => `${response.status} ${(await response.text()).trim()}`,
      (error) => `failed: ${error.cause}`,
    );

  test("it is upgraded, meets a bad version, rolls back and is renamed, and no request fails", async () => {
    for (const version of ["2.0", "3.0-broken"]) execFileSync(join(root, "pack.sh"), [version]);
    await run("up --yes");
    const answers = [];
    let isAsking = true;
    const client = (async () => {
      for (; isAsking; await sleep(10)) answers.push(await ask());
    })();
    async function expectServed(version) {
      const seen = new Set();
      while (seen.size < 2) seen.add(await ask());
      assert.deepEqual([...seen].sort(), [`200 ${version} on web1`, `200 ${version} on web2`]);
    }
    try {
      await run("up --yes -e version=2.0");
      await expectServed("2.0");
      assert.match(await run("up --yes -e version=3.0-broken", 1), /back on the last good revision: web1/);
      await expectServed("2.0");
      await run("rollback hello --yes");
      await expectServed("1.0");

      await run("hold hello --reason incident");
      appendFileSync(join(root, "specs/hello.yml"), "  name: greeter\n  renamed_from: hello\n");
      assert.match(await run("up --yes"), /held +service greeter +it is held/);
      await run("unhold hello");
      assert.match(await run("up --yes"), /renames hello on web1, web2.*renamed +service hello/s);
      await expectServed("1.0");
      assert.match(await run("restart greeter"), /restarted +service greeter +on web1, web2/);
    } finally {
      isAsking = false;
      await client;
    }
    assert.deepEqual(
      answers.filter((answer) => !/^200 [12]\.0 on web[12]$/.test(answer)),
      [],
    );
    assert.ok(answers.length > 100);
    assert.deepEqual([await pidsOf(hosts, "hello"), await exists(hosts[0], "/opt/hello")], [[0, 0], false]);
    assert.match(await run("history greeter"), /1\.0.*2\.0.*3\.0-broken.*rollback to 1/s);
    assert.match(await run("logs greeter -n 1 --limit web2"), /^\[web2\] .*"GET \/ HTTP\/1.1" 200 -\n$/);
    await run("diff --detailed-exitcode");
  });
});
