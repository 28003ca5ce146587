import { type AnsibleVersion, type Builtin, type BuiltinTable, builtin } from "../builtin.ts";
import { fail, TemplateError } from "../errors.ts";
import { needText } from "../filters/arguments.ts";
import { callMethod } from "../methods/index.ts";
import { isIterable } from "../values/access.ts";
import { Range } from "../values/collections.ts";
import { compare, contains, equals } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { Markup } from "../values/markup.ts";
import { isNumber } from "../values/numbers.ts";
import { operate } from "../values/operators.ts";
import { str } from "../values/print.ts";
import { defined, isMissing, PyObject, Tuple, typeName, Undefined, type Value } from "../values/value.ts";

/** Python's operators take no keyword, so this is a name that none can spell. */
const OPERAND = "value to compare with";

const kind = (holds: (value: Value) => boolean): Builtin => builtin("", (_, value) => holds(value));

function ordering(holds: (order: number) => boolean): Builtin {
  return builtin(OPERAND, (_, value, other) => holds(compare(value, other)));
}

function isSequence(value: Value): boolean {
  return typeName(value) === "str" || [Array, Uint8Array, Tuple, Dict, Range].some((type) => value instanceof type);
}

/** Whether equal strings or numbers are one object depends on where Python got them, but for 2.16's small ints. */
function isSameObject(a: Value, b: Value, release: AnsibleVersion): boolean {
  if (a !== b) return false;
  if (typeof a === "object" || typeof a === "boolean") return true;
  if (release === "2.16" && typeof a === "bigint" && a >= -5n && a <= 256n) return true;
  return fail("sameas is not supported on equal strings or numbers", "compare them with ==");
}

/** `is filter` and `is test`. 2.16 never answers no. */
function nameTest(what: "filter" | "test"): Builtin {
  return builtin("", ({ context, release }, input) => {
    const name = needText(input, `a ${what}'s name`);
    const known = what === "filter" ? context.hasFilter(name) : context.hasTest(name);
    if (!known && release === "2.16") throw new TemplateError(`no ${what} named '${name}'`, "syntax");
    return known;
  });
}

const eq = builtin(OPERAND, (_, value, other) => equals(value, other));
const ne = builtin(OPERAND, (_, value, other) => !equals(value, other));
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
  string: kind((value) => typeName(value) === "str"),
  mapping: kind((value) => value instanceof Dict),
  sequence: kind(isSequence),
  iterable: kind((value) => isIterable(defined(value))),
  callable: kind((value) => value instanceof PyObject && value.call !== undefined),
  // An undefined value has every attribute, `__html__` too.
  escaped: builtin("", (_, value) => value instanceof Markup || isMissing(value), { markup: true }),
  lower: builtin("", (_, value) => callMethod(str(value), "islower")),
  upper: builtin("", (_, value) => callMethod(str(value), "isupper")),
  odd: kind((value) => equals(operate("%", value, 2n), 1n)),
  even: kind((value) => equals(operate("%", value, 2n), 0n)),
  divisibleby: builtin("num", (_, value, divisor) => equals(operate("%", value, divisor), 0n)),
  sameas: builtin("other", ({ release }, value, other) => isSameObject(value, other, release)),
  in: builtin("seq", (_, value, container) => contains(container, value)),
  filter: nameTest("filter"),
  test: nameTest("test"),
  ...{ "==": eq, eq, equalto: eq, "!=": ne, ne },
  ...{ ">": gt, gt, greaterthan: gt, ">=": ge, ge },
  ...{ "<": lt, lt, lessthan: lt, "<=": le, le },
};
