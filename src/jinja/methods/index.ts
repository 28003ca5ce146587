// Finds a value's methods, attributes and items. The methods that look these up themselves are here too.
import { bindArguments } from "../builtin.ts";
import { fail } from "../errors.ts";
import { callValue, explainMissing, iterate, length, pythonItem } from "../values/access.ts";
import { type Cell, force } from "../values/cell.ts";
import { Range } from "../values/collections.ts";
import { contains } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { fillFields, type NamedValues } from "../values/format.ts";
import { escapeHtml, Markup, unmark } from "../values/markup.ts";
import { isInteger, isNumber } from "../values/numbers.ts";
import {
  defined,
  isMissing,
  type Keywords,
  NO_KEYWORDS,
  PyFunction,
  PyObject,
  Tuple,
  Undefined,
  type Value,
} from "../values/value.ts";
import { BYTES_METHODS, onBytes } from "./bytes.ts";
import { DICT_METHODS, LIST_METHODS, SEQUENCE_METHODS } from "./containers.ts";
import { type Method, type MethodTable, method, variadic } from "./method.ts";
import { FLOAT_METHODS, INT_METHODS } from "./numbers.ts";
import { mappingArgument, STRING_METHODS } from "./string.ts";

const CONTAINER_METHODS: MethodTable<Value> = {
  __len__: method("", (container) => BigInt(length(container))),
  __contains__: method("item", contains),
  __getitem__: method("key", (container, key) => defined(getItem(container, key))),
};

const FORMAT_METHODS: MethodTable<string> = {
  format: variadic("*, **", (text, { rest, keywords }) => formatString(text, rest, keywords)),
  format_map: method("mapping", (text, mapping) => formatString(text, [], mappingArgument(mapping))),
};

type Methods = ReadonlyMap<string, Method<never>>;
const merge = (...tables: MethodTable<never>[]): Methods => new Map(tables.flatMap((table) => Object.entries(table)));

const TABLES = {
  string: merge(STRING_METHODS, FORMAT_METHODS, CONTAINER_METHODS),
  list: merge(LIST_METHODS, CONTAINER_METHODS),
  dict: merge(DICT_METHODS, CONTAINER_METHODS),
  sequence: merge(SEQUENCE_METHODS, CONTAINER_METHODS),
  bytes: merge(BYTES_METHODS),
  int: merge(INT_METHODS),
  float: merge(FLOAT_METHODS),
};

function methodsOf(value: Value): Methods | undefined {
  if (typeof value === "string") return TABLES.string;
  if (value instanceof Dict) return TABLES.dict;
  if (Array.isArray(value)) return TABLES.list;
  if (value instanceof Tuple || value instanceof Range) return TABLES.sequence;
  if (value instanceof Uint8Array) return TABLES.bytes;
  if (typeof value === "number") return TABLES.float;
  return isInteger(value) ? TABLES.int : undefined;
}

export const isDictMethod = (name: string): boolean => Object.hasOwn(DICT_METHODS, name);

/** Python's other methods take their arguments by position only. */
const takesKeywords = (name: string): boolean =>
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

function findProperty(value: Value, name: string): Value | undefined {
  if (!isNumber(value)) return undefined;
  if (!isInteger(value)) return name === "real" ? value : name === "imag" ? 0 : undefined;
  if (name === "real" || name === "numerator") return BigInt(value);
  return name === "imag" ? 0n : name === "denominator" ? 1n : undefined;
}

/** Python's `getattr`: a method or a property, never an item. */
export function pythonAttribute(value: Value, name: string): Value | undefined {
  const own = value instanceof PyObject ? value.attribute?.(name) : undefined;
  if (own !== undefined) return own;
  const method = findMethod(value, name);
  if (!method) return findProperty(value, name);
  const call = (given: readonly Value[], keywords: Keywords): Value => {
    if (keywords.size > 0 && !takesKeywords(name)) fail(`${name}() takes no keyword arguments`);
    const bound = bindArguments(name, method.signature, given, keywords);
    return method.run(value, bound);
  };
  return new PyFunction(name, call, value);
}

/** Jinja's `value.name`, left unrendered: an attribute, else an item. */
export function attributeCell(value: Value, name: string): Cell {
  const attribute = pythonAttribute(value, name);
  if (attribute !== undefined) return attribute;
  const item = pythonItem(value, name);
  return item === undefined ? new Undefined(() => explainMissing(value, name)) : item;
}

/** Jinja's `value[key]`, left unrendered: an item, else an attribute. */
export function itemCell(value: Value, key: Value): Cell {
  const item = pythonItem(value, key);
  if (item !== undefined) return item;
  if (isMissing(key)) return key;
  const attribute = typeof key === "string" ? pythonAttribute(value, key) : undefined;
  return attribute === undefined ? new Undefined(() => explainMissing(value, key)) : attribute;
}

export const getItem = (value: Value, key: Value): Value => force(itemCell(value, key));

/** Calls a method of a str, list or dict. */
export function callMethod(receiver: Value, name: string, ...args: Value[]): Value {
  const method = typeof receiver === "string" ? findMethod(receiver, name) : undefined;
  if (method) return method.run(receiver, bindArguments(name, method.signature, args, NO_KEYWORDS));
  return callValue(pythonAttribute(receiver, name) ?? fail(explainMissing(receiver, name).message), args);
}

/** Python's `str.format`. */
export function formatString(format: string, args: readonly Value[], keywords: NamedValues): string {
  return fillFields(format, args, keywords, { item: getItem, attribute: pythonAttribute });
}
