import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { publishDeb } from "../../../scripts/rig/host-packages.ts";
import { needsHost } from "../../support/hosts.ts";
import { writeFiles } from "../../support/project.ts";
import { PULUMI } from "../../support/pulumi.ts";
import { exists, pidsOf, startHosts, stopHosts, versionsOn } from "../../support/services.ts";
import { requires } from "../../support/tools.ts";
import { changedLines, SLEEPER, until } from "../deploy/project.ts";
import { Estate, json, readMetrics } from "./estate.ts";

const TOKEN = "token-canary";
const PROBE = "[ -x /usr/bin/api-ok ] && if [ -e /tmp/hold ]; then touch /tmp/held; sleep 2; false; fi";

function api(V, { version = "1.0", tries = 1 } = {}) {
  return {
    version,
    exec: { start: "/usr/bin/api" },
    environments: { V, ID: "{{ inventory_hostname }}" },
    secrets: { TOKEN: `${TOKEN}-${V}` },
    deploy: { serial: 2, probe: { type: "command", command: PROBE, tries, interval: 1, timeout: 60, stable: 0 } },
  };
}

async function publish(host) {
  await publishDeb(host, { name: "api", version: "1.0", files: { "/usr/bin/api": SLEEPER, "/usr/bin/api-ok": "" } });
  await publishDeb(host, { name: "api", version: "2.0", files: { "/usr/bin/api": SLEEPER } });
}

