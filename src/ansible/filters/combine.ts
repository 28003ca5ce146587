import { fail } from "../../jinja/errors.ts";
import { cellsIn, needDict, refuseMissing } from "../../jinja/filters/arguments.ts";
import { checkListSize, LIMITS, overLimit } from "../../jinja/limits.ts";
import { type Cell, cellsOf, force, listOf, peek, Sealed } from "../../jinja/values/cell.ts";
import { contains, equals } from "../../jinja/values/compare.ts";
import { Dict } from "../../jinja/values/dict.ts";
import type { Keywords, Value } from "../../jinja/values/value.ts";
import { Options } from "../options.ts";

type ListMerge = (low: Value[], high: Value[]) => Value[];

const concat: ListMerge = (first, second) => listOf([...cellsIn(first), ...cellsIn(second)]);
const without: ListMerge = (list, others) => listOf(cellsIn(list).filter((cell) => !contains(others, force(cell))));

const LIST_MERGES: ReadonlyMap<Value, ListMerge> = new Map<Value, ListMerge>([
  ["keep", (low) => low],
  ["append", concat],
  ["prepend", (low, high) => concat(high, low)],
  ["append_rp", (low, high) => concat(without(low, high), high)],
  ["prepend_rp", (low, high) => concat(high, without(low, high))],
]);

/** An inline vault value is text, so it need not be decrypted to learn that it does not merge. */
function shapeOf(cell: Cell): Value {
  const value = peek(cell);
  return value instanceof Sealed && value.about.ciphertext !== undefined ? "" : force(value);
}

function merge(low: Dict, high: Dict, recursive: boolean, mergeLists: ListMerge | undefined, depth = 0): Dict {
  if (depth > LIMITS.nesting) overLimit("this dict holds itself, or is nested too deeply", LIMITS.nesting);
  // Ansible returns the later of two equal dicts, whose keys may be in another order, and does not join their lists.
  const keys = low.keys();
  const sameKeys = low.size === high.size && keys.every((key) => high.has(key));
  const equalityShows = sameKeys && (mergeLists || recursive || !equals(keys, high.keys()));
  if (equalityShows && equals(low, high)) return high.copy();

  const merged = low.copy();
  for (const [key, cell] of high.cells()) {
    const under = low.cell(key);
    const over = under !== undefined && (recursive || mergeLists) ? shapeOf(cell) : null;
    const base = over instanceof Dict || Array.isArray(over) ? shapeOf(under ?? null) : null;
    if (recursive && base instanceof Dict && over instanceof Dict) {
      merged.set(key, merge(base, over, recursive, mergeLists, depth + 1));
    } else merged.set(key, mergeLists && Array.isArray(base) && Array.isArray(over) ? mergeLists(base, over) : cell);
  }
  return merged;
}

/** Ansible looks for undefined values all through what it combines, even those that are then overridden. */
function refuseMissingWithin(cell: Cell, seen: Set<Value>): void {
  const value = peek(cell);
  if (typeof value !== "object") return;
  refuseMissing(value);
  if (seen.has(value) || !(value instanceof Dict || Array.isArray(value))) return;
  checkListSize(seen.add(value).size);
  if (value instanceof Dict) value.cells().forEach((entry) => void refuseMissingWithin(entry[1], seen));
  else cellsOf(value).forEach((inner) => void refuseMissingWithin(inner, seen));
}

export function combine(dicts: readonly Value[], keywords: Keywords): Value {
  const options = new Options(keywords, "recursive list_merge");
  for (const dict of dicts) refuseMissingWithin(dict, new Set());
  const [last = new Dict(), ...earlier] = dicts.toReversed();
  if (earlier.length === 0) return last;
  const listMerge = options.get("list_merge", "replace");
  if (listMerge !== "replace" && !LIST_MERGES.has(listMerge)) {
    fail(`list_merge must be one of replace, ${[...LIST_MERGES.keys()].join(", ")}`);
  }
  const recursive = options.flag("recursive", false);
  return earlier.reduce<Dict>(
    (high, low) => merge(needDict(low, "what is combined"), high, recursive, LIST_MERGES.get(listMerge)),
    needDict(last, "what is combined"),
  );
}
