import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { publishDeb } from "../../../scripts/rig/host-packages.ts";
import { exec } from "../../../src/core/exec.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { SEED, STRIDE } from "../../support/faults.ts";
import { needsHost } from "../../support/hosts.ts";
import { ROOT, tempProject } from "../../support/project.ts";
import {
  commandProbe,
  Deployed,
  environmentOf,
  pidOf,
  pidsOf,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
  versionsOn,
} from "../../support/services.ts";
import { FromSpec, pack, program } from "../../support/spec-project.ts";
import { requires } from "../../support/tools.ts";

const STEPS = ["record", "user", "packages", "files", "before_restart", "restart", "probe", "commit"];

/** Each strikes around `resume`, which lets the paused step begin. */
const FAULTS = {
  async "SIGKILL of the whole run"({ run, resume }) {
    const { stdout } = await exec("ps", ["-o", "pid=", "--ppid", String(run.pid)]);
    await resume();
    run.kill("SIGKILL");
    for (const pid of stdout.match(/\d+/g)) await exec("kill", ["-KILL", pid]);
  },
  async "a lost ssh connection"({ host, resume, staysDown }) {
    if (staysDown) await host.run("systemctl stop sshd.socket");
    await resume();
    await host.tryRun("systemctl kill --signal=KILL --kill-who=main 'sshd@*'");
  },
  async "a full disk"({ host, resume }) {
    await host.run("fallocate -l $(df -B1 --output=avail /tmp | tail -1) /tmp/filler");
    await resume();
  },
};

/** Applies a service in another process, and lets a fault strike at the start of one step. It gives what the run said. */
async function strike({ host, deployed, service, step, fault, delay, staysDown, command = "up" }) {
  const { record, root, address } = deployed;
  const file = join(
    tempProject({ "run.json": JSON.stringify({ service, step, command, record, root, address }) }),
    "run.json",
  );
  const run = spawn(process.execPath, ["--import", "tsx", "test/support/paused-apply.ts", file], { cwd: ROOT });
  const [ended, said] = [once(run, "close"), text(run.stderr)];
  const [first] = await Promise.race([once(run.stdout, "data"), ended]);
  if (String(first) !== "paused\n") assert.fail(`the rollout never came to ${step}: ${await said}`);
  const resume = async () => {
    run.stdin.write("\n");
    await sleep(delay);
  };
  await fault({ run, host, resume, staysDown });
  const [, signal] = await ended;
  deployed.record = JSON.parse(readFileSync(file, "utf8")).record;
  if (signal && deployed.record && command !== "restart") deployed.record.unfinished = "the last run was killed";
  return { said: await said, wasKilled: signal !== null };
}

async function mend(host) {
  await host.run("rm -f /tmp/filler; systemctl start sshd.socket");
  serviceHandler.close();
}

const DICE = fc.record({
  delay: fc.nat(40),
  staysDown: fc.boolean(),
  reverts: fc.boolean(),
  autoRollback: fc.boolean(),
});

/** Each fault at each step that the seed picks, with its luck. */
function matrixOf(steps) {
  const throws = fc.sample(DICE, { seed: SEED, numRuns: steps.length * Object.keys(FAULTS).length, unbiased: true });
  const all = Object.entries(FAULTS).flatMap(([name, fault]) =>
    steps.map((step) => ({ name, fault, step, luck: throws.pop() })),
  );
  return all.filter(({ name, step }) => (SEED + name.length + steps.indexOf(step)) % STRIDE === 0);
}

describe(`faults at every step of a rollout (SEED=${SEED})`, { ...needsHost, ...requires("dpkg-scanpackages") }, () => {
  const api = new Deployed();
  let host;
  let round = 0;
  let current;

  function version(number, packageVersion, autoRollback = true) {
    const service = plannedService("api", [host], {
      env: `V=${number}\n`,
      start: "/usr/bin/api",
      packages: [{ name: "api", version: packageVersion }],
      files: [plannedFile("/etc/api/big", `${number}\n`.repeat(40_000))],
      beforeRestart: "sleep 0.02",
      probe: commandProbe("grep -q PACKAGE /proc/$(systemctl show -p MainPID --value api)/environ", 50),
      autoRollback,
    });
    service.hosts[0].account = { user: number === 0 ? "api" : `api${number}`, group: "api" };
    return { service, V: String(number), PACKAGE: packageVersion };
  }

  before(async () => {
    [host] = await startHosts(1);
    for (const version of ["1", "2"]) {
      const files = { "/usr/bin/api": `#!/bin/sh\nPACKAGE=${version} exec sleep infinity\n` };
      await publishDeb(host, { name: "api", version, files });
    }
    current = version(0, "1");
    await api.up(current.service);
  });
  after(() => stopHosts([host]));

  for (const { name, fault, step, luck } of matrixOf(STEPS)) {
    test(`${name} at the step ${step} leaves whole files, and the next apply converges`, async () => {
      const next = version(++round, current.PACKAGE === "1" ? "2" : "1", luck.autoRollback);
      await strike({ host, deployed: api, service: next.service, step, fault, ...luck });
      for (const [index, { path }] of next.service.hosts[0].files.entries()) {
        const whole = [current, next].map(({ service }) => service.hosts[0].files[index].content.text);
        assert.ok(whole.includes(await host.run(`cat ${path}`)), `${path} is half-written`);
      }

      await mend(host);
      if (!luck.reverts) current = next;
      await api.up(current.service);
      const { V, PACKAGE } = await environmentOf(host, "api");
      assert.deepEqual({ V, PACKAGE }, { V: current.V, PACKAGE: current.PACKAGE });
      assert.deepEqual(await api.refresh(current.service), {});
      assert.equal(await host.run("ls -A /etc/api; dpkg --audit"), "big\nenvironment\n");
    });
  }
});

