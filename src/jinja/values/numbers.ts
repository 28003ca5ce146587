import { fail } from "../errors.ts";
import { MAX_INT_DIGITS } from "./print.ts";
import { strip } from "./text.ts";
import { defined, typeName, type Value } from "./value.ts";

export type PyNumber = bigint | number | boolean;

export function isNumber(value: Value): value is PyNumber {
  return typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";
}

export const isInteger = (value: Value): value is bigint | boolean =>
  typeof value === "bigint" || typeof value === "boolean";

export function toInteger(value: Value): bigint {
  if (isInteger(value)) return BigInt(value);
  return fail(`'${typeName(defined(value))}' object cannot be interpreted as an integer`);
}

/** An int or a bool given as a count or a position. */
export const toIndex = (value: Value): number => Number(toInteger(value));

export function toFloat(value: Value): number {
  if (!isNumber(value)) return fail(`must be a real number, not ${typeName(defined(value))}`);
  const float = Number(value);
  if (typeof value === "bigint" && !Number.isFinite(float)) fail("int too large to convert to float");
  return float;
}

export const bitLength = (value: bigint): number =>
  value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;

/** Python reads the decimal digits of any script. Each script's ten are consecutive. */
function asciiDigits(text: string): string {
  return text.replace(/(?![0-9])\p{Nd}/gu, (digit) => {
    const code = digit.codePointAt(0) ?? 0;
    let zero = code;
    while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
    return String((code - zero) % 10);
  });
}

const PREFIX_BASES: Readonly<Record<string, number>> = { "0x": 16, "0o": 8, "0b": 2 };

/** As Python's `int(text, base)`. */
export function parseInteger(text: string, base = 10): bigint | undefined {
  if (base === 10 && /^\d{1,18}$/.test(text)) return BigInt(text);
  const signed = strip(asciiDigits(text)).toLowerCase();
  let digits = signed.replace(/^[+-]/, "");
  const prefixed = PREFIX_BASES[digits.slice(0, 2)];
  let radix = base;
  if (prefixed !== undefined && (base === 0 || base === prefixed)) {
    [digits, radix] = [digits.slice(2).replace(/^_/, ""), prefixed];
  } else if (base === 0) {
    if (/^0.*[1-9]/.test(digits)) return undefined;
    radix = 10;
  }
  if (radix < 2 || radix > 36 || !/^[0-9a-z]+(_[0-9a-z]+)*$/.test(digits)) return undefined;
  digits = digits.replaceAll("_", "");
  if (digits.length > MAX_INT_DIGITS) return undefined;
  let value = 0n;
  for (const character of digits) {
    const digit = Number.parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    value = value * BigInt(radix) + BigInt(digit);
  }
  return signed.startsWith("-") ? -value : value;
}

const FLOAT = /^[+-]?(\d+(_\d+)*(\.(\d+(_\d+)*)?)?|\.\d+(_\d+)*)(e[+-]?\d+(_\d+)*)?$/;

/** As Python's `float(text)`. */
export function parseFloatText(text: string): number | undefined {
  const word = strip(asciiDigits(text)).toLowerCase();
  if (/^[+-]?nan$/.test(word)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/.test(word)) return word.startsWith("-") ? -Infinity : Infinity;
  return FLOAT.test(word) ? Number(word.replaceAll("_", "")) : undefined;
}

/** A finite float as an exact fraction in lowest terms. */
export function toRatio(value: number): [numerator: bigint, denominator: bigint] {
  let scaled = value;
  let denominator = 1n;
  while (!Number.isInteger(scaled)) [scaled, denominator] = [scaled * 2, denominator * 2n];
  return [BigInt(scaled), denominator];
}

/** `|value| * 10 ** power`, rounded half to even. JavaScript's `toFixed` rounds halves up. */
function roundScaled(value: number, power: number): bigint {
  let [top, bottom] = toRatio(Math.abs(value));
  if (power >= 0) top *= 10n ** BigInt(power);
  else bottom *= 10n ** BigInt(-power);
  const quotient = top / bottom;
  const twiceRest = (top % bottom) * 2n;
  return twiceRest > bottom || (twiceRest === bottom && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);

/** A finite float as `%.Nf` writes it. Fewer than zero digits round to tens, hundreds and so on. */
export function toFixed(value: number, digits: number): string {
  const sign = isNegative(value) ? "-" : "";
  const scaled = roundScaled(value, digits);
  if (digits <= 0) return sign + scaled * 10n ** BigInt(-digits);
  const text = scaled.toString().padStart(digits + 1, "0");
  return `${sign}${text.slice(0, -digits)}.${text.slice(-digits)}`;
}

/** The first `count` digits of a finite float, rounded, and the power of ten of the first. */
export function significantDigits(value: number, count: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: "0".repeat(count), exponent: 0 };
  const exponent = Number(value.toExponential(40).split("e")[1]);
  const digits = roundScaled(value, count - 1 - exponent).toString();
  return digits.length > count ? { digits: digits.slice(0, count), exponent: exponent + 1 } : { digits, exponent };
}
