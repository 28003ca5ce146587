import { getItem, iterate, length } from "../values/access.ts";
import { Range } from "../values/collections.ts";
import { contains } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { escapeHtml, Markup, unmark } from "../values/markup.ts";
import { isInteger, isNumber } from "../values/numbers.ts";
import { defined, Tuple, type Value } from "../values/value.ts";
import { BYTES_METHODS, onBytes } from "./bytes.ts";
import { DICT_METHODS, LIST_METHODS, SEQUENCE_METHODS } from "./containers.ts";
import { type Method, type MethodTable, method } from "./method.ts";
import { FLOAT_METHODS, INT_METHODS } from "./numbers.ts";
import { STRING_METHODS } from "./string.ts";

const CONTAINER_METHODS: MethodTable<Value> = {
  __len__: method("", (container) => BigInt(length(container))),
  __contains__: method("item", contains),
  __getitem__: method("key", (container, key) => defined(getItem(container, key))),
};

type Methods = ReadonlyMap<string, Method<never>>;
const merge = (...tables: MethodTable<never>[]): Methods => new Map(tables.flatMap((table) => Object.entries(table)));

function buildTables() {
  return {
    string: merge(STRING_METHODS, CONTAINER_METHODS),
    list: merge(LIST_METHODS, CONTAINER_METHODS),
    dict: merge(DICT_METHODS, CONTAINER_METHODS),
    sequence: merge(SEQUENCE_METHODS, CONTAINER_METHODS),
    bytes: merge(BYTES_METHODS),
    int: merge(INT_METHODS),
    float: merge(FLOAT_METHODS),
  };
}

// Methods and the helpers that they use import each other, so the tables wait until all are loaded.
let tables: ReturnType<typeof buildTables> | undefined;

function methodsOf(value: Value): Methods | undefined {
  tables ??= buildTables();
  if (typeof value === "string") return tables.string;
  if (value instanceof Dict) return tables.dict;
  if (Array.isArray(value)) return tables.list;
  if (value instanceof Tuple || value instanceof Range) return tables.sequence;
  if (value instanceof Uint8Array) return tables.bytes;
  if (typeof value === "number") return tables.float;
  return isInteger(value) ? tables.int : undefined;
}

export const isDictMethod = (name: string): boolean => Object.hasOwn(DICT_METHODS, name);

/** Python's other methods take their arguments by position only. */
export const takesKeywords = (name: string): boolean =>
  /^(r?split|splitlines|replace|expandtabs|encode|decode|format|hex|sort|update|to_bytes)$/.test(name);

/** The method is to be run on that same value. */
export function findMethod(value: Value, name: string): Method | undefined {
  const found = methodsOf(unmark(value))?.get(name) as Method | undefined;
  if (value instanceof Markup) return found && onMarkup(name, found, value);
  const ofText = !found && value instanceof Uint8Array ? findMethod("", name) : undefined;
  return ofText ? onBytes(name, ofText as Method<string>) : found;
}

/** What these methods bring into a `Markup` is escaped first. */
function onMarkup(name: string, { signature, run }: Method, { text }: Markup): Method {
  const escapes = /^(join|replace|format|[lr]just|center)$/.test(name);
  const safe = (value: Value): Value => {
    if (!escapes || isNumber(value)) return value;
    return name === "join" ? iterate(value).map(escapeHtml) : escapeHtml(value);
  };
  return {
    signature,
    run(_, { args, rest, keywords }) {
      const named = new Map([...keywords].map(([key, value]) => [key, safe(value)]));
      const result = run(text, { args: args.map(safe), rest: rest.map(safe), keywords: named });
      return typeof result === "string" ? new Markup(result) : result;
    },
  };
}

export function findProperty(value: Value, name: string): Value | undefined {
  if (!isNumber(value)) return undefined;
  if (!isInteger(value)) return name === "real" ? value : name === "imag" ? 0 : undefined;
  if (name === "real" || name === "numerator") return BigInt(value);
  return name === "imag" ? 0n : name === "denominator" ? 1n : undefined;
}