/** Each kind of change, and the steps that it comes to. */
const CHANGES = {
  upgrade: ["artifact", "drain", "directories", "files", "check", "undrain"],
  package: ["install"],
  reload: ["reload"],
  job: ["schedule"],
  rename: ["stop", "rename"],
  halt: ["stop"],
  instances: ["stop", "restart"],
};
const CASES = Object.entries(CHANGES).flatMap(([change, steps]) => steps.map((step) => ({ change, step })));

describe(`faults while a drained host gets an artifact (SEED=${SEED})`, {
  ...needsHost,
  ...requires("dpkg-deb"),
}, () => {
  let host;
  let round = 0;
  before(async () => ([host] = await startHosts(1)));
  after(() => stopHosts([host]));

  function packDeb(root, name, V) {
    const control = `Package: ${name}\nVersion: ${V}\nArchitecture: all\nMaintainer: nobody\nDescription: test\n`;
    const tree = tempProject({ "DEBIAN/control": control, [`usr/bin/${name}`]: program(V) });
    execFileSync("sh", ["-c", 'chmod -R 755 . && dpkg-deb -Znone -b . "$0"', join(root, `${V}.deb`)], { cwd: tree });
  }

  /** Version 1 or 2 of a spec. Whatever the change, /tmp/<first name>.lb has the last word to the load balancer. */
  function specOf({ root, name }, change, V, autoRollback) {
    const tell = (word) => `echo ${word} | dd of=/run/${name}.lb status=none`;
    const deploy = { check: "sleep 0.02", drain: tell("out"), undrain: tell("in"), auto_rollback: autoRollback };
    const built = change === "reload" ? 1 : V;
    const src = `${built}.${change === "package" ? "deb" : "tar"}`;
    if (change === "package") packDeb(root, name, V);
    else if (!existsSync(join(root, src))) pack(join(root, src), { run: program(built), big: randomBytes(2_000_000) });
    const start = change === "package" ? `/usr/bin/${name}` : "/opt/{{ service.name }}/current/run";
    return {
      artifact: { src, strip: change === "package" ? 0 : 1 },
      exec: { start, reload: `+/bin/cp /etc/${name}.rules /run/${name}.loaded` },
      files: { [`/etc/${name}.rules`]: { content: `${V}`, on_change: change === "reload" ? "reload" : "restart" } },
      directories: { [`/var/lib/${name}/${V}`]: {} },
      ...(change === "job" && { schedule: `209${V}-01-01` }),
      ...(change === "rename" && V === 2 && { name: `${name}x`, renamed_from: name }),
      ...(change === "halt" && V === 2 && { state: "stopped" }),
      ...(change === "instances" && { instances: { a: {}, [`b${V}`]: {} } }),
      deploy,
    };
  }

  for (const { name: faultName, fault, step: chosen, luck } of matrixOf(CASES)) {
    const { change, step } = chosen;
    test(`${faultName} at the step ${step} (${change}) leaves a whole version, and the next apply finishes`, async () => {
      const old = new FromSpec(`app${++round}`, [host]);
      const { name, root } = old;
      const next = change === "rename" ? Object.assign(new FromSpec(`${name}x`, [host]), { root }) : old;
      const [one, two] = [
        await old.plan(specOf(old, change, 1, true)),
        await old.plan(specOf(old, change, 2, luck.autoRollback)),
      ];
      await old.up(one);
      const { said, wasKilled } = await strike({ host, deployed: next, service: two, step, fault, ...luck });

      // A step that had begun may still be at work.
      const balancer = () => host.run(`flock /run/specwave/service-${name} cat /run/${name}.lb`);
      if (!wasKilled && (await balancer()) !== "in\n")
        assert.match(said, change === "halt" ? /still drained: web1|^$/ : /still drained: web1/);
      const sizes = await host.run(
        `for link in /opt/${name}/current /opt/${name}x/current; do [ ! -L $link ] || stat -c %s $link/big; done`,
      );
      assert.match(sizes, change === "package" ? /^$/ : /^(2000000\n)+$/);

      await mend(host);
      // Once its record has moved, going back is a rename too.
      const [deployed, service, V] = luck.reverts && step !== "rename" ? [old, one, "1"] : [next, two, "2"];
      await deployed.up(service);
      const isHalted = change === "halt" && V === "2";
      assert.deepEqual(
        [await deployed.refresh(service), await balancer(), await host.run(`cat /etc/${name}.rules`)],
        [{}, isHalted ? "out\n" : "in\n", V],
      );
      const wanted = change === "instances" ? [`${name}@a`, `${name}@b${V}`] : [service.id];
      if (change === "job")
        assert.match((await deployed.status()).hosts[0].job.nextRun, new RegExp(`^209${V}|^209${V - 1}-12`));
      else if (change === "reload") assert.equal(await host.run(`cat /run/${name}.loaded || echo -n 1`), V);
      else if (isHalted) assert.equal(await pidOf(host, name), 0);
      else for (const unit of wanted) assert.equal((await environmentOf(host, unit)).V, V);
      const units = await host.run(
        `cd /etc/systemd/system; ls -d ${name}.service ${name}x.service ${name}@*.service 2>/dev/null || true`,
      );
      assert.equal(units, wanted.map((unit) => `${unit}.service\n`).join(""));
      await deployed.down();
    });
  }

  test("a host that is lost just after its service was stopped is named as drained", async () => {
    const app = new FromSpec(`app${++round}`, [host]);
    await app.up(await app.plan(specOf(app, "halt", 1, true)));
    const service = await app.plan(specOf(app, "halt", 2, false));
    const fault = async ({ resume }) => {
      await host.run("systemctl stop sshd.socket; systemctl kill --signal=KILL --kill-who=main 'sshd@*'");
      await resume();
    };
    const { said } = await strike({ host, deployed: app, service, step: "commit", fault, delay: 0 });
    await mend(host);
    assert.match(said, /left as it stands: web1\n\s*still drained: web1/);
    await app.up(service);
    assert.deepEqual([await app.refresh(service), await host.run(`cat /run/${app.name}.lb`)], [{}, "out\n"]);
  });
});

