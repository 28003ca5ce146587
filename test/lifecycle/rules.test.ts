import assert from "node:assert/strict";
import { test } from "node:test";
import { unapproved } from "../../src/lifecycle/refusals.ts";
import { MemoryStack, unit } from "./memory.ts";

const api = (text, more) => unit("api", { config: text }, more);

test("what nobody owns is adopted when it is equal, and changed only with consent", async () => {
  const stack = new MemoryStack({ world: new Map([["api", { objects: { config: "one" } }]]) });
  await assert.rejects(stack.up([api("two")]), /deployed already, not by this stack, and differs in config/);
  assert.deepEqual(await stack.actions([api("one")]), { "service:api": "adopt" });
  await stack.up([api("two")], { adopt: true });
  assert.equal(stack.world.get("api").objects.config, "two");
});

test("what another stack owns is not taken unasked, even when it is equal", async () => {
  const prod = new MemoryStack({ stack: "prod" });
  await prod.up([api("one")]);
  const stg = new MemoryStack({ stack: "stg", world: prod.world });
  await assert.rejects(stg.up([api("one")]), /deployed already, by another stack\s+hint: .*--adopt/);
  assert.equal(prod.world.get("api").owner, "shop/prod/service:api");
  await stg.up([api("one", { adopt: true })]);
  assert.equal(prod.world.get("api").owner, "shop/stg/service:api");
});

test("with the state lost, a stack takes its own back and changes it", async () => {
  const first = new MemoryStack();
  await first.up([api("one")]);
  await new MemoryStack({ world: first.world }).up([api("two")]);
  assert.equal(first.world.get("api").objects.config, "two");
});

test("an apply that fails halfway is due again, even when the stack is put back", async () => {
  const stack = new MemoryStack();
  await stack.up([api("one")]);
  await assert.rejects(stack.up([api("two", { fails: true })]), /failed halfway/);
  assert.deepEqual((await stack.diff([api("one")])).changes[0].reasons, ["the last apply failed"]);
  await stack.up([api("one")]);
  assert.deepEqual([stack.world.get("api").objects.config, await stack.actions([api("one")])], ["one", {}]);
});

test("a change names the data that it deletes, and marks what is kept", async () => {
  const stack = new MemoryStack();
  await stack.up([unit("db", { config: "a", data: "b", kept: "c" })]);
  const [{ deletions, entries }] = (await stack.diff([unit("db", { config: "a" })])).changes;
  assert.deepEqual(
    [deletions, entries.map(({ name, kept }) => [name, kept])],
    [
      ["data"],
      [
        ["data", undefined],
        ["kept", true],
      ],
    ],
  );
});

test("only what was shown is approved", () => {
  const shown = { unit: "service:api", action: "update", removals: ["host a"], deletions: ["data"], digest: "1" };
  const refusal = (actual) => unapproved({ ...shown, ...actual }, [shown])?.message;
  assert.equal(refusal({}), undefined);
  assert.equal(refusal({ removals: [], deletions: [] }), undefined);
  assert.match(refusal({ digest: "2" }), /did not show this change/);
  assert.match(refusal({ unit: "service:other", removals: [], deletions: [] }), /did not show this change/);
  assert.match(refusal({ action: "remove" }), /did not show this change/);
  assert.match(refusal({ removals: ["host b"] }), /did not show its removal from host b/);
  assert.match(refusal({ deletions: ["more"] }), /did not show the deletion of more/);
  assert.match(unapproved({ ...shown, action: "remove" }, [{ ...shown, action: "rename" }]).message, /did not show/);
});

test("a deployed service whose edited group matches nothing is an error, and one that lost its hosts is a removal", async () => {
  const stack = new MemoryStack();
  await stack.up([api("one", { group: "web" })]);
  const absent = (group, unknown) => ({ unmatched: { api: { group, unknown } } });
  await assert.rejects(stack.up([], absent("wbe", true)), /its group "wbe" matches no host \(it was "web"\)/);
  await assert.rejects(stack.up([], absent("empty", false)), /matches no host/);
  assert.deepEqual(await stack.actions([], absent("web", false)), { "service:api": "remove" });

  const older = new MemoryStack();
  await older.up([api("one")]);
  await assert.rejects(older.up([], absent("wbe", true)), /matches no host/);
  assert.deepEqual(await older.actions([], absent("web", false)), { "service:api": "remove" });
});

test("a task that is put back as it was gets a trigger that it never had, and an unchanged one keeps its own", async () => {
  const stack = new MemoryStack();
  const triggerAfter = async (run) => {
    await stack.up([unit("migrate", { run }, { kind: "task", triggers: [] })]);
    const { trigger, digest } = stack.records.get("task:migrate").deployed;
    return trigger ?? digest;
  };
  const triggers = [await triggerAfter("1"), await triggerAfter("2"), await triggerAfter("1")];
  assert.equal(new Set(triggers).size, 3);
  assert.equal(await triggerAfter("1"), triggers[2]);
});

test("a task changes with a unit that it needs, and no other kind does", async () => {
  const stack = new MemoryStack();
  const needs = [{ unit: "service:api", type: "required" }];
  const rest = [unit("smoke", {}, { kind: "task", triggers: [], needs }), unit("web", {}, { needs })];
  await stack.up([api("one"), ...rest]);
  assert.deepEqual(await stack.actions([api("one"), ...rest]), {});
  assert.deepEqual(await stack.actions([api("two"), ...rest]), { "service:api": "update", "task:smoke": "update" });
});
