import { fail } from "../errors.ts";
import { checkListSize, checkTextSize, countItems, LIMITS, overLimit } from "../limits.ts";
import { cellsOf, listOf } from "./cell.ts";
import { Dict } from "./dict.ts";
import { escapeHtml, Markup } from "./markup.ts";
import { bitLength, isInteger, isNegative, isNumber, toFloat, toRatio } from "./numbers.ts";
import { percentFormat } from "./percent.ts";
import { fractionalPower } from "./transcendental.ts";
import { type BinaryOperator, defined, PyObject, Tuple, typeName, type Value } from "./value.ts";

/** Python's `a + b` and the rest. */
export function operate(operator: BinaryOperator, a: Value, b: Value): Value {
  if (isInteger(a) && isInteger(b)) return onIntegers(operator, BigInt(a), BigInt(b));
  if (isNumber(a) && isNumber(b)) return onFloats(operator, toFloat(a), toFloat(b));
  const result =
    onSequences(operator, a, b) ??
    (a instanceof PyObject ? a.operate?.(operator, b, false) : undefined) ??
    (b instanceof PyObject ? b.operate?.(operator, a, true) : undefined);
  if (result !== undefined) return result;
  const mixesText = operator === "+" && (typeof a === "string" || typeof b === "string");
  return fail(
    `unsupported operand types for ${operator}: '${typeName(a)}' and '${typeName(b)}'`,
    mixesText ? "join text with ~, or convert with `| int` or `| string`" : undefined,
  );
}

export function negate(value: Value): Value {
  if (typeof value === "number") return -value;
  if (isInteger(value)) return -BigInt(value);
  const product = value instanceof PyObject && value.typeName === "timedelta" && value.operate?.("*", -1n, false);
  return product || fail(`bad operand type for unary -: '${typeName(defined(value))}'`);
}

export function unaryPlus(value: Value): Value {
  if (isNumber(value)) return typeof value === "boolean" ? BigInt(value) : value;
  return fail(`bad operand type for unary +: '${typeName(defined(value))}'`);
}

const HUGE = 1n << 1024n;
const isHuge = (value: bigint): boolean => value > HUGE || value < -HUGE;

function checkBits(bits: number): void {
  if (bits > LIMITS.intBits) overLimit("this integer has too many bits", LIMITS.intBits);
}

function onIntegers(operator: BinaryOperator, a: bigint, b: bigint): Value {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      if (isHuge(a) || isHuge(b)) checkBits(bitLength(a) + bitLength(b));
      return a * b;
    case "**":
      if (b < 0n) return onFloats(operator, toFloat(a), toFloat(b));
      if (a >= -1n && a <= 1n) return b === 0n ? 1n : a ** (2n - (b % 2n));
      checkBits((bitLength(a) - 1) * Number(b));
      return a ** b;
  }
  if (b === 0n) fail("division by zero");
  if (operator === "/") return divideIntegers(a, b);
  const rest = ((a % b) + b) % b;
  return operator === "%" ? rest : (a - rest) / b;
}

/** Rounded once, even where the operands are too long for floats. */
function divideIntegers(a: bigint, b: bigint): number {
  if (a === 0n || (Number.isSafeInteger(Number(a)) && Number.isSafeInteger(Number(b)))) return Number(a) / Number(b);
  const shift = 64 - (bitLength(a) - bitLength(b));
  const [top, bottom] = shift >= 0 ? [a << BigInt(shift), b] : [a, b << BigInt(-shift)];
  const quotient = top / bottom;
  const inexact = top % bottom === 0n ? 0n : quotient < 0n ? -1n : 1n;
  const result = (Number(quotient * 2n + inexact) / 2 ** 65) * 2 ** (64 - shift);
  return Number.isFinite(result) ? result : fail("integer division result too large for a float");
}

function onFloats(operator: BinaryOperator, a: number, b: number): number {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "**":
      return power(a, b);
  }
  if (b === 0) fail("division by zero");
  if (operator === "/") return a / b;
  const truncated = a % b;
  const wraps = truncated !== 0 && truncated < 0 !== b < 0;
  if (operator === "%") return truncated === 0 ? (b < 0 ? -0 : 0) : truncated + (wraps ? b : 0);
  const quotient = Math.round((a - truncated) / b - (wraps ? 1 : 0));
  return quotient === 0 ? (isNegative(a / b) ? -0 : 0) : quotient;
}

