import { type ErrorKind, type ErrorSite, TemplateError } from "../errors.ts";

/**
 * Python's values: `null` is None, a `bigint` an int, a `number` a float, a `Uint8Array` bytes and an array a list.
 * All else, dicts and tuples included, is a `PyObject`.
 */
export type Value = null | boolean | bigint | number | string | Uint8Array | Value[] | PyObject;

export type Keywords = ReadonlyMap<string, Value>;
export const NO_KEYWORDS: Keywords = new Map();

export type BinaryOperator = "+" | "-" | "*" | "/" | "//" | "%" | "**";

/** A template sees only what these methods give it, never a JavaScript property. A missing method is a TypeError. */
export abstract class PyObject {
  abstract readonly typeName: string;

  repr?(): string;
  str?(): string;
  /** `format(value, spec)`. */
  format?(spec: string): string;
  /** By default, whether `length` is not zero. */
  truthy?(): boolean;
  length?(): number;
  iterate?(): readonly Value[];
  contains?(item: Value): boolean;
  /** `undefined` when there is no such attribute. */
  attribute?(name: string): Value | undefined;
  /** `undefined` when there is no such item. */
  item?(key: Value): Value | undefined;
  call?(args: readonly Value[], keywords: Keywords): Value;
  equals?(other: Value): boolean;
  /** Negative, zero or positive; `undefined` when the two have no order. */
  compare?(other: Value): number | undefined;
  /** `reflected` means that this value is on the right. `undefined` when the operator does not apply. */
  operate?(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined;
  /** Text that equal values share. Only a value that has it can be a key. */
  hashKey?(): string;
  /** The values that can be reached through this one, as far as they are rendered. Secrecy follows them. */
  held?(): Iterable<unknown>;
}

export interface Explanation {
  readonly message: string;
  readonly hint?: string;
  readonly quotesNoValue?: boolean;
}

/** What a missing name, attribute or item gives. Reading from it gives it again, and any other use is an error. */
export class Undefined extends PyObject {
  readonly typeName: string = "AnsibleUndefined";
  /** Where it arose, when that is another template than the one which uses it. */
  sites: readonly ErrorSite[] = [];
  secret = false;
  /** Another kind makes it a failure that was put off, which not even `default` accepts. */
  kind: ErrorKind = "undefined";

  /** Most are never reported, so the words may be put off. */
  constructor(private readonly explain: string | (() => Explanation)) {
    super();
  }

  static from(error: TemplateError): Undefined {
    const value = new Undefined(() => error);
    value.sites = error.sites;
    value.secret = error.secret;
    value.kind = error.kind;
    return value;
  }

  fail(): never {
    const why: Explanation = typeof this.explain === "string" ? { message: this.explain } : this.explain();
    const error = new TemplateError(why.message, this.kind, why.hint);
    error.quotesNoValue = why.quotesNoValue ?? false;
    error.sites = this.sites.map((site) => ({ ...site }));
    error.secret = this.secret;
    throw error;
  }

  override attribute(): Value {
    return this;
  }
  override item(_key: Value): Value {
    return this;
  }
  override repr(): string {
    return this.fail();
  }
  override length(): number {
    return this.fail();
  }
  override iterate(): readonly Value[] {
    return this.fail();
  }
  override call(): Value {
    return this.fail();
  }
  override equals(): boolean {
    return this.fail();
  }
  override compare(): number {
    return this.fail();
  }
  override operate(): Value {
    return this.fail();
  }
  override hashKey(): string {
    return this.fail();
  }
}

/** What `a if false` gives: undefined, but it prints as nothing, is false and has no items. */
class Blank extends Undefined {
  override readonly typeName = "Undefined";

  override attribute(): Value {
    return this.fail();
  }
  override item(_key: Value): Value {
    return this.fail();
  }
  override str(): string {
    return "";
  }
  override repr(): string {
    return "Undefined";
  }
  override length(): number {
    return 0;
  }
  override iterate(): readonly Value[] {
    return [];
  }
  override equals(other?: Value): boolean {
    return other === this;
  }
  override hashKey(): string {
    return "\ud800u";
  }
}

export const BLANK: Undefined = new Blank("an inline `if` with no `else` was false, so it has no value");

/** Undefined, and not the harmless `BLANK`. */
export const isMissing = (value: unknown): value is Undefined => value instanceof Undefined && value !== BLANK;

/** Throws if the value stands for a failure other than being undefined. */
export function rejectFailure(value: Value): void {
  if (value instanceof Undefined && value.kind !== "undefined") value.fail();
}

export class Tuple extends PyObject {
  readonly typeName: string = "tuple";

  constructor(readonly items: readonly Value[]) {
    super();
  }

  override length(): number {
    return this.items.length;
  }
  override iterate(): readonly Value[] {
    return this.items;
  }
  override held(): Iterable<unknown> {
    return [this.items];
  }
}

/** Not one with named fields, as `groupby` gives. */
export const isPlainTuple = (value: unknown): value is Tuple => value instanceof Tuple && value.constructor === Tuple;

/** A function that a template can call: a bound method, a global or a macro. */
export class PyFunction extends PyObject {
  readonly typeName: string = "builtin_function_or_method";

  constructor(
    readonly name: string,
    private readonly run: (args: readonly Value[], keywords: Keywords) => Value,
    private readonly receiver?: Value,
  ) {
    super();
  }

  override call(args: readonly Value[], keywords: Keywords): Value {
    return this.run(args, keywords);
  }
  override held(): Iterable<unknown> {
    return [this.receiver];
  }
}

/** Throws if the value is undefined. */
export function defined<T extends Value>(value: T): T {
  return value instanceof Undefined ? value.fail() : value;
}

/** As Python's `type(value).__name__`. */
export function typeName(value: Value): string {
  switch (typeof value) {
    case "string":
      return "str";
    case "bigint":
      return "int";
    case "number":
      return "float";
    case "boolean":
      return "bool";
  }
  if (value === null) return "NoneType";
  if (value instanceof PyObject) return value.typeName;
  return Array.isArray(value) ? "list" : "bytes";
}

export function truthy(value: Value): boolean {
  if (typeof value !== "object") return typeof value === "number" ? value !== 0 : Boolean(value);
  if (value === null) return false;
  if (!(value instanceof PyObject)) return value.length > 0;
  return value.truthy ? value.truthy() : value.length?.() !== 0;
}
