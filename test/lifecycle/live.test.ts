import assert from "node:assert/strict";
import { test } from "node:test";
import { olderCommit, tryReadHead } from "../../src/lifecycle/commits.ts";
import { markWaiting } from "../../src/lifecycle/holds.ts";
import { commit, git, initRepository } from "../support/git.ts";
import { tempProject } from "../support/project.ts";
import { MemoryStack, unit } from "./memory.ts";

const api = (objects, more) => unit("api", { config: "one", extra: "one", ...objects }, more);

async function deployed() {
  const stack = new MemoryStack();
  await stack.up([api()]);
  const edit = (objects) => {
    const real = stack.world.get("api");
    real.objects = { ...real.objects, ...objects };
  };
  return { stack, edit };
}

test("a change by hand is shown as such and repaired, unless only the state is compared", async () => {
  const { stack, edit } = await deployed();
  edit({ config: "hotfix" });
  assert.deepEqual(await stack.actions([api()], { stateOnly: true }), {});
  const [{ entries }] = (await stack.diff([api({ extra: "two" })])).changes;
  assert.deepEqual(entries, [
    { name: "config", before: "hotfix", after: "one", byHand: true },
    { name: "extra", before: "one", after: "two" },
  ]);
  await stack.up([api()]);
  assert.equal(stack.world.get("api").objects.config, "one");
});

test("what changes between the diff and the apply fails the unit, unless it became what the stack wants", async () => {
  const { stack, edit } = await deployed();
  const run = stack.up([api({ extra: "two" })], { meanwhile: () => edit({ config: "hotfix" }) });
  await assert.rejects(run, /config changed after the diff was made/);
  assert.deepEqual(stack.world.get("api").objects, { config: "hotfix", extra: "one" });
  await stack.up([api({ extra: "two" })], { meanwhile: () => edit({ extra: "two" }) });

  const adopting = new MemoryStack({ world: stack.world });
  await assert.rejects(adopting.up([api()], { meanwhile: () => edit({ config: "again" }) }), /changed after the diff/);
});

test("a setting that no line shows is named", async () => {
  const stack = new MemoryStack();
  await stack.up([api({}, { triggers: ["a"], timeoutSeconds: 1 })]);
  const [{ reasons }] = (await stack.diff([api({}, { triggers: ["b"], timeoutSeconds: 2 })])).changes;
  assert.deepEqual(reasons, ["its settings changed: triggers, timeout"]);
});

const HOLD = { user: "ops", reason: "hotfix", time: "2026-01-02T03:04:05Z" };

/** `graph` gives each unit's needs, and `changes` each one's action or hosts. It gives the units that wait. */
function waitingOf(graph, changes, holds, deployedGraph = graph) {
  const head = (id, needs) => ({ kind: "service", id, needs: needs.map((need) => ({ unit: `service:${need}` })) });
  const record = ([id, needs]) => [
    `service:${id}`,
    { metadata: head(id, needs), holds: holds[id] && [{ ...HOLD, ...holds[id] }] },
  ];
  const marked = markWaiting({
    changes: Object.entries(changes).map(([id, how]) => ({
      unit: `service:${id}`,
      ...(Array.isArray(how) ? { action: "update", hosts: how } : { action: how }),
    })),
    staying: Object.entries(graph).map(([id, needs]) => head(id, needs)),
    records: new Map(Object.entries(deployedGraph).map(record)),
    digestOf: () => "now",
  });
  return marked.filter(({ waits }) => waits).map((change) => change.unit.replace("service:", ""));
}

test("a held unit's change waits, and with it the changes of all that need it", () => {
  const graph = { db: [], api: ["db"], web: ["api"], free: [] };
  assert.deepEqual(waitingOf(graph, { db: "update", web: "update", free: "update" }, { db: {} }), ["db", "web"]);
  assert.deepEqual(waitingOf(graph, { api: "update" }, { db: {} }), []);
});

test("a hold on some hosts stops only what is for them", () => {
  const [graph, holds] = [{ db: [], api: ["db"] }, { db: { hosts: ["a"] } }];
  assert.deepEqual(waitingOf(graph, { db: ["a"], api: "update" }, holds), ["db", "api"]);
  assert.deepEqual(waitingOf(graph, { db: ["a", "b"], api: "update" }, holds), ["api"]);
  assert.deepEqual(waitingOf(graph, { db: ["b"], api: "update" }, holds), []);
  assert.deepEqual(waitingOf({}, { db: "remove" }, holds, graph), ["db"]);
});

test("a rollback's hold ends with an edit, and never stops a removal", () => {
  assert.deepEqual(waitingOf({ db: [] }, { db: "update" }, { db: { digest: "now" } }), ["db"]);
  assert.deepEqual(waitingOf({ db: [] }, { db: "update" }, { db: { digest: "before" } }), []);
  assert.deepEqual(waitingOf({}, { db: "remove" }, { db: { digest: "now" } }, { db: [] }), []);
});

test("a removal waits while a held unit needs it, or while what may replace it waits", () => {
  const deployedGraph = { db: [], api: ["db"], old: [] };
  const changes = { api: "update", db: "remove", old: "remove" };
  assert.deepEqual(waitingOf({ api: [] }, changes, { api: {} }, deployedGraph), ["api", "db"]);
  const renamed = waitingOf(
    { db: [], next: ["db"] },
    { db: "update", next: "create", old: "remove" },
    { db: {} },
    deployedGraph,
  );
  assert.deepEqual(renamed, ["db", "next", "old"]);
});

test("an ancestor of the deployed commit is older, and a clone that cannot tell goes by the dates", async (t) => {
  t.after(() => delete process.env.GIT_COMMITTER_DATE);
  const root = initRepository(tempProject());
  const commitOn = (day) => {
    process.env.GIT_COMMITTER_DATE = `2030-01-0${day}T00:00:00Z`;
    return tryReadHead(commit(root));
  };
  const [first, second] = [await commitOn(1), await commitOn(3)];
  const shallow = tempProject();
  git(root, "checkout", "-q", "-b", "side", first.id);
  git(shallow, "clone", "-q", "--depth=1", `file://${root}`, ".");
  for (const dir of [root, shallow])
    assert.match((await olderCommit(dir, [second])).message, /is older than the commit/);
  assert.equal(await olderCommit(shallow, [{ id: "ab12", date: first.date - 1 }, first]), undefined);
  await commitOn(2);
  assert.equal(await olderCommit(root, [first, second]), undefined);
});

test("the lifecycle applies no older commit unless it is allowed to", async () => {
  const stack = new MemoryStack({ root: commit(initRepository(tempProject())) });
  await stack.up([api({ config: "two" })]);
  git(stack.root, "checkout", "-q", "HEAD~1");
  await assert.rejects(stack.up([api()]), /is older than the commit that is deployed/);
  await stack.up([api()], { allowOlder: true });
  await stack.up([api({ config: "three" })]);
});
