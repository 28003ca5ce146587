import { fail } from "../errors.ts";
import { countStep } from "../limits.ts";
import { Dict } from "./dict.ts";
import { isInteger, isNumber } from "./numbers.ts";
import { compareText } from "./text.ts";
import { defined, PyObject, Tuple, typeName, type Value } from "./value.ts";

export function equals(a: Value, b: Value): boolean {
  if (typeof a !== "object" && typeof b !== "object") {
    return typeof a === typeof b ? a === b : isNumber(a) && isNumber(b) && a <= b && a >= b;
  }
  if (a instanceof PyObject && a.equals) return a.equals(b);
  if (b instanceof PyObject && b.equals) return b.equals(a);
  if (a === b) return true;
  countStep();
  if (Array.isArray(a)) return Array.isArray(b) && sameItems(a, b);
  if (a instanceof Tuple) return b instanceof Tuple && sameItems(a.items, b.items);
  if (a instanceof Dict) return b instanceof Dict && sameEntries(a, b);
  return a instanceof Uint8Array && b instanceof Uint8Array && Buffer.compare(a, b) === 0;
}

function sameItems(a: readonly Value[], b: readonly Value[]): boolean {
  return a.length === b.length && a.every((item, index) => equals(item, b[index] ?? null));
}

function sameEntries(a: Dict, b: Dict): boolean {
  return a.size === b.size && a.keys().every((key) => b.has(key) && equals(a.get(key) ?? null, b.get(key) ?? null));
}

/** Negative, zero or positive; NaN when either is NaN. `operator` is for the error, if the two have no order. */
export function compare(a: Value, b: Value, operator = "<"): number {
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  if (isNumber(a) && isNumber(b)) {
    if (a < b) return -1;
    if (a > b) return 1;
    return a <= b ? 0 : Number.NaN;
  }
  if (Array.isArray(a) && Array.isArray(b)) return compareItems(a, b, operator);
  if (a instanceof Tuple && b instanceof Tuple) return compareItems(a.items, b.items, operator);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  const forward = a instanceof PyObject ? a.compare?.(b) : undefined;
  if (forward !== undefined) return forward;
  const backward = b instanceof PyObject ? b.compare?.(a) : undefined;
  if (backward !== undefined) return -backward;
  return fail(`'${operator}' not supported between instances of '${typeName(a)}' and '${typeName(b)}'`);
}

function compareItems(a: readonly Value[], b: readonly Value[], operator: string): number {
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const [left, right] = [a[index] ?? null, b[index] ?? null];
    if (!equals(left, right)) return compare(left, right, operator);
  }
  return a.length - b.length;
}

/** Python's `item in container`. */
export function contains(container: Value, item: Value): boolean {
  if (typeof container === "string") {
    const text = typeof item === "string" ? item : stringLike(item);
    return container.includes(text);
  }
  if (container instanceof Uint8Array) {
    if (item instanceof Uint8Array) return Buffer.from(container).includes(Buffer.from(item));
    if (isInteger(item)) return container.includes(Number(item));
    return fail(`a bytes-like object is required, not '${typeName(item)}'`);
  }
  if (container instanceof PyObject && container.contains) return container.contains(item);
  const items = container instanceof PyObject ? container.iterate?.() : container;
  if (!Array.isArray(items)) return fail(`argument of type '${typeName(container)}' is not iterable`);
  return items.some((each) => equals(each, item));
}

function stringLike(item: Value): string {
  if (item instanceof PyObject && item.typeName === "Markup" && item.str) return item.str();
  return fail(`'in <string>' requires string as left operand, not ${typeName(defined(item))}`);
}

/** As Python's `sorted`: stable, in reverse too. */
export function sorted<T extends Value>(items: readonly T[], key?: (item: T) => Value, reverse = false): T[] {
  const keyed = items.map((item) => ({ item, key: key ? key(item) : item }));
  keyed.sort((a, b) => (reverse ? compare(b.key, a.key) : compare(a.key, b.key)));
  return keyed.map(({ item }) => item);
}
