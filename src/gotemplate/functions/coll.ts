import { decode } from "../go/bytes.ts";
import { show } from "../go/format.ts";
import { ANY, fn, MAP, optionsThenInput, STRING, variadic } from "../go/signature.ts";
import {
  checkSize,
  deepEqual,
  type GoMap,
  integerOf,
  isNilCollection,
  isUntypedMap,
  kindOf,
  listOf,
  nilIfEmpty,
  sortedEntries,
  stringList,
  tryListOf,
  typeOf,
  type Value,
} from "../go/values.ts";
import { goSlice, isOrdered, tryIndex } from "./builtins.ts";
import { toCount, toText } from "./convert.ts";
import { runJq } from "./jq.ts";
import { findJsonPath } from "./jsonpath.ts";

function dict(args: Value[]): GoMap {
  const map: GoMap = new Map();
  for (let index = 0; index < args.length; index += 2) {
    const [key = null, value = ""] = args.slice(index, index + 2);
    map.set(toText(key), value);
  }
  return map;
}

function has(collection: Value, key: string): boolean {
  return collection instanceof Map ? collection.has(key) : (tryListOf(collection)?.includes(key) ?? false);
}

function strictIndex(keys: Value[], root: Value): Value {
  return keys.reduce<Value>((item, key) => {
    const found = tryIndex(item, key);
    if (found === undefined) throw new Error(`map has no key "${decode(show(key))}"`);
    return found;
  }, root);
}

function unique(list: Value): Value[] {
  // Equal values print alike, so only those that do need comparing.
  const seen = new Map<string, Value[]>();
  return listOf(list).filter((item) => {
    const alike = seen.get(show(item)) ?? [];
    if (alike.some((other) => deepEqual(item, other))) return false;
    seen.set(show(item), [...alike, item]);
    return true;
  });
}

function writable(map: GoMap): GoMap {
  if (isNilCollection(map)) throw new Error("the map is nil");
  return map;
}

/** Maps merge at any depth, and the first to have a key wins. */
export function mergeMaps(maps: readonly GoMap[]): GoMap {
  checkSize([...maps]);
  return maps.reduce(mergeTwo);
}

function mergeTwo(winner: GoMap, loser: GoMap): GoMap {
  const merged = new Map(winner.size > 0 ? writable(loser) : loser);
  for (const [key, value] of winner) {
    const under = loser.get(key);
    merged.set(key, isUntypedMap(value) && isUntypedMap(under) ? mergeTwo(value, under) : value);
  }
  return merged;
}

/** A list of mixed kinds stays as it is. */
function sort([key = ""]: Value[], list: Value): Value[] {
  if (list === null) return nilIfEmpty([]);
  const items = listOf(list);
  if (items[0] === null) throw new Error("cannot sort a list that starts with nil");
  if (new Set(items.map(kindOf)).size > 1) return [...items];
  const rank = (item: Value): Value => {
    const value = item instanceof Map ? (item.get(toText(key)) ?? null) : item;
    return integerOf(value) ?? value;
  };
  return items.toSorted((left, right) => {
    const [a, b] = [rank(left), rank(right)];
    if (!isOrdered(a) || !isOrdered(b)) return 0;
    if (typeof a !== typeof b) throw new Error(`cannot compare ${typeOf(a)} with ${typeOf(b)}`);
    return a < b ? -1 : Number(a > b);
  });
}

function flatten(list: Value, depth: number): Value[] {
  return listOf(list).flatMap((item) => (depth !== 0 && tryListOf(item) ? flatten(item, depth - 1) : [item]));
}

/** The keys are given one by one, or as one list. */
function spread(args: Value[]): Value[] {
  return (args.length === 1 && tryListOf(args[0] ?? null)) || args;
}

function filterKeys(args: Value[], map: Value, keep: boolean): GoMap {
  if (!isUntypedMap(map)) throw new Error(`the last argument must be ${MAP.name}, not ${typeOf(map)}`);
  const keys = spread(args);
  if (keys.some((key) => typeof key !== "string")) throw new Error("a key must be a string");
  return new Map([...map].filter(([key]) => keys.includes(key) === keep));
}

function omit(args: Value[], from: Value): Value {
  if (!Array.isArray(from)) return filterKeys(args, from, false);
  checkSize(from);
  return from.filter((item) => !spread(args).some((unwanted) => deepEqual(item, unwanted)));
}

const ONE_OR_MORE = { least: 1, most: Infinity };

export const coll = {
  Slice: variadic([], ANY, (items) => items),
  GoSlice: goSlice,
  Dict: variadic([], ANY, dict),
  Has: fn([ANY, STRING], has),
  Index: optionsThenInput(strictIndex, ONE_OR_MORE),
  Keys: variadic([], MAP, (maps) => stringList(maps.flatMap(sortedEntries).map(([key]) => key)), ONE_OR_MORE),
  Values: variadic([], MAP, (maps) => maps.flatMap(sortedEntries).map(([, value]) => value), ONE_OR_MORE),
  Append: fn([ANY, ANY], (item, list) => [...listOf(list), item]),
  Prepend: fn([ANY, ANY], (item, list) => [item, ...listOf(list)]),
  Uniq: fn([ANY], unique),
  // gomplate reverses a list of any values in place, and a variable that holds it shows that.
  Reverse: fn([ANY], (list) => (typeOf(list) === typeOf([]) ? listOf(list).reverse() : listOf(list).toReversed())),
  Merge: variadic([], MAP, mergeMaps, ONE_OR_MORE),
  Sort: optionsThenInput(sort),
  Flatten: optionsThenInput(([depth = -1n], list) => {
    checkSize(list);
    return flatten(list, toCount(depth));
  }),
  Pick: optionsThenInput((keys, map) => filterKeys(keys, map, true), ONE_OR_MORE),
  Omit: optionsThenInput(omit, ONE_OR_MORE),
  Set: fn([STRING, ANY, MAP], (key, value, map) => writable(map).set(key, value)),
  Unset: fn([STRING, MAP], (key, map) => {
    map.delete(key);
    return map;
  }),
  JSONPath: fn([STRING, ANY], findJsonPath),
  JQ: fn([STRING, ANY], runJq),
};
