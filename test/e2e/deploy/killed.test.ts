import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { needsHost } from "../../support/hosts.ts";
import { environmentOf } from "../../support/services.ts";
import { needsCluster, Project, until, useCluster } from "./project.ts";

/** The release waits for a pod that never gets ready, and the service between its files and its restart. */
const stack = (version, { stuck = false } = {}) => ({
  releases: { "api@NS": { sets: { greeting: version, tag: stuck ? "hang" : "good" } } },
  services: {
    inventory: "hosts.ini",
    specs: [
      {
        name: "worker",
        group: "web",
        exec: { start: "/bin/sleep infinity" },
        environments: { V: version },
        deploy: { before_restart: 'touch "/tmp/reached-$V"; while [ -e /tmp/gate ]; do sleep 0.1; done' },
      },
    ],
  },
});

describe("a whole `up` that is killed in a release's and a service's rollout", {
  ...needsCluster,
  ...needsHost,
}, () => {
  const cluster = useCluster();
  let host;
  let project;

  before(async () => {
    host = await startHost({ name: "web1" });
    project = new Project(cluster, { "hosts.ini": `[web]\n${host.inventoryLine}\n` });
  });
  after(() => host?.stop());

  async function killWhileDeploying(version) {
    await host.run("touch /tmp/gate");
    const run = project.stack(stack(version, { stuck: true })).start("up --yes");
    await until("the release is applied", async () => (await project.configMap("api"))?.data.greeting === version);
    await until("the files are written", async () => (await host.tryRun(`ls /tmp/reached-${version}`)).code === 0);
    run.signal("SIGKILL");
    await run.ended;
    await host.run("rm /tmp/gate");
    assert.match(await host.run("cat /etc/worker/environment"), new RegExp(version));
  }

  async function assertRecoversTo(version) {
    await project.stack(stack(version)).ok("unlock --yes");
    await project.ok("up --yes");
    assert.equal((await project.configMap("api")).data.greeting, version);
    assert.equal((await environmentOf(host, "worker")).V, version);
    assert.match(await host.run("cat /etc/worker/environment"), new RegExp(version));
    await project.ok("diff --refresh --detailed-exitcode");
  }

  test("in a first deployment, is finished by `unlock` and one `up`", async () => {
    await killWhileDeploying("one");
    await assertRecoversTo("one");
  });

  test("in an update, still owes the restart, though the files already match", async () => {
    await killWhileDeploying("two");
    assert.equal((await environmentOf(host, "worker")).V, "one");
    await assertRecoversTo("two");
  });

  test("is undone when the stack goes back to what the state says", async () => {
    await killWhileDeploying("three");
    await assertRecoversTo("two");
  });
});
