import { fail } from "../errors.ts";

const SIMPLE_ESCAPES = new Map(Object.entries({ a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11, "\\": 92 }));

/** The code point of an escape such as `\n`, given its letter. */
export function simpleEscape(letter: string): number | undefined {
  return SIMPLE_ESCAPES.get(letter);
}

/** A cursor over a pattern or a replacement, by code point. */
export class Scanner {
  private readonly chars: string[];
  position = 0;

  constructor(
    text: string,
    private readonly subject: string,
  ) {
    this.chars = [...text];
  }

  peek(ahead = 0): string | undefined {
    return this.chars[this.position + ahead];
  }

  /** The next character; `missing` says what is wrong if there is none. */
  take(missing: string): string {
    return this.chars[this.position++] ?? this.fail(missing);
  }

  accept(char: string): boolean {
    if (this.peek() !== char) return false;
    this.position++;
    return true;
  }

  takeWhile(allowed: RegExp, most = Number.POSITIVE_INFINITY): string {
    let taken = "";
    while (taken.length < most && allowed.test(this.peek() ?? "")) taken += this.chars[this.position++];
    return taken;
  }

  /** The text up to `end`, which is skipped. */
  takeUntil(end: string, what: string): string {
    let taken = "";
    while (!this.accept(end)) taken += this.take(`missing ${end}, unterminated ${what}`);
    return taken;
  }

  /** After a backslash and `first`: the code point of `\0`, `\01` or `\101`. Other digits name a group. */
  takeOctal(first: string): number | undefined {
    const isOctal = first === "0" || /^[0-7]{3}$/.test(first + this.peek() + this.peek(1));
    return isOctal ? this.octalValue(first + this.takeWhile(/[0-7]/, 2)) : undefined;
  }

  octalValue(digits: string): number {
    const code = Number.parseInt(digits, 8);
    return code > 0o377 ? this.fail(`octal escape value \\${digits} outside of range 0-0o377`) : code;
  }

  fail(cause: string): never {
    const position = Math.min(this.position, this.chars.length);
    return fail(`bad ${this.subject}: ${cause} at position ${position}`);
  }
}
