import { ANY, fn, variadic } from "../go/signature.ts";
import { parseGoFloat } from "../go/strconv.ts";
import { GoInteger, int64, typed, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { toFloat, toInteger, tryParseInt64 } from "./convert.ts";

function isInt(value: Value): boolean {
  if (typeof value === "string") return tryParseInt64(value) !== undefined;
  return typeof value === "bigint" || (value instanceof GoInteger && value.type === value.kind);
}

function isFloat(value: Value): boolean {
  return typeof value === "number" || (typeof value === "string" && !isInt(value) && parseGoFloat(value) !== undefined);
}

/** One float among the operands makes the result a float; otherwise it is an int64, which wraps. */
function fold(
  values: Value[],
  floats: (a: number, b: number) => number,
  integers: (a: bigint, b: bigint) => bigint,
): Value {
  if (values.some(isFloat)) return values.map(toFloat).reduce((a, b) => floats(a, b));
  return int64(values.map(toInteger).reduce(integers));
}

function divisor<T extends number | bigint>(value: T): T {
  if (Number(value) === 0) throw new Error("division by zero");
  return value;
}

function sequence(args: Value[]): Value {
  const numbers = args.map(toInteger);
  const [start = 1n, end = 0n, stride = 1n] = numbers.length === 1 ? [1n, ...numbers] : numbers;
  if (stride === 0n) return typed("int64", []);
  const step = end < start === stride < 0n ? stride : -stride;
  const count = (end - start) / step + 1n;
  checkLimit("items", count);
  return typed(
    "int64",
    Array.from({ length: Number(count) }, (_, index) => int64(start + BigInt(index) * step)),
  );
}

export const math = {
  IsInt: fn([ANY], isInt),
  IsFloat: fn([ANY], isFloat),
  IsNum: fn([ANY], (value) => isInt(value) || isFloat(value)),
  Add: variadic([], ANY, (values) =>
    fold(
      [0n, ...values],
      (a, b) => a + b,
      (a, b) => a + b,
    ),
  ),
  Mul: variadic([], ANY, (values) =>
    fold(
      [1n, ...values],
      (a, b) => a * b,
      (a, b) => a * b,
    ),
  ),
  Sub: fn([ANY, ANY], (...values) =>
    fold(
      values,
      (a, b) => a - b,
      (a, b) => a - b,
    ),
  ),
  Max: variadic([], ANY, (values) => fold(values, Math.max, (a, b) => (a - b > 0n ? a : b)), { least: 1 }),
  Min: variadic([], ANY, (values) => fold(values, Math.min, (a, b) => (a - b < 0n ? a : b)), { least: 1 }),
  Div: fn([ANY, ANY], (a, b) => toFloat(a) / divisor(toFloat(b))),
  Rem: fn([ANY, ANY], (a, b) => int64(toInteger(a) % divisor(toInteger(b)))),
  Pow: fn([ANY, ANY], (base, exponent) => {
    const result = power(toFloat(base), toFloat(exponent));
    return isFloat(base) ? result : int64(toInteger(result));
  }),
  Abs: fn([ANY], (value) => (isInt(value) ? int64(toInteger(Math.abs(toFloat(value)))) : Math.abs(toFloat(value)))),
  Ceil: fn([ANY], (value) => Math.ceil(toFloat(value))),
  Floor: fn([ANY], (value) => Math.floor(toFloat(value))),
  Round: fn([ANY], (value) => Math.sign(toFloat(value)) * Math.round(Math.abs(toFloat(value)))),
  Seq: variadic([], ANY, sequence, { least: 1, most: 3 }),
};

/** By repeated squaring, as Go does it: `**` can differ in the last digit. */
function power(base: number, exponent: number): number {
  if (!Number.isSafeInteger(exponent)) return exponent === 0.5 ? Math.sqrt(base) : base ** exponent;
  let result = 1;
  let square = base;
  for (let rest = Math.abs(exponent); rest > 0; rest = Math.floor(rest / 2), square *= square) {
    if (rest % 2 === 1) result *= square;
  }
  return exponent < 0 ? 1 / result : result;
}
