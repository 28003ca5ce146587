import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { concatText, secretText } from "../../../src/core/secret.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import {
  Deployed,
  pidOf,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
  versionsOn,
} from "../../support/services.ts";

describe("drift, history and rollback", needsHost, () => {
  let hosts;
  let host;
  before(async () => {
    hosts = await startHosts(2);
    [host] = hosts;
  });
  after(() => stopHosts(hosts));

  test("a refresh names what was changed by hand, and the next apply repairs just that host", async () => {
    const secrets = concatText(["TOKEN=", secretText("planned"), "\n"]);
    const service = plannedService("edited", hosts, { secrets, files: [plannedFile("/etc/edited/rules", "r\n")] });
    const edited = new Deployed();
    await edited.up(service);
    assert.deepEqual(await edited.refresh(service), {});

    await hosts[1].run(`echo Nice=5 >>/etc/systemd/system/edited.service; echo TOKEN=by-hand >/etc/edited/secrets
      rm /etc/edited/rules; chmod 666 /etc/edited/environment; systemctl disable --quiet --now edited`);
    await edited.up(service, { stateOnly: true });
    assert.deepEqual(edited.hostsAt("record"), [], "nothing is overwritten before a refresh has shown it");

    const live = await edited.refresh(service);
    assert.match(live["/etc/systemd/system/edited.service"], /^\[web2\] Nice=5$/m);
    assert.match(live["/etc/edited/rules"], /^\[web2\] \(missing\)$/m);
    assert.match(live["/etc/edited/environment"], /^\[web2\] \(root:root 0666\)\nV=1$/m);
    assert.match(live.deploy, /^\[web2\] unit edited.service \(stopped, disabled\)$/m);
    assert.doesNotMatch(JSON.stringify([live, edited.state]), /by-hand|planned/);
    assert.deepEqual(
      (await edited.status()).hosts.map(({ state }) => state),
      ["deployed", "drifted"],
    );

    await edited.up(service);
    assert.deepEqual(edited.hostsAt("restart"), ["web2"]);
    assert.deepEqual(await edited.refresh(service), {});
    await assert.rejects(edited.rollback(), /no earlier revision/);
  });

  test("a host that was wiped is drift", async () => {
    const service = plannedService("wiped", [host]);
    const wiped = new Deployed();
    await wiped.up(service);
    await host.run(
      "systemctl stop wiped; rm -r /etc/wiped /var/lib/specwave/services/wiped /etc/systemd/system/wiped.*",
    );
    assert.deepEqual(await wiped.refresh(service), { drift: "web1: it has no record of the service\n" });
    await wiped.up(service);
    assert.deepEqual(await versionsOn([host], "wiped"), ["1"]);
  });

  test("a rollback brings back exact files, runs no migration, and leaves the way forward owed", async () => {
    const first = { files: [plannedFile("/etc/undone/old", "é\r\n\0no line break", { mode: "0600" })] };
    const second = { env: "V=2\n", files: [plannedFile("/etc/undone/new", "n")] };
    const version = (options) => plannedService("undone", hosts, { beforeRestart: "echo >>/tmp/runs", ...options });
    const fingerprint = () => host.run("cd /etc/undone; sha256sum *; stat -c '%a %n' *");
    const undone = new Deployed();
    await undone.up(version(first));
    const original = await fingerprint();
    await undone.up(version(second));

    const { state, snapshot: view } = await serviceHandler.rollback(undone.state, undefined, undone.context());
    undone.state = state;
    assert.equal(await fingerprint(), original);
    assert.deepEqual(await versionsOn(hosts, "undone"), ["1", "1"]);
    assert.equal(await host.run("cat /tmp/runs"), "\n\n");
    assert.deepEqual(view, await serviceHandler.renderSnapshot(version(first), undefined, undone.context()));
    assert.deepEqual(await undone.owed(version(second)), ["web1, web2: pending"]);
    assert.deepEqual(await undone.owed(version(first)), []);

    await undone.rollback(2);
    assert.deepEqual(await versionsOn(hosts, "undone"), ["2", "2"]);
    await assert.rejects(undone.rollback(9), /has no revision 9.*1, 2, 3, 4/s);
    const revisions = await serviceHandler.history(undone.state, undone.context());
    assert.deepEqual(
      revisions.map(({ number, user, commit, outcome }) => `${number} ${user} ${commit} ${outcome}`).slice(1, 3),
      ["2 tester abc1234 deployed", "3 tester abc1234 rollback to 1: deployed"],
    );
  });

  test("a rollback of a canary, or of a half-failed rollout, touches only the hosts that had it", async () => {
    const partial = new Deployed();
    await partial.up(plannedService("partial", hosts));
    const pid = await pidOf(hosts[1], "partial");
    await partial.up(plannedService("partial", hosts, { env: "V=2\n" }), { limit: ["web1"] });
    await partial.rollback();
    assert.equal(await pidOf(hosts[1], "partial"), pid);
    assert.equal((await partial.status()).state, "deployed");

    const env = ({ name }) => (name === "web2" ? "V=3\nBROKEN=1\n" : "V=3\n");
    await assert.rejects(partial.up(plannedService("partial", hosts, { env })));
    assert.deepEqual(await versionsOn(hosts, "partial"), ["3", "1"]);
    await partial.rollback();
    assert.deepEqual(partial.hostsAt("restart"), ["web1"]);
    assert.deepEqual(await versionsOn(hosts, "partial"), ["1", "1"]);
  });

  test("a host keeps twenty revisions, and always the last good one", async () => {
    const sending = (text, beforeRestart) => {
      const service = plannedService("busy", [host], { env: text, beforeRestart, autoRollback: false });
      return { ...service, hosts: [{ ...service.hosts[0], unit: undefined, probe: undefined }] };
    };
    const busy = new Deployed();
    await busy.up(sending("V=good\n"));
    for (let round = 0; round < 22; round++) await assert.rejects(busy.up(sending(`V=${round}\n`, "false")));
    assert.equal(await host.run("ls /var/lib/specwave/services/busy | grep -c revision"), "21\n");
    await assert.rejects(busy.rollback(23), /never worked/);
    await busy.rollback();
    assert.equal(await host.run("cat /etc/busy/environment"), "V=good\n");
  });
});
