import assert from "node:assert/strict";
import { test } from "node:test";
import { planOf, refusalOf, spec } from "./support.ts";

const chain = (line) => Array.from({ length: 5000 }, (_, index) => line(index));

test("two services may ship one file only if they want it the same", async () => {
  const pair = (a, b) =>
    planOf({ "specs/a.yml": spec(`files: { /x: ${a} }`), "specs/b.yml": spec(`files: { /x: ${b} }`) });
  assert.equal((await pair("{ content: a }", "{ content: a }")).units.length, 2);
  assert.match(
    await refusalOf(pair("{ content: a }", "{ content: b }")),
    /^specs\/b\.yml:3:\d+: services a and b both write \/x, with different content\n.*specs\/a\.yml:3.*\n {2}on web1, web2/,
  );
  assert.match(await refusalOf(pair("{ content: a }", "{ content: a, owner: app }")), /different permissions/);
});

test("a plan says whether a group that matches no host is known", async () => {
  const { unmatched, units } = await planOf({
    "inventory/hosts": "[web]\nweb1\n[idle]\n",
    "specs/api.yml": spec(),
    "specs/idle.yml": "service: { group: idle }",
    "specs/typo.yml": "service: { group: 'web:&wbe' }",
  });
  assert.equal(units[0].group, "web");
  assert.deepEqual(unmatched, { idle: { group: "idle", unknown: false }, typo: { group: "web:&wbe", unknown: true } });
});

test("too long a chain of needs, groups or fragments is refused", async () => {
  const tasks = chain((index) => `  t${index}: { run: x, needs: { tasks: { t${index + 1}: {} } } }\n`).join("");
  assert.match(
    await refusalOf(planOf({ "stacks/prod.yml": `tasks:\n${tasks}  t5000: { run: x }\n` })),
    /^stacks\/prod\.yml:\d+.*the limit is 500 units/,
  );
  const groups = chain((index) => `[g${index}:children]\ng${index + 1}\n`);
  for (const order of [groups, groups.toReversed()]) {
    const files = { "specs/api.yml": spec(), "inventory/hosts": `[g5000]\nweb1\n${order.join("")}` };
    assert.match(await refusalOf(planOf(files)), /^inventory\/hosts:\d+.*the limit is 200 levels/);
  }
  const fragments = chain((index) => [
    `specs/parts/f${index}.yml`,
    `service: { spec_import: [f${index + 1}.yml] }`,
  ]).slice(0, 150);
  const files = { ...Object.fromEntries(fragments), "specs/api.yml": spec("spec_import: [parts/f0.yml]") };
  assert.match(await refusalOf(planOf(files)), /spec_import goes too deep: the limit is 100 levels/);
});
