import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import {
  commandProbe,
  Deployed,
  exists,
  marked,
  pidOf,
  pidsOf,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
  versionsOn,
} from "../../support/services.ts";

describe("rollouts", needsHost, () => {
  let hosts;
  before(async () => (hosts = await startHosts(4)));
  after(() => stopHosts(hosts));

  test("a service runs as its own system user, enabled, and a second apply restarts nothing", async () => {
    const [host] = hosts;
    const service = plannedService("first", [host], { secrets: "TOKEN=t\n" });
    const first = new Deployed();
    await first.up(service);
    const pid = await pidOf(host, "first");
    assert.equal(await host.run(`stat -c %U /proc/${pid}; systemctl is-enabled first`), "first\nenabled\n");
    assert.ok(Number(await host.run("id -u first")) < 1000);
    const modes = await host.run("stat -c '%a %U:%G' /etc/first/secrets /var/lib/specwave/services/first/*");
    assert.equal(modes, "640 root:first\n600 root:root\n600 root:root\n");
    const steps = first.last.events.filter(({ outcome }) => outcome === "ok").map(({ step }) => step);
    assert.deepEqual(steps, ["record", "user", "files", "restart", "probe", "commit"]);

    assert.deepEqual(await first.owed(service), []);
    await first.up(service, { refresh: true });
    assert.equal(await pidOf(host, "first"), pid);
    assert.deepEqual(await first.history(), ["1 deployed"]);
  });

  test("only the hosts whose files changed are restarted", async () => {
    const one = new Deployed();
    await one.up(plannedService("one", hosts, { serial: "100%" }));
    await one.up(plannedService("one", hosts, { env: ({ name }) => (name === "web3" ? "V=2\n" : "V=1\n") }));
    assert.deepEqual(one.hostsAt("restart"), ["web3"]);
    assert.deepEqual(await versionsOn(hosts, "one"), ["1", "1", "2", "1"]);
  });

  test("a batch ends before the next begins, and a share is rounded down", async () => {
    const batched = new Deployed();
    await batched.up(plannedService("batched", hosts, { serial: "70%" }));
    const order = batched.last.events
      .filter(
        ({ step, outcome }) => (step === "record" && outcome === "started") || (step === "commit" && outcome === "ok"),
      )
      .map(({ step }) => step);
    assert.deepEqual(order, ["record", "record", "commit", "commit", "record", "record", "commit", "commit"]);
  });

  test("a canary goes to one of four hosts, three are pending, and the next apply restarts just those", async () => {
    const canary = new Deployed();
    await canary.up(plannedService("canary", hosts, { serial: 4 }));
    const next = plannedService("canary", hosts, { env: "V=2\n", serial: 4 });
    assert.deepEqual(await canary.owed(next), [], "an edit speaks for itself");
    await canary.up(next, { limit: ["web2"] });
    assert.deepEqual(await versionsOn(hosts, "canary"), ["1", "2", "1", "1"]);
    const status = await canary.status();
    assert.equal(status.state, "pending");
    assert.deepEqual(
      status.hosts.map(({ state, version, health }) => `${state} ${version} ${health}`),
      ["pending revision 1 healthy", "deployed revision 2 healthy", ...Array(2).fill("pending revision 1 healthy")],
    );
    assert.deepEqual(await canary.owed(next), ["web1, web3, web4: pending"]);

    await canary.up(next, { limit: ["web3"] });
    await canary.up(next);
    assert.deepEqual(canary.hostsAt("restart").sort(), ["web1", "web4"]);
    assert.deepEqual(await versionsOn(hosts, "canary"), ["2", "2", "2", "2"]);
    assert.deepEqual(await canary.history(), ["1 deployed", "2 deployed"]);
  });

  test("a canary that is taken back leaves no host pending", async () => {
    const pair = hosts.slice(0, 2);
    const doubted = new Deployed();
    await doubted.up(plannedService("doubted", pair));
    for (const env of ["V=2\n", "V=1\n"])
      await doubted.up(plannedService("doubted", pair, { env }), { limit: ["web1"] });
    assert.equal((await doubted.status()).state, "deployed");
  });

  test("a failed probe stops after the first batch, which gets its files back; the rest are never touched", async () => {
    const shaky = new Deployed();
    await shaky.up(plannedService("shaky", hosts, { serial: 4 }));
    const untouched = await pidsOf(hosts.slice(2), "shaky");
    const files = [plannedFile("/etc/shaky/new.conf", "new")];
    const bad = plannedService("shaky", hosts, { env: "V=2\nBROKEN=1\n", serial: 2, files });
    await assert.rejects(
      shaky.up(bad),
      /web1: the probe failed \(exit 1\)\nweb2: the probe failed.*back on the last good revision: web1, web2\n {2}not touched: web3, web4/s,
    );

    assert.deepEqual(await versionsOn(hosts, "shaky"), ["1", "1", "1", "1"]);
    assert.equal(await hosts[0].run("ls -A /etc/shaky; cat /etc/shaky/environment"), "environment\nV=1\n");
    assert.deepEqual(await pidsOf(hosts.slice(2), "shaky"), untouched);
    assert.deepEqual(shaky.hostsAt("record").toSorted(), ["web1", "web2"]);
    assert.deepEqual(
      (await shaky.status()).hosts.map(({ state }) => state),
      ["failed", "failed", "pending", "pending"],
    );
    assert.deepEqual(await shaky.history(), ["1 deployed", "2 failed on web1, web2"]);

    const restored = await pidsOf(hosts, "shaky");
    await shaky.up(plannedService("shaky", hosts));
    assert.deepEqual(await pidsOf(hosts, "shaky"), restored);
    assert.equal((await shaky.status()).state, "deployed");
  });

  test("a host that passed its probe is restored with the rest of its batch", async () => {
    const pair = hosts.slice(0, 2);
    const half = new Deployed();
    await half.up(plannedService("half", pair, { serial: 2 }));
    const env = ({ name }) => (name === "web2" ? "V=2\nBROKEN=1\n" : "V=2\n");
    await assert.rejects(half.up(plannedService("half", pair, { serial: 2, env })), /web2: the probe failed/);
    assert.deepEqual(await versionsOn(pair, "half"), ["1", "1"]);
  });

  test("a restart that is owed survives a failure between the file and the restart, and a lost state", async () => {
    const [host] = hosts;
    const owing = new Deployed();
    await owing.up(plannedService("owing", [host]));
    const next = plannedService("owing", [host], {
      env: "V=2\n",
      beforeRestart: "test -e /tmp/go",
      autoRollback: false,
    });
    await assert.rejects(owing.up(next), /cannot run before_restart \(exit 1\)/);
    assert.equal(await host.run("touch /tmp/go; cat /etc/owing/environment"), "V=2\n");
    assert.deepEqual(await versionsOn([host], "owing"), ["1"]);
    await new Deployed().up(next);
    assert.deepEqual(await versionsOn([host], "owing"), ["2"]);
  });

  test("before_restart sees the new environment, and its failure leaves the old process running", async () => {
    const [host] = hosts;
    const beforeRestart = 'echo "$V" >>/tmp/migrations; [ "$V" != 3 ]';
    const migrated = new Deployed();
    for (const env of ["V=1\n", "V=1\n", 'V="2"\n']) {
      await migrated.up(plannedService("migrated", [host], { env, beforeRestart }));
    }
    const pid = await pidOf(host, "migrated");
    await assert.rejects(migrated.up(plannedService("migrated", [host], { env: "V=3\n", beforeRestart })));
    assert.equal(await host.run("cat /tmp/migrations /etc/migrated/environment"), '1\n2\n3\nV="2"\n');
    assert.equal(await pidOf(host, "migrated"), pid);
  });

  test("an edited unit takes effect, also when the run that wrote it failed before the restart", async () => {
    const [host] = hosts;
    const running = (seconds, more) => plannedService("edited", [host], { start: `/bin/sleep ${seconds}`, ...more });
    const commandLine = async () => host.run(`cat /proc/${await pidOf(host, "edited")}/cmdline`);
    const edited = new Deployed();
    await edited.up(running(1000));
    await edited.up(running(2000));
    assert.match(await commandLine(), /2000/);
    await assert.rejects(edited.up(running(3000, { beforeRestart: "false", autoRollback: false })));
    await edited.up(running(3000));
    assert.match(await commandLine(), /3000/);
  });

  test("a new probe or file mode restarts nothing", async () => {
    const [host] = hosts;
    const calm = new Deployed();
    await calm.up(plannedService("calm", [host], { files: [plannedFile("/etc/calm/a", "a")] }));
    const pid = await pidOf(host, "calm");
    const files = [plannedFile("/etc/calm/a", "a", { mode: "0600", owner: "calm" })];
    await calm.up(plannedService("calm", [host], { files, probe: commandProbe("true") }));
    assert.equal(await host.run("stat -c '%a %U' /etc/calm/a"), "600 calm\n");
    assert.equal(await pidOf(host, "calm"), pid);
  });

  test("with no probe, a program that crashes at once fails the rollout and its log is shown", async () => {
    const start = "/bin/sh -c 'echo no such database; exit 3'";
    await assert.rejects(
      new Deployed().up(plannedService("crashing", [hosts[0]], { start, probe: null })),
      /web1: (crashing.service is failed|cannot restart crashing.service)\n.*log: no such database/s,
    );
  });

  test("http and tcp probes run on the host, with curl or wget", async () => {
    const host = hosts[3];
    const server = "require('http').createServer((q, s) => s.writeHead(q.url === '/ok?a=%22b%20c' ? 200 : 500).end())";
    await host.write("/srv/web.js", `${server}.listen(8080)`);
    const timing = { host: "127.0.0.1", port: 8080, tries: 100, intervalSeconds: 0.3, timeoutSeconds: 30 };
    const withProbe = (probe) => plannedService("web", [host], { start: `${process.execPath} /srv/web.js`, probe });
    const web = new Deployed();
    await web.up(withProbe({ ...timing, type: "tcp" }));
    await assert.rejects(web.up(withProbe({ ...timing, type: "tcp", port: 8081, tries: 1 })), /Connection refused/);
    for (const then of ["rm /usr/bin/curl", "rm /usr/bin/wget"]) {
      await web.up(withProbe({ ...timing, type: "http", path: marked('/ok?a="b c'), tries: 2 }));
      await assert.rejects(web.up(withProbe({ ...timing, type: "http", path: marked("/bad"), tries: 2 })), /500/);
      await host.run(then);
    }
    assert.match((await web.status()).hosts[0].health, /probe failed/);
  });

  test("a probe that hangs is cut off", async () => {
    const probe = { ...commandProbe("sleep 1000"), timeoutSeconds: 0.2 };
    await assert.rejects(new Deployed().up(plannedService("hanging", [hosts[0]], { probe })), /the probe timed out/);
  });

  test("files for another group arrive there alone, and are taken back when they go elsewhere", async () => {
    const service = plannedService("scraped", [hosts[0]]);
    const sendingTo = ({ name, connection }) => {
      const files = [plannedFile("/etc/prometheus/targets/scraped.json", "[]")];
      return { ...service, hosts: [{ name, connection, packages: [], files }, ...service.hosts] };
    };
    const scraped = new Deployed();
    await scraped.up(sendingTo(hosts[1]));
    assert.deepEqual(scraped.hostsAt("files"), ["web1", "web2"]);
    assert.equal(await hosts[1].run("cat /etc/prometheus/targets/scraped.json; ! id scraped 2>/dev/null"), "[]");

    assert.deepEqual(serviceHandler.removals(sendingTo(hosts[2]), scraped.state), ["host web2"]);
    await scraped.up(sendingTo(hosts[2]));
    assert.deepEqual(scraped.hostsAt("restart"), []);
    assert.equal(await exists(hosts[1], "/etc/prometheus/targets/scraped.json"), false);
    assert.equal(await exists(hosts[2], "/etc/prometheus/targets/scraped.json"), true);
  });

  test("a service that becomes a command-line tool loses its unit and keeps its files", async () => {
    const [host] = hosts;
    const service = plannedService("tool", [host]);
    const tool = new Deployed();
    await tool.up(service);
    const cli = { ...service.hosts[0], unit: undefined, probe: undefined, files: service.hosts[0].files.slice(0, 1) };
    await tool.up({ ...service, hosts: [cli] });
    assert.equal(await pidOf(host, "tool"), 0);
    assert.equal(await host.run("find /etc/systemd/system /etc/tool/* -path '*tool*'"), "/etc/tool/environment\n");
  });

  test("Ctrl-C stops between steps, says so, and the next apply finishes the rollout", async () => {
    const pair = hosts.slice(0, 2);
    const halted = new Deployed();
    await halted.up(plannedService("halted", pair, { serial: 2 }));
    const next = plannedService("halted", pair, { env: "V=2\n" });
    const stop = new AbortController();
    const onEvent = ({ step, outcome }) => step === "files" && outcome === "ok" && stop.abort();
    await assert.rejects(halted.up(next, { signal: stop.signal, onEvent }), /web1: interrupted/);
    assert.deepEqual(await halted.history(), ["1 deployed", "2 interrupted on web1"]);
    await halted.up(next);
    assert.deepEqual(await versionsOn(pair, "halted"), ["2", "2"]);
    assert.deepEqual(await halted.history(), ["1 deployed", "2 deployed"]);
  });
});