describe("a service's week, one day after another", { ...needsHost, ...requires(PULUMI, "promtool") }, () => {
  let hosts;
  let project;
  let firstFiles;
  const files = () =>
    Promise.all(hosts.map((host) => host.run("sha256sum /etc/api/* /etc/systemd/system/api.service")));
  const hostStates = async () => (await json(project, "status api")).units[0].hosts.map(({ state }) => state);
  const restarted = async (pids) => (await pidsOf(hosts, "api")).map((pid, index) => pid !== pids[index]);

  before(async () => {
    hosts = await startHosts(4);
    await Promise.all(hosts.map(publish));
    project = new Estate(hosts);
  });
  after(() => stopHosts(hosts));

  test("each step is one JSON event and one sample, and status gives each host's version and health", async () => {
    await project.service(api("1")).fails("status", /no state for the stack dev/);
    const { stderr } = await project.ok("up --yes --metrics out/run.prom");
    const events = stderr.trim().split("\n").map(JSON.parse);
    const restarts = events.filter(({ step }) => step === "restart");
    assert.deepEqual(
      restarts.map(({ unit, host, outcome, duration }) => [unit, host, outcome, typeof duration]).sort(),
      hosts.map(({ name }) => ["service:api", name, "ok", "number"]),
    );
    const metrics = await readMetrics(join(project.dir, "out/run.prom"));
    assert.equal(metrics.get('run_success{stack="dev",command="up"}'), 1);
    const labels = `stack="dev",command="up",kind="service",unit="api",host="${restarts[0].host}"`;
    assert.equal(metrics.get(`step_duration_seconds{${labels},step="restart",outcome="ok"}`), restarts[0].duration);
    assert.match((await project.ok("status --detailed-exitcode")).stdout, /^ {2}web4 +deployed +1\.0 +healthy$/m);
    firstFiles = await files();
  });

  test("a canary goes to one of four hosts, status shows three pending, and the next `up` restarts those", async () => {
    await project.service(api("2")).ok("up --yes --limit web1");
    assert.deepEqual(await versionsOn(hosts, "api"), ["2", "1", "1", "1"]);
    const status = await project.run("status --detailed-exitcode");
    assert.equal(status.code, 2);
    assert.match(status.stdout, /^service api +pending\n +web1 +deployed .*\n( +web[234] +pending .*\n){3}/m);
    const pids = await pidsOf(hosts, "api");
    await project.ok("up --yes");
    assert.deepEqual(await restarted(pids), [false, true, true, true]);
  });

  test("a version that fails its probe stops after the first batch, which gets the old version back", async () => {
    const pids = await pidsOf(hosts, "api");
    await project.service(api("3", { version: "2.0" })).fails("up --yes --metrics run.prom", /^failed +service api/m);
    assert.deepEqual(await restarted(pids), [true, true, false, false]);
    assert.deepEqual(await versionsOn(hosts, "api"), ["2", "2", "2", "2"]);
    const [unit] = (await json(project, "status")).units;
    assert.deepEqual(
      unit.hosts.map(({ state, version, health }) => `${state} ${version} ${health}`),
      ["failed 1.0 healthy", "failed 1.0 healthy", "pending 1.0 healthy", "pending 1.0 healthy"],
    );
    const metrics = await readMetrics(join(project.dir, "run.prom"));
    assert.equal(metrics.get('run_success{stack="dev",command="up"}'), 0);
    assert.equal(metrics.get('run_units{stack="dev",command="up",outcome="failed"}'), 1);
  });

  test("rollback brings back the exact files while nothing renders, and diff then shows the way forward", async () => {
    writeFiles(project.dir, { "stacks/dev.yml": "services: [", "hosts.ini": "[web" });
    await project.fails("rollback api", /^2 .* tester .* deployed +api 1\.0 .*^3 .* failed.*add --yes/ms);
    await project.fails("rollback api --to 3 --yes", /revision 3 of service api never worked/);
    const { text } = await project.ok("rollback api --yes --log-level debug");
    assert.match(text, /^rolled back +service api +revision 4, rollback to 1/m);
    assert.match((await project.ok("rollback api --to 1 --yes")).text, /it had that revision already/);
    assert.deepEqual(await files(), firstFiles);
    assert.deepEqual(await versionsOn(hosts, "api"), ["1", "1", "1", "1"]);
    assert.match(
      (await project.ok("status")).stdout,
      /^service api +deployed$.*^service api: it is held by .*: it was rolled back to revision 1$/ms,
    );
    assert.doesNotMatch(text + project.stored(), new RegExp(TOKEN));

    project.stack({ services: { inventory: "hosts.ini", specs: "specs/*.yml" } });
    project.inventory(hosts).service(api("3", { version: "2.0" }));
    assert.match((await project.ok("up --yes")).stdout, /^held +service api .*rolled back to revision 1/m);
    const diff = await project.service(api("2")).ok("diff");
    assert.deepEqual(
      changedLines(diff.stdout).map((line) => line.replace(/"| \w{8}/g, "")),
      ["- V=1", "+ V=2", "- TOKEN=[secret]", "+ TOKEN=[secret]"],
    );
  });

  test("a host that is down is skipped, and catches up later", async () => {
    await hosts[3].run("systemctl stop sshd.socket");
    assert.match((await project.ok("up --yes --skip-unreachable")).stdout, /^pending +service api +web4/m);
    assert.deepEqual(await versionsOn(hosts, "api"), ["2", "2", "2", "1"]);
    const pids = await pidsOf(hosts, "api");
    await hosts[3].run("systemctl start sshd.socket");
    await project.ok("up --yes");
    assert.deepEqual(await restarted(pids), [false, false, false, true]);
  });

  test("a host that is gone is named by status and by `up`, and can be forgotten", async () => {
    await hosts.pop().stop();
    assert.deepEqual(await hostStates(), ["deployed", "deployed", "deployed", "unreachable"]);
    const pids = await pidsOf(hosts, "api");
    await project.inventory(hosts).fails("up --yes --prune", /specwave forget --host web4/);
    await project.fails("forget --host web44 --yes", /"web4"/);
    assert.deepEqual((await json(project, "forget --host web4 --yes")).forgotten, ["service:api"]);
    await project.ok("up --yes");
    await project.ok("status --detailed-exitcode");
    assert.deepEqual(await restarted(pids), [false, false, false]);
  });

  test("after a rollback that was killed, the next `up` puts the hosts right", async () => {
    await hosts[0].run("touch /tmp/hold");
    const run = project.start("rollback api --to 1 --yes");
    await until("the probe runs", () => exists(hosts[0], "/tmp/held"));
    run.signal("SIGKILL");
    await run.ended;
    await hosts[0].run("rm /tmp/hold");
    await project.ok("unlock --yes");
    assert.match((await project.ok("up --yes")).text, /the last run was killed/);
    assert.deepEqual(await versionsOn(hosts, "api"), ["2", "2", "2"]);
  });

  test("a rollback after an `up` that was killed holds the unit against what that run was applying", async () => {
    await hosts[0].run("rm /tmp/held && touch /tmp/hold");
    const run = project.service(api("4")).start("up --yes");
    await until("the probe runs", () => exists(hosts[0], "/tmp/held"));
    run.signal("SIGKILL");
    await run.ended;
    await hosts[0].run("rm /tmp/hold");
    await project.ok("unlock --yes");
    await project.ok("rollback api --to 1 --yes");
    assert.match((await project.ok("up --yes")).stdout, /^held +service api/m);
    assert.deepEqual(await versionsOn(hosts, "api"), ["1", "1", "1"]);
  });

  test("a forgotten service keeps running, and its package is no longer held", async () => {
    const pids = await pidsOf(hosts, "api");
    assert.equal(await hosts[0].run("apt-mark showhold"), "api\n");
    await project.ok("forget --all --yes");
    assert.match((await project.ok("status")).stdout, /^service api +not deployed\n\ndev: 1 not deployed\n$/m);
    assert.equal(await hosts[0].run("apt-mark showhold"), "");
    assert.deepEqual(await pidsOf(hosts, "api"), pids);
  });
});
