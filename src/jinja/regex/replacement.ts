import { Scanner, simpleEscape } from "./scanner.ts";
import type { ParsedPattern } from "./tree.ts";

/** The replacement of `re.sub`, as texts and group numbers. */
export function parseReplacement(replacement: string, pattern: ParsedPattern): (string | number)[] {
  if (!replacement.includes("\\")) return [replacement];
  const scanner = new Scanner(replacement, "replacement");
  const parts: (string | number)[] = [];
  while (scanner.peek() !== undefined) {
    const part = scanner.accept("\\") ? readEscape(scanner, pattern) : scanner.takeWhile(/[^\\]/);
    if (typeof part === "number" && part > pattern.groupCount) scanner.fail(`invalid group reference ${part}`);
    parts.push(part);
  }
  return parts;
}

function readEscape(scanner: Scanner, { names }: ParsedPattern): string | number {
  const letter = scanner.take("bad escape (end of pattern)");
  if (letter === "g") {
    if (!scanner.accept("<")) scanner.fail("missing <");
    const name = scanner.takeUntil(">", "name");
    return /^\d+$/.test(name) ? Number(name) : (names.get(name) ?? scanner.fail("unknown group name"));
  }
  const code = /\d/.test(letter) ? scanner.takeOctal(letter) : simpleEscape(letter);
  if (code !== undefined) return String.fromCharCode(code);
  if (/\d/.test(letter)) return Number(letter + scanner.takeWhile(/\d/, 1));
  return /[a-zA-Z]/.test(letter) ? scanner.fail(`bad escape \\${letter}`) : `\\${letter}`;
}
