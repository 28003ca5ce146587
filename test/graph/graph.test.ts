import assert from "node:assert/strict";
import { test } from "node:test";
import { logSettings } from "../../src/core/log.ts";
import { linkUnits } from "../../src/graph/edges.ts";
import { announceSelection, requireNeeds, selectUnits } from "../../src/graph/select.ts";

const unit = (key, labels = {}, needs = {}) => {
  const [kind, id] = key.split(":");
  return { kind, id, labels, needs, locate: () => ({ file: `${id}.yml`, line: 3 }) };
};
const ids = ({ units }) => units.map(({ id }) => id);
const problemsOf = (graph) => [...new Set([...graph.problems.values()].flat())];

const { units } = linkUnits([
  unit("service:uploader", { tier: "edge" }, { releases: { "api@app@": {} } }),
  unit("release:api@app", { tier: "api" }, { matchLabels: { tier: "db" }, releases: { redis: { optional: true } } }),
  unit("release:postgres@data", { tier: "db" }),
  unit("release:redis", { tier: "cache" }),
  unit("task:redis"),
]);

test("each unit comes after what it needs, by name in any spelling or by label", () => {
  assert.deepEqual(ids({ units }), ["redis", "postgres@data", "api@app", "uploader", "redis"]);
  assert.deepEqual(units[2].needs, [
    { unit: "release:redis", type: "optional" },
    { unit: "release:postgres@data", type: "labels", selector: "tier=db" },
  ]);
});

test("an empty selector matches nothing, and a unit never matches itself", () => {
  const graph = linkUnits([
    unit("release:a", { tier: "db" }, { matchLabels: {}, matchLabelsExpressions: [] }),
    unit("release:b", { tier: "db" }, { matchLabelsExpressions: [{ key: "tier", operator: "Exists" }] }),
  ]);
  assert.deepEqual(
    graph.units.map(({ needs }) => needs.map((need) => need.unit)),
    [[], ["release:a"]],
  );
});

test("a need both named and matched follows the named entry", () => {
  const graph = linkUnits([
    unit("release:a", { x: "1" }),
    unit("release:b", {}, { releases: { a: {} }, matchLabels: { x: "1" } }),
  ]);
  assert.deepEqual(graph.units[1].needs, [{ unit: "release:a", type: "required" }]);
});

test("an unknown need is suggested the nearest name, or the right kind", () => {
  const graph = linkUnits([
    unit("release:postgres"),
    unit("service:api", {}, { releases: { postgers: {} }, services: { postgres: {} } }),
  ]);
  assert.deepEqual(
    problemsOf(graph).map(({ hint }) => hint),
    ['did you mean "postgres"?', '"postgres" is a release: name it under needs.releases'],
  );
});

test("a cycle is printed whole, once, with the place and reason of each edge", () => {
  const [problem, ...others] = problemsOf(
    linkUnits([
      unit("release:a", { tier: "db" }, { services: { b: {} } }),
      unit("service:b", {}, { tasks: { c: {} } }),
      unit("task:c", {}, { matchLabels: { tier: "db" } }),
    ]),
  );
  assert.deepEqual(others, []);
  assert.equal(problem.message, "needs form a cycle: a -> b -> c -> a");
  assert.equal(problem.notes[2], "c.yml:3: task c needs release a by the labels tier=db");
});

test("a service without hosts can be needed optionally, but not outright", () => {
  const needs = (optional) =>
    linkUnits([unit("service:a", {}, { services: { b: { optional } } })], new Set(["service:b"]));
  assert.deepEqual([needs(true).unmet, needs(true).units[0].needs], [[], []]);
  assert.match(needs(false).unmet[0].message, /needs service b, whose group matches no host/);
});

test("a selector brings in nothing unasked, and each dropped edge gets a warning", (t) => {
  const lines = [];
  t.mock.method(logSettings, "write", (line) => lines.push(line));
  const selection = selectUnits(units, { selector: "tier=api" });
  announceSelection(selection);
  requireNeeds(selection);
  assert.equal(lines[0], "selected: api@app");
  assert.match(lines[1], /^warning: dropping the edge from release api@app to release redis \(optional\)/);
  assert.match(lines[2], /postgres@data \(by the labels tier=db\)/);
});

test("leaving out a named need is refused, going up and going down", () => {
  assert.throws(() => requireNeeds(selectUnits(units, { names: ["uploader"] })), /uploader needs release api@app/);
  assert.throws(
    () => requireNeeds(selectUnits(units, { names: ["api"], direction: "down" })),
    /service uploader stays/,
  );
});

test("--include-needs adds needs going up, and dependents going down", () => {
  const up = selectUnits(units, { names: ["api@app"], includeNeeds: true });
  const down = selectUnits(units, { selector: "tier=db", includeNeeds: true, direction: "down" });
  assert.deepEqual(ids(up), ["redis", "postgres@data", "api@app"]);
  assert.deepEqual(down.pulledIn, ["release:api@app", "service:uploader"]);
});

test("a name that is unknown or ambiguous, and a selector that matches nothing, are errors", () => {
  assert.throws(() => selectUnits(units, { names: ["uplaoder"] }), /did you mean "uploader"/);
  assert.throws(() => selectUnits(units, { names: ["redis"] }), /write release:redis or task:redis/);
  assert.throws(() => selectUnits(units, { selector: "tier=bd" }), /no unit matches[\s\S]*"tier=db"/);
  assert.equal(selectUnits(units, { names: ["task:redis"] }).units[0].kind, "task");
});
