import { bindArguments, parseSignature } from "../builtin.ts";
import { fail } from "../errors.ts";
import { entriesFrom } from "../methods/containers.ts";
import { peek } from "../values/cell.ts";
import { Range } from "../values/collections.ts";
import { Dict } from "../values/dict.ts";
import { toInteger } from "../values/numbers.ts";
import { repr } from "../values/print.ts";
import { noteChange } from "../values/taint.ts";
import { type Keywords, PyFunction, PyObject, Tuple, type Value } from "../values/value.ts";

/** A global function. `parameters` are as for `builtin`. */
export function globalFunction(name: string, parameters: string, run: (...args: Value[]) => Value): PyFunction {
  const signature = parseSignature(parameters);
  return new PyFunction(name, (args, keywords) => run(...bindArguments(name, signature, args, keywords).args));
}

/** What `namespace()` gives: the one thing that `set` can change from inside a loop. */
export class Namespace extends PyObject {
  readonly typeName = "Namespace";

  constructor(readonly fields: Dict) {
    super();
  }

  override attribute(name: string): Value | undefined {
    const cell = this.fields.cell(name);
    return cell === undefined ? undefined : peek(cell);
  }
  override repr(): string {
    return `<Namespace ${repr(this.fields)}>`;
  }
  override held(): Iterable<unknown> {
    return [this.fields];
  }
}

class Cycler extends PyObject {
  readonly typeName = "Cycler";
  private position = 0;

  constructor(private readonly items: readonly Value[]) {
    super();
    if (items.length === 0) fail("cycler() needs at least one item");
  }

  override attribute(name: string): Value | undefined {
    if (name === "next") return new PyFunction(name, () => this.next(), this);
    if (name === "reset") return new PyFunction(name, () => this.reset(), this);
    if (name === "items") return new Tuple(this.items);
    return name === "pos" ? BigInt(this.position) : name === "current" ? this.items[this.position] : undefined;
  }

  private next(): Value {
    const current = this.items[this.position] ?? null;
    this.position = (this.position + 1) % this.items.length;
    noteChange(this);
    return current;
  }

  private reset(): null {
    this.position = 0;
    noteChange(this);
    return null;
  }

  override held(): Iterable<unknown> {
    return this.items;
  }
}

function joiner(separator: Value = ", "): Value {
  let used = false;
  const join: PyFunction = new PyFunction("joiner", () => {
    const text = used ? separator : "";
    used = true;
    noteChange(join);
    return text;
  });
  return join;
}

function range(first: Value, second?: Value, step: Value = 1n): Range {
  if (second === undefined) return new Range(0n, toInteger(first), 1n);
  return new Range(toInteger(first), toInteger(second), toInteger(step));
}

function dict(args: readonly Value[], keywords: Keywords): Dict {
  if (args.length > 1) fail(`dict expected at most 1 argument, got ${args.length}`);
  return new Dict(entriesFrom(args[0], keywords));
}

export const JINJA_GLOBALS: ReadonlyMap<string, Value> = new Map(
  [
    globalFunction("range", "start, stop?, step?", range),
    globalFunction("joiner", "sep?", joiner),
    new PyFunction("dict", dict),
    new PyFunction("namespace", (args, keywords) => new Namespace(dict(args, keywords))),
    new PyFunction("cycler", (args) => new Cycler(args)),
    new PyFunction("lipsum", () => fail("lipsum() is not supported, as its text is random")),
  ].map((each) => [each.name, each]),
);
