import { checkListSize } from "../../../jinja/limits.ts";
import { compare, equals } from "../../../jinja/values/compare.ts";
import { Dict } from "../../../jinja/values/dict.ts";
import { defined, Tuple, truthy, type Value } from "../../../jinja/values/value.ts";

export type Query = (value: Value) => Value;

/** A value's type in JMESPath's words. */
export function kindOf(value: Value): string {
  if (typeof value === "bigint" || typeof value === "number") return "number";
  if (typeof value !== "object") return typeof value;
  if (defined(value) === null) return "null";
  return value instanceof Dict ? "object" : tryList(value) ? "array" : "unknown";
}

export function tryList(value: Value): Value[] | undefined {
  const list = value instanceof Tuple ? [...value.items] : Array.isArray(value) ? value : undefined;
  if (list) checkListSize(list.length);
  return list;
}

/** Zero is true here. */
export const isTrue = (value: Value): boolean => kindOf(value) === "number" || truthy(value);

export function project(source: Query, each: Query): Query {
  return (value) =>
    tryList(source(value))
      ?.map((item) => each(item))
      .filter((item) => item !== null) ?? null;
}

export function compareWith(operator: string, a: Value, b: Value): Value {
  if (operator === "==" || operator === "!=") return (kindOf(a) === kindOf(b) && equals(a, b)) === (operator === "==");
  if (![a, b].every((side) => kindOf(side) === "number" || kindOf(side) === "string")) return null;
  const order = compare(a, b, operator);
  return order === 0 ? operator.endsWith("=") : operator.startsWith("<") ? order < 0 : order > 0;
}
