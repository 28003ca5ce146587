import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Host } from "../../../src/hosts/host.ts";
import { exclusively, sh } from "../../../src/hosts/script.ts";
import { PartialFailure } from "../../../src/model/handler.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import {
  commandProbe,
  Deployed,
  exists,
  handlerContext,
  pidOf,
  pidsOf,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
  versionsOn,
} from "../../support/services.ts";

const tcpProbe = (port, host = "127.0.0.1") => ({
  type: "tcp",
  host,
  port,
  tries: 3,
  intervalSeconds: 1,
  timeoutSeconds: 5,
});
const LISTEN = "require('net').createServer().listen(process.argv[3], process.argv[2])\n";
const listen = (port, address = "127.0.0.1", title = "listener") =>
  `${process.execPath} --title=${title} /opt/listen.cjs ${address} ${port}`;
/** It dies as soon as the file appears that its environment names. */
const MORTAL = "/bin/sh -c 'while [ ! -e \"$$FATE\" ]; do sleep 0.05; done; exit 1'";

describe("health, ownership and shared files", needsHost, () => {
  let hosts;
  before(async () => {
    hosts = await startHosts(2);
    await hosts[0].run(`mkdir -p /opt; cat >/opt/listen.cjs <<'END'\n${LISTEN}END`);
  });
  after(() => stopHosts(hosts));

  const up = (name, options) => new Deployed().up(plannedService(name, [hosts[0]], options));

  test("a probe passes for the service's child, and not for another process on its port", async () => {
    const port = 8001;
    await up("holder", { start: `/bin/sh -c '${listen(port)}; true'`, probe: tcpProbe(port) });
    await assert.rejects(
      up("squatter", { start: listen(port, "127.0.0.2"), probe: { ...tcpProbe(port, "localhost"), tries: 1 } }),
      /port \d+ is answered by listener \(pid \d+, holder\.service\), not by squatter\.service/,
    );
  });

  test("a probe may be answered by a socket unit or a container's proxy", async () => {
    const [activated, proxied] = [8002, 8003];
    await hosts[0].run(`printf '[Socket]\\nListenStream=127.0.0.1:${activated}\\nAccept=yes\\n' >/etc/systemd/system/each.socket
      printf '[Service]\\nExecStart=/bin/true\\n' >/etc/systemd/system/each@.service
      systemctl daemon-reload; systemctl start each.socket
      systemd-run --quiet ${listen(proxied, "127.0.0.1", "docker-proxy")}`);
    await up("activated", { probe: tcpProbe(activated) });
    await up("proxied", { probe: tcpProbe(proxied) });
    assert.notEqual(await pidOf(hosts[0], "proxied"), 0);
  });

  const mortal = (name, version, options) =>
    plannedService(name, hosts, { start: MORTAL, env: `V=${version}\nFATE=/run/${name}-${version}\n`, ...options });

  test("by default the first batch of several must stay up, or the next is not touched", async () => {
    const app = new Deployed();
    await app.up(mortal("brief", 1));
    const onEvent = ({ step, outcome }) =>
      step === "stable" && outcome === "started" && hosts[0].run("sleep 1.2; touch /run/brief-2");
    await assert.rejects(
      app.up(mortal("brief", 2, { stableSeconds: undefined }), { onEvent }),
      /web1: it did not stay healthy for 5s: brief\.service is failed[\s\S]*not touched: web2/,
    );
    assert.deepEqual(await versionsOn(hosts, "brief"), ["1", "1"]);
  });

  test("a batch that dies while a later one is updated is restored, and the later one with it", async () => {
    const app = new Deployed();
    await app.up(mortal("late", 1));
    const onEvent = ({ step, host }) => step === "record" && host === "web2" && hosts[0].run("touch /run/late-2");
    await assert.rejects(
      app.up(mortal("late", 2, { stableSeconds: 0.3 }), { onEvent }),
      /web1: it is no longer healthy/,
    );
    assert.deepEqual(await versionsOn(hosts, "late"), ["1", "1"]);
  });

  test("a crash between two looks fails the rollout, and status calls a crash loop failed", async () => {
    const service = plannedService("loop", [hosts[0]], { start: "/bin/sh -c 'sleep 0.7; exit 1'", stableSeconds: 1 });
    await hosts[0].run(`mkdir /etc/systemd/system/loop.service.d
      printf '[Unit]\\nStartLimitIntervalSec=0\\n[Service]\\nRestart=always\\nRestartSec=0\\n' >/etc/systemd/system/loop.service.d/r.conf`);
    await assert.rejects(new Deployed().up(service), /did not stay healthy for 1s: loop\.service crashed/);
    const app = new Deployed();
    await app.up({ ...service, stableSeconds: 0 });
    while (Number(await hosts[0].run("systemctl show -p NRestarts --value loop")) < 2) await sleep(200);
    const { state, hosts: rows } = await app.status();
    await app.down();
    assert.equal(state, "failed");
    assert.match(rows[0].health, /crash loop/);
  });

  test("a rollback that a host has no revision for fails, and leaves that host pending", async () => {
    const app = new Deployed();
    await app.up(plannedService("grown", [hosts[0]]));
    await app.up(plannedService("grown", hosts, { env: "V=2\n" }));
    await assert.rejects(
      app.rollback(),
      (error) => error instanceof PartialFailure && /web2 has nothing as old/.test(error.message),
    );
    assert.deepEqual(await versionsOn(hosts, "grown"), ["1", "2"]);
    assert.deepEqual(
      (await app.status()).hosts.map(({ state }) => state),
      ["deployed", "pending"],
    );
  });

  test("what another stack deployed is not taken unasked, even when it is equal", async () => {
    const files = [plannedFile("/etc/theirs.conf", "a")];
    const service = plannedService("theirs", [hosts[0]], { files });
    await new Deployed().up(service);
    const owner = "shop/stg/service:theirs";
    const { ours, foreign } = await serviceHandler.findExisting(service, handlerContext({ owner }));
    assert.deepEqual({ ours, foreign }, { ours: false, foreign: true });
    await assert.rejects(new Deployed(owner).up(service), /deployed already, by another stack/);
    await assert.rejects(
      new Deployed(owner).apply(service),
      /would take over what shop\/prod\/service:theirs deployed/,
    );
    const rival = plannedService("rival", [hosts[0]], { files: [plannedFile("/etc/theirs.conf", "b")] });
    await assert.rejects(new Deployed(owner).apply(rival), /would change what shop\/prod.*\n.*theirs\.conf differs/);
    await new Deployed(owner).up(service, { adopt: true });
  });

  test("a deferred removal is owed, and making it restarts nothing", async () => {
    const app = new Deployed();
    await app.up(plannedService("leaver", hosts));
    const smaller = plannedService("leaver", [hosts[0]], { env: "V=2\n" });
    await app.up(smaller, { deferRemovals: true });
    assert.deepEqual(await versionsOn(hosts, "leaver"), ["2", "1"]);
    assert.deepEqual(await app.owed(smaller), ["web2: to be removed"]);
    const [pid] = await pidsOf(hosts, "leaver");
    await app.up(smaller);
    assert.deepEqual([await pidsOf(hosts, "leaver"), await app.owed(smaller)], [[pid, 0], []]);
  });

  test("a lock on a part of the host is held for as long as its script runs", async () => {
    const host = new Host(hosts[0], handlerContext());
    const script = exclusively("files", sh`flock -n /run/specwave/files true || echo held`);
    assert.match(await host.run("try the lock", script), /held/);
  });

  test("services that ship one file all take it up, and it goes with the last of them", async () => {
    const [host] = hosts;
    const names = ["one", "two", "three"];
    const apps = names.map((name) => new Deployed(`shop/prod/service:${name}`));
    const deploy = (index, text) =>
      apps[index].up(
        plannedService(names[index], [host], {
          files: [plannedFile("/etc/common.conf", text)],
          probe: commandProbe("true"),
        }),
      );
    for (const text of ["a", "b"]) await Promise.all(names.map((_, index) => deploy(index, text)));
    const pid = await pidOf(host, "two");
    await deploy(0, "c");
    await deploy(1, "c");
    assert.notEqual(await pidOf(host, "two"), pid);
    await apps[0].down();
    assert.equal(await host.run("cat /etc/common.conf"), "c");
    await Promise.all([apps[1].down(), apps[2].up(plannedService("three", [host]))]);
    assert.equal(await exists(host, "/etc/common.conf"), false);
  });
});
