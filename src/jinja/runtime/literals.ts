import { countItems, countStep } from "../limits.ts";
import { type Cell, cellsOf, listOf } from "../values/cell.ts";
import { Dict } from "../values/dict.ts";
import { Tuple, type Value } from "../values/value.ts";

// 2.20 copies a list or dict that was written in a template whenever it passes into or out of a call, a filter or
// the output. Those from variables, and the copies, are passed as they are. Few templates can tell, and only
// those note their literals.

const literals = new WeakSet<object>();

export function noteLiteral<Container extends Value & object>(container: Container): Container {
  literals.add(container);
  return container;
}

export const isLiteral = (value: Cell): boolean => typeof value === "object" && value !== null && literals.has(value);

export const detach = <Item extends Cell>(value: Item): Item | Value =>
  isLiteral(value) ? detachItems(value as Value) : value;

/** A copy of a container, in which each literal is a copy too. */
export function detachItems(value: Value): Value {
  countStep(5);
  if (Array.isArray(value)) countItems("copied", value.length);
  else if (value instanceof Dict) countItems("filtered", value.size);
  if (Array.isArray(value)) return listOf(cellsOf(value).map(detach));
  if (value instanceof Tuple) return new Tuple(listOf(cellsOf(value.items).map(detach)));
  return value instanceof Dict ? new Dict(value.cells().map(([key, cell]) => [key, detach(cell)])) : value;
}
