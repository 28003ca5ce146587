import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { publishDeb } from "../../../scripts/rig/host-packages.ts";
import { concatText, secretText } from "../../../src/core/secret.ts";
import { RemoteShell } from "../../../src/hosts/shell.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import { tempProject } from "../../support/project.ts";
import {
  exists,
  handlerContext,
  pidsOf,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
  versionsOn,
} from "../../support/services.ts";
import { requires } from "../../support/tools.ts";

/** Takes one service through the handler's calls, in the order of a run. */
class App {
  constructor(name, hosts, options = {}) {
    Object.assign(this, { name, hosts, options, service: plannedService(name, hosts, options) });
  }

  context = (options) => handlerContext({ owner: `shop/prod/service:${this.name}`, ...options });

  edit(options, hosts = this.hosts) {
    this.service = plannedService(this.name, hosts, { ...this.options, ...options });
  }

  /** Reads the hosts. `changed` has the entries that are not as they were applied. */
  async read(options) {
    const result = await serviceHandler.readLive(this.state, this.applied, this.context(options), this.service);
    if (!options?.fresh) this.state = result.state;
    const changed = Object.fromEntries(Object.entries(result.live).filter(([key, text]) => text !== this.applied[key]));
    return { ...result, changed };
  }

  effects = (options) =>
    serviceHandler.effects(this.service, this.state, { before: this.applied ?? {}, after: {} }, this.context(options));

  async apply(options) {
    this.state = await serviceHandler.apply(this.service, this.state, this.context(options));
    this.applied = await serviceHandler.renderSnapshot(this.service, undefined, this.context());
    return this;
  }

  pending = () => serviceHandler.pendingWork(this.service, this.state, this.context());

  async assertClean() {
    const { changed, notChecked } = await this.read();
    assert.deepEqual([changed, notChecked, await this.pending()], [{}, [], []]);
  }
}

