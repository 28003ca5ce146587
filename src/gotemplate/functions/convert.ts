// gomplate's loose conversions, which most of its functions apply to their arguments.
import { decode } from "../go/bytes.ts";
import { show } from "../go/format.ts";
import { fitsInt64, parseGoFloat, parseGoInteger } from "../go/strconv.ts";
import { integerOf, type Param, type Value } from "../go/values.ts";

export function toText(value: Value): string {
  if (value === null) return "nil";
  return Buffer.isBuffer(value) ? value.toString("latin1") : show(value);
}

/** Any value, as text. */
export const TEXT: Param<string> = { name: "any value", take: toText };

/** Any value, as bytes. Unlike in `TEXT`, nil is empty. */
export const BYTES: Param<Buffer> = { name: "any value", take: (value) => toBytes(value) };

export const toBytes = (value: Value): Buffer => Buffer.from(value === null ? "" : toText(value), "latin1");

export function tryParseInt64(text: string): bigint | undefined {
  const integer = parseGoInteger(text);
  return integer !== undefined && fitsInt64(integer) ? integer : undefined;
}

function tryNumber(value: Value): bigint | number | undefined {
  if (typeof value === "number") return value;
  if (typeof value === "boolean") return BigInt(value);
  if (typeof value !== "string") return integerOf(value);
  const digits = value.replaceAll(",", "");
  return tryParseInt64(digits) ?? parseGoFloat(digits);
}

function toNumber(value: Value): bigint | number {
  const number = tryNumber(value);
  if (number === undefined) throw new Error(`could not convert "${decode(show(value))}" to a number`);
  return number;
}

export const toFloat = (value: Value): number => Number(toNumber(value));

export function toInteger(value: Value): bigint {
  const number = toNumber(value);
  if (typeof number === "number") {
    // What Go gives on x86-64 for a float that no int64 can hold.
    return Math.abs(number) < 2 ** 63 ? BigInt(Math.trunc(number)) : -(2n ** 63n);
  }
  if (!fitsInt64(number)) throw new Error(`${number} overflows int64`);
  return number;
}

export const toCount = (value: Value): number => Number(toInteger(value));

export function toBool(value: Value): boolean {
  return (typeof value === "string" && /^(t|true|yes)$/i.test(value)) || Number(tryNumber(value)) === 1;
}
