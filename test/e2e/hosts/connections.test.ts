import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { exec } from "../../../src/core/exec.ts";
import { rememberHidden } from "../../../src/core/redact.ts";
import { secretText } from "../../../src/core/secret.ts";
import { sshCommand, sshEnvironment } from "../../../src/model/ssh.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import { tempProject } from "../../support/project.ts";
import {
  Deployed,
  exists,
  handlerContext,
  pidOf,
  plannedService,
  startHosts,
  stopHosts,
  versionsOn,
} from "../../support/services.ts";
import { requires } from "../../support/tools.ts";
import { until } from "../deploy/project.ts";

describe("reaching hosts", { ...needsHost, ...requires("sudo") }, () => {
  let hosts;
  let host;
  before(async () => {
    hosts = await startHosts(2);
    [host] = hosts;
  });
  afterEach(() => serviceHandler.close());
  after(() => stopHosts(hosts));

  const takeDown = async (target) => {
    await target.run("systemctl stop sshd.socket");
    serviceHandler.close();
  };
  const bringBack = async (target) => {
    await target.run("systemctl start sshd.socket");
    serviceHandler.close();
  };

  test("twelve services share one connection", async () => {
    const accepted = async () => Number(await host.run("systemctl show -p NAccepted --value sshd.socket"));
    const start = await accepted();
    const names = Array.from({ length: 12 }, (_, index) => `many${index}`);
    await Promise.all(names.map((name) => new Deployed().up(plannedService(name, [host]))));
    assert.equal((await accepted()) - start, 1);
    assert.equal(await host.run(`systemctl is-active ${names.join(" ")}`), "active\n".repeat(12));
  });

  test("an address, a port and a user that are secret Outputs reach ssh on no command line", async () => {
    const { connection } = plannedService("unlisted", [host]).hosts[0];
    // No other test spells the address so. The user's own config must see the real one, as it chooses the user.
    const address = "127.0.1";
    const cwd = tempProject({ config: `Host ${host.address}\n  User root\nHost *\n  User nobody\n` });
    const sshArgs = [...connection.sshArgs, "-F", "config"];
    rememberHidden(address);
    for (const user of [undefined, "root"]) {
      const hidden = { ...connection, address, user, sshArgs };
      const [program, ...args] = sshCommand(hidden);
      assert.doesNotMatch(args.join(" "), new RegExp(`127\\.0\\.1|\\b(${host.port}|root)\\b(?!/)`));
      const env = { ...sshEnvironment(hidden), TMPDIR: cwd };
      const { stdout, stderr } = await exec(program, [...args, "id -un"], { cwd, env });
      assert.equal(stdout, "root\n", stderr);
    }
    await until("ssh's settings are gone", () => readdirSync(cwd).length === 1);
  });

  test("a host whose key has changed is refused before anything is sent", async () => {
    const impostor = await startHost({ name: "impostor" });
    try {
      await impostor.run("rm /etc/ssh/host_key; ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/host_key");
      const known = readFileSync(impostor.knownHostsFile, "utf8");
      await assert.rejects(new Deployed().up(plannedService("keyed", [impostor])), /impostor is refused: its host key/);
      assert.equal(readFileSync(impostor.knownHostsFile, "utf8"), known);

      writeFileSync(impostor.knownHostsFile, "");
      serviceHandler.close();
      await assert.rejects(new Deployed().up(plannedService("keyed", [impostor])), /its host key is unknown/);
      assert.equal(await impostor.run("ls -A /var/lib/specwave; ! id keyed 2>/dev/null"), "");
    } finally {
      await impostor.stop();
    }
  });

  test("a name from the user's ssh config, and a key relative to the project, are honoured", async () => {
    const config = `Host alias\n HostName ${host.address}\n Port ${host.port}\n User root\n`;
    const root = tempProject({ "ssh.config": config });
    writeFileSync(join(root, "key"), readFileSync(host.keyFile), { mode: 0o600 });
    const sshArgs = host.connection.sshArgs.with(1, "ssh.config");
    const connection = { address: "alias", port: undefined, user: undefined, privateKeyFile: "key", sshArgs };
    await new Deployed().up(plannedService("aliased", [host], { connection }), { root });
    assert.deepEqual(await versionsOn([host], "aliased"), ["1"]);
    assert.deepEqual(readdirSync(root).sort(), ["key", "ssh.config"]);
  });

  test("a new user, through sudo, changes no view and restarts nothing", async () => {
    const asRoot = plannedService("moved", [host]);
    const asDeploy = plannedService("moved", [host], { connection: { user: "deploy", become: true } });
    const moved = new Deployed();
    await moved.up(asRoot);
    const pid = await pidOf(host, "moved");
    assert.deepEqual(await serviceHandler.digestInputs(asDeploy), await serviceHandler.digestInputs(asRoot));
    await moved.up(asDeploy);
    assert.equal(await pidOf(host, "moved"), pid);
    assert.equal(moved.state.hosts[0].connection.user, "deploy");
    assert.deepEqual(await moved.owed(asDeploy), []);
  });

  test("a user who is not root is told to become", async () => {
    const service = plannedService("plain", [host], { connection: { user: "deploy" } });
    await assert.rejects(new Deployed().up(service), /cannot become root\n {2}deploy is not root.*ansible_become/s);
  });

  test("sudo gets its password only when it asks, and the state keeps it apart", async () => {
    const password = `p'a"s$s \`w\` é`;
    await host.run("useradd -m -s /bin/bash admin; echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin");
    await host.run("chpasswd", `admin:${password}\n`);
    const as = (user, text) =>
      plannedService("guarded", [host], {
        connection: { user, become: true, becomePassword: text && secretText(text) },
      });
    const guarded = new Deployed();
    await assert.rejects(guarded.up(as("admin")), /a password is required.*ansible_become_password/s);
    await assert.rejects(guarded.up(as("admin", "wrong-one")), /cannot become root.*incorrect password/s);
    await guarded.up(as("deploy", "touch /tmp/ran"));
    assert.equal(await exists(host, "/tmp/ran"), false);

    await guarded.up(as("admin", password));
    const { secrets, ...inClear } = guarded.state;
    assert.deepEqual(secrets, { web1: password });
    assert.doesNotMatch(JSON.stringify(inClear), /é/);
    serviceHandler.close();
    await guarded.down();
    assert.equal(await pidOf(host, "guarded"), 0);
  });

  test("an unreachable host stops the rollout before any change; skipped, it catches up later", async () => {
    const spotty = new Deployed();
    await spotty.up(plannedService("spotty", hosts));
    const next = plannedService("spotty", hosts, { env: "V=2\n" });
    await takeDown(hosts[1]);
    await assert.rejects(spotty.up(next), /web2 is unreachable.*Connection refused.*--skip-unreachable/s);
    assert.equal(await host.run("cat /etc/spotty/environment"), "V=1\n");

    await spotty.up(next, { skipUnreachable: true });
    assert.deepEqual(await versionsOn(hosts, "spotty"), ["2", "1"]);
    assert.deepEqual(await spotty.owed(next), ["web2: pending"]);
    assert.deepEqual(
      (await spotty.status()).hosts.map(({ state }) => state),
      ["deployed", "unreachable"],
    );
    const { notChecked } = await serviceHandler.effects(next, undefined, { before: {}, after: {} }, handlerContext());
    assert.match(notChecked.join(), /host web2: it is unreachable/);

    await bringBack(hosts[1]);
    await spotty.up(next);
    assert.deepEqual(spotty.hostsAt("restart"), ["web2"]);
    assert.deepEqual(await spotty.history(), ["1 deployed", "2 deployed"]);
  });

  test("a host that is gone gives an early error that names `forget`, which works", async () => {
    const shrunk = new Deployed();
    await shrunk.up(plannedService("shrunk", hosts));
    await takeDown(hosts[1]);
    const next = plannedService("shrunk", [host], { env: "V=2\n" });
    await assert.rejects(shrunk.up(next), /specwave forget --host web2/);
    await assert.rejects(shrunk.down(), /specwave forget --host web2/);
    assert.deepEqual(await versionsOn([host], "shrunk"), ["1"]);

    await shrunk.forget("web2");
    assert.deepEqual(serviceHandler.removals(next, shrunk.state), []);
    await shrunk.up(next);
    assert.deepEqual(await versionsOn(hosts, "shrunk"), ["2", "1"]);
    await bringBack(hosts[1]);
  });
});
