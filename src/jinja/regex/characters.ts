/** Says whether a code point belongs to a class. */
export type CharTest = (code: number) => boolean;

export interface Flags {
  readonly ignoreCase: boolean;
  readonly multiline: boolean;
  readonly dotAll: boolean;
  readonly verbose: boolean;
  readonly ascii: boolean;
}

const isAsciiDigit: CharTest = (code) => code >= 0x30 && code <= 0x39;
const isAsciiLetter: CharTest = (code) => (code >= 0x41 && code <= 0x5a) || (code >= 0x61 && code <= 0x7a);
const isAsciiWord: CharTest = (code) => isAsciiLetter(code) || isAsciiDigit(code) || code === 0x5f;
const isAsciiSpace: CharTest = (code) => code === 0x20 || (code >= 0x09 && code <= 0x0d);

function withUnicode(ascii: CharTest, beyond: RegExp): CharTest {
  return (code) => (code < 0x80 ? ascii(code) : beyond.test(String.fromCodePoint(code)));
}

const ASCII = { d: isAsciiDigit, w: isAsciiWord, s: isAsciiSpace };
const UNICODE = {
  d: withUnicode(isAsciiDigit, /\p{Nd}/u),
  w: withUnicode(isAsciiWord, /[\p{L}\p{N}]/u),
  s: withUnicode((code) => isAsciiSpace(code) || (code >= 0x1c && code <= 0x1f), /\p{White_Space}/u),
};

export function wordTest(flags: Flags): CharTest {
  return flags.ascii ? ASCII.w : UNICODE.w;
}

/** The class behind `\d`, `\w`, `\s` or their capitals. */
export function categoryTest(letter: string, flags: Flags): CharTest | undefined {
  const lower = letter.toLowerCase();
  if (lower !== "d" && lower !== "w" && lower !== "s") return undefined;
  const test = (flags.ascii ? ASCII : UNICODE)[lower];
  return letter === lower ? test : (code) => !test(code);
}

function lowerOf(code: number): number {
  return String.fromCodePoint(code).toLowerCase().codePointAt(0) ?? code;
}

/** A letter whose capital is several letters, as ß's is, stays as it is. */
function upperOf(code: number): number {
  const [only, ...more] = String.fromCodePoint(code).toUpperCase();
  return more.length > 0 ? code : (only?.codePointAt(0) ?? code);
}

/** The one code point that stands for all the cases of a letter. */
export function foldCase(code: number, ascii: boolean): number {
  if (code < 0x80) return isAsciiLetter(code) ? code | 0x20 : code;
  return ascii ? code : lowerOf(upperOf(code));
}

export function rangeTest(low: number, high: number, flags: Flags): CharTest {
  const exact: CharTest = (code) => code >= low && code <= high;
  if (!flags.ignoreCase) return exact;
  const foldedLow = foldCase(low, flags.ascii);
  return (code) => {
    if (flags.ascii && code >= 0x80) return exact(code);
    const folded = foldCase(code, flags.ascii);
    return exact(code) || folded === foldedLow || exact(folded) || exact(upperOf(folded));
  };
}
