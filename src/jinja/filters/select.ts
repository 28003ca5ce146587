import { type Builtin, type BuiltinTable, builtin, type Call } from "../builtin.ts";
import { fail } from "../errors.ts";
import { type Cell, listOf, peek } from "../values/cell.ts";
import { truthy, type Value } from "../values/value.ts";
import { attributeReader, cellsIn, needText } from "./arguments.ts";

/** Anything false, None included, counts as empty here. */
const itemsOf = (input: Value): readonly Cell[] => (truthy(input) ? cellsIn(input) : []);

function mapper({ context, rest, keywords }: Call): (item: Cell) => Value {
  const [name, ...args] = rest;
  if (name !== undefined)
    return (item) => context.applyFilter(needText(name, "a filter's name"), peek(item), args, keywords);
  if (!keywords.has("attribute")) fail("map needs the name of a filter, or attribute=");
  const unknown = [...keywords.keys()].find((keyword) => keyword !== "attribute" && keyword !== "default");
  if (unknown) fail(`map() got an unexpected keyword argument '${unknown}'`);
  return attributeReader(keywords.get("attribute") ?? null, keywords.get("default"));
}

function selector(keeps: boolean, byAttribute: boolean): Builtin {
  return builtin("*, **", ({ context, rest, keywords }, input) => {
    const items = itemsOf(input);
    if (items.length === 0) return [];
    if (byAttribute && rest.length === 0) fail("the name of an attribute is missing");
    const nameIndex = byAttribute ? 1 : 0;
    const read = byAttribute ? attributeReader(rest[0] ?? null) : peek;
    const name = rest[nameIndex];
    const args = rest.slice(nameIndex + 1);
    const passes = (value: Value): Value =>
      name === undefined ? value : context.applyTest(needText(name, "a test's name"), value, args, keywords);
    return listOf(items.filter((item) => truthy(passes(read(item))) === keeps));
  });
}

export const SELECT_FILTERS: BuiltinTable = {
  map: builtin("*, **", (call, input) => {
    const items = itemsOf(input);
    return items.length === 0 ? [] : listOf(items.map(mapper(call)));
  }),
  select: selector(true, false),
  reject: selector(false, false),
  selectattr: selector(true, true),
  rejectattr: selector(false, true),
};
