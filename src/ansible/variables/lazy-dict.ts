import { countContainer } from "../../jinja/limits.ts";
import { Once } from "../../jinja/runtime/trace.ts";
import { type Cell, cellsOf, Deferred, listOf, Sealed } from "../../jinja/values/cell.ts";
import { Dict, type HashKey } from "../../jinja/values/dict.ts";
import { isPlainTuple, Tuple, type Value } from "../../jinja/values/value.ts";

/** A dict that takes its entries from elsewhere, one by one, until something needs them all. */
export abstract class LazyDict extends Dict {
  private taken: Map<Value, Cell> | undefined = undefined;
  private filled = false;

  protected abstract sourceCell(key: string): Cell | undefined;
  protected abstract sourceCells(): [Value, Cell][];

  /** Nothing has been read from it, so nothing in it can have changed. */
  get isUntouched(): boolean {
    return !this.filled && !this.taken;
  }

  override cell(key: Value): Cell | undefined {
    if (this.filled || typeof key !== "string") return super.cell(key);
    const known = this.taken?.get(key);
    if (known !== undefined) return known;
    const cell = this.sourceCell(key);
    if (typeof cell !== "object" || cell === null) return cell;
    this.taken ??= new Map();
    this.taken.set(key, cell);
    return cell;
  }

  protected override table(): Map<HashKey, Cell> {
    if (!this.filled) {
      this.sourceCells().forEach((entry) => void this.store(entry[0], this.taken?.get(entry[0]) ?? entry[1]));
      this.filled = true;
    }
    return super.table();
  }

  override held(): Iterable<unknown> {
    return this.filled ? super.held() : (this.taken?.values() ?? []);
  }
}

class CopiedDict extends LazyDict {
  constructor(
    private readonly original: Dict,
    private readonly copyCell: (cell: Cell) => Cell,
  ) {
    super();
  }

  protected sourceCell(key: string): Cell | undefined {
    const cell = this.original.cell(key);
    return cell === undefined ? undefined : this.copyCell(cell);
  }

  protected sourceCells(): [Value, Cell][] {
    return this.original.cells().map(([key, cell]) => [key, this.copyCell(cell)]);
  }
}

/**
 * A rendered variable is kept for all its readers, so each gets a copy that it may change. The copy is made as far as
 * it is read, with `changeVault` applied to each inline vault value.
 */
export function copyOf(value: Value, changeVault?: (vault: Sealed) => Sealed): Value {
  if (typeof value !== "object") return value;
  if (Array.isArray(value) || value instanceof Dict) countContainer();
  const copy = (cell: Cell): Cell =>
    cell instanceof Deferred ? new Once(() => copyOf(cell.peek(), changeVault)) : copyOf(cell, changeVault);
  const copyInner = (cell: Cell): Cell =>
    Array.isArray(cell) ? new Once(() => copyOf(cell, changeVault)) : copy(cell);
  if (Array.isArray(value)) return listOf(cellsOf(value).map(copyInner));
  if (value instanceof Dict) return value.typeName === "dict" ? new CopiedDict(value, copy) : value;
  if (isPlainTuple(value)) return new Tuple(listOf(cellsOf(value.items).map(copyInner)));
  if (!(value instanceof Sealed)) return value;
  if (value.isText) return changeVault && value.about.ciphertext !== undefined ? changeVault(value) : value;
  const content = copyOf(value.openQuietly(), changeVault);
  return new Sealed(() => content, value.about);
}
