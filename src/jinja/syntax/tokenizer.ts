import { literally } from "../../core/regexp.ts";
import { SPACE, stripEnd } from "../values/text.ts";
import { isKnown, type KnownExpressions } from "./known.ts";
import { ParseError, type Syntax } from "./settings.ts";
import { decodeString } from "./string-literal.ts";

/** `symbol` and `operator` are the names that nunjucks' parser asks for. `known` is a whole `{{ }}` seen before. */
export type TokenType =
  | "data"
  | "known"
  | "variable-start"
  | "variable-end"
  | "block-start"
  | "block-end"
  | "symbol"
  | "operator"
  | "string"
  | "int"
  | "float"
  | "end";

export interface Token {
  readonly type: TokenType;
  readonly value: string;
  readonly start: number;
  readonly end: number;
}

type TagKind = "variable" | "block" | "comment" | "lineStatement" | "lineComment";

/** The patterns for one choice of delimiters. */
interface Patterns {
  /** Has a group for each of `kinds`, then one for the `-` or `+`. */
  readonly start: RegExp;
  readonly kinds: readonly TagKind[];
  readonly rawStart: RegExp;
  readonly rawEnd: RegExp;
  readonly ends: Readonly<Record<TagKind, RegExp>>;
}

const S = `[${SPACE}]`;

function buildPatterns(syntax: Syntax): Patterns {
  const delimiters: [TagKind, string | null, string][] = [
    ["variable", syntax.variable_start_string, ""],
    ["lineStatement", syntax.line_statement_prefix, "(?<![^\\n])[ \\t\\v]*"],
    ["lineComment", syntax.line_comment_prefix, `(?<![ \\t])[ \\t]*`],
    ["comment", syntax.comment_start_string, ""],
    ["block", syntax.block_start_string, ""],
  ];
  const starts = delimiters
    .flatMap(([kind, text, lead]) => (text === null ? [] : [{ kind, text, lead }]))
    .sort((a, b) => b.text.length - a.text.length);
  const closing = (end: string): string =>
    `\\+${literally(end)}|-${literally(end)}${S}*|${literally(end)}${syntax.trim_blocks ? "\\n?" : ""}`;
  const [open, close] = [literally(syntax.block_start_string), literally(syntax.block_end_string)];
  const variableEnd = literally(syntax.variable_end_string);
  return {
    start: new RegExp(`(?:${starts.map(({ text, lead }) => `(${lead}${literally(text)})`).join("|")})([-+]?)`, "g"),
    kinds: starts.map(({ kind }) => kind),
    rawStart: new RegExp(`${S}*raw${S}*(?:-${close}${S}*|${close})`, "y"),
    rawEnd: new RegExp(`${open}([-+]?)${S}*endraw${S}*(?:${closing(syntax.block_end_string)})`, "g"),
    ends: {
      variable: new RegExp(`-${variableEnd}${S}*|${variableEnd}`, "y"),
      block: new RegExp(closing(syntax.block_end_string), "y"),
      comment: new RegExp(closing(syntax.comment_end_string), "g"),
      lineStatement: new RegExp(`${S}*(?:\\n|$)`, "y"),
      lineComment: /(?=\n|$)/g,
    },
  };
}

const patternCache = new WeakMap<Syntax, Patterns>();

const BLANK = new RegExp(`${S}+`, "y");
const INDENT = new RegExp(`^${S}+$`);
const OPERATOR = /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y;
const ASCII_NAME = /[A-Za-z_]\w*(?![\w\x80-\uffff])/y;
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const STRING = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy;
const NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;

const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
const FOREIGN_OPERATORS: Readonly<Record<string, string>> = {
  "&": "write `and` for &&",
  "!": "write `not` for !",
  "?": "write `a if test else b`",
};

/** Cuts text, whose lines end in `\n`, into tokens. All of Jinja2's white space control happens here. */
export function tokenize(text: string, syntax: Syntax, known?: KnownExpressions): Token[] {
  const patterns = patternCache.get(syntax) ?? buildPatterns(syntax);
  patternCache.set(syntax, patterns);
  return new Tokenizer(text, syntax, patterns, known).run();
}

class Tokenizer {
  private readonly tokens: Token[] = [];
  private position = 0;

  constructor(
    private readonly text: string,
    private readonly syntax: Syntax,
    private readonly patterns: Patterns,
    private readonly known: KnownExpressions | undefined,
  ) {}

  run(): Token[] {
    const { start, kinds, rawStart } = this.patterns;
    for (let found = this.search(start); found; found = this.search(start)) {
      const opening = found;
      let group = 1;
      while (opening[group] === undefined) group++;
      const kind = kinds[group - 1] ?? "variable";
      this.data(opening.index, opening[kinds.length + 1], kind !== "variable");
      this.position = opening.index + opening[0].length;
      if (kind === "block" && this.skip(rawStart)) this.raw(opening.index);
      else if (kind === "comment" || kind === "lineComment") this.comment(kind, opening.index);
      else if (kind !== "variable" || !this.skipKnown(opening.index)) this.tag(kind, opening.index);
    }
    this.data(this.text.length, "+", false);
    this.push("end", "", this.position);
    return this.tokens;
  }