function power(base: number, exponent: number): number {
  if (base === 1) return 1;
  if (base === 0 && exponent < 0) fail("zero cannot be raised to a negative power");
  if (base < 0 && Number.isFinite(exponent) && !Number.isInteger(exponent)) fail("complex numbers are not supported");
  const result = Number.isInteger(exponent) ? wholePower(base, exponent) : fractionalPower(base, exponent);
  if (!Number.isFinite(result) && Number.isFinite(base) && Number.isFinite(exponent)) fail("the result is too large");
  return result;
}

/** V8's `**` can be off in the last digit where C's `pow` is not, as in `10 ** -5`. */
function wholePower(base: number, exponent: number): number {
  const estimate = base ** exponent;
  const isOrdinary = Math.abs(estimate) > 1e-300 && Math.abs(estimate) < 1e300;
  if (!isOrdinary || Math.abs(exponent) > 1000 || !Number.isFinite(base)) return estimate;
  const [top, bottom] = toRatio(base).map((part) => part ** BigInt(Math.abs(exponent))) as [bigint, bigint];
  // An odd number of 54 bits lies halfway between two floats, and which of them C gives is chance.
  if (exponent > 1 && top.toString(2).replace(/^-|0+$/g, "").length === 54) {
    fail("this power cannot be rounded as Python would", "raise an int instead, and then apply float");
  }
  return exponent < 0 ? divideIntegers(bottom, top) : divideIntegers(top, bottom);
}

function onSequences(operator: BinaryOperator, a: Value, b: Value): Value | undefined {
  if (operator === "+") return join(a, b);
  if (operator === "*" && isInteger(b)) return repeat(a, BigInt(b));
  if (operator === "*" && isInteger(a)) return repeat(b, BigInt(a));
  if (operator === "%" && typeof a === "string") return percentFormat(a, b);
  return operator === "%" && a instanceof Markup ? new Markup(percentFormat(a.text, escapedArguments(b))) : undefined;
}

function escapedArguments(args: Value): Value {
  const safe = (value: Value): Value => (isNumber(value) ? value : escapeHtml(value));
  if (args instanceof Dict) return new Dict(args.entries().map(([key, value]) => [key, safe(value)]));
  return args instanceof Tuple ? new Tuple(args.items.map(safe)) : safe(args);
}

function join(a: Value, b: Value): Value | undefined {
  if (typeof a === "string" && typeof b === "string") {
    checkTextSize(a.length + b.length);
    return a + b;
  }
  if (Array.isArray(a) && Array.isArray(b)) return joinLists(a, b);
  if (a instanceof Tuple && b instanceof Tuple) return new Tuple(joinLists(a.items, b.items));
  if (!(a instanceof Uint8Array && b instanceof Uint8Array)) return undefined;
  checkTextSize(a.length + b.length);
  return Buffer.concat([a, b]);
}

function joinLists(a: readonly Value[], b: readonly Value[]): Value[] {
  checkListSize(a.length + b.length);
  countItems("moved", a.length + b.length);
  return listOf([...cellsOf(a), ...cellsOf(b)]);
}

function repeat(sequence: Value, times: bigint): Value | undefined {
  const count = times < 0n ? 0n : times;
  if (typeof sequence === "string") return repeatText(sequence, count);
  if (sequence instanceof Markup) return new Markup(repeatText(sequence.text, count));
  if (sequence instanceof Uint8Array) {
    return Buffer.from(repeatText(Buffer.from(sequence).toString("latin1"), count), "latin1");
  }
  const items = sequence instanceof Tuple ? sequence.items : sequence;
  if (!Array.isArray(items)) return undefined;
  const cells = cellsOf(items);
  checkListSize(BigInt(cells.length) * count);
  countItems("filtered", Number(BigInt(cells.length) * count));
  const list = listOf(
    Array.from({ length: cells.length * Number(count) }, (_, at) => cells[at % cells.length] ?? null),
  );
  return sequence instanceof Tuple ? new Tuple(list) : list;
}

function repeatText(text: string, count: bigint): string {
  checkTextSize(BigInt(text.length) * count);
  countItems("moved", Number(BigInt(text.length) * count));
  return text === "" ? "" : text.repeat(Number(count));
}
