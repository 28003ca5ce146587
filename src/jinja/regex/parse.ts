import { anyChar, characterClass, codeOf, escapedAnchor, escapedCode, lineEnd, lineStart, literal } from "./atoms.ts";
import { categoryTest, type Flags, foldCase } from "./characters.ts";
import { Scanner } from "./scanner.ts";
import { type ParsedPattern, type Pattern, widthOf } from "./tree.ts";

export interface RegexOptions {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  /** Follow Python 3.14 rather than 3.11. */
  readonly python314?: boolean;
}

const MAX_NESTING = 200;
const MAX_REPEAT = 2 ** 32 - 2;
const FLAG_NAMES = { i: "ignoreCase", m: "multiline", s: "dotAll", x: "verbose", a: "ascii" } as const;
const EMPTY: Pattern = { kind: "sequence", items: [] };

/** Parses a pattern of Python's `re`, and refuses what it refuses. */
export function parsePattern(source: string, options: RegexOptions): ParsedPattern {
  return new Parser(source, options).parse();
}

function withFlags(flags: Flags, on: string, off: string): Flags {
  const changed = { ...flags, ascii: flags.ascii && !on.includes("u") };
  for (const [letter, name] of Object.entries(FLAG_NAMES)) {
    changed[name] = on.includes(letter) || (changed[name] && !off.includes(letter));
  }
  return changed;
}

class Parser {
  private readonly scanner: Scanner;
  private readonly names = new Map<string, number>();
  private readonly closedGroups = new Map<number, Pattern>();
  private flags: Flags;
  private groupCount = 0;
  private highestCondition = 0;
  private depth = 0;
  /** Flags for the whole pattern are allowed only until something else is read. */
  private atStart = true;

  constructor(
    source: string,
    private readonly options: RegexOptions,
  ) {
    this.scanner = new Scanner(source, "regular expression");
    const { ignoreCase = false, multiline = false } = options;
    this.flags = { ignoreCase, multiline, dotAll: false, verbose: false, ascii: false };
  }

  parse(): ParsedPattern {
    const root = this.choice();
    if (this.scanner.peek() !== undefined) this.scanner.fail("unbalanced parenthesis");
    if (this.highestCondition > this.groupCount) this.scanner.fail(`invalid group reference ${this.highestCondition}`);
    return { root, groupCount: this.groupCount, names: this.names };
  }

  private choice(): Pattern {
    const first = this.sequence();
    const items = [first];
    this.atStart = false;
    while (this.scanner.accept("|")) items.push(this.sequence());
    return items.length === 1 ? first : { kind: "choice", items };
  }

  private sequence(): Pattern {
    const items: Pattern[] = [];
    let justRepeated = false;
    for (let next = this.skipBlanks(); next !== undefined && next !== "|" && next !== ")"; next = this.skipBlanks()) {
      const bounds = this.bounds();
      if (bounds) {
        if (justRepeated) this.scanner.fail("multiple repeat");
        items.push(this.repeat(items.pop(), ...bounds));
        justRepeated = true;
        continue;
      }
      const atom = this.atom();
      if (!atom) continue;
      items.push(atom);
      justRepeated = false;
      this.atStart = false;
    }
    return { kind: "sequence", items };
  }

  private skipBlanks(): string | undefined {
    while (this.flags.verbose) {
      this.scanner.takeWhile(/[ \t\n\r\v\f]/);
      if (!this.scanner.accept("#")) break;
      while (this.scanner.peek() !== undefined && !this.scanner.accept("\n")) {
        this.scanner.accept("\\");
        this.scanner.take("bad escape (end of pattern)");
      }
    }
    return this.scanner.peek();
  }

  private bounds(): [min: number, max: number] | undefined {
    const { scanner } = this;
    if (scanner.accept("*")) return [0, Number.POSITIVE_INFINITY];
    if (scanner.accept("+")) return [1, Number.POSITIVE_INFINITY];
    if (scanner.accept("?")) return [0, 1];
    const start = scanner.position;
    if (scanner.peek(1) === "}" || !scanner.accept("{")) return undefined;
    const low = scanner.takeWhile(/\d/);
    const high = scanner.accept(",") ? scanner.takeWhile(/\d/) : low;
    if (!scanner.accept("}")) {
      scanner.position = start;
      return undefined;
    }
    if (Math.max(Number(low), Number(high)) > MAX_REPEAT) scanner.fail("the repetition number is too large");
    if (high !== "" && Number(high) < Number(low)) scanner.fail("min repeat greater than max repeat");
    return [Number(low), high === "" ? Number.POSITIVE_INFINITY : Number(high)];
  }

  private repeat(body: Pattern | undefined, min: number, max: number): Pattern {
    if (!body || body.kind === "anchor") return this.scanner.fail("nothing to repeat");
    if (!this.scanner.accept("+")) return { kind: "repeat", body, min, max, lazy: this.scanner.accept("?") };
    // A possessive repeat gives back neither a round nor any part of one.
    const round: Pattern = body.kind === "char" ? body : { kind: "atomic", body };
    return { kind: "atomic", body: { kind: "repeat", body: round, min, max, lazy: false } };
  }

