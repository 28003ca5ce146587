import type { Origin } from "./errors.ts";
import { isSecret, type Path, type Secret, secret } from "./secret.ts";

/** An inline `!vault` value, still encrypted. */
export class VaultText {
  constructor(readonly ciphertext: string) {}
}

/** Text that is never rendered: `!unsafe`. */
export class UnsafeText {
  constructor(readonly text: string) {}
}

/** A YAML date or timestamp. A date has no `time`; a time without a zone has no `offsetMinutes`. */
export class Timestamp {
  constructor(
    readonly date: { readonly year: number; readonly month: number; readonly day: number },
    readonly time?: {
      readonly hour: number;
      readonly minute: number;
      readonly second: number;
      readonly microsecond: number;
      readonly offsetMinutes?: number;
    },
  ) {}
}

/** A Python tuple, as an INI inventory or `!!pairs` gives one. */
export class DataTuple {
  constructor(readonly items: readonly Data[]) {}
}

/**
 * What a file holds, with Python's types: a `bigint` is an int, a `number` a float, a `Map` keeps its order.
 * Loaded data is shared between hosts and between renders, so nothing may change it.
 */
export type Data =
  | null
  | boolean
  | bigint
  | number
  | string
  | Uint8Array
  | Timestamp
  | VaultText
  | UnsafeText
  | DataTuple
  | Secret<Data>
  | Data[]
  | DataMap;
export interface DataMap extends Map<Data, Data> {}

/** Where an entry of a map or a list was written. */
export interface EntryOrigin {
  readonly key: Origin;
  /** The first character of the value's text: for a `|` block, that of its first line. */
  readonly value: Origin;
}

type Container = DataMap | readonly Data[];
/** Finds an entry's origin by its key, or its index in a list. Few are ever asked for, so it may work lazily. */
export type OriginFinder = (key: Data) => EntryOrigin | undefined;

const finders = new WeakMap<Container, OriginFinder>();

export function setOrigins(container: Container, finder: OriginFinder): void {
  finders.set(container, finder);
}

export function originOf(container: Container, key: Data): EntryOrigin | undefined {
  return finders.get(container)?.(key);
}

/** The origin of the deepest entry along `path` that has one. */
export function originAt(root: Data, path: Path): EntryOrigin | undefined {
  let found: EntryOrigin | undefined;
  let node: Data | undefined = root;
  for (const step of path) {
    if (node instanceof Map) {
      const key: Data = node.has(step) ? step : ([...node.keys()].find((each) => String(each) === step) ?? step);
      found = originOf(node, key) ?? found;
      node = node.get(key);
    } else if (Array.isArray(node)) {
      found = originOf(node, Number(step)) ?? found;
      node = node[Number(step)];
    } else break;
  }
  return found;
}

/** A map, or a secret map as a map of secrets, so that an encrypted overlay merges like any other. */
export function tryOpenMap(data: Data | undefined): DataMap | undefined {
  if (data instanceof Map) return data;
  const hidden = isSecret(data) ? data.reveal() : undefined;
  if (!(hidden instanceof Map)) return undefined;
  const open: DataMap = new Map([...hidden].map(([key, value]) => [key, isSecret(value) ? value : secret(value)]));
  setOrigins(open, (key) => originOf(hidden, key));
  return open;
}

/** Maps merge and all else is replaced. Neither side is changed, and each entry keeps its origin. */
export function deepMerge(low: DataMap, high: DataMap): DataMap {
  const merged: DataMap = new Map(low);
  high.forEach((value, key) => {
    const under = typeof value === "object" ? tryOpenMap(low.get(key)) : undefined;
    const over = under && tryOpenMap(value);
    merged.set(key, under && over ? deepMerge(under, over) : value);
  });
  setOrigins(merged, (key) => originOf(high.has(key) ? high : low, key));
  return merged;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** JavaScript's objects, arrays and numbers, for a schema to check. Tagged values and huge ints stay as they are. */
export function toPlain(data: Data): unknown {
  if (typeof data === "bigint") return Number.isSafeInteger(Number(data)) ? Number(data) : data;
  if (Array.isArray(data)) return data.map(toPlain);
  if (data instanceof Map) return Object.fromEntries([...data].map(([key, value]) => [String(key), toPlain(value)]));
  return data;
}

/** The reverse of `toPlain`: a whole number becomes an int, and an `undefined` field is left out. */
export function fromPlain(value: unknown): Data {
  if (value === undefined) return null;
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map(fromPlain);
  if (isSecret(value) || !isPlainObject(value)) return value as Data;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return new Map(entries.map(([key, item]) => [key, fromPlain(item)]));
}

/** The map under `key`, or an empty one. */
export function mapAt(data: DataMap, key: Data): DataMap {
  const value = data.get(key);
  return value instanceof Map ? value : new Map();
}

/** Keeps data from being read as Jinja. A generated password may well hold `{#`, which would start a comment. */
export const neverRendered = <T>(leaf: T): T | UnsafeText =>
  typeof leaf === "string" && leaf.includes("{") ? new UnsafeText(leaf) : leaf;

/** JSON whose text does not depend on the order of keys. */
export function canonicalJson(value: unknown): string {
  const sorted = (item: object): object =>
    Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(value, (_, item) => (isPlainObject(item) ? sorted(item) : item));
}
