import assert from "node:assert/strict";
import { test } from "node:test";
import { formatSelector, matches, parseSelector } from "../../src/graph/selector.ts";

const labels = { app: "api", env: "prod", "example.com/rank": "3", empty: "" };

for (const [selector, expected] of Object.entries({
  "app=api": true,
  "app == api": true,
  "app=web": false,
  "app!=web": true,
  "tier!=db": true,
  "env in (prod, stg)": true,
  "env in(stg)": false,
  "env notin (prod,stg)": false,
  "tier notin (db)": true,
  app: true,
  tier: false,
  "!tier": true,
  "! app": false,
  "empty=": true,
  "app=": false,
  "example.com/rank>2": true,
  "example.com/rank<3": false,
  "app>1": false,
  "app=api,env in (prod,stg),!tier": true,
  "env in (prod,stg),app=web": false,
  constructor: false,
})) {
  test(`"${selector}" ${expected ? "matches" : "does not match"}, also once printed`, () => {
    assert.equal(matches(parseSelector(selector), labels), expected);
    assert.equal(matches(parseSelector(formatSelector(parseSelector(selector))), labels), expected);
  });
}

for (const selector of [
  "",
  "app=api,",
  "app===api",
  "env in prod",
  "env in (a",
  "=api",
  "a b",
  "!a=b",
  "a>x",
  "a=$(x)",
]) {
  test(`"${selector}" is refused, with a hint`, () => {
    assert.throws(() => parseSelector(selector), /bad selector[\s\S]*hint: /);
  });
}
