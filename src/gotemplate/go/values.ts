import { checkLimit } from "../limits.ts";

/** A Go value. A `bigint` is an `int`, a `number` a `float64`, a `string` holds bytes and a `Buffer` is a `[]byte`. */
export type Value = null | boolean | bigint | number | string | Buffer | GoObject | Value[] | GoMap;
export interface GoMap extends Map<string, Value> {}

/** What a function takes in one position. */
export interface Param<T> {
  readonly name: string;
  /** `undefined` if the value has another type. A constant in the template's text adapts, as in Go. */
  take(value: Value, constant: boolean): T | undefined;
}

export interface GoFunction {
  readonly params: readonly Param<unknown>[];
  /** The type of any further arguments, and how many there may be. */
  readonly rest?: { readonly param: Param<unknown>; readonly least: number; readonly most: number };
  readonly call: (args: readonly unknown[]) => Value | Promise<Value>;
}

/** Functions by name. A plain function is one without arguments, or a field. */
export type Members = Readonly<Record<string, GoFunction | (() => Value | Promise<Value>)>>;

/** A value of a named Go type. A template sees its `members` and nothing else of it. */
export abstract class GoObject {
  abstract readonly type: string;
  readonly kind: string = "struct";
  /** A nil pointer whose methods still work. */
  readonly isNil: boolean = false;
  abstract members(): Members;
  abstract toString(): string;

  /** What stands for it in JSON, YAML and TOML. */
  marshal(): Value {
    return this.toString();
  }
}

/** An integer of any type but `int`. */
export class GoInteger extends GoObject {
  override readonly kind: string;

  constructor(
    readonly type: string,
    readonly value: bigint,
    kind = type,
  ) {
    super();
    this.kind = kind;
  }

  members(): Members {
    return {};
  }

  toString(): string {
    return String(this.value);
  }

  override marshal(): Value {
    return this.value;
  }
}

/** An integer that prints as a name: a month, say. */
export class NamedInteger extends GoInteger {
  constructor(
    type: string,
    value: number,
    private readonly name = "",
  ) {
    super(type, BigInt(value), "int");
  }

  override toString(): string {
    return this.name;
  }

  override members(): Members {
    return { String: () => this.name };
  }
}

/** An object that is no more than its members: a namespace of functions, say. */
export class GoRecord extends GoObject {
  override readonly kind = "ptr";

  constructor(
    readonly type: string,
    private readonly table: Members,
    private readonly text = `<${type}>`,
    override readonly isNil = false,
  ) {
    super();
  }

  members(): Members {
    return this.table;
  }

  toString(): string {
    return this.text;
  }
}

export const int64 = (value: bigint): GoInteger => new GoInteger("int64", BigInt.asIntN(64, value));
export const uint64 = (value: bigint): GoInteger => new GoInteger("uint64", value);
export const uint8 = (value: number): GoInteger => new GoInteger("uint8", BigInt(value));

export function integerOf(value: Value): bigint | undefined {
  if (value instanceof GoInteger) return value.value;
  return typeof value === "bigint" ? value : undefined;
}

const ANY = "interface {}";
const elementTypes = new WeakMap<Value[] | GoMap, string>();
const nils = new WeakSet<Value[] | GoMap>();

/** Marks a list or map as holding one type. Some functions take only the untyped kind, and `%T` shows it. */
export function typed<T extends Value[] | GoMap>(elementType: string, collection: T): T {
  elementTypes.set(collection, elementType);
  return collection;
}

export const stringList = (items: string[]): Value[] => typed("string", items);

export const elementTypeOf = (collection: Value[] | GoMap): string => elementTypes.get(collection) ?? ANY;

/** Where Go returns a nil slice or map for no results, which JSON shows as `null`. */
export function nilIfEmpty<T extends Value[] | GoMap>(collection: T): T {
  if (lengthOf(collection) === 0) nils.add(collection);
  return collection;
}

export const isNilCollection = (value: Value): boolean =>
  (Array.isArray(value) || value instanceof Map) && nils.has(value);

export const isUntypedMap = (value: Value | undefined): value is GoMap =>
  value instanceof Map && elementTypeOf(value) === ANY;

export function typeOf(value: Value): string {
  if (value === null) return "<nil>";
  if (value instanceof GoObject) return value.type;
  if (value instanceof Map) return `map[string]${elementTypeOf(value)}`;
  if (Array.isArray(value)) return `[]${elementTypeOf(value)}`;
  return Buffer.isBuffer(value) ? "[]uint8" : kindOf(value);
}

/** `reflect.Kind`, by name. */
export function kindOf(value: Value): string {
  if (value === null) return "invalid";
  if (value instanceof GoObject) return value.kind;
  if (typeof value === "object") return value instanceof Map ? "map" : "slice";
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "bool";
  return typeof value === "bigint" ? "int" : "float64";
}

export function tryListOf(value: Value): Value[] | undefined {
  if (Buffer.isBuffer(value)) return typed("uint8", [...value].map(uint8));
  return Array.isArray(value) ? value : undefined;
}

export function listOf(value: Value): Value[] {
  const list = tryListOf(value);
  if (!list) throw new Error(`expected a list, but got ${typeOf(value)}`);
  return list;
}

export function lengthOf(value: Value): number | undefined {
  if (value instanceof Map) return value.size;
  return typeof value === "string" || Array.isArray(value) || Buffer.isBuffer(value) ? value.length : undefined;
}

/** What `if` takes for true. */
export function isTrue(value: Value): boolean {
  if (typeof value === "number") return value !== 0;
  if (value instanceof GoObject && value.isNil) return false;
  return Boolean(lengthOf(value) ?? integerOf(value) ?? value);
}

export const sortedEntries = (map: GoMap): [string, Value][] => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

/** Call before walking a value: a few `append`s or one `set` can make it exponential or endless. */
export function checkSize(root: Value): void {
  let items = 0;
  let bytes = 0;
  const visit = (value: Value, depth: number): void => {
    if (typeof value === "string") bytes += value.length;
    if (!(value instanceof Map || Array.isArray(value))) return;
    items += lengthOf(value) ?? 0;
    checkLimit("depth", depth);
    checkLimit("items", items);
    for (const child of value.values()) visit(child, depth + 1);
  };
  visit(root, 0);
  checkLimit("bytes", bytes);
}

/** `reflect.DeepEqual`. */
export function deepEqual(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeOf(a) !== typeOf(b)) return false;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => deepEqual(item, b[index] ?? null));
  }
  if (a instanceof Map && b instanceof Map) {
    return a.size === b.size && [...a].every(([key, item]) => b.has(key) && deepEqual(item, b.get(key) ?? null));
  }
  return Buffer.isBuffer(a) && Buffer.isBuffer(b) ? a.equals(b) : String(a) === String(b);
}

/** The methods of a map of a named type, such as `url.Values`. */
export const mapMethods = new WeakMap<GoMap, Members>();

export function membersOf(value: Value): Members {
  if (value instanceof GoObject) return value.members();
  return (value instanceof Map && mapMethods.get(value)) || {};
}
