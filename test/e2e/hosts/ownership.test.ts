import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { after, before, describe, test } from "node:test";
import { findTool } from "../../../scripts/tools/find.ts";
import { concatText, secretText } from "../../../src/core/secret.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import { tempProject } from "../../support/project.ts";
import {
  Deployed,
  exists,
  handlerContext,
  pidOf,
  pidsOf,
  plannedFile,
  plannedService,
  startHosts,
  stopHosts,
  unitText,
  versionsOn,
} from "../../support/services.ts";
import { requires } from "../../support/tools.ts";

describe("adoption, ownership and removal", needsHost, () => {
  let hosts;
  let host;
  before(async () => {
    hosts = await startHosts(2);
    [host] = hosts;
  });
  after(() => stopHosts(hosts));

  async function deployByHand(name, env) {
    await host.write(`/etc/${name}/environment`, env, "0600");
    await host.write(`/etc/systemd/system/${name}.service`, unitText(name));
    await host.run(`useradd -r ${name} && systemctl start ${name}`);
    return pidOf(host, name);
  }

  test("a service with the same bytes is adopted with no restart, whatever its modes", async () => {
    const pid = await deployByHand("same", "V=1\n");
    const service = plannedService("same", hosts, { beforeRestart: "touch /tmp/migrated" });
    assert.equal((await serviceHandler.findExisting(service, handlerContext())).ours, true);
    await new Deployed().up(service);
    assert.equal(await pidOf(host, "same"), pid);
    assert.deepEqual(await Promise.all(hosts.map((each) => exists(each, "/tmp/migrated"))), [false, true]);
    assert.equal(await host.run("stat -c %a /etc/same/environment; systemctl is-enabled same"), "644\nenabled\n");
  });

  test("one that differs needs --adopt, shows no unknown value, and can be had back byte for byte", async () => {
    const original = Buffer.from("V=0\nDB_PASSWORD=handmade\n");
    const binary = Buffer.from([0xff, 0, 0xfe]);
    const pid = await deployByHand("other", original);
    await host.write("/etc/other/blob", binary);
    const files = [plannedFile("/etc/other/blob", "text")];
    const service = plannedService("other", [host], { files });
    const { snapshot: view, ours } = await serviceHandler.findExisting(service, handlerContext());
    assert.equal(ours, false);
    assert.match(view["/etc/other/environment"], /^\(root:root 0600\)\nV=0\nDB_PASSWORD=\[secret \w+\]\n$/);

    const other = new Deployed();
    await assert.rejects(other.up(service), /deployed already, not by this stack.*--adopt/s);
    await assert.rejects(
      other.apply(service),
      /what specwave did not deploy\n {2}\/etc\/other\/environment differs.*--adopt/s,
    );
    assert.equal(await pidOf(host, "other"), pid);
    const assertOriginal = async () => {
      const { stdoutBytes } = await host.tryRun("cat /etc/other/environment /etc/other/blob");
      assert.deepEqual(stdoutBytes, Buffer.concat([original, binary]));
      assert.deepEqual(await versionsOn([host], "other"), ["0"]);
    };
    await assert.rejects(other.up(plannedService("other", [host], { files, env: "BROKEN=1\n" }), { adopt: true }));
    await assertOriginal();

    await other.up(service);
    assert.deepEqual(await versionsOn([host], "other"), ["1"]);
    await other.rollback();
    await assertOriginal();
  });

  test("text found on a host is shown only where it cannot be secret", async () => {
    await deployByHand("wary", "V=0\nURL=db://app:hidden1@db\nCOPY=hidden2\n");
    await host.write("/etc/wary/open", "same\nplain\n");
    await host.write("/etc/wary/closed", "same\nhidden3\n", "0600");
    const files = ["open", "closed"].map((name) => plannedFile(`/etc/wary/${name}`, "same\n"));
    const secrets = concatText(["T=", secretText("hidden2"), "\n"]);
    const service = plannedService("wary", [host], { env: "V=1\nURL=db://db\nCOPY=c\n", secrets, files });
    const shown = JSON.stringify(await serviceHandler.findExisting(service, handlerContext()));
    assert.match(shown, /V=0.*URL=\[secret.*COPY=\[secret.*same.nplain.*same.n\[secret/);
    assert.doesNotMatch(shown, /hidden/);
  });

  test("a file that someone else wrote is not overwritten unasked, and comes back when the rollout fails", async () => {
    const greedy = new Deployed();
    await greedy.up(plannedService("greedy", [host]));
    await host.write("/etc/theirs.conf", "theirs");
    const service = plannedService("greedy", [host], {
      env: "BROKEN=1\n",
      files: [plannedFile("/etc/theirs.conf", "ours")],
    });
    await assert.rejects(greedy.up(service), /theirs.conf differs/);
    await assert.rejects(greedy.up({ ...service, adopt: true }), /the probe failed/);
    await greedy.down();
    assert.equal(await host.run("cat /etc/theirs.conf"), "theirs");
  });

  test("with the state lost, our own service needs no --adopt and no restart", async () => {
    await new Deployed().up(plannedService("lost", [host]));
    const pid = await pidOf(host, "lost");
    const again = new Deployed();
    await again.up(plannedService("lost", [host]));
    assert.equal(await pidOf(host, "lost"), pid);
    await new Deployed().up(plannedService("lost", [host], { env: "V=2\n" }));
    assert.deepEqual(await again.history(), ["1 deployed", "2 deployed"]);
  });

  test("another stack's service needs --adopt, and then its old owner's removal skips it", async () => {
    const [staging, production] = [new Deployed("shop/stg/service:both"), new Deployed("shop/prod/service:both")];
    await staging.up(plannedService("both", [host]));
    const service = plannedService("both", [host], { env: "V=2\n" });
    await assert.rejects(production.up(service), /deployed already, by another stack/);
    await assert.rejects(production.apply(service), /what shop\/stg\/service:both deployed/);
    await production.up(service, { adopt: true });
    await assert.rejects(staging.rollback(), /belongs to shop\/prod/);
    await staging.down();
    assert.deepEqual(await versionsOn([host], "both"), ["2"]);
  });

  test("a host that leaves loses the service and its secrets, and keeps its user and data", async () => {
    const leaving = new Deployed();
    await leaving.up(plannedService("leaving", hosts, { secrets: "TOKEN=t\n" }));
    await hosts[1].write("/etc/leaving/data.db", "precious");
    const [pid] = await pidsOf(hosts, "leaving");
    const next = plannedService("leaving", [host], { secrets: "TOKEN=t\n" });
    assert.deepEqual(serviceHandler.removals(next, leaving.state), ["host web2"]);

    await leaving.up(next, { limit: ["web1"] });
    assert.deepEqual(await leaving.owed(next), ["web2: to be removed"]);
    await leaving.up(next);
    assert.deepEqual(await pidsOf(hosts, "leaving"), [pid, 0]);
    const left = await hosts[1].run(
      "id -un leaving; find /etc/leaving /etc/systemd /var/lib/specwave -path '*leaving*'",
    );
    assert.equal(left, "leaving\n/etc/leaving\n/etc/leaving/data.db\n");
    assert.deepEqual(await leaving.owed(next), []);
  });

  test("a host that is renamed in the inventory keeps running", async () => {
    const renamed = new Deployed();
    await renamed.up(plannedService("renamed", [host]));
    const pid = await pidOf(host, "renamed");
    await renamed.up(plannedService("renamed", [{ ...host, name: "web-one" }]));
    assert.equal(await pidOf(host, "renamed"), pid);
    assert.deepEqual(
      renamed.state.hosts.map(({ name }) => name),
      ["web-one"],
    );
  });

  test("a file that moves to another service outlives the first", async () => {
    const sending = (name, text) => plannedService(name, [host], { files: [plannedFile('/etc/"shared".conf', text)] });
    const [older, newer] = [new Deployed(), new Deployed()];
    await older.up(sending("older", "1"));
    await newer.up(sending("newer", "2"));
    await older.down();
    assert.equal(await host.run("cat /etc/*shared*.conf"), "2");
    await newer.down();
    assert.equal(await exists(host, "/etc/*shared*.conf"), false);
  });

  test("a state or a record from a newer specwave is refused, and a damaged record is named", async () => {
    const service = plannedService("future", [host]);
    const future = new Deployed();
    await future.up(service);
    await assert.rejects(serviceHandler.remove({ ...future.state, format: 2 }, handlerContext()), /newer specwave/);
    await host.write("/var/lib/specwave/services/future/record.json", '{"format":2}');
    await assert.rejects(future.down(), /record.json has format 2, from a newer specwave/);
    await host.write("/var/lib/specwave/services/future/record.json", "{oops");
    await assert.rejects(future.apply(service), /record.json is missing or damaged/);
    assert.deepEqual(await versionsOn([host], "future"), ["1"]);
  });

  test(
    "roles that need Ansible run on each changed batch between its files and its restart",
    requires("ansible-2.20/ansible-playbook"),
    async () => {
      process.env.PATH = `${dirname(findTool("ansible-2.20/ansible-playbook"))}:${process.env.PATH}`;
      const root = tempProject({
        "hosts.ini": hosts
          .map((each) => `${each.inventoryLine} ansible_python_interpreter=/usr/bin/python3\n`)
          .join(""),
        "ansible.cfg":
          "[defaults]\ngathering = explicit\nlocal_tmp = .tmp\n[ssh_connection]\nssh_args = -C\npipelining = true\n",
        "group_vars/all.yml": "word: geo\n",
        "roles/geoip/tasks/main.yml": `- shell: '. /etc/roled/environment; echo {{ word }}$V >>/tmp/order; [ $V != 3 ]'\n- { ping: , when: false }\n`,
        "roles/geoip/library/ping.py": "#!/usr/bin/python3\nprint('{}')\n",
      });
      const roles = { names: ["geoip"], inventory: ["hosts.ini"] };
      const withEnv = (env) =>
        plannedService("roled", hosts, { env, roles, serial: 2, beforeRestart: "echo b >>/tmp/order" });
      const roled = new Deployed();
      await roled.up(withEnv("V=1\n"), { root });
      await assert.rejects(
        roled.up(
          withEnv(({ name }) => (name === "web2" ? "V=3\n" : "V=1\n")),
          { root },
        ),
        /the roles geoip failed on web2/,
      );
      const orders = await Promise.all(hosts.map((each) => each.run("cat /tmp/order /etc/roled/environment")));
      assert.deepEqual(orders, ["geo1\nb\nV=1\n", "geo1\nb\ngeo3\nV=1\n"]);
      assert.deepEqual(
        readdirSync(root).filter((name) => name.startsWith(".specwave")),
        [],
      );
    },
  );
});
