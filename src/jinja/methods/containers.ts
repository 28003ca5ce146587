import { fail } from "../errors.ts";
import { checkListSize, countItems } from "../limits.ts";
import { callValue, iterate, length } from "../values/access.ts";
import { type Cell, cellsOf, listOf, peek } from "../values/cell.ts";
import { DictView } from "../values/collections.ts";
import { equals, sorted } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { toIndex } from "../values/numbers.ts";
import { repr } from "../values/print.ts";
import { type Keywords, Tuple, truthy, type Value } from "../values/value.ts";
import { type Method, type MethodTable, method, mutating, variadic } from "./method.ts";

function indexOf(items: readonly Value[], wanted: Value, start: Value = 0n, stop?: Value): number {
  const place = (bound: Value): number => (toIndex(bound) < 0 ? toIndex(bound) + items.length : toIndex(bound));
  const [first, end] = [place(start), stop === undefined ? items.length : place(stop)];
  const found = items.findIndex((item, index) => index >= first && index < end && equals(item, wanted));
  return found === -1 ? fail(`${repr(wanted)} is not in list`) : found;
}

/** Those of tuples and ranges too. */
export const SEQUENCE_METHODS: MethodTable<Value> = {
  index: method("value, start?, stop?", (items, value, ...bounds) => BigInt(indexOf(iterate(items), value, ...bounds))),
  count: method("value", (items, value) => BigInt(iterate(items).filter((item) => equals(item, value)).length)),
};

/** A method that changes its receiver and returns None. */
function changing<Receiver extends Value[] | Dict = Value[]>(
  parameters: string,
  change: (receiver: Receiver, ...args: Value[]) => unknown,
): Method<Receiver> {
  return mutating(
    method<Receiver>(parameters, (receiver, ...args) => {
      change(receiver, ...args);
      checkListSize(length(receiver));
      return null;
    }),
  );
}

function existingIndex(list: readonly Value[], position: Value): number {
  const index = toIndex(position);
  if (index < -list.length || index >= list.length) fail("list index out of range");
  return index < 0 ? index + list.length : index;
}

function sortInPlace(list: Value[], key: Value = null, reverse: Value = false): void {
  const keyOf = key === null ? undefined : (item: Value) => callValue(key, [item]);
  for (const [index, item] of sorted(list, keyOf, truthy(reverse)).entries()) list[index] = item;
}

export const LIST_METHODS: MethodTable<Value[]> = {
  ...SEQUENCE_METHODS,
  copy: method("", (list) => listOf([...cellsOf(list)])),
  append: changing("item", (list, item) => list.push(item)),
  extend: changing("items", (list, items) => {
    for (const item of [...iterate(items)]) list.push(item);
  }),
  insert: changing("index, item", (list, index, item) => {
    countItems("moved", list.length);
    list.splice(toIndex(index), 0, item);
  }),
  remove: changing("value", (list, value) => list.splice(indexOf(list, value), 1)),
  clear: changing("", (list) => list.splice(0)),
  reverse: changing("", (list) => list.reverse()),
  sort: changing("key?, reverse?", sortInPlace),
  pop: mutating(method("index?", (list, index = -1n) => list.splice(existingIndex(list, index), 1)[0] ?? null)),
  __setitem__: changing("index, item", (list, index, item) => list.splice(existingIndex(list, index), 1, item)),
  __delitem__: changing("index", (list, index) => list.splice(existingIndex(list, index), 1)),
};

/** The entries that `dict(source, **keywords)` would have. */
export function entriesFrom(source: Value | undefined, keywords: Keywords): (readonly [Value, Cell])[] {
  countItems("entry", source instanceof Dict ? source.size + keywords.size : keywords.size);
  if (source instanceof Dict) return [...source.cells(), ...keywords];
  const pairs = (source === undefined ? [] : iterate(source)).map((item, index): [Value, Cell] => {
    const pair = iterate(item);
    if (pair.length !== 2)
      fail(`dictionary update sequence element #${index} has length ${pair.length}; 2 is required`);
    return [pair[0] ?? null, cellsOf(pair)[1] ?? null];
  });
  countItems("entry", pairs.length);
  return [...pairs, ...keywords];
}

function pop(dict: Dict, key: Value, fallback?: Value): Value {
  const value = dict.get(key);
  if (value === undefined) return fallback === undefined ? fail(`the dict has no key ${repr(key)}`) : fallback;
  dict.delete(key);
  return value;
}

function popLast(dict: Dict): Value {
  const key = dict.keys().at(-1);
  return key === undefined ? fail("popitem(): dictionary is empty") : new Tuple([key, pop(dict, key)]);
}

export const DICT_METHODS: MethodTable<Dict> = {
  keys: method("", (dict) => new DictView(dict, "keys")),
  values: method("", (dict) => new DictView(dict, "values")),
  items: method("", (dict) => new DictView(dict, "items")),
  copy: method("", (dict) => dict.copy()),
  get: method("key, default?", (dict, key, fallback = null) => {
    const cell = dict.cell(key);
    return cell === undefined ? fallback : peek(cell);
  }),
  fromkeys: method("keys, value?", (_, keys, value = null) => new Dict(iterate(keys).map((key) => [key, value]))),
  pop: mutating(method("key, default?", pop)),
  popitem: mutating(method("", popLast)),
  update: mutating(
    variadic("*, **", (dict, { rest, keywords }) => {
      if (rest.length > 1) fail(`update expected at most 1 argument, got ${rest.length}`);
      for (const [key, cell] of entriesFrom(rest[0], keywords)) dict.set(key, cell);
      return null;
    }),
  ),
  setdefault: mutating(
    method("key, default?", (dict, key, fallback = null) => {
      countItems("entry", 1);
      if (!dict.has(key)) dict.set(key, fallback);
      return dict.get(key) ?? null;
    }),
  ),
  clear: changing<Dict>("", (dict) => dict.keys().map((key) => dict.delete(key))),
  __setitem__: changing<Dict>("key, value", (dict, key, value) => {
    countItems("entry", 1);
    dict.set(key, value);
  }),
  __delitem__: changing<Dict>("key", pop),
};
