import { fail } from "../../jinja/errors.ts";
import {
  cellsIn,
  needDict,
  needText,
  refuseMissing,
  refuseMissingMembers,
  wrongType,
} from "../../jinja/filters/arguments.ts";
import { checkListSize, LIMITS, overLimit } from "../../jinja/limits.ts";
import { type Cell, cellsOf, force, listOf, peek } from "../../jinja/values/cell.ts";
import { Range } from "../../jinja/values/collections.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { repr } from "../../jinja/values/print.ts";
import { Tuple, type Value } from "../../jinja/values/value.ts";
import { tryBoolean } from "../boolean.ts";
import { product, zip } from "../filters/combinatorics.ts";
import { choose, seeded } from "../filters/random.ts";
import { dictToItems, isList } from "../filters/structures.ts";
import type { Lookup, LookupContext, LookupTable } from "../lookup.ts";

/** Opens the lists among the items, one level deep. */
function spread(cells: readonly Cell[]): Value[] {
  return listOf(cells.flatMap((cell) => (isList(force(cell)) ? cellsIn(force(cell)) : [cell])));
}

/** 2.20 does not count a range as a list here. */
function spreadTerms({ release }: LookupContext, terms: readonly Value[]): Value[] {
  const items = spread(terms.map((term) => (release !== "2.16" && term instanceof Range ? [term] : term)));
  refuseMissingMembers(items, release);
  return items;
}

/** 2.16 hands a lookup its ranges as lists. */
function withoutRanges(cell: Cell): Cell {
  if (cell instanceof Range) return [...cell.iterate()];
  const holdsRange = Array.isArray(cell) && cellsOf(cell).some((item) => item instanceof Range);
  return holdsRange ? listOf(cellsOf(cell).map(withoutRanges)) : cell;
}

/** 2.16 takes a lone string or number for a list of one. */
function listsIn({ release }: LookupContext, terms: readonly Value[]): (readonly Cell[])[] {
  if (terms.length === 0) fail("this lookup needs at least one list");
  return terms.map((term) => (release === "2.16" && typeof term !== "object" ? [term] : cellsIn(term)));
}

/** An item that is a list is opened two levels deep. */
const nested: Lookup = (context, terms) =>
  product(listsIn(context, terms)).map((cells) => {
    if (cells.length === 1) return spread(cellsIn(force(cells[0] ?? null)));
    let row: Value[] = [];
    for (const cell of cells) row = spread([row, cell]);
    return spread(cellsIn(row));
  });

const cartesian: Lookup = (context, terms) => product(listsIn(context, terms)).map(spread);

const together: Lookup = (context, terms) => {
  const lists = listsIn(context, terms);
  return zip(lists, Math.max(...lists.map((list) => list.length))).map(spread);
};

/** The item without the list at `path`, paired with each member of that list. */
function pairUp(item: Dict, [key = "", ...deeper]: readonly string[], skipMissing: boolean): [Dict, readonly Cell[]] {
  const found = item.get(key);
  const rest = item.copy();
  if (found === undefined || (deeper.length > 0 && !(found instanceof Dict))) {
    return skipMissing ? [rest, []] : fail(`could not find the key '${key}' in ${repr(item)}`);
  }
  if (deeper.length > 0) {
    const [inner, members] = pairUp(needDict(found), deeper, skipMissing);
    return [rest.set(key, inner), members];
  }
  rest.delete(key);
  return [rest, Array.isArray(found) ? cellsIn(found) : wrongType(`the value of '${key}'`, "a list", found)];
}

const subelements: Lookup = (_, [items = null, key = null, flags = new Dict()]) => {
  const isSkipped = (result: Value): boolean => (needDict(result, "each item").get("skipped") ?? false) !== false;
  if (items instanceof Dict && isSkipped(items)) return [];
  const elements =
    items instanceof Dict
      ? items.values()
      : Array.isArray(items)
        ? items
        : wrongType("the first term", "a list", items);
  const skipMissing = tryBoolean(needDict(flags, "the third term").get("skip_missing") ?? false) ?? false;
  return elements
    .filter((element) => !isSkipped(element))
    .flatMap((element) => {
      const [rest, members] = pairUp(needDict(element), needText(key, "the key").split("."), skipMissing);
      return members.map((member) => new Tuple(listOf([rest, member])));
    });
};

/** The text "None" or "null" ends the list that it is in. */
const flattened: Lookup = ({ release }, terms) => {
  const flat: Cell[] = [];
  const add = (cells: readonly Cell[], depth: number): void => {
    if (depth > LIMITS.nesting) overLimit("this list holds itself, or is nested too deeply", LIMITS.nesting);
    for (const cell of cells) {
      const item = force(cell);
      if (item === "None" || item === "null") break;
      if (Array.isArray(item) || (release === "2.16" && isList(item))) add(cellsIn(item), depth + 1);
      else checkListSize(flat.push(cell));
    }
  };
  add(terms, 0);
  return listOf(flat);
};

const dict: Lookup = (_, terms) =>
  terms.flatMap((term) => {
    const entries = needDict(term, "each term");
    cellsOf(entries.values()).map(peek).forEach(refuseMissing);
    return dictToItems(entries);
  });

export const LIST_LOOKUPS: LookupTable = {
  list: ({ release }, terms) => (release === "2.16" ? listOf(terms.map(withoutRanges)) : [...terms]),
  items: spreadTerms,
  indexed_items: (context, terms) => spreadTerms(context, terms).map((item, index) => new Tuple([BigInt(index), item])),
  dict,
  random_choice: (_, terms) => (terms.length === 0 ? [] : [choose(terms, seeded(null))]),
  nested,
  together,
  subelements,
  flattened,
  "community.general.flattened": flattened,
  cartesian,
  "community.general.cartesian": cartesian,
};
