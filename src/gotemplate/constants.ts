import { codePointOf, isStrayByte, runesOf } from "./go/bytes.ts";
import { unquote } from "./go/quote.ts";
import { fitsInt64, parseGoFloat, parseGoInteger } from "./go/strconv.ts";
import type { Value } from "./go/values.ts";
import type { Token } from "./lexer.ts";
import { TemplateError } from "./syntax.ts";

const WORDS = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["nil", null],
]);

/** The value that a token spells, or `undefined` if it is not a constant. */
export function tryReadConstant(token: Token): Value | undefined {
  if (token.kind === "string") return readString(token);
  if (token.kind === "character") return readCharacter(token);
  if (token.kind === "number") return readNumber(token);
  return token.kind === "name" ? WORDS.get(token.text) : undefined;
}

export function readString({ text, offset }: Token): string {
  const bytes = unquote(text);
  if (bytes !== undefined) return bytes;
  throw new TemplateError(`bad escape in ${text}`, offset, { hint: "double the backslash, or use `backquotes`" });
}

function readCharacter(token: Token): bigint {
  const [rune, ...more] = runesOf(readString(token));
  if (rune === undefined || more.length > 0) {
    throw new TemplateError(`${token.text} is not one character`, token.offset, { hint: "strings take double quotes" });
  }
  return BigInt(isStrayByte(rune) ? rune.charCodeAt(0) : codePointOf(rune));
}

function readNumber({ text, offset }: Token): bigint | number {
  const integer = parseGoInteger(text);
  if (integer !== undefined && fitsInt64(integer)) return integer;
  const float = /[.eEpP]/.test(text) ? parseGoFloat(text) : undefined;
  if (float !== undefined) return float;
  throw new TemplateError(integer === undefined ? `${text} is not a number` : `${text} overflows int`, offset);
}
