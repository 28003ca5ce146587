import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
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
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
} from "../../support/services.ts";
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

describe(`faults at every step of a rollout (SEED=${SEED})`, { ...needsHost, ...requires("dpkg-scanpackages") }, () => {
  const dice = fc.record({
    delay: fc.nat(40),
    staysDown: fc.boolean(),
    reverts: fc.boolean(),
    autoRollback: fc.boolean(),
  });
  const throws = fc.sample(dice, { seed: SEED, numRuns: STEPS.length * Object.keys(FAULTS).length, unbiased: true });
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

  async function strike(fault, step, { service }, { delay, staysDown }) {
    const file = join(tempProject({ "run.json": JSON.stringify({ service, record: api.record, step }) }), "run.json");
    const run = spawn(process.execPath, ["--import", "tsx", "test/support/paused-apply.ts", file], { cwd: ROOT });
    const ended = once(run, "close");
    const [first] = await Promise.race([once(run.stdout, "data"), ended]);
    assert.equal(String(first), "paused\n", `the rollout never came to ${step}`);
    const resume = async () => {
      run.stdin.write("\n");
      await sleep(delay);
    };
    await fault({ run, host, resume, staysDown });
    const [, signal] = await ended;
    api.record = JSON.parse(readFileSync(file, "utf8")).record;
    if (signal) api.record.unfinished = "the last run was killed";
  }

  for (const [name, fault] of Object.entries(FAULTS)) {
    for (const [index, step] of STEPS.entries()) {
      const luck = throws.pop();
      if ((SEED + name.length + index) % STRIDE !== 0) continue;
      test(`${name} at the step ${step} leaves whole files, and the next apply converges`, async () => {
        const next = version(++round, current.PACKAGE === "1" ? "2" : "1", luck.autoRollback);
        await strike(fault, step, next, luck);
        for (const [index, { path }] of next.service.hosts[0].files.entries()) {
          const whole = [current, next].map(({ service }) => service.hosts[0].files[index].content.text);
          assert.ok(whole.includes(await host.run(`cat ${path}`)), `${path} is half-written`);
        }

        await host.run("rm -f /tmp/filler; systemctl start sshd.socket");
        serviceHandler.close();
        if (!luck.reverts) current = next;
        await api.up(current.service);
        const { V, PACKAGE } = await environmentOf(host, "api");
        assert.deepEqual({ V, PACKAGE }, { V: current.V, PACKAGE: current.PACKAGE });
        assert.deepEqual(await api.refresh(current.service), {});
        assert.equal(await host.run("ls -A /etc/api; dpkg --audit"), "big\nenvironment\n");
      });
    }
  }
});
