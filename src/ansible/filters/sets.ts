import { type Builtin, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail, TemplateError } from "../../jinja/errors.ts";
import { cellsIn, keyReader } from "../../jinja/filters/arguments.ts";
import { uniqueBy } from "../../jinja/filters/sorting.ts";
import { iterate } from "../../jinja/values/access.ts";
import { contains } from "../../jinja/values/compare.ts";
import { Dict, hashKey } from "../../jinja/values/dict.ts";
import { isInteger } from "../../jinja/values/numbers.ts";
import { Tuple, type Value } from "../../jinja/values/value.ts";
import { IntegerSet } from "./hash-order.ts";

type Items = readonly Value[];
type Operation = "union" | "intersect" | "difference" | "symmetric_difference";

function isHashable(value: Value): boolean {
  return value instanceof Tuple ? value.items.every(isHashable) : !Array.isArray(value) && !(value instanceof Dict);
}

/** Ansible's way with lists and dicts, which no set can hold: exact equality, and the first of each stays. */
function uniqueByEquality(items: Items): Value[] {
  const kept: Value[] = [];
  for (const item of items) if (!contains(kept, item)) kept.push(item);
  return kept;
}

function unique(input: Value, caseSensitive: Value, attribute: Value): Value[] {
  try {
    return uniqueBy(cellsIn(input), keyReader(attribute, caseSensitive));
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const hasPlainMeaning = caseSensitive !== false && attribute === null;
    // Ansible turns it into an error that `default` does not rescue.
    if (error.kind === "undefined" && !hasPlainMeaning) fail(`unique cannot compare the items: ${error.message}`);
    if (error.kind !== "other" || !hasPlainMeaning) throw error;
    return uniqueByEquality(iterate(input));
  }
}

function select(operation: Operation, a: Items, b: Items, within: (items: Items) => (item: Value) => boolean): Items {
  if (operation === "union") return [...a, ...b];
  const inB = within(b);
  if (operation !== "symmetric_difference") return a.filter((item) => inB(item) === (operation === "intersect"));
  const inA = within(a);
  return [...a, ...b].filter((item) => !inA(item) || !inB(item));
}

function withinSet(items: Items): (item: Value) => boolean {
  const keys = new Set(items.map(hashKey));
  return (item) => keys.has(hashKey(item));
}

/** Python's order for strings changes from run to run, so they keep the order they came in. */
function setFilter(operation: Operation): Builtin {
  return builtin("b", (_, first, second) => {
    const [a, b] = [iterate(first), iterate(second)];
    if (a.every(isInteger) && b.every(isInteger)) return new IntegerSet(a)[operation](new IntegerSet(b)).items();
    if (a.every(isHashable) && b.every(isHashable)) return uniqueBy(select(operation, a, b, withinSet));
    return unique(
      [...select(operation, a, b, (items) => (item) => contains(items === a ? first : second, item))],
      true,
      null,
    );
  });
}

export const SET_FILTERS: BuiltinTable = {
  unique: builtin("case_sensitive?, attribute?", (_, input, caseSensitive = null, attribute = null) =>
    unique(input, caseSensitive, attribute),
  ),
  union: setFilter("union"),
  intersect: setFilter("intersect"),
  difference: setFilter("difference"),
  symmetric_difference: setFilter("symmetric_difference"),
};
