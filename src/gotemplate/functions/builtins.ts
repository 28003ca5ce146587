// The functions of text/template itself.
import { codePointOf, decode, hex, isStrayByte, runesOf } from "../go/bytes.ts";
import { show } from "../go/format.ts";
import { sprint, sprintf } from "../go/printf.ts";
import { isPrintable } from "../go/quote.ts";
import { ANY, fn, STRING, variadic } from "../go/signature.ts";
import { escapeQuery } from "../go/url-escape.ts";
import {
  deepEqual,
  elementTypeOf,
  type GoFunction,
  GoObject,
  integerOf,
  isNilCollection,
  isTrue,
  kindOf,
  lengthOf,
  type Members,
  nilIfEmpty,
  typed,
  typeOf,
  uint8,
  type Value,
} from "../go/values.ts";

function equal(a: Value, b: Value): boolean {
  if (a === null || b === null) return [a, b].every((each) => each === null || isNilCollection(each));
  const [x, y] = [integerOf(a) ?? a, integerOf(b) ?? b];
  if (typeof x !== typeof y || (typeof x === "object" && kindOf(x) !== kindOf(y))) throw incompatible(a, b);
  if (typeof x !== "object") return x === y;
  if (!(x instanceof GoObject)) throw new Error(`${typeOf(x)} cannot be compared`);
  return x.kind === "ptr" ? x === y : deepEqual(x, y);
}

function less(a: Value, b: Value): boolean {
  const [x, y] = [integerOf(a) ?? a, integerOf(b) ?? b];
  if (!isOrdered(x) || !isOrdered(y) || typeof x !== typeof y) throw incompatible(a, b);
  return x < y;
}

export const isOrdered = (value: Value): value is bigint | number | string =>
  ["bigint", "number", "string"].includes(typeof value);

const incompatible = (a: Value, b: Value): Error => new Error(`cannot compare ${typeOf(a)} with ${typeOf(b)}`);

function positionOf(index: Value, last: number): number {
  const position = integerOf(index);
  if (position === undefined) throw new Error(`an index must be an integer, not ${typeOf(index)}`);
  if (position < 0 || position > last) throw new Error(`index out of range: ${position}`);
  return Number(position);
}

/** `undefined` for a key that a map lacks. */
export function tryIndex(item: Value, key: Value): Value | undefined {
  if (item instanceof Map) {
    if (typeof key !== "string") throw new Error(`a key must be a string, not ${typeOf(key)}`);
    return item.get(key);
  }
  if (Array.isArray(item)) return item[positionOf(key, item.length - 1)];
  if (typeof item === "string") return uint8(item.charCodeAt(positionOf(key, item.length - 1)));
  if (Buffer.isBuffer(item)) return uint8(item.readUint8(positionOf(key, item.length - 1)));
  throw new Error(`cannot index ${typeOf(item)}`);
}

function index(root: Value, keys: Value[]): Value {
  if (root === null) throw new Error("cannot index nil");
  return keys.reduce<Value>((item, key) => {
    const elementType = item instanceof Map ? elementTypeOf(item) : "";
    const zero = elementType === "[]string" ? nilIfEmpty(typed("string", [])) : null;
    return tryIndex(item, key) ?? (elementType === "string" ? "" : zero);
  }, root);
}

function slice(item: Value, bounds: Value[]): Value {
  if (typeof item !== "string" && !Array.isArray(item) && !Buffer.isBuffer(item)) {
    throw new Error(`cannot slice ${typeOf(item)}; coll.Slice makes a list`);
  }
  if (typeof item === "string" && bounds.length === 3) throw new Error("a string takes two indexes at most");
  const [start = 0, end = item.length, capacity = end] = bounds.map((bound) => positionOf(bound, item.length));
  if (start > end || end > capacity) throw new Error("the indexes are out of order");
  if (Array.isArray(item)) return typed(elementTypeOf(item), item.slice(start, end));
  return typeof item === "string" ? item.slice(start, end) : item.subarray(start, end);
}

function length(value: Value): bigint {
  const count = lengthOf(value);
  if (count === undefined) throw new Error(`${typeOf(value)} has no length`);
  return BigInt(count);
}

const escaper = (escapeText: (text: string) => string): GoFunction =>
  variadic([], ANY, (args) => escapeText(sprint(args.map((arg) => arg ?? "<no value>"))));

const ENTITIES: Readonly<Record<string, string>> = {
  '"': "&#34;",
  "'": "&#39;",
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  "\0": "\xef\xbf\xbd",
};

function escapeForScript(rune: string): string {
  if ("\\'\"".includes(rune)) return `\\${rune}`;
  const harmless = !"<>&=".includes(rune) && (isPrintable(rune) || isStrayByte(rune) || decode(rune) === "\x7f");
  return harmless ? rune : `\\u${hex(codePointOf(rune), 4).toUpperCase()}`;
}

export const goSlice = variadic([ANY], ANY, slice, { most: 3 });

/** The evaluator stops at the argument that decides `and` or `or`, so a call that gets here is decided by its last. */
const lastArgument = variadic([], ANY, (args) => args.at(-1) ?? null, { least: 1 });

export const builtins: Members = {
  and: lastArgument,
  or: lastArgument,
  not: fn([ANY], (value) => !isTrue(value)),
  eq: variadic([ANY], ANY, (first, others) => others.some((other) => equal(first, other)), { least: 1 }),
  ne: fn([ANY, ANY], (a, b) => !equal(a, b)),
  lt: fn([ANY, ANY], less),
  le: fn([ANY, ANY], (a, b) => less(a, b) || equal(a, b)),
  gt: fn([ANY, ANY], (a, b) => !less(a, b) && !equal(a, b)),
  ge: fn([ANY, ANY], (a, b) => !less(a, b)),
  index: variadic([ANY], ANY, index),
  slice: goSlice,
  len: fn([ANY], length),
  print: variadic([], ANY, sprint),
  println: variadic([], ANY, (args) => `${args.map(show).join(" ")}\n`),
  printf: variadic([STRING], ANY, sprintf),
  html: escaper((text) => text.replace(/["'&<>\0]/g, (character) => ENTITIES[character] ?? character)),
  js: escaper((text) => runesOf(text).map(escapeForScript).join("")),
  urlquery: escaper(escapeQuery),
  call: variadic([ANY], ANY, (value) => {
    throw new Error(`${typeOf(value)} is not a function`);
  }),
};
