import { fail } from "../errors.ts";
import { getItem, length } from "../values/access.ts";
import { Range } from "../values/collections.ts";
import { contains } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { Markup } from "../values/markup.ts";
import { bitLength, isInteger, isNumber, toRatio } from "../values/numbers.ts";
import { defined, Tuple, type Value } from "../values/value.ts";
import { BYTES_METHODS } from "./bytes.ts";
import { DICT_METHODS, LIST_METHODS, SEQUENCE_METHODS } from "./containers.ts";
import { type Method, type MethodTable, method } from "./method.ts";
import { STRING_METHODS } from "./string.ts";

const CONTAINER_METHODS: MethodTable<Value> = {
  __len__: method("", (container) => BigInt(length(container))),
  __contains__: method("item", contains),
  __getitem__: method("key", (container, key) => defined(getItem(container, key))),
};

const INT_METHODS: MethodTable<bigint | boolean> = {
  bit_length: method("", (value) => BigInt(bitLength(BigInt(value)))),
  bit_count: method("", (value) => BigInt(BigInt(value).toString(2).replace(/[-0]/g, "").length)),
  as_integer_ratio: method("", (value) => new Tuple([BigInt(value), 1n])),
  is_integer: method("", () => true),
  conjugate: method("", (value) => BigInt(value)),
};

const FLOAT_METHODS: MethodTable<number> = {
  is_integer: method("", (value) => Number.isInteger(value)),
  as_integer_ratio: method("", (value) =>
    Number.isFinite(value) ? new Tuple(toRatio(value)) : fail("cannot convert infinity or NaN to a ratio"),
  ),
  conjugate: method("", (value) => value),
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
  if (value instanceof Dict) return tables.dict;
  if (typeof value === "string") return tables.string;
  if (Array.isArray(value)) return tables.list;
  if (value instanceof Tuple || value instanceof Range) return tables.sequence;
  if (value instanceof Uint8Array) return tables.bytes;
  if (typeof value === "number") return tables.float;
  return isInteger(value) ? tables.int : undefined;
}

/** The method is to be run on that same value. */
export function findMethod(value: Value, name: string): Method | undefined {
  if (!(value instanceof Markup)) return methodsOf(value)?.get(name) as Method | undefined;
  const found = findMethod(value.text, name);
  if (!found) return undefined;
  return {
    signature: found.signature,
    run(_, bound) {
      const result = found.run(value.text, bound);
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
