import { didYouMean } from "../../../core/suggest.ts";
import type { AnsibleVersion } from "../../../jinja/builtin.ts";
import { fail } from "../../../jinja/errors.ts";
import { needDict } from "../../../jinja/filters/arguments.ts";
import { dumpJson } from "../../../jinja/filters/json.ts";
import { absolute, needInteger, sum } from "../../../jinja/filters/numbers.ts";
import { callMethod } from "../../../jinja/methods/index.ts";
import { iterate, length, slice } from "../../../jinja/values/access.ts";
import { compare, contains, sorted } from "../../../jinja/values/compare.ts";
import { Dict } from "../../../jinja/values/dict.ts";
import { parseFloatText, parseInteger } from "../../../jinja/values/numbers.ts";
import { operate } from "../../../jinja/values/operators.ts";
import type { Value } from "../../../jinja/values/value.ts";
import { kindOf, type Query } from "./semantics.ts";

/** A value, or an expression passed with `&`. */
export type Argument = Value | Query;

interface Invocation {
  readonly release: AnsibleVersion;
  /** The expression among the arguments; for a function that takes none, the item itself. */
  readonly keyOf: Query;
}

/** The types of the parameters, `...` after a last one that may repeat; then the function of those that are values. */
type Definition = readonly [parameters: string, run: (call: Invocation, ...values: Value[]) => Value];

/** The items and their keys, which must be all numbers or all strings. */
function keyed({ keyOf }: Invocation, list: Value): Value[][] {
  const pairs = iterate(list).map((item) => [keyOf(item), item]);
  const kinds = [...new Set(pairs.map(([key = null]) => kindOf(key)))].join();
  return ["", "number", "string"].includes(kinds)
    ? pairs
    : fail(`only numbers or only strings can be ordered, not ${kinds}`);
}

function extreme(sign: 1 | -1): Definition[1] {
  return (call, list) => {
    const [first = [], ...others] = keyed(call, list);
    return (
      others.reduce((best, next) => (sign * compare(next[0] ?? null, best[0] ?? null) > 0 ? next : best), first)[1] ??
      null
    );
  };
}

const sort: Definition[1] = (call, list) =>
  sorted(keyed(call, list), ([key = null]) => key).map(([, item = null]) => item);

const total: Definition[1] = ({ release }, list) =>
  iterate(list).every((item) => kindOf(item) === "number")
    ? sum([0n, ...iterate(list)], release)
    : fail("only numbers can be added");

const rounding =
  (round: (x: number) => number): Definition[1] =>
  (_, number) =>
    typeof number === "number" ? needInteger(round(number), "the number") : number;

function toNumber(value: Value): Value {
  if (typeof value === "string") return parseInteger(value) ?? parseFloatText(value) ?? null;
  return kindOf(value) === "number" ? value : null;
}

const FUNCTIONS = new Map(
  Object.entries<Definition>({
    abs: ["number", (_, number) => absolute(number)],
    avg: ["array", (call, list) => (length(list) === 0 ? null : operate("/", total(call, list), BigInt(length(list))))],
    ceil: ["number", rounding(Math.ceil)],
    contains: ["array|string any", (_, subject, item) => contains(subject, item)],
    ends_with: ["string string", (_, text, suffix) => callMethod(text, "endswith", suffix)],
    floor: ["number", rounding(Math.floor)],
    join: ["string array", (_, separator, list) => callMethod(separator, "join", list)],
    keys: ["object", (_, object) => needDict(object).keys()],
    length: ["string|array|object", (_, subject) => BigInt(length(subject))],
    map: ["expression array", ({ keyOf }, list) => iterate(list).map((item) => keyOf(item))],
    max: ["array", extreme(1)],
    max_by: ["array expression", extreme(1)],
    merge: ["object...", (_, ...objects) => new Dict(objects.flatMap((object) => needDict(object).cells()))],
    min: ["array", extreme(-1)],
    min_by: ["array expression", extreme(-1)],
    not_null: ["any...", (_, ...values) => values.find((value) => value !== null) ?? null],
    reverse: ["array|string", (_, subject) => slice(subject, null, null, -1n)],
    sort: ["array", sort],
    sort_by: ["array expression", sort],
    starts_with: ["string string", (_, text, prefix) => callMethod(text, "startswith", prefix)],
    sum: ["array", total],
    to_array: ["any", (_, value) => (kindOf(value) === "array" ? value : [value])],
    to_number: ["any", (_, value) => toNumber(value)],
    to_string: ["any", (_, value) => (typeof value === "string" ? value : dumpJson(value, { separators: [",", ":"] }))],
    type: ["any", (_, value) => kindOf(value)],
    values: ["object", (_, object) => needDict(object).values()],
  }),
);

export function callFunction(name: string, args: readonly Argument[], release: AnsibleVersion): Value {
  const [parameters, run] =
    FUNCTIONS.get(name) ?? fail(`JMESPath has no function ${name}()`, didYouMean(name, FUNCTIONS.keys()));
  const types = parameters.replace("...", "").split(" ");
  if (parameters.endsWith("...") ? args.length < types.length : args.length !== types.length) {
    fail(`${name}() takes ${types.length} argument${types.length === 1 ? "" : "s"}, not ${args.length}`);
  }
  for (const [index, arg] of args.entries()) {
    const [wanted = "", kind] = [types[index] ?? types.at(-1), typeof arg === "function" ? "expression" : kindOf(arg)];
    const fits = wanted === "any" ? kind !== "expression" : wanted.split("|").includes(kind);
    if (!fits) fail(`argument ${index + 1} of ${name}() must be ${wanted.replaceAll("|", " or ")}, not ${kind}`);
  }
  const keyOf = args.find((arg) => typeof arg === "function") ?? ((item: Value) => item);
  return run({ release, keyOf }, ...args.filter((arg) => typeof arg !== "function"));
}
