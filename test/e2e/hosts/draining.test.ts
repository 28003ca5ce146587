import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { needsHost } from "../../support/hosts.ts";
import { environmentOf, exists, pidOf, pidsOf, startHosts, stopHosts, versionsOn } from "../../support/services.ts";
import { FromSpec, pack, program } from "../../support/spec-project.ts";

describe("the steps around a restart", needsHost, () => {
  let [hosts, host] = [];
  before(async () => ([host] = hosts = await startHosts(2)));
  after(() => stopHosts(hosts));

  /** A load balancer on the second host that only takes notes, and fails while the file `down` exists. */
  function balanced(name, own = hosts) {
    const service = new FromSpec(name, own, `[lb]\n${hosts[1].inventoryLine}\n`);
    const note = (word) => ({
      run: `[ ! -e /tmp/down ] && echo ${word}{{ inventory_hostname }} >>/tmp/${name}.lb`,
      host: "lb",
    });
    const at = (V, more = {}, deploy = {}) => ({
      environments: { V },
      ...more,
      deploy: { drain: note("-"), undrain: note("+"), probe: { command: '[ "$V" != bad ]' }, ...deploy },
    });
    const notes = async () =>
      (await hosts[1].run(`touch /tmp/${name}.lb; echo $(cat /tmp/${name}.lb); rm /tmp/${name}.lb`)).trim();
    return { service, at, notes };
  }

  test("each host is drained for its restart, its restore, its rollback and its removal", async () => {
    const { service: api, at, notes } = balanced("api");
    await api.ship(at("1"));
    await notes();
    await api.ship(at("2", {}, { check: "true", pause: 0.1 }));
    assert.equal(api.steps, "drain files check restart probe undrain pause drain files check restart probe undrain");
    assert.equal(await notes(), "-web1 +web1 -web2 +web2");

    await assert.rejects(api.ship(at("bad")), ({ message }) => !/drained/.test(message));
    assert.equal(await notes(), "-web1 +web1");
    await api.rollback(1);
    assert.deepEqual([await notes(), await versionsOn(hosts, "api")], ["-web1 +web1 -web2 +web2", ["1", "1"]]);

    await api.down();
    assert.deepEqual((await notes()).split(" ").sort(), ["-web1", "-web2"]);
    assert.ok(api.last.notes.includes("web1 is drained for the removal, and stays so"));
  });

  test("a revision from before `drain` was added is drained for its rollback, its restart and its removal", async () => {
    const { service: early, at, notes } = balanced("early", [host]);
    await early.ship({ environments: { V: "1" } });
    await early.ship(at("2"));
    await notes();
    await early.rollback(1);
    assert.deepEqual([await notes(), await versionsOn([host], "early")], ["-web1 +web1", ["1"]]);
    await early.handler.restart(early.state, early.context());
    assert.equal(await notes(), "-web1 +web1");
    await early.down();
    assert.equal(await notes(), "-web1");
  });

  test("a `drain` on the host itself may go without `undrain`, and the run says so", async () => {
    const lone = new FromSpec("lone", [host]);
    for (const V of ["1", "2"]) await lone.ship({ environments: { V }, deploy: { drain: "true" } });
    assert.deepEqual(lone.last.notes, ["web1 was drained, and the spec has no `undrain` to put it back"]);
  });

  test("a rollback keeps the pause of its revision, also one that was set later by itself", async () => {
    const slow = new FromSpec("slow", hosts);
    await slow.ship({ environments: { V: "1" } });
    await slow.ship({ environments: { V: "1" }, deploy: { pause: 0.1 } });
    await slow.ship({ environments: { V: "2" } });
    await slow.rollback();
    assert.equal(slow.steps, "files restart probe pause files restart probe");
    assert.match(slow.view.rollout, /^pause 0.1s$/m);
  });

  test("a host that loses the service and keeps a file is drained first, and stays so until it is back", async () => {
    const { service: edge, at, notes } = balanced("edge");
    const on = (group, content = "1") => at("1", { group, files: { "/etc/edge.peers": { content, hosts: "web" } } });
    await edge.ship(on("web"));
    await notes();
    await edge.ship(on("web1"));
    assert.deepEqual([await notes(), await pidOf(hosts[1], "edge")], ["-web2", 0]);
    assert.ok(edge.last.notes.includes("web2 has lost the service, and stays drained"));
    assert.equal(await edge.diff(on("web1")), undefined);
    await edge.ship(on("web1", "2"));
    assert.equal(await notes(), "-web1 +web1");
    await edge.ship(on("web", "2"));
    assert.equal(await notes(), "+web2");
  });

  test("a failed check or drain restores with no restart", async () => {
    const { service: app, at, notes } = balanced("app", [host]);
    await app.ship(at("1"));
    const pid = await pidOf(host, "app");
    await notes();
    const check = 'echo "no such option $V"; exit 2';
    await assert.rejects(
      app.ship(at("2", {}, { check, auto_rollback: false })),
      /cannot pass its check.*no such option 2/s,
    );
    assert.deepEqual([await host.run("cat /etc/app/environment"), await notes()], ['V="1"\n', "-web1 +web1"]);

    await hosts[1].run("touch /tmp/down");
    await assert.rejects(app.ship(at("2")), /web1: drain failed: web2.*still drained: web1/s);
    await assert.rejects(app.down(), /web1 keeps the service, and may be drained/);
    await hosts[1].run("rm /tmp/down");
    await app.ship(at("1"));
    assert.deepEqual([await pidOf(host, "app"), await notes()], [pid, "+web1"]);
  });

  test("a host that stays unhealthy stays drained, says so, and goes first next time", async () => {
    const { service: web, at, notes } = balanced("web");
    await web.ship(at("1"));
    const second = "{{ 'bad' if inventory_hostname == 'web2' else 2 }}";
    await assert.rejects(web.ship(at(second, {}, { auto_rollback: false })), /still drained: web2/);
    const status = await web.status();
    assert.match(status.detail, /web2: it is still drained/);
    assert.match(status.hosts[1].health, /drained$/);
    await notes();
    await web.ship(at("3"));
    assert.equal(await notes(), "-web2 +web2 -web1 +web1");
  });

  test("a command runs on this machine, or on the host with the service's variables", async () => {
    const near = new FromSpec("near", [host]);
    const deploy = { drain: { run: "echo out >log", host: "local" }, undrain: 'echo "$V" >/tmp/near' };
    await near.ship({ environments: { V: "in" }, deploy });
    assert.deepEqual(
      [readFileSync(join(near.root, "log"), "utf8"), await host.run("cat /tmp/near")],
      ["out\n", "in\n"],
    );
  });

  test("a reload keeps the process and drains nothing, and a bad one is reloaded away", async () => {
    const { service: proxy, at, notes } = balanced("proxy", [host]);
    const exec = { start: "/bin/sleep infinity", reload: "+/bin/cp /etc/proxy/rules /tmp/loaded" };
    const spec = (rules, motd, V = "1") => {
      const files = {
        "/etc/proxy/rules": { content: rules, on_change: "reload" },
        "/etc/proxy/motd": { content: motd, on_change: "none" },
      };
      return at(V, { exec, files }, { probe: { command: "! grep -s bad /tmp/loaded" } });
    };
    await proxy.ship(spec("a", "a"));
    const pid = await pidOf(host, "proxy");
    await notes();
    await proxy.ship(spec("a", "b"));
    assert.equal(proxy.steps, "files probe");
    assert.deepEqual((await proxy.diff(spec("b", "c"))).summary, ["reloads web1"]);
    await proxy.ship(spec("b", "c"));
    assert.deepEqual([proxy.steps, await host.run("cat /tmp/loaded")], ["files reload probe", "b"]);
    await assert.rejects(proxy.ship(spec("bad", "c")), /back on the last good revision/);
    assert.equal(await host.run("cat /tmp/loaded"), "b");
    await proxy.rollback(1);
    assert.deepEqual([await host.run("cat /tmp/loaded"), await pidOf(host, "proxy"), await notes()], ["a", pid, ""]);
    await proxy.ship(spec("c", "c", "2"));
    assert.equal(proxy.steps, "drain files restart probe undrain");
  });

  test("a stopped host gets its files, stays drained and is no drift until someone starts it", async () => {
    const { service: idle, at, notes } = balanced("idle");
    const state = "{{ 'stopped' if inventory_hostname == 'web1' else 'running' }}";
    await idle.ship(at("1"));
    await notes();
    assert.deepEqual((await idle.diff(at("1", { state }))).summary, ["stops web1"]);
    await idle.ship(at("1", { state }));
    assert.deepEqual(
      [idle.steps, await notes(), idle.last.notes],
      ["drain stop", "-web1", ["web1 is stopped, and stays drained"]],
    );
    await idle.ship(at("2", { state }));
    assert.equal(
      await host.run("cat /etc/idle/environment; systemctl show -p ActiveState,UnitFileState --value idle"),
      'V="2"\ninactive\ndisabled\n',
    );
    assert.deepEqual(
      [await idle.diff(at("2", { state })), (await idle.status()).hosts[0].health],
      [undefined, "stopped"],
    );

    await host.run("systemctl start idle");
    assert.match((await idle.status()).detail, /web1: idle.service is running/);
    await idle.ship(at("2", { state }));
    await notes();
    await idle.ship(at("2"));
    assert.deepEqual([await notes(), await versionsOn(hosts, "idle")], ["+web1", ["2", "2"]]);
  });

  test("restart drains and probes in batches, makes no revision, and stops at a failure", async () => {
    const { service: again, at, notes } = balanced("again");
    const spec = at("1", {}, { probe: { command: "[ ! -e /tmp/ill ]" } });
    await again.ship(spec);
    const pids = await pidsOf(hosts, "again");
    await notes();
    await again.handler.restart(again.state, again.context({ limit: ["web2"] }));
    assert.deepEqual(
      (await pidsOf(hosts, "again")).map((pid) => pids.includes(pid)),
      [true, false],
    );
    assert.deepEqual(
      [await notes(), await again.history(), await again.diff(spec)],
      ["-web2 +web2", ["1 deployed"], undefined],
    );

    await host.run("touch /tmp/ill");
    await assert.rejects(
      again.handler.restart(again.state, again.context()),
      /not touched: web2.*still drained: web1/s,
    );
    await host.run("rm /tmp/ill");
    assert.match((await again.diff(spec)).reasons.join(), /web1: drifted \(it is still drained\)/);
    await again.ship(spec);
    assert.equal(await notes(), "-web1 +web1");
  });

  test("a rename that fails starts the old unit again, and one that works takes the history along", async () => {
    const { service: before, at } = balanced("before");
    pack(join(before.root, "1.tgz"), { run: program("1") });
    pack(join(before.root, "2.tgz"), { run: program("2") });
    const shipping = (src, V, more) =>
      at(V, { artifact: { src, strip: 1 }, exec: { start: "/opt/{{ service.name }}/current/run" }, ...more });
    await before.ship(shipping("1.tgz", "ok"));
    await before.ship(shipping("2.tgz", "ok"));
    const later = Object.assign(new FromSpec("later", hosts), { root: before.root });
    const renamed = (V) => shipping("2.tgz", V, { renamed_from: "before" });
    const { summary, notes } = await later.diff(renamed("ok"));
    assert.deepEqual(summary, ["renames before on web1, web2"]);
    assert.match(notes[0], /account changes from before:before to later:later, but its data keeps its owner/);

    await assert.rejects(later.ship(renamed("bad")), /back on the last good revision: web1/);
    assert.deepEqual(await versionsOn(hosts, "before"), ["2", "2"]);
    const traces = (name) =>
      `ls -d /etc/${name} /opt/${name} /etc/systemd/system/${name}.service /etc/systemd/system/*/${name}.service /var/lib/specwave/services/${name} 2>/dev/null || true`;
    for (const each of hosts) assert.equal(await each.run(traces("later")), "");
    assert.equal(await before.diff(shipping("2.tgz", "ok")), undefined);

    await later.ship(renamed("ok"), { limit: ["web1"] });
    assert.equal(later.steps, "artifact files drain stop restart probe undrain rename");
    await assert.rejects(
      before.handler.remove(before.state, before.context({ handedOver: ["web1", "web2"] })),
      /web2: it still has the service/,
    );
    assert.deepEqual((await later.diff(renamed("ok"))).reasons, ["web2: pending"]);
    await later.ship(renamed("ok"));
    for (const each of hosts) assert.equal(await each.run(traces("before")), "");
    assert.deepEqual(await later.history(), ["1 deployed", "2 deployed", "3 failed on web1", "4 deployed"]);
    assert.equal(await later.diff(shipping("2.tgz", "ok")), undefined);

    await later.rollback(1);
    assert.deepEqual([(await environmentOf(host, "before")).V, await exists(host, "/etc/later")], ["1", false]);
  });

  test("a unit that the new name runs is spared when a rename that was given up halfway loses the old name", async () => {
    const [first, second] = [new FromSpec("first", hosts), new FromSpec("second", hosts)];
    await first.ship();
    const deploy = { probe: { command: "[ {{ inventory_hostname }} = web1 ]" } };
    await assert.rejects(second.ship({ renamed_from: "first", deploy }), /updated: web1/);
    await second.ship({}, { adopt: true });
    await first.down();
    assert.deepEqual([(await second.status()).state, await pidsOf(hosts, "first")], ["deployed", [0, 0]]);
  });
});
