// Tests of a task's registered result.
import { type Builtin, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needDict } from "../../jinja/filters/arguments.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

const resultTest = (holds: (result: Dict) => Value): Builtin =>
  builtin("", (_, input) => holds(needDict(input, "a result")));

/** 2.16 gives the entry as it is, not as a bool. */
function entryTest(name: string, otherwise: (result: Dict) => boolean = () => false): Builtin {
  return builtin("", ({ release }, input) => {
    const value = needDict(input, "a result").get(name);
    if (value === undefined) return otherwise(needDict(input));
    return release === "2.16" ? value : truthy(value);
  });
}

function flag(result: Dict, name: string, whenAbsent = false): boolean {
  const value = result.get(name);
  return value === undefined ? whenAbsent : truthy(value);
}

function anyItemChanged(result: Dict): boolean {
  const items = result.get("results");
  if (Array.isArray(items) && items.length === 0) fail("the result has no 'changed', and its 'results' are empty");
  return (
    Array.isArray(items) &&
    items[0] instanceof Dict &&
    items.some((item) => flag(needDict(item, "a result"), "changed"))
  );
}

function hasTimedOut(result: Dict): boolean {
  return flag(result, "timedout") && flag(needDict(result.get("timedout") ?? null, "timedout"), "period");
}

const failed = entryTest("failed");
const success = resultTest((result) => !flag(result, "failed"));
const changed = entryTest("changed", anyItemChanged);
const skipped = entryTest("skipped");

export const RESULT_TESTS: BuiltinTable = {
  ...{ failed, failure: failed, success, succeeded: success, successful: success },
  ...{ changed, change: changed, skipped, skip: skipped },
  unreachable: entryTest("unreachable"),
  reachable: resultTest((result) => !flag(result, "unreachable")),
  started: resultTest((result) => flag(result, "started", true)),
  finished: resultTest((result) => flag(result, "finished", true)),
  timedout: { ...resultTest(hasTimedOut), since: "2.20" },
};
