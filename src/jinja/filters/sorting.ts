import { type Builtin, type BuiltinTable, builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { iterate } from "../values/access.ts";
import { type Cell, force, listOf } from "../values/cell.ts";
import { compare, equals, sorted } from "../values/compare.ts";
import { type HashKey, hashKey } from "../values/dict.ts";
import { defined, Tuple, truthy, Undefined, type Value } from "../values/value.ts";
import { cellsIn, keyReader, moving, needDict } from "./arguments.ts";

/** One result of `groupby`. */
export class Group extends Tuple {
  override readonly typeName = "GroupTuple";

  override attribute(name: string): Value | undefined {
    return this.items[["grouper", "list"].indexOf(name)];
  }
}

/** The first item with each key. Throws if a key is a list or a dict. */
export function uniqueBy(items: readonly Cell[], keyOf: (item: Cell) => Value = force): Value[] {
  const seen = new Set<HashKey>();
  return listOf(items.filter((item) => seen.size < seen.add(hashKey(keyOf(item))).size));
}

function extreme(sign: 1 | -1): Builtin {
  return builtin("case_sensitive?, attribute?", (_, input, caseSensitive = false, attribute = null) => {
    const items = iterate(input);
    if (items.length === 0) return new Undefined("no aggregated item, the sequence was empty");
    const keyOf = keyReader(attribute, caseSensitive);
    const keyed = items.map((item) => ({ item, key: keyOf(item) }));
    return keyed.reduce((best, next) => (sign * compare(next.key, best.key) > 0 ? next : best)).item;
  });
}

export const SORTING_FILTERS: BuiltinTable = {
  sort: builtin(
    "reverse?, case_sensitive?, attribute?",
    (_, input, reverse = false, caseSensitive = false, attribute = null) => {
      const attributes = typeof attribute === "string" ? attribute.split(",") : [attribute];
      const readers = attributes.map((each) => keyReader(each, caseSensitive));
      // Keys are lists, so equal ones need no order: a list of equal dicts sorts.
      return sorted(iterate(input), (item) => readers.map((read) => read(item)), truthy(reverse));
    },
  ),
  dictsort: moving(
    "entries",
    "case_sensitive?, by?, reverse?",
    (_, input, caseSensitive = false, by = "key", reverse = false) => {
      if (by !== "key" && by !== "value") fail('dictsort sorts either by "key" or by "value"');
      return sorted(needDict(input).pairs(), keyReader(by === "key" ? 0n : 1n, caseSensitive), truthy(reverse));
    },
  ),
  groupby: builtin(
    "attribute, default?, case_sensitive?",
    (_, input, attribute, fallback = null, caseSensitive = false) => {
      const keyOf = keyReader(attribute, caseSensitive, fallback);
      const labelOf = keyReader(attribute, true, fallback);
      const groups: Group[] = [];
      let members: Value[] = [];
      for (const item of sorted(iterate(input), keyOf)) {
        const [first] = members;
        if (first !== undefined && equals(keyOf(first), keyOf(item))) members.push(item);
        else {
          members = [item];
          groups.push(new Group([defined(labelOf(item)), members]));
        }
      }
      return groups;
    },
  ),
  unique: builtin("case_sensitive?, attribute?", (_, input, caseSensitive = false, attribute = null) =>
    uniqueBy(cellsIn(input), keyReader(attribute, caseSensitive)),
  ),
  min: extreme(-1),
  max: extreme(1),
};
