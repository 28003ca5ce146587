import { codePointOf, decode, encode, hex, isStrayByte, runeOf, runesOf } from "./bytes.ts";

const LETTERS = "abfnrtv\\";
const CONTROLS = "\x07\b\f\n\r\t\v\\";

/** Go's `unicode.IsPrint`, of a character's bytes. */
export const isPrintable = (rune: string): boolean => /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u.test(decode(rune));

/** `strconv.Quote`. */
export function quote(bytes: string, { mark = '"', asciiOnly = false } = {}): string {
  const escaped = runesOf(bytes).map((rune) => {
    if (rune === mark) return `\\${mark}`;
    if (CONTROLS.includes(rune)) return `\\${LETTERS[CONTROLS.indexOf(rune)]}`;
    if (!isStrayByte(rune) && isPrintable(rune) && !(asciiOnly && rune.length > 1)) return rune;
    if (rune.length === 1) return `\\x${hex(rune.charCodeAt(0), 2)}`;
    const code = codePointOf(rune);
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + escaped.join("") + mark;
}

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|.)/gs;

/** The bytes that a quoted Go literal stands for, or `undefined` if it has a bad escape. */
export function unquote(literal: string): string | undefined {
  const mark = literal.charAt(0);
  const inner = encode(literal.slice(1, -1));
  if (mark === "`") return inner.replaceAll("\r", "");
  let valid = true;
  const bytes = inner.replace(ESCAPE, (sequence) => {
    const meaning = unescapeOne(sequence.slice(1), mark);
    valid &&= meaning !== undefined;
    return meaning ?? "";
  });
  return valid ? bytes : undefined;
}

function unescapeOne(sequence: string, mark: string): string | undefined {
  if (sequence === mark) return mark;
  if (sequence.length === 1) return CONTROLS[LETTERS.indexOf(sequence)];
  if (/^\d/.test(sequence)) return String.fromCharCode(Number.parseInt(sequence, 8));
  const code = Number.parseInt(sequence.slice(1), 16);
  if (sequence.startsWith("x")) return String.fromCharCode(code);
  return code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? undefined : runeOf(code);
}
