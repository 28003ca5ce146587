import { type BuiltinTable, builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { checkListSize, checkTextSize } from "../limits.ts";
import { pythonAttribute } from "../methods/index.ts";
import { length } from "../values/access.ts";
import { type Cell, force, listOf, peek } from "../values/cell.ts";
import { isNumber, toFloat, toIndex } from "../values/numbers.ts";
import { str } from "../values/print.ts";
import { isMissing, truthy, typeName, Undefined, type Value } from "../values/value.ts";
import { attributeReader, cellsIn, moving, needDict, needText } from "./arguments.ts";

function endOf(input: Value, index: 0 | -1): Value {
  const cell = cellsIn(input).at(index);
  return cell === undefined
    ? new Undefined(`no ${index === 0 ? "first" : "last"} item, the sequence was empty`)
    : peek(cell);
}

/** A size that is no number, such as "2", is never reached. */
function batch(items: readonly Cell[], size: number, filler: Value): Value[] {
  const rows: Cell[][] = [];
  let row: Cell[] = [];
  for (const item of items) {
    if (row.length === size) {
      rows.push(row);
      row = [];
    }
    row.push(item);
  }
  if (row.length > 0) {
    if (filler !== null) checkListSize(size);
    while (filler !== null && row.length < size) row.push(filler);
    rows.push(row);
  }
  return rows.map(listOf);
}

function columns(items: readonly Cell[], count: number, filler: Value): Value[] {
  if (count === 0) fail("cannot make 0 slices");
  checkListSize(count);
  const longer = items.length % count;
  const startOf = (column: number): number => column * Math.floor(items.length / count) + Math.min(column, longer);
  return Array.from({ length: count }, (_, column) => {
    const cells = items.slice(startOf(column), startOf(column + 1));
    return listOf(filler !== null && column >= longer ? [...cells, filler] : cells);
  });
}

function join(input: Value, separator: string, attribute: Value): string {
  const read = attributeReader(attribute);
  const texts = cellsIn(input).map((item) => str(force(read(item))));
  checkTextSize(texts.reduce((size, text) => size + text.length + separator.length, 0));
  return texts.join(separator);
}

const count = builtin("", (_, input) => BigInt(length(input)));

const orDefault = builtin(
  "default_value?, boolean?",
  ({ release }, input, fallback = "", evenIfFalse = false) => {
    if (release !== "2.16" && isMissing(evenIfFalse)) fail("the second argument of default is undefined");
    return input instanceof Undefined || (truthy(evenIfFalse) && !truthy(input)) ? fallback : input;
  },
  { acceptsUndefined: true, sealed: true, markup: true },
);

export const SEQUENCE_FILTERS: BuiltinTable = {
  default: orDefault,
  d: orDefault,
  length: count,
  count,
  first: builtin("", (_, input) => endOf(input, 0)),
  last: builtin("", (_, input) => endOf(input, -1)),
  list: moving("items", "", (_, input) => listOf([...cellsIn(input)])),
  reverse: moving("items", "", (_, input) =>
    typeof input === "string" ? [...input].reverse().join("") : listOf(cellsIn(input).toReversed()),
  ),
  join: builtin("d?, attribute?", (_, input, separator = "", attribute = null) =>
    join(input, str(separator), attribute),
  ),
  batch: moving("items", "linecount, fill_with?", (_, input, size, filler = null) =>
    batch(cellsIn(input), isNumber(size) ? toFloat(size) : Number.NaN, filler),
  ),
  slice: moving("items", "slices, fill_with?", (_, input, slices, filler = null) =>
    columns(cellsIn(input), toIndex(slices), filler),
  ),
  items: moving("entries", "", (_, input) => (input instanceof Undefined ? [] : needDict(input).pairs())),
  attr: builtin("name", (_, input, name) => {
    const found = pythonAttribute(input, needText(name, "an attribute's name"));
    return found === undefined ? new Undefined(`'${typeName(input)} object' has no attribute '${name}'`) : found;
  }),
};
