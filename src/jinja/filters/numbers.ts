import { type AnsibleVersion, type BuiltinTable, builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { force } from "../values/cell.ts";
import { formatValue } from "../values/format.ts";
import { isNumber, parseFloatText, parseInteger, toFixed, toFloat, toIndex } from "../values/numbers.ts";
import { operate } from "../values/operators.ts";
import { divideToEven, TimeDelta } from "../values/timedelta.ts";
import { defined, truthy, type Value } from "../values/value.ts";
import { attributeReader, cellsIn, wrongType } from "./arguments.ts";

/** Python's `float(value)`; `undefined` where that refuses the value. */
export function tryFloat(value: Value): number | undefined {
  if (typeof value === "string") return parseFloatText(value);
  if (value instanceof Uint8Array) return parseFloatText(Buffer.from(value).toString("latin1"));
  return isNumber(defined(value)) ? toFloat(value) : undefined;
}

/** Python's `int(value)`. */
export function needInteger(value: Value, what: string): bigint {
  if (typeof value === "string") return parseInteger(value) ?? fail(`${what} must be a whole number, not '${value}'`);
  if (typeof value === "bigint" || typeof value === "boolean") return BigInt(value);
  return typeof value === "number" && Number.isFinite(value)
    ? BigInt(Math.trunc(value))
    : wrongType(what, "a finite number", value);
}

function tryInteger(value: Value, base: Value): bigint | undefined {
  if (typeof value === "bigint") return value;
  const isBase = typeof base === "bigint" && (base === 0n || (base >= 2n && base <= 36n));
  const exact = typeof value === "string" && isBase ? parseInteger(value, Number(base)) : undefined;
  if (exact !== undefined) return exact;
  if (value === Number.POSITIVE_INFINITY || value === Number.NEGATIVE_INFINITY)
    fail("cannot convert infinity to an int");
  const float = tryFloat(value);
  return float !== undefined && Number.isFinite(float) ? BigInt(Math.trunc(float)) : undefined;
}

/** Beyond this many digits either way, a float is unchanged or zero. */
const MOST_DIGITS = 400;

function roundHalfEven(value: Value, precision: Value): Value {
  if (precision === null) return needInteger(roundHalfEven(value, 0n), "the input");
  const digits = Math.min(Math.max(toIndex(precision), -MOST_DIGITS), MOST_DIGITS);
  if (typeof value === "bigint" || typeof value === "boolean") {
    const unit = 10n ** BigInt(Math.max(-digits, 0));
    return divideToEven(BigInt(value), unit) * unit;
  }
  if (typeof value !== "number") return wrongType("the input", "a number", value);
  if (!Number.isFinite(value)) return value;
  return Number(toFixed(value, digits));
}

function round(value: Value, precision: Value, method: Value): Value {
  if (method === "common") return roundHalfEven(value, precision);
  if (method !== "ceil" && method !== "floor") fail("round's method must be common, ceil or floor");
  if (!isNumber(value)) wrongType("the input", "a number", value);
  const scale = operate("**", 10n, precision);
  const scaled = operate("*", value, scale);
  return operate("/", needInteger(typeof scaled === "number" ? Math[method](scaled) : scaled, "the input"), scale);
}

/** Since 3.12, Python carries the rounding error of a sum of floats along. */
function compensatedSum(numbers: readonly Value[]): Value {
  const firstFloat = numbers.findIndex((number) => typeof number === "number");
  let total = toFloat(numbers.slice(0, firstFloat + 1).reduce((sum, next) => operate("+", sum, next)));
  let lost = 0;
  for (const next of numbers.slice(firstFloat + 1).map(toFloat)) {
    const sum = total + next;
    lost += Math.abs(total) >= Math.abs(next) ? total - sum + next : next - sum + total;
    total = sum;
  }
  return lost !== 0 && Number.isFinite(lost) ? total + lost : total;
}

export function sum(terms: readonly Value[], release: AnsibleVersion): Value {
  if (typeof terms[0] === "string") fail("sum cannot add strings", "use join");
  const isFloatSum = terms.every(isNumber) && terms.some((term) => typeof term === "number");
  return isFloatSum && release !== "2.16"
    ? compensatedSum(terms)
    : terms.reduce((total, next) => operate("+", total, next));
}

function fileSize(bytes: number, binary: boolean): string {
  const base = binary ? 1024 : 1000;
  if (bytes === 1) return "1 Byte";
  if (bytes < base) return `${needInteger(bytes, "the size")} Bytes`;
  const prefixes = binary ? ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"] : [..."kMGTPEZY"];
  const limitOf = (index: number): bigint => BigInt(base) ** BigInt(index + 2);
  const index = prefixes.findIndex((prefix, each) => bytes < limitOf(each) || prefix.startsWith("Y"));
  return `${formatValue((base * bytes) / Number(limitOf(index)), ".1f")} ${prefixes[index]}B`;
}

export function absolute(value: Value): Value {
  if (typeof value === "number") return Math.abs(value);
  if (typeof value === "bigint" || typeof value === "boolean")
    return BigInt(value) < 0n ? -BigInt(value) : BigInt(value);
  if (value instanceof TimeDelta) return value.microseconds < 0n ? new TimeDelta(-value.microseconds) : value;
  return wrongType("the input", "a number", value);
}

export const NUMBER_FILTERS: BuiltinTable = {
  abs: builtin("", (_, input) => absolute(input)),
  int: builtin("default?, base?", (_, input, fallback = 0n, base = 10n) => tryInteger(input, base) ?? fallback),
  float: builtin("default?", (_, input, fallback = 0) => tryFloat(input) ?? fallback),
  round: builtin("precision?, method?", (_, input, precision = 0n, method = "common") =>
    round(input, precision, method),
  ),
  sum: builtin("attribute?, start?", ({ release }, input, attribute = null, start = 0n) =>
    sum([start, ...cellsIn(input).map(attributeReader(attribute)).map(force)], release),
  ),
  filesizeformat: builtin("binary?", (_, input, binary = false) =>
    fileSize(tryFloat(input) ?? wrongType("the size", "a number", input), truthy(binary)),
  ),
};
