// Python counts code points where JavaScript counts UTF-16 units, and has its own idea of white space.

/** The inside of a character class. */
export const SPACE = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";

const IS_SPACE = new RegExp(`[${SPACE}]`);
const SURROGATE = /[\ud800-\udfff]/;

const isSpace = (character: string): boolean => (character < "!" || character > "~") && IS_SPACE.test(character);

/** The text in a form that is indexed by code point. */
export const codePoints = (text: string): string | string[] => (SURROGATE.test(text) ? [...text] : text);

export const textLength = (text: string): number => codePoints(text).length;

export function sliceText(text: string, start: number, end?: number): string {
  const part = codePoints(text).slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

export function stripEnd(text: string): string {
  let end = text.length;
  while (end > 0 && isSpace(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function stripStart(text: string): string {
  let start = 0;
  while (start < text.length && isSpace(text.charAt(start))) start++;
  return text.slice(start);
}

export const strip = (text: string): string => stripStart(stripEnd(text));

/** Python's order of strings: by code point. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  if (!SURROGATE.test(a) && !SURROGATE.test(b)) return a < b ? -1 : 1;
  let index = 0;
  while (a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** `\xe9`, `\u65e5` or `\U0001f600`. */
export function escapeCodePoint(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code < 0x100) return `\\x${hex.padStart(2, "0")}`;
  return code < 0x10000 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

export const escapeNonAscii = (text: string): string => text.replace(/[^\0-\x7f]/gu, escapeCodePoint);
