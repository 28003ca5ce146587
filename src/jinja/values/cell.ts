import type { MarkedText, Span } from "../../core/secret.ts";
import { taint } from "./taint.ts";
import { PyObject, truthy, type Value } from "./value.ts";

/** A secret value. The evaluator passes it on unopened where it can, so that only what uses it is masked. */
export class Sealed extends PyObject {
  readonly typeName = "str";

  constructor(
    private readonly content: () => Value,
    readonly about: {
      /** Of an inline `!vault` value. */
      readonly ciphertext?: string;
      /** Under 2.16, it came through a variable's template, and so counts as plain text but to `vault_base64`. */
      readonly aliased?: boolean;
      /** Of a text of which only some parts are secret. */
      readonly spans?: readonly Span[];
      /** A value of the same type, where the type is no secret. Tests such as `is mapping` get it instead. */
      readonly standIn?: Value;
      /** It holds no list, dict or other object. */
      readonly isScalar?: boolean;
      /** Whether it is empty is no secret. */
      readonly showsIfEmpty?: boolean;
    } = {},
  ) {
    super();
  }

  static of(value: Value): Sealed {
    return new Sealed(() => unsealQuietly(value), { isScalar: typeof value !== "object" });
  }

  /** Plain text if no part of it is secret. */
  static text({ text, secrets }: MarkedText): Value {
    return secrets.length === 0 ? text : new Sealed(() => text, { spans: secrets, standIn: "" });
  }

  get isText(): boolean {
    return this.about.standIn === "";
  }

  open(): Value {
    const value = this.content();
    taint.raised = true;
    return value;
  }

  /** For a caller that keeps the secrecy itself. */
  openQuietly(): Value {
    return this.content();
  }

  override truthy(): boolean {
    if (this.about.showsIfEmpty) return truthy(this.content());
    const hidden = this.about.spans?.reduce((sum, [start, end]) => sum + end - start, 0);
    const hasPublicText = hidden !== undefined && hidden < String(this.content()).length;
    return hasPublicText || truthy(this.open());
  }
}

// Most values are text, and `instanceof` is slow until V8 has optimised its caller.
export const unseal = (value: Value): Value =>
  typeof value === "object" && value instanceof Sealed ? value.open() : value;
export const unsealQuietly = (value: Value): Value =>
  typeof value === "object" && value instanceof Sealed ? value.openQuietly() : value;

/** A variable's entry that is rendered when it is read. */
export abstract class Deferred {
  /** The result may be `Sealed`. */
  abstract peek(): Value;
  /** What it gave, if it has been read. */
  abstract held(): Iterable<unknown>;
}

/** What a dict or a list holds. Moving a cell from one to another neither renders nor decrypts it. */
export type Cell = Value | Deferred;

/** Renders a cell but leaves a secret sealed. */
export const peek = (cell: Cell): Value => (typeof cell === "object" && cell instanceof Deferred ? cell.peek() : cell);

export function force(cell: Cell): Value {
  return typeof cell === "object" ? unseal(peek(cell)) : cell;
}

const cellsBehind = new WeakMap<readonly Value[], Cell[]>();

const FORCE_ON_READ: ProxyHandler<Cell[]> = {
  get(cells, key) {
    const found = Reflect.get(cells, key);
    return found instanceof Deferred || found instanceof Sealed ? force(found) : found;
  },
};

const isPending = (cell: Cell): boolean =>
  typeof cell === "object" && (cell instanceof Deferred || cell instanceof Sealed);

/** A list over these cells, which it takes over. It is an ordinary array to whoever reads it. */
export function listOf(cells: Cell[]): Value[] {
  if (!cells.some(isPending)) return cells as Value[];
  const list = new Proxy(cells, FORCE_ON_READ) as Value[];
  cellsBehind.set(list, cells);
  return list;
}

/** The reverse of `listOf`. */
export function cellsOf(list: readonly Value[]): readonly Cell[] {
  return cellsBehind.get(list) ?? list;
}
