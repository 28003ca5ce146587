import { fail } from "../errors.ts";
import type { Frame } from "../runtime/frame.ts";
import { Namespace } from "../runtime/globals.ts";
import type { Target } from "../syntax/tree.ts";
import { iterate } from "../values/access.ts";
import { type Cell, cellsOf, peek, Sealed, unseal } from "../values/cell.ts";
import { taint } from "../values/taint.ts";
import { Tuple } from "../values/value.ts";
import { compileName } from "./expressions.ts";
import type { Position } from "./unit.ts";

export type Assign = (frame: Frame, cell: Cell) => void;

const sealed = (cell: Cell): Cell => Sealed.of(peek(cell));

export function compileTarget(target: Target, at: Position): Assign {
  if (target.type === "tuple") return compileUnpacking(target.items, at);
  if (target.type === "field") return compileField(target.name, target.field, at);
  const { name } = target;
  const index = at.layout.store(name);
  const { topLevel } = at;
  return (frame, cell) => {
    frame.slots[index] = cell;
    if (topLevel) frame.context.assign(name, cell);
  };
}

function compileField(name: string, field: string, at: Position): Assign {
  const owner = compileName(name, at);
  return (frame, cell) => {
    const namespace = unseal(owner(frame));
    if (!(namespace instanceof Namespace)) {
      fail(
        `cannot assign to '${name}.${field}', as '${name}' is not a namespace`,
        `write {% set ${name} = namespace() %} first`,
      );
    }
    namespace.fields.set(field, taint.raised || taint.branches > 0 ? sealed(cell) : cell);
  };
}

function compileUnpacking(targets: readonly Target[], at: Position): Assign {
  const assigns = targets.map((target) => compileTarget(target, at));
  return (frame, cell) => {
    const value = peek(cell);
    const cells = cellsOf(value instanceof Tuple ? value.items : iterate(unseal(value))).slice();
    if (cells.length !== assigns.length) {
      fail(
        `${cells.length > assigns.length ? "too many" : "not enough"} values to unpack (expected ${assigns.length}, got ${cells.length})`,
      );
    }
    const secret = taint.raised;
    assigns.forEach((assign, index) => {
      const item = cells[index] ?? null;
      assign(frame, secret ? sealed(item) : item);
    });
  };
}
