import { fail } from "../errors.ts";
import { checkListSize } from "../limits.ts";
import { contains, equals } from "./compare.ts";
import { Dict } from "./dict.ts";
import { isInteger } from "./numbers.ts";
import { repr } from "./print.ts";
import { type BinaryOperator, PyObject, type Value } from "./value.ts";

export class Range extends PyObject {
  readonly typeName = "range";
  private readonly size: bigint;

  constructor(
    readonly start: bigint,
    readonly stop: bigint,
    readonly step: bigint,
  ) {
    super();
    if (step === 0n) fail("range() arg 3 must not be zero");
    const size = (stop - start + step + (step > 0n ? -1n : 1n)) / step;
    this.size = size > 0n ? size : 0n;
  }

  override length(): number {
    return Number(this.size);
  }
  override iterate(): readonly Value[] {
    checkListSize(this.size);
    return Array.from({ length: this.length() }, (_, index) => this.start + BigInt(index) * this.step);
  }
  override item(key: Value): Value | undefined {
    if (!isInteger(key)) return undefined;
    const index = BigInt(key) < 0n ? BigInt(key) + this.size : BigInt(key);
    return index >= 0n && index < this.size ? this.start + index * this.step : undefined;
  }
  override contains(item: Value): boolean {
    if (!isInteger(item) && !Number.isInteger(item)) return equals(item, Number.NaN);
    const offset = BigInt(item as bigint) - this.start;
    return offset % this.step === 0n && offset / this.step >= 0n && offset / this.step < this.size;
  }
  override attribute(name: string): Value | undefined {
    return name === "start" || name === "stop" || name === "step" ? this[name] : undefined;
  }
  override equals(other: Value): boolean {
    return other instanceof Range && this.hashKey() === other.hashKey();
  }
  override hashKey(): string {
    return `\ud800r${this.size} ${this.item(0n)} ${this.item(-1n)}`;
  }
  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1n ? "" : `, ${this.step}`})`;
  }
}

/** What `keys()`, `values()` and `items()` give. It follows later changes of the dict. */
export class DictView extends PyObject {
  readonly typeName: string;

  constructor(
    readonly dict: Dict,
    private readonly part: "keys" | "values" | "items",
  ) {
    super();
    this.typeName = `dict_${part}`;
  }

  override length(): number {
    return this.dict.size;
  }
  override iterate(): readonly Value[] {
    return this.part === "items" ? this.dict.pairs() : this.dict[this.part]();
  }
  override equals(other: Value): boolean {
    if (this.part === "values") return other === this;
    return isSetLike(other) && sameMembers(this, other);
  }
  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    const theirs = other instanceof PyObject ? other.iterate?.() : other;
    if (operator !== "-" || this.part === "values" || !Array.isArray(theirs)) return undefined;
    return reflected ? difference(theirs, this.iterate()) : difference(this.iterate(), theirs);
  }
  override repr(): string {
    return `${this.typeName}(${repr([...this.iterate()])})`;
  }
  override held(): Iterable<unknown> {
    return [this.dict];
  }
}

/** Python orders a set by hashes, which for strings change from run to run. Here items keep the order given. */
export class PySet extends PyObject {
  readonly typeName = "set";
  private readonly members: Dict;

  constructor(items: readonly Value[]) {
    super();
    this.members = new Dict(items.map((item) => [item, null]));
  }

  override length(): number {
    return this.members.size;
  }
  override iterate(): readonly Value[] {
    return this.members.keys();
  }
  override contains(item: Value): boolean {
    return this.members.has(item);
  }
  override equals(other: Value): boolean {
    return isSetLike(other) && sameMembers(this, other);
  }
  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator !== "-" || reflected || !(other instanceof PySet)) return undefined;
    return difference(this.iterate(), other.iterate());
  }
  override repr(): string {
    return this.length() === 0 ? "set()" : `{${this.iterate().map(repr).join(", ")}}`;
  }
}

const isSetLike = (value: Value): value is DictView | PySet => value instanceof DictView || value instanceof PySet;

function sameMembers(a: DictView | PySet, b: DictView | PySet): boolean {
  return a.length() === b.length() && a.iterate().every((item) => contains(b, item));
}

function difference(items: readonly Value[], removed: readonly Value[]): PySet {
  const gone = new PySet(removed);
  return new PySet(items.filter((item) => !gone.contains(item)));
}
