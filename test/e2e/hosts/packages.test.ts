import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { publishDeb, publishRpm } from "../../../scripts/rig/host-packages.ts";
import { serviceHandler } from "../../../src/specs/deploy/handler.ts";
import { needsHost } from "../../support/hosts.ts";
import { commandProbe, Deployed, pidOf, plannedService, stopHosts, versionsOn } from "../../support/services.ts";
import { requires } from "../../support/tools.ts";

const MANAGERS = [
  { name: "apt", publish: publishDeb, tools: ["apt-get", "dpkg-scanpackages"], upgrade: "apt-get -qq upgrade" },
  { name: "dnf", publish: publishRpm, tools: ["dnf", "rpmbuild", "createrepo_c"], upgrade: "dnf -qy upgrade" },
];

for (const manager of MANAGERS) {
  describe(`packages through ${manager.name}`, { ...needsHost, ...requires(...manager.tools) }, () => {
    let host;
    before(async () => (host = await startHost()));
    after(() => stopHosts([host]));

    /** The program tells its version to `env`, so a test sees which one runs. */
    const publish = (name, version) => {
      const files = {
        [`/usr/bin/${name}`]: `#!/bin/sh\n[ "$1" ] && exec echo ${version}\nV=${version} exec sleep infinity\n`,
      };
      return manager.publish(host, { name, version, files });
    };
    const service = (name, version, { packages = [], ...more } = {}) =>
      plannedService(name, [host], {
        start: `/usr/bin/${name}`,
        packages: [{ name, version }, ...packages],
        probe: commandProbe(`sleep 0.2; [ "$(${name} version)" != 3.0 ]`),
        ...more,
      });

    test("a version is installed and held, a bad one is taken back, and the hold ends with the service", async () => {
      for (const version of ["1.0", "2.0", "3.0"]) await publish("api", version);
      const api = new Deployed();
      await api.up(service("api", "1.0"));
      await host.run(manager.upgrade);
      assert.equal(await host.run("api version"), "1.0\n");

      await api.up(service("api", "2.0"));
      assert.deepEqual(await versionsOn([host], "api"), ["2.0"]);
      await assert.rejects(api.up(service("api", "3.0")), /the probe failed/);
      assert.deepEqual(await versionsOn([host], "api"), ["2.0"]);
      assert.match((await api.status()).version, /^2\.0/);

      const pid = await pidOf(host, "api");
      await assert.rejects(api.up(service("api", "9.9")), /cannot install api 9\.9/);
      assert.equal(await pidOf(host, "api"), pid);
      assert.deepEqual(await api.refresh(service("api", "2.0")), {});

      await api.rollback();
      assert.deepEqual(await versionsOn([host], "api"), ["1.0"]);
      await api.down();
      await host.run(manager.upgrade);
      assert.equal(await host.run("api version"), "3.0\n");
    });

    test("`latest` is owed when a newer version appears, and a rollback returns to the exact old one", async () => {
      await publish("edge", "1.0");
      const latest = service("edge", "latest");
      const edge = new Deployed();
      await edge.up(latest);
      assert.deepEqual(await edge.owed(latest), []);

      await publish("edge", "1.1");
      serviceHandler.close();
      assert.match((await edge.owed(latest)).join(), /^host: edge 1\.1(-1)? is available$/);
      await edge.up(latest);
      assert.deepEqual(await versionsOn([host], "edge"), ["1.1"]);
      await edge.rollback();
      assert.deepEqual(await versionsOn([host], "edge"), ["1.0"]);
    });

    test("services that install at the same moment take turns, and may share a package", async () => {
      const names = ["one", "two", "three"];
      for (const name of [...names, "lib"]) await publish(name, "1.0");
      await Promise.all(names.map((name) => new Deployed().up(service(name, "1.0", { packages: [{ name: "lib" }] }))));
      assert.equal(await host.run("one v; two v; three v; lib v"), "1.0\n".repeat(4));
    });

    if (manager.name === "apt") {
      test("an upgrade waits for another program that has dpkg's lock", async () => {
        for (const version of ["1.0", "2.0"]) await publish("patient", version);
        const patient = new Deployed();
        await patient.up(service("patient", "1.0"));
        await publish("slow", "1.0");
        await host.run(`apt-get -qq update
          systemd-run --quiet apt-get -qq -o 'DPkg::Pre-Invoke::=touch /tmp/locked; sleep 3' install slow
          until [ -e /tmp/locked ]; do sleep 0.1; done`);
        await patient.up(service("patient", "2.0"));
        assert.deepEqual(await versionsOn([host], "patient"), ["2.0"]);
      });
    }

    test("forgetting a service releases its hold and leaves it running", async () => {
      for (const version of ["1.0", "2.0"]) await publish("kept", version);
      const kept = new Deployed();
      await kept.up(service("kept", "1.0"));
      const pid = await pidOf(host, "kept");
      await kept.forget();
      await host.run(manager.upgrade);
      assert.equal(await host.run("kept version"), "2.0\n");
      assert.equal(await pidOf(host, "kept"), pid);
    });
  });
}
