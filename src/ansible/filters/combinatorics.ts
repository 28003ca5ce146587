import type { BuiltinTable } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { cellsIn, moving } from "../../jinja/filters/arguments.ts";
import { checkListSize } from "../../jinja/limits.ts";
import { type Cell, listOf } from "../../jinja/values/cell.ts";
import { toIndex } from "../../jinja/values/numbers.ts";
import { Tuple, type Value } from "../../jinja/values/value.ts";
import { Options } from "../options.ts";

type Row = readonly Cell[];

const toTuples = (rows: readonly Row[]): Tuple[] => rows.map((row) => new Tuple(listOf([...row])));

function countOf(value: Value): number {
  const count = toIndex(value);
  checkListSize(count);
  return count < 0 ? fail("a count cannot be negative") : count;
}

export function zip(lists: readonly Row[], length: number, filler: Value = null): Cell[][] {
  return Array.from({ length }, (_, index) =>
    lists.map((list) => (index < list.length ? (list[index] ?? null) : filler)),
  );
}

export function product(lists: readonly Row[]): Row[] {
  const count = lists.reduce((total, list) => total * list.length, 1);
  if (!(count > 0)) return [];
  checkListSize(count * lists.length);
  return lists.reduce<Row[]>((rows, list) => rows.flatMap((row) => list.map((cell) => [...row, cell])), [[]]);
}

/** Every way to pick `size` items, in any order or only in the list's own. */
function picks(items: Row, size: number, anyOrder: boolean): Row[] {
  if (size > items.length) return [];
  let count = 1;
  for (let taken = 0; taken < size; taken++) count *= (items.length - taken) / (anyOrder ? 1 : taken + 1);
  checkListSize(count * size);
  const indexes = [...items.keys()];
  let rows: number[][] = [[]];
  for (let left = size; left > 0; left--) {
    const mayFollow = (row: number[], index: number): boolean =>
      anyOrder ? !row.includes(index) : index > (row.at(-1) ?? -1) && index + left <= items.length;
    rows = rows.flatMap((row) => indexes.filter((index) => mayFollow(row, index)).map((index) => [...row, index]));
  }
  return rows.map((row) => row.map((index) => items[index] ?? null));
}

export const COMBINATORIC_FILTERS: BuiltinTable = {
  zip: moving("items", "*, **", ({ rest, keywords }, input) => {
    const lists = [input, ...rest].map(cellsIn);
    const lengths = new Set(lists.map((list) => list.length));
    if (new Options(keywords, "strict").flag("strict", false) && lengths.size > 1) fail("the lists differ in length");
    return toTuples(zip(lists, Math.min(...lengths)));
  }),
  zip_longest: moving("items", "*, **", ({ rest, keywords }, input) => {
    const lists = [input, ...rest].map(cellsIn);
    const filler = new Options(keywords, "fillvalue").get("fillvalue");
    return toTuples(zip(lists, Math.max(...lists.map((list) => list.length)), filler));
  }),
  product: moving("items", "*, **", ({ rest, keywords }, input) => {
    const lists = [input, ...rest].map(cellsIn);
    const length = countOf(new Options(keywords, "repeat").get("repeat", 1n));
    return toTuples(product(Array.from({ length }, () => lists).flat()));
  }),
  permutations: moving("items", "r?", (_, input, size = null) => {
    const items = cellsIn(input);
    return toTuples(picks(items, size === null ? items.length : countOf(size), true));
  }),
  combinations: moving("items", "r", (_, input, size) => toTuples(picks(cellsIn(input), countOf(size), false))),
};
