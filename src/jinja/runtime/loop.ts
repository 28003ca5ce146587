import { fail } from "../errors.ts";
import { type Cell, peek } from "../values/cell.ts";
import { equals } from "../values/compare.ts";
import { noteChange } from "../values/taint.ts";
import { PyFunction, PyObject, Undefined, type Value } from "../values/value.ts";

/** The `loop` variable. It draws items only as it needs them, since a loop's `if` may depend on its body. */
export class Loop extends PyObject {
  readonly typeName = "LoopContext";
  private readonly drawn: Cell[] = [];
  private index = -1;
  private ended = false;
  private lastSeen: Value[] | undefined;

  constructor(
    private readonly draw: () => Cell | undefined,
    private readonly depth: number,
    private readonly recurse?: (items: Value) => Value,
  ) {
    super();
  }

  /** The next item; `undefined` at the end. */
  advance(): Cell | undefined {
    return this.itemAt(++this.index);
  }

  private itemAt(index: number): Cell | undefined {
    while (!this.ended && this.drawn.length <= index) {
      const cell = this.draw();
      if (cell === undefined) this.ended = true;
      else this.drawn.push(cell);
    }
    return this.drawn[index];
  }

  override length(): number {
    this.itemAt(Infinity);
    return this.drawn.length;
  }

  override truthy(): boolean {
    return true;
  }

  override attribute(name: string): Value | undefined {
    const { index } = this;
    switch (name) {
      case "index":
        return BigInt(index + 1);
      case "index0":
        return BigInt(index);
      case "first":
        return index === 0;
      case "last":
        return this.itemAt(index + 1) === undefined;
      case "length":
        return BigInt(this.length());
      case "revindex":
        return BigInt(this.length() - index);
      case "revindex0":
        return BigInt(this.length() - index - 1);
      case "depth":
        return BigInt(this.depth + 1);
      case "depth0":
        return BigInt(this.depth);
      case "previtem":
        return this.neighbour(index - 1, "previous");
      case "nextitem":
        return this.neighbour(index + 1, "next");
      case "cycle":
        return new PyFunction(name, (items) =>
          items.length > 0 ? (items[index % items.length] ?? null) : fail("no items for cycling given"),
        );
      case "changed":
        return new PyFunction(name, (values) => this.changed([...values]), this);
      default:
        return undefined;
    }
  }

  private neighbour(index: number, which: string): Value {
    const cell = this.itemAt(index);
    return cell === undefined ? new Undefined(`there is no ${which} item`) : peek(cell);
  }

  private changed(values: Value[]): boolean {
    const same = this.lastSeen !== undefined && equals(this.lastSeen, values);
    this.lastSeen = values;
    noteChange(this);
    return !same;
  }

  override call([items = null]: readonly Value[]): Value {
    return this.recurse ? this.recurse(items) : fail("only a loop marked `recursive` can be called");
  }

  override repr(): string {
    return `<LoopContext ${this.index + 1}/${this.length()}>`;
  }

  override held(): Iterable<unknown> {
    return this.drawn;
  }
}
