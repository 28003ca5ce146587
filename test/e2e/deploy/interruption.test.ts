import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needsCluster, Project, until, useCluster } from "./project.ts";

const stack = (sets) => ({
  releases: { "a@NS": { sets }, "b@NS": { needs: { releases: { "a@NS": {} } }, sets: { greeting: sets.greeting } } },
});

describe("a run that does not get to its end", needsCluster, () => {
  const cluster = useCluster();

  /** Starts an `up` and gives it once Helm waits for a pod that never gets ready. */
  async function startStuck(project, greeting) {
    const run = project.stack(stack({ tag: "hang", greeting })).start("up --yes");
    await until("the release is applied", async () => (await project.configMap("a"))?.data.greeting === greeting);
    return run;
  }

  test("Ctrl-C, SIGTERM and a closed terminal stop cleanly, say what was not applied, and leave no lock", async () => {
    const project = new Project(cluster);
    const stops = {
      first: (run) => run.signal("SIGINT"),
      second: (run) => run.signalAlone("SIGTERM"),
      hangup: (run) => run.signal("SIGHUP"),
    };
    for (const [greeting, stop] of Object.entries(stops)) {
      const run = await startStuck(project, greeting);
      stop(run);
      assert.equal(await run.ended, 1, run.text());
      assert.match(run.text(), /^failed +release a@NS/m);
      assert.match(run.text(), /^skipped +release b@NS +the run was interrupted/m);
    }
    await project.stack(stack({ greeting: "third" })).ok("up --yes");
    assert.equal((await project.configMap("b")).data.greeting, "third");
  });

  test("a second run is told who holds the lock, and with --lock-timeout waits for it", async () => {
    const project = new Project(cluster);
    const first = await startStuck(project, "first");
    project.stack(stack({ greeting: "second" }));
    await project.fails("up --yes", /the stack dev is locked by \S+@\S+ \(pid \d+, since /);
    const second = project.start("up --yes --lock-timeout 2m");
    await until("the second run waits", () => second.text().includes("waiting for the lock"));
    first.signal("SIGINT");
    assert.equal(await second.ended, 0, second.text());
    assert.equal((await project.configMap("b")).data.greeting, "second");
  });

  test("after SIGKILL in a first install, `unlock` and one `up` finish the job", async () => {
    const project = new Project(cluster);
    const run = await startStuck(project, "first");
    run.signal("SIGKILL");
    await run.ended;
    project.stack(stack({ greeting: "second" }));
    await project.fails("unlock", /locked by \S+@\S+ \(pid \d+[\s\S]*add --yes/);
    await project.ok("unlock --yes");
    await project.ok("up --yes");
    assert.equal((await project.configMap("b")).data.greeting, "second");
    assert.doesNotMatch((await project.ok("diff --detailed-exitcode")).text, /killed/);

    // The state now says "second", and so will the stack, while the cluster is left half way to "third".
    const upgrade = await startStuck(project, "third");
    upgrade.signal("SIGKILL");
    await upgrade.ended;
    await project.stack(stack({ greeting: "second" })).ok("unlock --yes");
    assert.deepEqual(await project.actions(), { "release:a@NS": "update" });
    assert.match((await project.ok("up --yes")).text, /the last run was killed/);
    assert.equal((await project.configMap("a")).data.greeting, "second");
  });
});
