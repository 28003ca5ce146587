import { didYouMean, nearest } from "../../core/suggest.ts";
import { fail } from "../errors.ts";
import { countItems } from "../limits.ts";
import { type Cell, cellsOf, listOf } from "./cell.ts";
import { Range } from "./collections.ts";
import { Dict } from "./dict.ts";
import { Markup, unmark } from "./markup.ts";
import { isInteger, toIndex } from "./numbers.ts";
import { repr } from "./print.ts";
import { codePoints, textLength } from "./text.ts";
import {
  type Explanation,
  type Keywords,
  NO_KEYWORDS,
  PyObject,
  Tuple,
  typeName,
  Undefined,
  type Value,
} from "./value.ts";

export function isIterable(value: Value): boolean {
  if (value instanceof PyObject) return value.iterate !== undefined;
  return typeof value === "string" || (typeof value === "object" && value !== null);
}

/** The items that a `for` would see. The result may be the value itself: do not change it. */
export function iterate(value: Value): readonly Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return [...value];
  if (value instanceof Uint8Array) return Array.from(value, BigInt);
  if (value instanceof PyObject && value.iterate) return value.iterate();
  return fail(`'${typeName(value)}' object is not iterable`);
}

export function length(value: Value): number {
  if (typeof value === "string") return textLength(value);
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof PyObject && value.length) return value.length();
  return fail(`object of type '${typeName(value)}' has no len()`);
}

function isHashable(key: Value): boolean {
  if (key instanceof Tuple) return key.items.every(isHashable);
  return key instanceof PyObject ? key.hashKey !== undefined : !Array.isArray(key);
}

/** Python's `value[key]`, left unrendered. */
export function pythonItem(value: Value, key: Value): Cell | undefined {
  if (value instanceof Dict) return typeof key === "string" || isHashable(key) ? value.cell(key) : undefined;
  if (value instanceof PyObject && value.item) return value.item(key);
  if (!isInteger(key)) return undefined;
  const index = Number(key);
  if (Array.isArray(value)) return cellsOf(value).at(index);
  if (value instanceof Tuple) return cellsOf(value.items).at(index);
  if (value instanceof Uint8Array) return iterate(value).at(index);
  const text = unmark(value);
  return typeof text === "string" ? codePoints(text).at(index) : undefined;
}

export function explainMissing(value: Value, key: Value): Explanation {
  const told = value instanceof Dict ? value.explainMissing?.(key) : undefined;
  if (told) return told;
  const message = `'${typeName(value)} object' has no ${typeof key === "string" ? "attribute" : "element"} ${repr(key)}`;
  if (!(value instanceof Dict) || typeof key !== "string") return { message };
  const keys = value.keys().filter((each) => typeof each === "string");
  return { message, hint: nearest(key, keys) === undefined ? undefined : didYouMean(key, keys) };
}

export function callValue(callee: Value, args: readonly Value[], keywords: Keywords = NO_KEYWORDS): Value {
  if (callee instanceof PyObject && callee.call) return callee.call(args, keywords);
  return fail(`'${typeName(callee)}' object is not callable`);
}

/** Where a slice starts, where it ends and its step, within a sequence of this size. */
function sliceBounds(size: number, start: Value, stop: Value, stride: Value): [number, number, number] {
  const step = stride === null ? 1 : toIndex(stride);
  if (step === 0) fail("slice step cannot be zero");
  const [low, high] = step > 0 ? [0, size] : [-1, size - 1];
  const clamp = (bound: Value, absent: number): number => {
    if (bound === null) return absent;
    const index = toIndex(bound);
    return Math.min(Math.max(index < 0 ? index + size : index, low), high);
  };
  return step > 0 ? [clamp(start, low), clamp(stop, high), step] : [clamp(start, high), clamp(stop, low), step];
}

function pick<T>(items: ArrayLike<T>, start: Value, stop: Value, stride: Value): T[] {
  const [first, end, step] = sliceBounds(items.length, start, stop, stride);
  const picked: T[] = [];
  for (let index = first; step > 0 ? index < end : index > end; index += step) picked.push(items[index] as T);
  countItems("copied", picked.length);
  return picked;
}

/** Python's `value[start:stop:step]`; a bound that is left out is `null`. */
export function slice(value: Value, start: Value, stop: Value, step: Value = null): Value {
  if (typeof value === "string") return pick(codePoints(value), start, stop, step).join("");
  if (Array.isArray(value)) return listOf(pick(cellsOf(value), start, stop, step));
  if (value instanceof Tuple) return new Tuple(listOf(pick(cellsOf(value.items), start, stop, step)));
  if (value instanceof Uint8Array) return Uint8Array.from(pick(value, start, stop, step));
  if (value instanceof Markup) return new Markup(pick(codePoints(value.text), start, stop, step).join(""));
  if (value instanceof Undefined) return value.item(null);
  if (!(value instanceof Range)) return fail(`'${typeName(value)}' object cannot be sliced`);
  const [first, end, stride] = sliceBounds(value.length(), start, stop, step);
  const at = (index: number): bigint => value.start + BigInt(index) * value.step;
  return new Range(at(first), at(end), BigInt(stride) * value.step);
}
