import { checkTextSize } from "../limits.ts";
import { compilePattern, type Program } from "./compile.ts";
import { Matcher } from "./matcher.ts";
import { parsePattern, type RegexOptions } from "./parse.ts";
import { parseReplacement } from "./replacement.ts";
import type { ParsedPattern } from "./tree.ts";

export interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, then each group; `null` for one that took no part. */
  readonly groups: readonly (string | null)[];
}

const MAX_CACHED = 2000;
/** One for each choice of options. */
const caches: Map<string, Regex>[] = [];

/** Python's `re.compile`. */
export function compileRegex(source: string, options: RegexOptions = {}): Regex {
  const choice = (options.ignoreCase ? 1 : 0) + (options.multiline ? 2 : 0) + (options.python314 ? 4 : 0);
  caches[choice] ??= new Map();
  const cache = caches[choice];
  let regex = cache.get(source);
  if (!regex) {
    regex = new Regex(parsePattern(source, options));
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(source, regex);
  }
  return regex;
}

export class Regex {
  private readonly program: Program;

  constructor(readonly pattern: ParsedPattern) {
    this.program = compilePattern(pattern.root, pattern.groupCount);
  }

  matchesStart(text: string): boolean {
    return new Matcher(this.program, text).matchAt(0, 0);
  }

  matchesWhole(text: string): boolean {
    return new Matcher(this.program, text).matchAt(0, text.length);
  }

  search(text: string): Match | undefined {
    return this.findAll(text, 1)[0];
  }

  /** An empty match may touch the one before it, and is followed by a longer one from the same place if there is one. */
  findAll(text: string, most = Number.POSITIVE_INFINITY): Match[] {
    const matcher = new Matcher(this.program, text);
    const matches: Match[] = [];
    let leastEnd = 0;
    for (let at = 0; at <= text.length && matches.length < most; ) {
      if (matcher.matchAt(at, leastEnd)) {
        const match = this.toMatch(text, matcher.registers);
        matches.push(match);
        leastEnd = match.end === at ? at + 1 : 0;
        at = match.end;
      } else at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    }
    return matches;
  }

  /** Python's `subn`. */
  replace(text: string, replacement: string, most?: number): { text: string; count: number } {
    const parts = parseReplacement(replacement, this.pattern);
    const matches = this.findAll(text, most);
    let result = "";
    let done = 0;
    for (const { start, end, groups } of matches) {
      result += text.slice(done, start);
      for (const part of parts) result += typeof part === "string" ? part : (groups[part] ?? "");
      checkTextSize(result.length);
      done = end;
    }
    return { text: result + text.slice(done), count: matches.length };
  }

  private toMatch(text: string, registers: readonly number[]): Match {
    const groups: (string | null)[] = [];
    for (let group = 0; group <= this.pattern.groupCount; group++) {
      const start = registers[2 * group] ?? -1;
      const end = registers[2 * group + 1] ?? -1;
      groups.push(start < 0 || end < 0 ? null : text.slice(start, end));
    }
    return { start: registers[0] ?? 0, end: registers[1] ?? 0, groups };
  }
}
