import assert from "node:assert/strict";
import { test } from "node:test";
import { Engine } from "../../../src/ansible/engine.ts";

const render = (text) => new Engine({}).scope({}).renderText(text).text;
const grow = (start, next, passes) =>
  `{% set n = namespace(v=${start}) %}{% for x in range(${passes}) %}{% set n.v = ${next} %}{% endfor %}{{ n.v | length }}`;

test("a value that is copied to grow is refused in the end, but not at a real size", () => {
  const ways = [
    ["[]", "n.v + [x]"],
    ["{}", "n.v | combine({x: x})"],
    ["''", "(n.v ~ 'x') | trim"],
  ];
  for (const [start, next] of ways) {
    assert.equal(render(grow(start, next, 1000)), "1000");
    assert.throws(() => render(grow(start, next, 4_000_000)), /too many steps/);
  }
});
