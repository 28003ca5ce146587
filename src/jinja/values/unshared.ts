import { checkListSize } from "../limits.ts";
import { type Cell, cellsOf, listOf } from "./cell.ts";
import { Dict } from "./dict.ts";
import { isPlainTuple, Tuple, type Value } from "./value.ts";

/** A copy in which no list or dict occurs twice, so that `to_yaml` writes no anchor. */
export function unshared(root: Value): Value {
  let count = 0;
  function copy<Item extends Cell>(cell: Item): Item | Value {
    checkListSize(++count);
    if (Array.isArray(cell)) return listOf(cellsOf(cell).map(copy));
    if (isPlainTuple(cell)) return new Tuple(listOf(cellsOf(cell.items).map(copy)));
    return cell instanceof Dict ? new Dict(cell.cells().map(([key, item]) => [key, copy(item)])) : cell;
  }
  return copy(root);
}
