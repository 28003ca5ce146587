import type * as z from "zod/mini";
import { type Data, type DataMap, toPlain } from "./data.ts";

// zod copies what it parses, and writes an issue for each branch of a union that it passes over. To learn only that
// data is valid, as nearly all is, it takes a tenth of the time to walk the schema beside the data as it was loaded.

type Schema = z.core.$ZodType;
type ObjectDef = z.core.$ZodObjectDef;

const isSafe = (data: Data): boolean => typeof data === "bigint" && Number.isSafeInteger(Number(data));

function everyEntry(data: Data, test: (key: string, value: Data) => boolean): data is DataMap {
  if (!(data instanceof Map)) return false;
  let holds = true;
  data.forEach((value, key) => {
    holds &&= typeof key === "string" && test(key, value);
  });
  return holds;
}

const requiredKeys = new WeakMap<ObjectDef, readonly string[]>();

function fitsObject(def: ObjectDef, data: Data): boolean {
  const { shape } = def;
  const required =
    requiredKeys.get(def) ?? Object.keys(shape).filter((key) => shape[key]?._zod.def.type !== "optional");
  requiredKeys.set(def, required);
  const fitsField = (key: string, value: Data): boolean =>
    Object.hasOwn(shape, key) && surelyFits(shape[key] as Schema, value);
  return everyEntry(data, fitsField) && required.every((key) => data.has(key));
}

const askZod = (schema: Schema, data: Data): boolean =>
  (schema as z.ZodMiniType).safeParse(toPlain(data), { jitless: true }).success;

/** True only if `validate` would find nothing wrong. False says nothing. */
export function surelyFits(schema: Schema, data: Data): boolean {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.checks?.length) return askZod(schema, data);
  switch (def.type) {
    case "optional":
    case "readonly":
      return surelyFits(def.innerType, data);
    case "nullable":
      return data === null || surelyFits(def.innerType, data);
    case "union":
      return def.inclusive === false ? askZod(schema, data) : def.options.some((option) => surelyFits(option, data));
    case "object":
      return fitsObject(def, data);
    case "record":
      if (def.keyType._zod.values) return askZod(schema, data);
      return everyEntry(data, (key, value) => surelyFits(def.keyType, key) && surelyFits(def.valueType, value));
    case "array":
      return Array.isArray(data) && data.every((item) => surelyFits(def.element, item));
    case "string":
      return "format" in def ? askZod(schema, data) : typeof data === "string";
    case "number":
      if (!("format" in def)) return isSafe(data) || Number.isFinite(data);
      return def.format === "safeint" ? isSafe(data) : askZod(schema, data);
    case "boolean":
      return typeof data === "boolean";
    case "enum":
    case "literal":
      return typeof data === "string" && schema._zod.values?.has(data) === true;
    case "custom":
      return def.fn(toPlain(data)) === true;
    default:
      return askZod(schema, data);
  }
}