  private search(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    return pattern.exec(this.text);
  }

  private skip(sticky: RegExp): boolean {
    sticky.lastIndex = this.position;
    if (!sticky.test(this.text)) return false;
    this.position = sticky.lastIndex;
    return true;
  }

  private push(type: TokenType, value: string, start: number): void {
    this.tokens.push({ type, value, start, end: this.position });
  }

  private withNewlines(text: string): string {
    return this.syntax.newline_sequence === "\n" ? text : text.replaceAll("\n", this.syntax.newline_sequence);
  }

  /** The text up to a tag, less the white space that the tag strips. */
  private data(end: number, sign: string | undefined, isBlock: boolean): void {
    const start = this.position;
    let text = this.text.slice(start, end);
    if (sign === "-") text = stripEnd(text);
    else if (sign !== "+" && isBlock && this.syntax.lstrip_blocks) {
      const lineStart = text.lastIndexOf("\n") + 1;
      const ownLine = lineStart > 0 || start === 0 || this.text[start - 1] === "\n";
      if (ownLine && INDENT.test(text.slice(lineStart))) text = text.slice(0, lineStart);
    }
    this.position = end;
    if (text !== "") this.tokens.push({ type: "data", value: this.withNewlines(text), start, end });
  }

  private raw(start: number): void {
    const end = this.search(this.patterns.rawEnd);
    if (!end && this.position < this.text.length) throw new ParseError("this `raw` has no `endraw`", start);
    if (!end) return;
    this.data(end.index, end[1], true);
    this.position += end[0].length;
  }

  private comment(kind: TagKind, start: number): void {
    const end = this.search(this.patterns.ends[kind]);
    if (end) this.position = end.index + end[0].length;
    else if (this.position < this.text.length) {
      throw new ParseError("this comment is never closed", start, "to print {#, put it in {% raw %}…{% endraw %}");
    }
  }

  private skipKnown(start: number): boolean {
    const end = this.text.indexOf("}}", this.position);
    const source = end < 0 ? "" : this.text.slice(this.position, end);
    if (!this.known || !isKnown(this.known, source)) return false;
    this.position = end + 2;
    this.push("known", source, start);
    return true;
  }

  private tag(kind: TagKind, start: number): void {
    this.push(kind === "variable" ? "variable-start" : "block-start", "", start);
    const open: string[] = [];
    const ending = this.patterns.ends[kind];
    // Any other end could start with a space.
    const skipsSpaces =
      kind === "variable"
        ? this.syntax.variable_end_string === "}}"
        : kind === "block" && this.syntax.block_end_string === "%}";
    for (;;) {
      if (skipsSpaces) while (this.text[this.position] === " ") this.position++;
      const from = this.position;
      // Nor can the usual ends, or white space, start with a letter.
      if (skipsSpaces && this.skip(ASCII_NAME)) {
        this.push("symbol", this.text.slice(from, this.position), from);
        continue;
      }
      if (open.length === 0 && this.skip(ending)) {
        const end = from + stripEnd(this.text.slice(from, this.position)).length;
        this.tokens.push({ type: kind === "variable" ? "variable-end" : "block-end", value: "", start: from, end });
        return;
      }
      if (from >= this.text.length) throw new ParseError("this tag is never closed", start);
      const next = this.text[from] as string;
      if ((next > " " && next <= "~") || !this.skip(BLANK))
        this.word(open, kind === "variable" && this.syntax.rawStrings);
    }
  }

  /** The commonest kinds come first. */
  private skipWord(): TokenType {
    if (this.skip(OPERATOR)) return "operator";
    if (this.skip(ASCII_NAME)) return "symbol";
    if (this.skip(STRING)) return "string";
    if (this.skip(FLOAT)) return "float";
    if (this.skip(INTEGER)) return "int";
    return this.skip(NAME) ? "symbol" : this.refuseCharacter();
  }

  private word(open: string[], rawStrings: boolean): void {
    const start = this.position;
    const type = this.skipWord();
    let value = this.text.slice(start, this.position);
    if (type === "string") {
      const body = this.withNewlines(value.slice(1, -1));
      value = rawStrings ? body : decodeString(body, start);
    } else if (type === "operator") {
      const closer = CLOSERS[value];
      if (closer) open.push(closer);
      else if (")]}".includes(value) && open.at(-1) !== value) {
        throw new ParseError(`unexpected '${value}'${open.length > 0 ? `, expected '${open.at(-1)}'` : ""}`, start);
      } else if (value === open.at(-1)) open.pop();
    }
    this.push(type, value, start);
  }

  private refuseCharacter(): never {
    const character = String.fromCodePoint(this.text.codePointAt(this.position) ?? 0);
    const message = /['"]/.test(character) ? "this string is never closed" : `unexpected character '${character}'`;
    throw new ParseError(message, this.position, FOREIGN_OPERATORS[character]);
  }
}
