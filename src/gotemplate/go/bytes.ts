// A Go string is bytes: `len`, slicing and base64 all count them, and they need not be UTF-8. So every string inside
// a template is a JavaScript string with one byte in each character. Only the edges convert.

const isAscii = (text: string): boolean => !/\P{ASCII}/u.test(text);

export const bufferOf = (bytes: string): Buffer => Buffer.from(bytes, "latin1");

/** Text as its UTF-8 bytes. */
export const encode = (text: string): string => (isAscii(text) ? text : Buffer.from(text).toString("latin1"));

/** Bytes as text. What is not UTF-8 becomes U+FFFD. */
export const decode = (bytes: string): string => (isAscii(bytes) ? bytes : bufferOf(bytes).toString());

export const isUtf8 = (bytes: string): boolean => encode(decode(bytes)) === bytes;

const TAIL = "[\\x80-\\xbf]";
const RUNE = new RegExp(
  [
    `[\\xc2-\\xdf]${TAIL}`,
    `(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL})${TAIL}`,
    `(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3]${TAIL})${TAIL}{2}`,
    ".",
  ].join("|"),
  "gs",
);

/** The bytes of each character. A byte that is not UTF-8 counts as one. */
export const runesOf = (bytes: string): string[] => bytes.match(RUNE) ?? [];

export const isStrayByte = (rune: string): boolean => rune.length === 1 && rune > "\x7f";

export const codePointOf = (rune: string): number => decode(rune).codePointAt(0) ?? 0;

export function runeOf(codePoint: number): string {
  return encode(codePoint >= 0 && codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : "\uFFFD");
}

export const hex = (value: number, width: number): string => value.toString(16).padStart(width, "0");

/** Removes the characters for which `unwanted` holds from one end or both. */
export function trimRunes(bytes: string, unwanted: (rune: string) => boolean, side?: "left" | "right"): string {
  const runes = runesOf(bytes);
  const start = side === "right" ? 0 : runes.findIndex((rune) => !unwanted(rune));
  const end = side === "left" ? runes.length : runes.findLastIndex((rune) => !unwanted(rune)) + 1;
  return start < 0 ? "" : runes.slice(start, end).join("");
}

export const trimSpace = (bytes: string): string => trimRunes(bytes, (rune) => /\p{White_Space}/u.test(decode(rune)));
