import { fail } from "../errors.ts";
import { type Cell, force, listOf } from "./cell.ts";
import { type Explanation, PyObject, Tuple, typeName, type Value } from "./value.ts";

/** Equal values, such as `1`, `1.0` and `True`, have the same one. */
export type HashKey = string | bigint | number | null;

/** Throws for a list or a dict, as Python does. */
export function hashKey(value: Value): HashKey {
  if (typeof value === "string" || typeof value === "bigint" || value === null) return value;
  if (typeof value === "boolean") return value ? 1n : 0n;
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : value;
  // A lone surrogate leads the rest, as no text from a file starts with one.
  if (value instanceof Uint8Array) return `\ud800b${value.join()}`;
  if (value instanceof Tuple) {
    return `\ud800t${JSON.stringify(value.items.map(hashKey).map((key) => `${typeof key} ${key}`))}`;
  }
  if (value instanceof PyObject && value.hashKey) return value.hashKey();
  return fail(`unhashable type: '${typeName(value)}'`);
}

/** Python's dict. `get`, `values` and `entries` render what they return; `cell` and `cells` do not. */
export class Dict extends PyObject {
  readonly typeName: string = "dict";
  /** Made when first needed: most views of variables are only looked into. */
  private stored: Map<HashKey, Cell> | undefined = undefined;
  /** The keys that differ from their hash keys. */
  private originals: Map<HashKey, Value> | undefined = undefined;

  constructor(entries?: Iterable<readonly [Value, Cell]>) {
    super();
    if (entries) for (const entry of entries) this.store(entry[0], entry[1]);
  }

  /** A better account of a missing key than "has no attribute". */
  explainMissing?(key: Value): Explanation | undefined;

  /** Every entry. A lazy dict overrides this to fill itself first. */
  protected table(): Map<HashKey, Cell> {
    this.stored ??= new Map();
    return this.stored;
  }

  protected store(key: Value, cell: Cell): void {
    const hash = hashKey(key);
    this.stored ??= new Map();
    if (hash !== key && !this.stored.has(hash)) {
      this.originals ??= new Map();
      this.originals.set(hash, key);
    }
    this.stored.set(hash, cell);
  }

  get size(): number {
    return this.table().size;
  }

  cell(key: Value): Cell | undefined {
    return this.table().get(hashKey(key));
  }

  has(key: Value): boolean {
    return this.cell(key) !== undefined;
  }

  get(key: Value): Value | undefined {
    const cell = this.cell(key);
    return cell === undefined ? undefined : force(cell);
  }

  set(key: Value, cell: Cell): this {
    this.table();
    this.store(key, cell);
    return this;
  }

  delete(key: Value): boolean {
    const hash = hashKey(key);
    const deleted = this.table().delete(hash);
    this.originals?.delete(hash);
    return deleted;
  }

  keys(): Value[] {
    const hashes = [...this.table().keys()];
    const { originals } = this;
    return originals ? hashes.map((hash) => originals.get(hash) ?? hash) : hashes;
  }

  cells(): [Value, Cell][] {
    const cells: [Value, Cell][] = [];
    this.table().forEach((cell, hash) => void cells.push([this.originals?.get(hash) ?? hash, cell]));
    return cells;
  }

  values(): Value[] {
    return listOf([...this.table().values()]);
  }

  entries(): [Value, Value][] {
    return this.cells().map((entry) => [entry[0], force(entry[1])]);
  }

  /** As `list(dict.items())`. */
  pairs(): Tuple[] {
    return this.cells().map((entry) => new Tuple(listOf(entry)));
  }

  copy(): Dict {
    return new Dict(this.cells());
  }

  override length(): number {
    return this.size;
  }
  override iterate(): readonly Value[] {
    return this.keys();
  }
  override contains(key: Value): boolean {
    return this.has(key);
  }
  override held(): Iterable<unknown> {
    return this.stored?.values() ?? [];
  }
}
