import { decode } from "../go/bytes.ts";
import { ANY, fn, INT, STRING, variadic } from "../go/signature.ts";
import { parseGoFloat, parseGoInteger } from "../go/strconv.ts";
import { GoUrl } from "../go/url.ts";
import { type GoFunction, int64, isTrue, listOf, typed, uint64, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { TEXT, toBool, toFloat, toInteger, toText } from "./convert.ts";

function parseInBase(text: string, base: number): bigint | undefined {
  if (base === 0) return parseGoInteger(text);
  const [, sign, letters = ""] = /^([-+]?)([\da-z]+)$/i.exec(text) ?? [];
  const digits = [...letters].map((letter) => Number.parseInt(letter, base));
  if (digits.length === 0 || digits.some(Number.isNaN)) return undefined;
  const value = digits.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
  return sign === "-" ? -value : value;
}

function parseInteger(text: string, base: number, bits: number, signed: boolean): bigint {
  if (bits < 0 || bits > 64) throw new Error(`invalid bit size ${bits}`);
  const value = signed || /^\w/.test(text) ? parseInBase(text, base) : undefined;
  if (value === undefined) throw new Error(`"${decode(text)}" is not an integer`);
  const fitted = signed ? BigInt.asIntN(bits || 64, value) : BigInt.asUintN(bits || 64, value);
  if (fitted !== value) throw new Error(`${text} is out of range`);
  return value;
}

function parseNumber(text: string, bits: number): number {
  const value = parseGoFloat(text);
  if (value === undefined) throw new Error(`"${decode(text)}" is not a number`);
  return bits === 32 ? Math.fround(value) : value;
}

function join(list: Value, separator: string): string {
  const items = listOf(list);
  checkLimit("bytes", items.length * separator.length);
  return items.map(toText).join(separator);
}

const each = (type: string, convert: (value: Value) => Value): GoFunction =>
  variadic([], ANY, (values) => typed(type, values.map(convert)));

const toInt64 = (value: Value): Value => int64(toInteger(value));

export const conv = {
  ToBool: fn([ANY], toBool),
  ToBools: each("bool", toBool),
  ToInt: fn([ANY], toInteger),
  ToInts: each("int", toInteger),
  ToInt64: fn([ANY], toInt64),
  ToInt64s: each("int64", toInt64),
  ToFloat64: fn([ANY], toFloat),
  ToFloat64s: each("float64", toFloat),
  ToString: fn([ANY], toText),
  ToStrings: each("string", toText),
  ParseInt: fn([TEXT, INT, INT], (text, base, bits) => int64(parseInteger(text, base, bits, true))),
  ParseUint: fn([TEXT, INT, INT], (text, base, bits) => uint64(parseInteger(text, base, bits, false))),
  ParseFloat: fn([TEXT, INT], parseNumber),
  Atoi: fn([TEXT], (text) => parseInteger(text, 10, 64, true)),
  URL: fn([TEXT], (text) => new GoUrl(text)),
  Join: fn([ANY, STRING], join),
  Default: fn([ANY, ANY], (fallback, value) => (isTrue(value) ? value : fallback)),
};
