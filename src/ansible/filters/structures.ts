import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import {
  cellsIn,
  moving,
  needDict,
  needText,
  peekItem,
  refuseMissing,
  refuseMissingMembers,
  wrongType,
} from "../../jinja/filters/arguments.ts";
import { checkListSize, LIMITS, overLimit } from "../../jinja/limits.ts";
import { iterate } from "../../jinja/values/access.ts";
import { type Cell, force, listOf, peek } from "../../jinja/values/cell.ts";
import { Range } from "../../jinja/values/collections.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { toIndex } from "../../jinja/values/numbers.ts";
import { repr } from "../../jinja/values/print.ts";
import { defined, Tuple, truthy, type Value } from "../../jinja/values/value.ts";
import { combine } from "./combine.ts";

export const isList = (value: Value): boolean =>
  Array.isArray(value) || value instanceof Tuple || value instanceof Range;

/** `check` sees each item that Ansible compares with None, which reads its members. */
export function flatten(list: Value, levels: number, skipNulls: boolean, check?: (item: Value) => void): Value[] {
  const flat: Cell[] = [];
  const add = (items: Value, depth: number): void => {
    if (depth > LIMITS.nesting) overLimit("this list holds itself, or is nested too deeply", LIMITS.nesting);
    for (const cell of cellsIn(items)) {
      const item = defined(force(cell));
      if (skipNulls) check?.(item);
      if (skipNulls && (item === null || item === "None" || item === "null")) continue;
      if (isList(item) && depth < levels) add(item, depth + 1);
      else checkListSize(flat.push(cell));
    }
  };
  add(list, 0);
  return listOf(flat);
}

export function dictToItems(dict: Dict, keyName: Value = "key", valueName: Value = "value"): Dict[] {
  return dict.cells().map(([key, cell]) => new Dict().set(keyName, key).set(valueName, cell));
}

function itemsToDict(items: Value, keyName: Value, valueName: Value): Dict {
  if (!isList(items)) wrongType("the input", "a list", items);
  const member = (item: Value, name: Value): Cell => {
    const cell =
      item instanceof Dict
        ? item.cell(name)
        : isList(item) && typeof name === "bigint"
          ? cellsIn(item).at(Number(name))
          : undefined;
    if (cell === undefined) fail(`items2dict needs ${repr(name)} in each item, and ${repr(item)} lacks it`);
    refuseMissing(peek(cell));
    return cell;
  };
  return new Dict(iterate(items).map((item) => [force(member(item, keyName)), member(item, valueName)]));
}

/** The items of a list, or the values of a dict. */
function membersOf(input: Value): readonly Value[] {
  return input instanceof Dict
    ? input.values()
    : Array.isArray(input)
      ? input
      : wrongType("the input", "a list or a dict", input);
}

function subelements(input: Value, accessor: Value, skipMissing: boolean): Tuple[] {
  const path = Array.isArray(accessor) ? accessor : needText(accessor, "the key").split(".");
  return membersOf(input).flatMap((element) => {
    let found = element;
    for (const key of path) {
      const inner = needDict(found, `what holds ${repr(key)}`).get(key);
      if (inner === undefined) return skipMissing ? [] : fail(`could not find the key ${repr(key)} in ${repr(found)}`);
      found = inner;
    }
    if (!Array.isArray(found)) wrongType(`the value of ${repr(accessor)}`, "a list", found);
    return cellsIn(found).map((cell) => new Tuple(listOf([element, cell])));
  });
}

function rekey(input: Value, member: Value, duplicates: Value): Dict {
  if (duplicates !== "error" && duplicates !== "overwrite") fail('duplicates must be "error" or "overwrite"');
  const rekeyed = new Dict();
  for (const item of input instanceof Dict ? input.values() : iterate(input)) {
    const key = needDict(item, "each item").get(member);
    if (key === undefined) fail(`the key ${repr(member)} was not found`);
    if (duplicates === "error" && rekeyed.has(key)) fail(`the key ${repr(key)} is not unique`);
    rekeyed.set(key, item);
  }
  return rekeyed;
}

export const STRUCTURE_FILTERS: BuiltinTable = {
  combine: builtin("*, **", (call, input) => combine(flatten([input, ...call.rest], 1, true), call.keywords)),
  dict2items: moving("entries", "key_name?, value_name?", (_, input, keyName = "key", valueName = "value") =>
    dictToItems(needDict(input), keyName, valueName),
  ),
  items2dict: builtin("key_name?, value_name?", (_, input, keyName = "key", valueName = "value") =>
    itemsToDict(input, keyName, valueName),
  ),
  flatten: builtin("levels?, skip_nulls?", ({ release }, input, levels = null, skipNulls = true) =>
    flatten(input, levels === null ? Number.POSITIVE_INFINITY : toIndex(levels), truthy(skipNulls), (item) =>
      refuseMissingMembers(item, release),
    ),
  ),
  extract: builtin("container, morekeys?", (_, key, container, moreKeys = null) => {
    const path = moreKeys === null ? [] : Array.isArray(moreKeys) ? moreKeys : [moreKeys];
    return [key, ...path].reduce(peekItem, container);
  }),
  subelements: builtin("subelements, skip_missing?", (_, input, accessor, skipMissing = false) =>
    subelements(input, accessor, truthy(skipMissing)),
  ),
  rekey_on_member: builtin("key, duplicates?", (_, input, member, duplicates = "error") =>
    rekey(input, member, duplicates),
  ),
};
