import { type Builtin, type BuiltinTable, builtin } from "../builtin.ts";
import { callMethod, isIterable } from "../values/access.ts";
import { Range } from "../values/collections.ts";
import { compare, contains, equals } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { Markup } from "../values/markup.ts";
import { isNumber } from "../values/numbers.ts";
import { operate } from "../values/operators.ts";
import { str } from "../values/print.ts";
import { defined, PyObject, Tuple, Undefined, type Value } from "../values/value.ts";

const kind = (holds: (value: Value) => boolean): Builtin => builtin("", (_, value) => holds(value));

function ordering(holds: (order: number) => boolean): Builtin {
  return builtin("b", (_, value, other) => holds(compare(value, other)));
}

function isSequence(value: Value): boolean {
  return typeof value === "string" || [Array, Uint8Array, Tuple, Dict, Range].some((type) => value instanceof type);
}

/** Python keeps one copy of each small int, and none of other numbers. */
function isSameObject(a: Value, b: Value): boolean {
  return a === b && typeof a !== "number" && (typeof a !== "bigint" || (a >= -5n && a <= 256n));
}

const eq = builtin("b", (_, value, other) => equals(value, other));
const ne = builtin("b", (_, value, other) => !equals(value, other));
const gt = ordering((order) => order > 0);
const ge = ordering((order) => order >= 0);
const lt = ordering((order) => order < 0);
const le = ordering((order) => order <= 0);

export const JINJA_TESTS: BuiltinTable = {
  defined: builtin("", (_, value) => !(value instanceof Undefined), { acceptsUndefined: true, sealed: true }),
  undefined: builtin("", (_, value) => value instanceof Undefined, { acceptsUndefined: true, sealed: true }),
  none: kind((value) => value === null),
  boolean: kind((value) => typeof value === "boolean"),
  true: kind((value) => value === true),
  false: kind((value) => value === false),
  integer: kind((value) => typeof value === "bigint"),
  float: kind((value) => typeof value === "number"),
  number: kind(isNumber),
  string: kind((value) => typeof value === "string"),
  mapping: kind((value) => value instanceof Dict),
  sequence: kind(isSequence),
  iterable: kind((value) => isIterable(defined(value))),
  callable: kind((value) => value instanceof PyObject && value.call !== undefined),
  escaped: builtin("", (_, value) => value instanceof Markup, { markup: true }),
  lower: builtin("", (_, value) => callMethod(str(value), "islower")),
  upper: builtin("", (_, value) => callMethod(str(value), "isupper")),
  odd: kind((value) => equals(operate("%", value, 2n), 1n)),
  even: kind((value) => equals(operate("%", value, 2n), 0n)),
  divisibleby: builtin("num", (_, value, divisor) => equals(operate("%", value, divisor), 0n)),
  sameas: builtin("other", (_, value, other) => isSameObject(value, other)),
  in: builtin("seq", (_, value, container) => contains(container, value)),
  filter: builtin("", ({ context }, name) => context.hasFilter(str(name))),
  test: builtin("", ({ context }, name) => context.hasTest(str(name))),
  ...{ "==": eq, eq, equalto: eq, "!=": ne, ne },
  ...{ ">": gt, gt, greaterthan: gt, ">=": ge, ge },
  ...{ "<": lt, lt, lessthan: lt, "<=": le, le },
};