const COMMAND_CASES = Object.entries({
  up: ["pause"],
  down: ["drain", "remove"],
  restart: ["drain", "restart", "undrain", "pause"],
}).flatMap(([command, steps]) => steps.map((step) => ({ command, step })));

describe(`faults in a pause, a removal and a restart (SEED=${SEED})`, needsHost, () => {
  let hosts;
  let round = 0;
  before(async () => (hosts = await startHosts(2)));
  after(() => stopHosts(hosts));

  for (const { name: faultName, fault, step: chosen, luck } of matrixOf(COMMAND_CASES)) {
    const { command, step } = chosen;
    test(`${faultName} at the step ${step} of ${command} hides no drained host, and the next run finishes`, async () => {
      const app = new FromSpec(`app${++round}`, hosts);
      const { name } = app;
      const tell = (word) => `echo ${word} | dd of=/run/${name}.lb status=none`;
      const deploy = { drain: tell("out"), undrain: tell("in"), auto_rollback: luck.autoRollback };
      const pause = step === "pause" ? 1 : undefined;
      const one = await app.plan({ environments: { V: "1" }, deploy: { ...deploy, pause } });
      const service =
        command === "up" ? await app.plan({ environments: { V: "2" }, deploy: { ...deploy, pause } }) : one;
      await app.up(one);
      // In a pause it is the next host that has something to lose.
      const host = hosts[step === "pause" ? 1 : 0];
      const { said, wasKilled } = await strike({ host, deployed: app, service, step, command, fault, ...luck });
      const balancer = () =>
        Promise.all(hosts.map((each) => each.run(`flock /run/specwave/service-${name} cat /run/${name}.lb`)));
      const words = await balancer();
      await mend(host);

      const out = hosts.filter((_, index) => words[index] !== "in\n");
      if (command !== "down") assert.ok(out.length < 2, "both hosts are drained");
      for (const each of out) {
        if (!wasKilled) assert.match(said, new RegExp(`still drained: ${each.name}|${each.name} .*drained`));
        else if (await pidOf(each, name)) assert.match(JSON.stringify(await app.status()), /drained/);
      }

      if (command !== "down" || luck.reverts) {
        await app.up(service);
        const V = command === "up" ? "2" : "1";
        assert.deepEqual(
          [await app.refresh(service), await balancer(), await versionsOn(hosts, name)],
          [{}, ["in\n", "in\n"], [V, V]],
        );
      }
      await app.down();
      const left = (each) => each.run(`ls -d /etc/${name} /var/lib/specwave/services/${name} 2>/dev/null || true`);
      assert.deepEqual(
        [await Promise.all(hosts.map(left)), await balancer(), await pidsOf(hosts, name)],
        [
          ["", ""],
          ["out\n", "out\n"],
          [0, 0],
        ],
      );
    });
  }
});
