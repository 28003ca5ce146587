import { fail } from "../errors.ts";
import { strip } from "../values/text.ts";

export interface WrapOptions {
  readonly width: number;
  readonly breakLongWords: boolean;
  readonly breakOnHyphens: boolean;
  /** Python 3.11 keeps the space that fills a line, if a long word is next. */
  readonly keepsFillingSpace: boolean;
}

/** A word or a run of blanks, by code point. */
type Chunk = string[];

let hyphenated: RegExp | undefined;

/** Words also end after a hyphen between letters, and on either side of a `--` dash. */
function hyphenatedWords(): RegExp {
  const [blank, word, letter] = ["[\\t-\\r ]", "[\\p{L}\\p{N}_]", "[\\p{L}\\p{Nl}\\p{No}_]"];
  const beforeDash = `(?<=${word}|[!"'&.,?])`;
  const hyphen = `-(?<=${letter}-?${letter}-)(?=${letter}-?${letter})`;
  const wordEnd = `${hyphen}|(?=${blank}|$)|${beforeDash}(?=-{2,}${word})`;
  hyphenated ??= new RegExp(`${blank}+|${beforeDash}-{2,}(?=${word})|[^\\t-\\r ]+?(?:${wordEnd})`, "gu");
  return hyphenated;
}

const isBlank = (chunk: Chunk | undefined): boolean => chunk !== undefined && strip(chunk.join("")) === "";

/** Takes from a word that fits no line as much as fits this one. */
function breakWord(word: Chunk, room: number, breakOnHyphens: boolean): Chunk {
  const hyphen = breakOnHyphens && word.length > room ? word.slice(0, room).lastIndexOf("-") : -1;
  const afterText = hyphen > 0 && word.slice(0, hyphen).some((char) => char !== "-");
  return word.splice(0, afterText ? hyphen + 1 : room);
}

/** Takes one line's chunks off the stack. */
function takeLine(stack: Chunk[], { width, breakLongWords, breakOnHyphens, keepsFillingSpace }: WrapOptions): Chunk[] {
  const line: Chunk[] = [];
  let room = width;
  for (let next = stack.at(-1); next && next.length <= room; next = stack.at(-1)) {
    line.push(next);
    room -= next.length;
    stack.pop();
  }
  const next = stack.at(-1);
  if (next && next.length > width && (room > 0 || keepsFillingSpace)) {
    if (breakLongWords) line.push(breakWord(next, room, breakOnHyphens));
    else if (line.length === 0) line.push(...stack.splice(-1));
  }
  return isBlank(line.at(-1)) ? line.slice(0, -1) : line;
}

/** As Python's `textwrap.wrap`, but a blank line stays a line. */
export function wrapLine(text: string, options: WrapOptions): string[] {
  if (options.width <= 0) fail("the width must be more than 0");
  const chunks = text.match(options.breakOnHyphens ? hyphenatedWords() : /[\t-\r ]+|[^\t-\r ]+/g) ?? [];
  const stack = chunks.map((chunk) => [...chunk]).reverse();
  const lines: string[] = [];
  while (stack.length > 0) {
    if (lines.length > 0 && isBlank(stack.at(-1))) stack.pop();
    const line = takeLine(stack, options);
    if (line.length > 0) lines.push(line.flat().join(""));
  }
  return lines.length > 0 ? lines : [""];
}
