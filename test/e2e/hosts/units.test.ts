import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { publishDeb } from "../../../scripts/rig/host-packages.ts";
import { encryptVault } from "../../../src/ansible/vault/cipher.ts";
import { exec } from "../../../src/core/exec.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT } from "../../support/project.ts";
import { environmentOf, exists, pidOf, startHosts, stopHosts } from "../../support/services.ts";
import { FromSpec, program } from "../../support/spec-project.ts";
import { requires } from "../../support/tools.ts";

const VAULT = { ".pw": "pw", "ansible.cfg": "[defaults]\nvault_password_file = .pw\n" };

describe("directories, directives, jobs and instances", { ...needsHost, ...requires("dpkg-scanpackages") }, () => {
  let host;
  before(async () => ([host] = await startHosts(1)));
  after(() => stopHosts([host]));

  const show = async (unit, property) => (await host.run(`systemctl show -p ${property} --value ${unit}`)).trim();

  async function logsOf(service, query = {}, options = {}) {
    const lines = [];
    const onLine = (source, line) => lines.push(`${source} ${line}`);
    await service.handler.logs(service.state, { follow: false, onLine, ...query }, service.context(options));
    return lines.join("\n");
  }

  test("a directory is mended by itself with no restart, and is never deleted", async () => {
    const db = new FromSpec("db", [host]);
    const directories = { "/var/lib/db": {}, "/var/log/db/old": { mode: "0755", group: "adm" } };
    const spec = { directories, unit: { Service: { WorkingDirectory: "/var/lib/db", Restart: null } } };
    await db.ship(spec);
    const pid = await pidOf(host, "db");
    assert.deepEqual(
      [await host.run(`readlink /proc/${pid}/cwd`), await show("db", "Restart")],
      ["/var/lib/db\n", "no"],
    );

    await host.run("touch /var/lib/db/data; chown root /var/lib/db; chmod 2777 /var/lib/db");
    assert.match((await db.diff(spec)).entries[0].before, /directory \/var\/lib\/db db:db 0750 \(is root:db 2777\)/);
    await db.ship(spec);
    const modes = "stat -c '%U:%G %a' /var/lib/db /var/lib/db/data /var/log/db /var/log/db/old";
    const expected = "db:db 750\nroot:root 644\nroot:root 755\ndb:adm 755\n";
    assert.deepEqual([await host.run(modes), await pidOf(host, "db")], [expected, pid]);

    await host.run("mkdir /srv/other; ln -s /srv/other /var/lib/db/cache; chown -h db /var/lib/db/cache");
    await assert.rejects(
      db.ship({ ...spec, directories: { "/var/lib/db/cache": {} } }),
      /a link that root did not make/,
    );
    await db.down();
    assert.deepEqual([await host.run(modes), await host.run("stat -c %U /srv/other")], [expected, "root\n"]);
  });

  test("a package's unit is kept, and gets a drop-in", async () => {
    const unit = "[Service]\nExecStart=/bin/sleep 9999\n[Install]\nWantedBy=multi-user.target\n";
    await publishDeb(host, { name: "front-full", version: "1", files: { "/run/units/front.service": unit } });
    const front = new FromSpec("front", [host]);
    const spec = {
      unit: "packaged",
      package: "front-full",
      version: "1",
      environments: { V: "1" },
      limits: { no_file: 777 },
    };
    await front.ship(spec);
    assert.deepEqual([(await environmentOf(host, "front")).V, await show("front", "LimitNOFILE")], ["1", "777"]);
    assert.deepEqual(
      [await show("front", "FragmentPath"), await front.diff(spec)],
      ["/run/units/front.service", undefined],
    );
    await front.down();
    assert.deepEqual(
      [await pidOf(host, "front"), await exists(host, "/etc/systemd/system/front.service.d")],
      [0, false],
    );
  });

  test("a job is scheduled and never started, runs when asked, and a failed run is not healthy", async () => {
    const backup = new FromSpec("backup", [host]);
    const exec = { start: ["/bin/sh", "-c", 'echo ran >>/tmp/ran; echo "disk says $CODE"; exit $CODE'] };
    const job = (CODE, calendar = "2099-01-01 03:00 UTC") => ({
      exec,
      environments: { CODE },
      schedule: { calendar, timeout: "1h", catch_up: true },
    });
    const runNow = () => backup.handler.restart(backup.state, backup.context());
    await backup.ship({});
    await assert.rejects(
      backup.ship(job(0, "every night")),
      /cannot use the calendar "every night".*not touched: web1/s,
    );
    await backup.ship(job(0));
    assert.deepEqual(
      [await pidOf(host, "backup"), await exists(host, "/etc/systemd/system/multi-user.target.wants/backup.service")],
      [0, false],
    );
    const [fresh] = (await backup.status()).hosts;
    assert.deepEqual(
      [fresh.health, fresh.job.nextRun, await backup.diff(job(0))],
      ["active", "2099-01-01T03:00:00Z", undefined],
    );

    // With this stamp, a timer that catches up would start the job for any time of the new calendar.
    await host.run("touch -d 2020-01-01 /var/lib/systemd/timers/stamp-backup.timer");
    await backup.ship(job(0, "yearly"));
    const timer = await show("backup.timer", "InvocationID");
    await backup.ship(job(3, "yearly"));
    assert.deepEqual([await exists(host, "/tmp/ran"), await show("backup.timer", "InvocationID")], [false, timer]);

    await assert.rejects(runNow(), /cannot run backup.service.*log: disk says 3/s);
    const failed = await backup.status();
    assert.deepEqual(
      [failed.state, failed.hosts[0].job.lastResult, await backup.diff(job(3, "yearly"))],
      ["failed", "exit 3", undefined],
    );
    await backup.rollback();
    assert.equal(await runNow(), "its job ran on web1");
    assert.equal((await backup.status()).hosts[0].job.lastResult, "success");

    await host.run("systemctl stop backup.timer");
    assert.match((await backup.status()).detail, /backup.timer is inactive/);
    await backup.ship(job(0));
    await backup.down();
    assert.deepEqual(
      [await show("backup.timer", "ActiveState"), await host.run("cat /tmp/ran")],
      ["inactive", "ran\nran\n"],
    );
  });

  /** For each field, its value in revision `n`, and a change by hand to what the first revision gives. */
  const FIELDS = {
    artifact: [(n) => ({ artifact: { src: `${n}.sh` } }), "ln -sfn /tmp /opt/NAME/current"],
    bytes: [
      (n) => ({ files: { "/etc/NAME/raw": { src: `${n}.sh`, template: false, on_change: "none" } } }),
      "echo >>/etc/NAME/raw",
    ],
    directories: [(n) => ({ directories: { "/srv/NAME": { mode: `07${n}0` } } }), "chmod 777 /srv/NAME"],
    unit: [
      (n) => ({ unit: { Service: { TimeoutStopSec: n } } }),
      "sed -i /TimeoutStop/d /etc/systemd/system/NAME.service",
    ],
    state: [(n) => ({ state: n === 1 ? "stopped" : "running" }), "systemctl enable --now NAME"],
    schedule: [(n) => (n === 1 ? { schedule: "2099-01-01" } : {}), "systemctl disable NAME.timer"],
    instances: [(n) => ({ instances: { a: {}, [`b${n}`]: {} } }), "systemctl stop NAME@b1"],
  };
  for (const [field, [specOf, byHand]] of Object.entries(FIELDS)) {
    test(`a service with \`${field}\` is rolled back, mended after a change by hand, and removed`, async () => {
      const name = `each-${field}`;
      const service = new FromSpec(name, [host]);
      const at = (n) => JSON.parse(JSON.stringify(specOf(n)).replaceAll("NAME", name));
      service.write({ "1.sh": program(1), "2.sh": program(2) });
      for (const n of [1, 2]) await service.ship(at(n));
      const second = service.view;
      await service.rollback();
      assert.notDeepEqual(service.view, second);
      assert.deepEqual(await service.refresh(await service.plan(at(1))), {});

      await service.ship(at(1));
      await host.run(byHand.replaceAll("NAME", name));
      assert.ok((await service.diff(at(1))).entries.some((entry) => entry.byHand));
      await service.ship(at(1));
      assert.equal(await service.diff(at(1)), undefined);

      await service.down();
      const left = `find /etc /opt /var/lib/specwave -path '*${name}*'; systemctl list-units --no-legend '${name}*'`;
      assert.equal(await host.run(left), "");
    });
  }

  test("what starts at boot follows the unit from a service to a job, to instances and back", async () => {
    const boot = new FromSpec("boot", [host]);
    for (const [spec, verb, links] of [
      [{}, "starts", "multi-user.target.wants/boot.service"],
      [{ schedule: "2099-01-01" }, "stops", "timers.target.wants/boot.timer"],
      [{}, "restarts", "multi-user.target.wants/boot.service"],
      [{ unit: { Install: { WantedBy: "graphical.target" } } }, "restarts", "graphical.target.wants/boot.service"],
      [{ instances: { a: {} } }, "restarts", "multi-user.target.wants/boot@a.service"],
    ]) {
      assert.deepEqual((await boot.diff(spec)).summary, [`${verb} web1`]);
      await boot.ship(spec);
      assert.equal(await host.run("cd /etc/systemd/system; ls -d *.wants/boot[.@]*"), `${links}\n`);
      assert.equal(await boot.diff(spec), undefined);
    }
  });

  test("a directive that systemd ignores is named, and a secret's % is no specifier", async () => {
    const odd = new FromSpec("odd", [host]);
    odd.write({
      "group_vars/web.yml": encryptVault(Buffer.from("password: pass%nword"), "pw"),
      ...VAULT,
    });
    const Service = { Environment: "A={{ password }}-%n", ProtectSystm: "full" };
    await odd.ship({ unit: { Service } });
    assert.equal((await environmentOf(host, "odd")).A, "pass%nword-odd.service");
    const line = await host.run("grep -n ProtectSystm /etc/systemd/system/odd.service | cut -d : -f 1");
    assert.match(odd.notes.join("\n"), new RegExp(`^web1: systemd ignores \\S+/odd.service:${line.trim()};.*$`));
  });

  test("logs masks a secret of the command line as the process got it", async () => {
    const echo = new FromSpec("echo", [host]);
    const start = ["/bin/sh", "-c", 'echo "got $0"; exec sleep infinity', "{{ word }}"];
    echo.write({ "group_vars/web.yml": encryptVault(Buffer.from(`word: 'pa%ss$wo"rd'`), "pw"), ...VAULT });
    await echo.ship({ exec: { start } });
    await host.run("journalctl --sync");
    // This process knows the secret from the build. A later one has only the host's revision.
    const known = { record: echo.record, root: echo.root, address: echo.address };
    const script = `import { Deployed } from "./test/support/services.ts";
      const unit = Object.assign(new Deployed(), JSON.parse(process.env.KNOWN));
      await unit.handler.logs(unit.state, { onLine: (_, line) => console.log(line) }, unit.context());
      unit.handler.close();`;
    const args = ["--import", "tsx", "--input-type=module", "-e", script];
    const { stdout, stderr } = await exec(process.execPath, args, { cwd: ROOT, env: { KNOWN: JSON.stringify(known) } });
    assert.match(stdout, /got \[secret\]$/m, stdout + stderr);
  });

  test("only a timer with `catch_up` makes up for a run that was missed while it was off", async () => {
    for (const name of ["skips", "catches"]) {
      const exec = { start: `+/bin/touch /run/${name}.ran` };
      await new FromSpec(name, [host]).ship({ exec, schedule: { calendar: "yearly", catch_up: name === "catches" } });
      assert.equal(await exists(host, `/run/${name}.ran`), false);
      // As after a boot, the timer last ran before the time in its calendar.
      await host.run(`systemctl stop ${name}.timer; touch -d 2020-01-01 /var/lib/systemd/timers/stamp-${name}.timer
        systemctl start ${name}.timer`);
    }
    await host.run("timeout 30 sh -c 'until [ -e /run/catches.ran ]; do sleep 0.1; done'");
    assert.equal(await exists(host, "/run/skips.ran"), false);
  });

  test("a timer starts its job, and status tells of the run that failed", async () => {
    const tick = new FromSpec("tick", [host]);
    // It ends the timer, so that no later run is under way when status looks.
    const unit = { Service: { ExecStopPost: "+/bin/systemctl stop --no-block tick.timer" } };
    await tick.ship({ exec: { start: "/bin/sh -c 'sleep 2; exit 3'" }, schedule: "*:*:*", unit });
    await host.run("timeout 30 sh -c 'until systemctl is-failed --quiet tick.service; do sleep 0.1; done'");
    const { state, hosts } = await tick.status();
    assert.deepEqual([state, hosts[0].health, hosts[0].job.lastResult], ["failed", "its last run failed", "exit 3"]);
    await tick.down();
  });

  test("instances restart one after another, each only for its own change, and a dropped one is a removal", async () => {
    const pool = new FromSpec("pool", [host]);
    const spec = (instances, shared = "1") => ({
      instances,
      environments: { V: "{{ instance.name }}{{ instance.v }}" },
      files: { "/etc/pool/shared": { content: shared } },
      deploy: { probe: { command: "[ {{ instance.v }} != bad ]" } },
    });
    const pids = () => Promise.all(["a", "b"].map((name) => pidOf(host, `pool@${name}`)));
    await pool.ship({});
    await pool.ship(spec({ a: { v: 1 }, b: { v: 1 } }));
    assert.deepEqual([await pidOf(host, "pool"), await host.run("ls /etc/pool")], [0, "a\nb\nshared\n"]);
    await pool.ship(spec({ a: { v: 1 }, b: { v: 1 } }, "2"));
    assert.equal(pool.steps, "files restart probe restart probe");

    const [a, b] = await pids();
    await assert.rejects(pool.ship(spec({ a: { v: "bad" }, b: { v: 2 } }, "2")), /back on the last good revision/);
    const [restored, spared] = await pids();
    assert.deepEqual([restored === a, spared], [false, b]);
    await pool.ship(spec({ a: { v: 1 }, b: { v: 2 } }, "2"));
    assert.deepEqual([(await pids())[0], (await environmentOf(host, "pool@b")).V], [restored, "b2"]);

    const fewer = spec({ a: { v: 1 } }, "2");
    assert.deepEqual((await pool.diff(fewer)).removals, ["host web1 (instance b only)"]);
    await pool.ship(fewer);
    assert.deepEqual([await pids(), await host.run("ls /etc/pool")], [[restored, 0], "a\nshared\n"]);
    await pool.rollback();
    await host.run("systemctl stop pool@a");
    assert.match((await pool.status()).hosts[0].health, /^a: pool@a.service is inactive$/);
    await pool.down();
    assert.deepEqual([await pids(), await exists(host, "/etc/pool")], [[0, 0], false]);
  });

  test("a start that fails shows the journal, and why the program did not run", async () => {
    const dead = new FromSpec("dead", [host]);
    const unit = { Service: { ExecStartPre: "/bin/sh -c 'echo the licence has expired; exit 4'" } };
    await assert.rejects(dead.ship({ unit }), /cannot restart dead.service.*log: the licence has expired/s);
    await assert.rejects(dead.ship({ exec: { start: "/no/such/program" } }), /\/no\/such\/program.*203\/EXEC/s);
  });

  test("a rename asks before it drops an instance, and logs leaves out a former name that is another's now", async () => {
    const [old, next, heir] = ["old", "next", "old"].map((name) => new FromSpec(name, [host]));
    await old.ship({ instances: { a: {}, b: {} } });
    const renamed = await next.plan({ renamed_from: "old", instances: { a: {} } });
    const lifecycle = next.lifecycle();
    await lifecycle.prepare(next.address, renamed, undefined);
    assert.deepEqual((await lifecycle.findRemoval(old.address, old.record)).removals, ["host web1 (instance b only)"]);

    await next.up(renamed);
    const exec = { start: ["/bin/sh", "-c", "echo heir says $TOKEN; exec sleep infinity"] };
    await heir.ship({ exec, instances: { a: {} }, secrets: { TOKEN: "heirs-token" } });
    assert.match(await logsOf(heir), /heir says/);
    assert.doesNotMatch(await logsOf(next), /heir says/);
  });

  test("logs masks an earlier revision's secrets, and following leaves nothing behind", async () => {
    const talk = new FromSpec("talk", [host]);
    const exec = { start: ["/bin/sh", "-c", 'printf "token $TOKEN \\033[2J\\n"; exec sleep infinity'] };
    for (const TOKEN of ["first-token", "second-token"]) await talk.ship({ exec, secrets: { TOKEN } });
    assert.equal((await logsOf(talk, { sinceSeconds: 600 })).match(/^web1 .* token \[secret\] \[2J$/gm).length, 2);
    assert.equal((await logsOf(talk, { lines: 1 })).split("\n").length, 1);

    const stop = new AbortController();
    await logsOf(talk, { follow: true, lines: 1, onLine: () => stop.abort() }, { signal: stop.signal });
    await host.run("timeout 20 sh -c 'while grep -qsx journalctl /proc/*/comm; do sleep 0.1; done'");
  });
});
