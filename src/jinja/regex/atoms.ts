// The parts of a pattern that hold no other pattern: characters, classes and anchors.
import { type CharTest, categoryTest, type Flags, rangeTest, wordTest } from "./characters.ts";
import { type Scanner, simpleEscape } from "./scanner.ts";
import { type Pattern, stepBack } from "./tree.ts";

const HEX_DIGITS = new Map(Object.entries({ x: 2, u: 4, U: 8 }));

export const codeOf = (char: string): number => char.codePointAt(0) ?? 0;
export const literal = (code: number, flags: Flags): Pattern => ({ kind: "char", test: rangeTest(code, code, flags) });
export const anyChar = (flags: Flags): Pattern => ({ kind: "char", test: (code) => flags.dotAll || code !== 10 });

const anchor = (holds: (text: string, at: number) => boolean): Pattern => ({ kind: "anchor", holds });

export function lineStart({ multiline }: Flags): Pattern {
  return anchor((text, at) => at === 0 || (multiline && text[at - 1] === "\n"));
}

export function lineEnd({ multiline }: Flags): Pattern {
  return anchor((text, at) => at === text.length || (text[at] === "\n" && (multiline || at === text.length - 1)));
}

/** `\A`, `\Z`, `\b` or `\B`. Python 3.14 added `\z`, and let `\B` match the empty text. */
export function escapedAnchor(letter: string, flags: Flags, python314: boolean): Pattern | undefined {
  if (letter === "A") return anchor((_, at) => at === 0);
  if (letter === "Z" || (letter === "z" && python314)) return anchor((text, at) => at === text.length);
  if (letter !== "b" && letter !== "B") return undefined;
  const isWord = wordTest(flags);
  return anchor((text, at) => {
    if (text === "" && !python314) return false;
    const before = isWord(text.codePointAt(stepBack(text, at)) ?? 0);
    return (before !== isWord(text.codePointAt(at) ?? 0)) === (letter === "b");
  });
}

/** The code point of an escape that stands for one character. */
export function escapedCode(scanner: Scanner, letter: string): number {
  const simple = simpleEscape(letter);
  if (simple !== undefined) return simple;
  const count = HEX_DIGITS.get(letter);
  if (count !== undefined) {
    const digits = scanner.takeWhile(/[0-9a-fA-F]/, count);
    const code = Number.parseInt(digits, 16);
    return digits.length === count && code <= 0x10ffff ? code : scanner.fail(`incomplete escape \\${letter}${digits}`);
  }
  if (letter === "N") scanner.fail("\\N{name} is not supported (write the character, or \\uXXXX)");
  if (/[0-7]/.test(letter)) return scanner.octalValue(letter + scanner.takeWhile(/[0-7]/, 2));
  return /[a-zA-Z0-9]/.test(letter) ? scanner.fail(`bad escape \\${letter}`) : codeOf(letter);
}

function classMember(scanner: Scanner, flags: Flags): number | CharTest {
  const char = scanner.take("unterminated character set");
  if (char !== "\\") return codeOf(char);
  const letter = scanner.take("bad escape (end of pattern)");
  return categoryTest(letter, flags) ?? escapedCode(scanner, letter);
}

/** What follows `[`. */
export function characterClass(scanner: Scanner, flags: Flags): Pattern {
  const negated = scanner.accept("^");
  const members: CharTest[] = [];
  while (members.length === 0 || !scanner.accept("]")) {
    const low = classMember(scanner, flags);
    if (scanner.peek(1) !== "]" && scanner.accept("-")) {
      const high = classMember(scanner, flags);
      if (typeof low !== "number" || typeof high !== "number" || high < low) scanner.fail("bad character range");
      members.push(rangeTest(low, high, flags));
    } else members.push(typeof low === "number" ? rangeTest(low, low, flags) : low);
  }
  return { kind: "char", test: (code) => members.some((member) => member(code)) !== negated };
}