  /** Comments and flags give nothing. */
  private atom(): Pattern | undefined {
    const char = this.scanner.take("unexpected end of pattern");
    switch (char) {
      case ".":
        return anyChar(this.flags);
      case "^":
        return lineStart(this.flags);
      case "$":
        return lineEnd(this.flags);
      case "[":
        return characterClass(this.scanner, this.flags);
      case "\\":
        return this.escape(this.scanner.take("bad escape (end of pattern)"));
      case "(":
        return this.scanner.accept("?") ? this.extension() : this.group();
      default:
        return literal(codeOf(char), this.flags);
    }
  }

  private escape(letter: string): Pattern {
    const anchor = escapedAnchor(letter, this.flags, this.options.python314 ?? false);
    if (anchor) return anchor;
    const test = categoryTest(letter, this.flags);
    if (test) return { kind: "char", test };
    if (!/\d/.test(letter)) return literal(escapedCode(this.scanner, letter), this.flags);
    const octal = this.scanner.takeOctal(letter);
    if (octal !== undefined) return literal(octal, this.flags);
    return this.reference(Number(letter + this.scanner.takeWhile(/\d/, 1)));
  }

  private reference(index: number): Pattern {
    if (index > this.groupCount) this.scanner.fail(`invalid group reference ${index}`);
    if (!this.closedGroups.has(index)) this.scanner.fail("cannot refer to an open group");
    const { ignoreCase, ascii } = this.flags;
    return { kind: "reference", index, fold: (code) => (ignoreCase ? foldCase(code, ascii) : code) };
  }

  /** Reads up to and past the closing parenthesis. */
  private enclosed<T>(read: () => T): T {
    if (++this.depth > MAX_NESTING) this.scanner.fail("groups are nested too deeply");
    this.atStart = false;
    const inner = read();
    if (!this.scanner.accept(")")) this.scanner.fail("missing ), unterminated subpattern");
    this.depth--;
    return inner;
  }

  private body(): Pattern {
    return this.enclosed(() => this.choice());
  }

  private group(name?: string): Pattern {
    const index = ++this.groupCount;
    if (name !== undefined) {
      if (!/^[\p{ID_Start}_]\p{ID_Continue}*$/u.test(name)) this.scanner.fail("bad character in group name");
      if (this.names.has(name)) this.scanner.fail("redefinition of a group name");
      this.names.set(name, index);
    }
    const body = this.body();
    this.closedGroups.set(index, body);
    return { kind: "group", index, body };
  }

  private groupNamed(name: string): number {
    return this.names.get(name) ?? this.scanner.fail("unknown group name");
  }

  private extension(): Pattern | undefined {
    const { scanner } = this;
    if (/[aiLmsux-]/.test(scanner.peek() ?? "")) return this.inlineFlags();
    let mark = scanner.take("unexpected end of pattern");
    if (mark === "P" || mark === "<") mark += scanner.take("unexpected end of pattern");
    switch (mark) {
      case ":":
        return this.body();
      case ">":
        return { kind: "atomic", body: this.body() };
      case "=":
      case "!":
        return { kind: "look", body: this.body(), negated: mark === "!", behind: 0 };
      case "<=":
      case "<!":
        return this.lookBehind(mark === "<!");
      case "P<":
        return this.group(scanner.takeUntil(">", "name"));
      case "P=":
        return this.reference(this.groupNamed(scanner.takeUntil(")", "name")));
      case "(":
        return this.conditional(scanner.takeUntil(")", "name"));
      case "#":
        while (!scanner.accept(")")) {
          scanner.accept("\\");
          scanner.take("missing ), unterminated comment");
        }
        return undefined;
      default:
        return scanner.fail(`unknown extension ?${mark}`);
    }
  }

  private lookBehind(negated: boolean): Pattern {
    const earlierGroups = new Map(this.closedGroups);
    const body = this.body();
    const behind = widthOf(body, earlierGroups);
    if (Number.isNaN(behind)) this.scanner.fail("look-behind requires fixed-width pattern");
    return { kind: "look", body, negated, behind };
  }

  private conditional(group: string): Pattern {
    const index = /^\d+$/.test(group) ? Number(group) : this.groupNamed(group);
    if (index === 0) this.scanner.fail("bad group number");
    this.highestCondition = Math.max(this.highestCondition, index);
    return this.enclosed(() => {
      const yes = this.sequence();
      return { kind: "conditional", index, yes, no: this.scanner.accept("|") ? this.sequence() : EMPTY };
    });
  }

  private inlineFlags(): Pattern | undefined {
    const { scanner, flags: outer } = this;
    const on = scanner.takeWhile(/[aimsux]/);
    if (on.includes("a") && on.includes("u")) scanner.fail("flags 'a' and 'u' are incompatible");
    if (on !== "" && scanner.accept(")")) {
      if (!this.atStart) scanner.fail("global flags not at the start of the expression");
      this.flags = withFlags(outer, on, "");
      return undefined;
    }
    const off = scanner.accept("-") ? scanner.takeWhile(/[imsx]/) || scanner.fail("missing flag") : "";
    if (!scanner.accept(":") || [...off].some((letter) => on.includes(letter))) scanner.fail("bad inline flags");
    this.flags = withFlags(outer, on, off);
    const body = this.body();
    this.flags = outer;
    return body;
  }
}