describe("the comparison with the hosts", needsHost, () => {
  let hosts;
  let host;
  before(async () => {
    hosts = await startHosts(2);
    [host] = hosts;
  });
  after(() => stopHosts(hosts));

  /** The second host, behind a proxy that fails. */
  const down = () => ({
    ...hosts[1],
    connection: { ...hosts[1].connection, sshArgs: ["-F", "/dev/null", "-o", "ProxyCommand=false"] },
  });

  test("one script reads all the services of a host", async (t) => {
    const apps = await Promise.all(["one", "two", "three"].map((name) => new App(name, [host]).apply()));
    const run = t.mock.method(RemoteShell.prototype, "run");
    await Promise.all(apps.map((app) => app.assertClean()));
    assert.equal(run.mock.callCount(), 1);
  });

  test("a stopped, disabled or masked unit is a line of `deploy`, and is repaired", async () => {
    const app = await new App("off", hosts).apply();
    await hosts[0].run("systemctl disable --quiet --now off");
    await hosts[1].run(
      "systemctl stop off; rm /etc/systemd/system/off.service; systemctl mask -q off; systemctl mask -q --runtime off",
    );
    const { changed } = await app.read();
    assert.deepEqual(Object.keys(changed).sort(), ["/etc/systemd/system/off.service", "deploy"]);
    assert.match(
      changed.deploy,
      /^\[web1\] unit off.service \(stopped, disabled\)\n\[web2\] unit off.service \(stopped, masked\)$/m,
    );
    assert.deepEqual((await app.effects()).summary, ["starts web1, web2"]);
    await app.apply();
    await app.assertClean();
  });

  test("a drop-in made by hand is shown masked and removed, and no other is touched", async () => {
    const folder = "/etc/systemd/system/drop.service.d";
    await host.write(`${folder}/earlier.conf`, "[Service]\nNice=1\n");
    const beforeRestart = `echo '[Service]' >${folder}/hook.conf`;
    const app = await new App("drop", [host], { beforeRestart }).apply();
    await new App("neighbour", [host], { files: [plannedFile(`${folder}/theirs.conf`, "[Service]\n")] }).apply();
    await host.write("/usr/lib/systemd/system/drop.service.d/vendor.conf", "[Service]\n");
    await app.assertClean();

    await host.write(
      `${folder}/override.conf`,
      "[Service]\nNice=5\n# was hunter1\nEnvironment=V=hunter2 \\\n  W=hunter3\n",
    );
    await app.apply({ stateOnly: true, refresh: true });
    const { changed } = await app.read();
    assert.deepEqual(Object.keys(changed), [`${folder}/override.conf`]);
    assert.match(
      changed[`${folder}/override.conf`],
      /\[Service\]\nNice=5\n\[secret \w+\]\nEnvironment=V=\[secret \w+\]\n\[secret \w+\]\n$/,
    );
    assert.deepEqual((await app.effects()).summary, ["restarts web1"]);
    await app.apply();
    assert.equal(
      await host.run(`ls ${folder}; systemctl show -p Nice drop`),
      "earlier.conf\nhook.conf\ntheirs.conf\nNice=1\n",
    );
    await app.assertClean();
  });

  test("with a record that lists no drop-ins, only one that is newer than the record is drift", async () => {
    const app = await new App("aged", [host]).apply();
    await host.write("/etc/systemd/system/aged.service.d/role.conf", "[Service]\n");
    await host.run(`touch -d '1 hour ago' /etc/systemd/system/aged.service.d/role.conf
      cd /var/lib/specwave/services/aged; sed -i 's/,"dropIns":\\[\\]//' record.json; touch -d '1 minute ago' record.json
      ! grep dropIns record.json`);
    await app.assertClean();
    await host.write("/etc/systemd/system/aged.service.d/new.conf", "[Service]\n");
    assert.deepEqual(Object.keys((await app.read()).changed), ["/etc/systemd/system/aged.service.d/new.conf"]);
    await app.apply();
    assert.equal(await host.run("ls /etc/systemd/system/aged.service.d"), "role.conf\n");
    await app.assertClean();
  });

  test("a reinstalled host shows what it lacks, and gets it back", async () => {
    const app = await new App("bare", hosts).apply();
    await hosts[1].run(`systemctl disable --quiet --now bare; userdel bare
      rm -r /etc/bare /var/lib/specwave/services/bare /etc/systemd/system/bare.service; systemctl daemon-reload`);
    const { changed } = await app.read();
    assert.equal(changed["/etc/bare/environment"], "[web1] (root:root 0644)\n[web2] (missing)\n[web1] V=1\n");
    assert.match(changed.deploy, /\[web2\] user bare:bare \(missing\)/);
    assert.deepEqual((await app.effects()).hosts, ["web2"]);
    await app.apply();
    await app.assertClean();
  });

  test(
    "a package that was changed by hand is a line of `deploy`",
    requires("apt-get", "dpkg-scanpackages"),
    async () => {
      for (const version of ["1.0", "2.0"]) await publishDeb(host, { name: "tool", version, files: {} });
      const packages = [{ name: "tool", version: "1.0" }];
      const [app, other] = [
        await new App("packaged", [host], { packages }).apply(),
        await new App("alike", [host], { packages }).apply(),
      ];
      await host.run("apt-get -qq --allow-change-held-packages -y install tool=2.0; apt-mark unhold tool");
      const [{ changed }, seen] = await Promise.all([app.read(), other.read()]);
      assert.match(changed.deploy, /^package tool 1.0 \(2.0\S* is installed, not held\)$/m);
      assert.match((await app.effects()).summary.join("; "), /^tool 2.0\S* → 1.0; restarts web1$/);
      await app.apply();
      await app.assertClean();
      assert.deepEqual((await other.read({ fresh: true })).live, seen.live);
      assert.match((await serviceHandler.history(app.state, app.context()))[0].versions, /^tool 1.0/);
    },
  );

  test("a run tries a host that is down once, however many services ask", async (t) => {
    const tries = join(tempProject(), "tries");
    const connection = {
      ...hosts[1].connection,
      sshArgs: ["-F", "/dev/null", "-o", `ProxyCommand=sh -c 'echo >>${tries}; echo down'`],
    };
    const app = await new App("tried", [hosts[1]]).apply();
    app.edit({}, [{ ...hosts[1], connection }]);
    await app.read();
    const first = readFileSync(tries, "utf8");
    const now = performance.now();
    t.mock.method(performance, "now", () => now + 60_000);
    for (const fresh of [false, true]) assert.equal((await app.read({ fresh })).notChecked.length, 1);
    await app.apply();
    assert.equal(readFileSync(tries, "utf8"), first);
  });

  test("a crash loop is no drift, so two reads are equal", async () => {
    await host.write(
      "/etc/systemd/system/loop.service.d/r.conf",
      "[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestart=always\nRestartSec=0.1\n",
    );
    const app = await new App("loop", [host], {
      start: "/bin/sh -c 'test ! -e /run/loop && exec sleep infinity'",
    }).apply();
    await host.run("touch /run/loop; systemctl kill -s KILL loop");
    for (let round = 0; round < 8; round++) await Promise.all([app.assertClean(), sleep(40)]);
    await host.run("systemctl stop loop");
  });

  test("a host that is down is not checked, and blocks only a change for it", async () => {
    const env =
      (first) =>
      ({ name }) =>
        `ID=${name}\nV=${name === "web1" ? first : 1}\n`;
    const app = await new App("half", hosts, { env: env(1) }).apply();
    await host.run("echo V=9 >>/etc/half/environment");
    app.edit({ env: env(2) }, [host, down()]);
    const { changed, notChecked } = await app.read();
    assert.match(notChecked.join(), /^host web2: it is unreachable/);
    assert.match(changed["/etc/half/environment"], /\[web2\] ID=web2\nV=1\n\[web1\] V=9\n$/);
    assert.deepEqual((await app.effects()).hosts, ["web1"]);
    await app.apply();
    assert.deepEqual(await versionsOn(hosts, "half"), ["2", "1"]);
    assert.deepEqual(await app.pending(), []);

    app.edit({ env: "V=3\n" }, [host, down()]);
    await app.read();
    await assert.rejects(app.apply(), /web2 is unreachable/);
    assert.deepEqual(await versionsOn(hosts, "half"), ["2", "1"]);
  });

  test("an apply overwrites no change by hand that the diff did not show", async () => {
    const app = await new App("unseen", hosts).apply();
    await hosts[1].run("echo V=hotfix >/etc/unseen/environment");
    app.edit({}, [host, down()]);
    await app.read();
    app.edit({});
    const unchecked = app.state;
    await app.apply({ refresh: true });
    app.edit({ env: "V=2\n" });
    app.state = unchecked;
    await assert.rejects(app.apply(), /web2 was changed by hand, and the diff did not show it\n.*environment differs/);
    assert.equal(await hosts[1].run("cat /etc/unseen/environment"), "V=hotfix\n");
    await app.apply({ stateOnly: true });
    assert.deepEqual(await versionsOn(hosts, "unseen"), ["2", "2"]);
  });

  test("an edit by hand that the stack then takes over still restarts the service", async () => {
    const app = await new App("caught", [host]).apply();
    await host.run("echo V=2 >/etc/caught/environment");
    app.edit({ env: "V=2\n" });
    await app.read();
    await app.apply();
    assert.deepEqual(await versionsOn([host], "caught"), ["2"]);
  });

  test("the second read does not see a neighbour's work on a shared file, and does see a person's", async () => {
    const sharing = (text) => ({ files: [plannedFile("/etc/both.conf", text)] });
    const [first, second] = [new App("first", [host], sharing("a=1\n")), new App("second", [host], sharing("a=1\n"))];
    for (const app of [first, second]) await app.apply();
    await host.run("echo a=7 >/etc/both.conf");
    for (const app of [first, second]) app.edit(sharing("a=2\n"));
    const [, seen] = await Promise.all([first.read(), second.read()]);
    await first.apply();
    assert.deepEqual((await second.read({ fresh: true })).live, seen.live);
    await host.run("echo a=8 >/etc/both.conf");
    assert.notDeepEqual((await second.read({ fresh: true })).live, seen.live);
  });

  test("a held host is neither changed, repaired nor removed, and stays pending", async () => {
    const app = await new App("held", hosts).apply();
    const held = { heldHosts: ["web2"] };
    await hosts[1].run("echo V=hotfix >/etc/held/environment");
    app.edit({ env: "V=2\n" });
    await app.read();
    assert.deepEqual((await app.effects(held)).summary, ["restarts web1"]);
    await app.apply(held);
    assert.equal(await hosts[1].run("cat /etc/held/environment"), "V=hotfix\n");
    assert.match((await app.pending()).join(), /^web2: /);

    app.edit({ env: "V=2\n" }, [host]);
    assert.deepEqual((await app.effects()).summary, ["leaves web2"]);
    await app.apply(held);
    assert.deepEqual(await app.pending(), ["web2: to be removed"]);
    await assert.rejects(serviceHandler.remove(app.state, app.context(held)), /web2 is held/);
    assert.equal(await exists(hosts[1], "/etc/held/environment"), true);
  });

  test("a rollback is shown first, names the secrets that go back, and keeps to its limit", async () => {
    const secrets = (value) => concatText(["SAME=", secretText("constant"), "\nTOKEN=", secretText(value), "\n"]);
    const app = await new App("back", hosts, { secrets: secrets("first-token") }).apply();
    app.edit({ secrets: secrets("second-token"), env: "V=2\n" });
    const dirty = { ...app.context(), actor: { user: "tester", dirty: true } };
    app.state = await serviceHandler.apply(app.service, app.state, dirty);
    await app.apply();
    const pids = await pidsOf(hosts, "back");

    const call = [app.state, undefined, app.context({ limit: ["web1"] }), app.applied];
    const preview = await serviceHandler.previewRollback(...call);
    assert.deepEqual(await pidsOf(hosts, "back"), pids);
    assert.deepEqual(
      [preview.revision, preview.secrets, preview.summary],
      [1, ["TOKEN in /etc/back/secrets"], ["restarts web1"]],
    );
    assert.deepEqual(preview.before, app.applied);
    assert.equal(preview.after["/etc/back/environment"], "(root:root 0644)\n[web1] V=1\n[web2] V=2\n");
    assert.doesNotMatch(JSON.stringify(preview), /-token/);

    const { state, snapshot } = await serviceHandler.rollback(...call);
    assert.deepEqual(snapshot, preview.after);
    assert.deepEqual(await versionsOn(hosts, "back"), ["1", "2"]);
    const [, second, third] = await serviceHandler.history(state, app.context());
    assert.deepEqual([second.dirty, second.changed], [true, ["/etc/back/environment", "/etc/back/secrets"]]);
    assert.deepEqual([third.dirty, third.outcome], [undefined, "rollback to 1: deployed on web1"]);
  });
});
