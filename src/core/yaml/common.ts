import { type Data, type DataMap, VaultText } from "../data.ts";
import { resolvePlain } from "./scalars.ts";
import type { Source } from "./source.ts";

// Most files keep to a small part of YAML, and a reader of that part alone is several times faster than js-yaml.
// It reports nothing: at anything else, valid or not, it gives `undefined`, and js-yaml reads the text from its start.

/** Beyond this, a pattern's repeats could outgrow its stack. */
const LONGEST = 1_000_000;
const DEEPEST = 40;
/** Tabs, other line breaks, and all that YAML refuses or treats specially. */
const ODD_CHARACTER = /[^\n -~\u00a0-\u2027\u202a-\ud7ff]/;
const DOCUMENT_MARK = /\n(?:---|\.\.\.)/g;

const START = /(?: *(?:#.*)?\n)*(?:--- *\n|(?!---|\.\.\.))/y;
const BLANK_LINES = /(?: *(?:#.*)?\n)* */y;
const LINE_END = /(?: +#.*| *)\n(?: *(?:#.*)?\n)* */y;
const PLAIN = /(?:[^ \n\-?:,[\]{}#&*!|>'"%@`]|-(?![ \n]))(?:[^ \n:]|:(?![ \n])| +(?![ \n#:]))*/y;
const PLAIN_IN_BRACKETS =
  /(?:[^ \n\-?:,[\]{}#&*!|>'"%@`]|-(?![ \n,[\]{}]))(?:[^ \n:,[\]{}]|:(?![ \n,[\]{}])| +(?![ \n#:,[\]{}]))*/y;
const QUOTED = /"[^"\\\n]*"|'[^'\n]*'(?!')/y;
const LITERAL_HEADER = /(?:!vault +)?\|-? *\n +(?![ \n])/y;

type Resolve = (text: string) => Data | undefined;

class CommonReader {
  private readonly text: string;
  private position = 0;
  /** The column of the entry that comes next; -1 at the end. */
  private column = 0;
  /** Where the latest value starts: inside its quotes, or at the first line of a `|` block. */
  private start = 0;

  constructor(
    private readonly source: Source,
    private readonly resolve: Resolve,
  ) {
    this.text = source.text;
  }

  document(): Data | undefined {
    if (!this.skip(START)) return undefined;
    DOCUMENT_MARK.lastIndex = Math.max(0, this.position - 1);
    if (DOCUMENT_MARK.test(this.text) || !this.advance(BLANK_LINES) || this.column < 0) return undefined;
    const data = this.block(0);
    return this.column < 0 ? data : undefined;
  }

  private skip(sticky: RegExp): boolean {
    sticky.lastIndex = this.position;
    if (!sticky.test(this.text)) return false;
    this.position = sticky.lastIndex;
    return true;
  }

  private skipSpaces(): void {
    while (this.text[this.position] === " ") this.position++;
  }

  /** Moves over `gap` to the first entry of a later line. */
  private advance(gap: RegExp): boolean {
    if (!this.skip(gap)) return false;
    const { text, position } = this;
    this.column = position === text.length ? -1 : position - text.lastIndexOf("\n", position - 1) - 1;
    return true;
  }

  /** Whether a `-` or a `:` stands here as an indicator. */
  private atMark(mark: string): boolean {
    const { text, position } = this;
    return text[position] === mark && (text[position + 1] === " " || text[position + 1] === "\n");
  }

  private block(depth: number): Data | undefined {
    if (depth > DEEPEST) return undefined;
    const start = this.position;
    const data = this.atMark("-") ? this.sequence(depth + 1) : this.mapping(depth + 1);
    this.start = start;
    return data;
  }

  private mapping(depth: number): Data | undefined {
    const { column } = this;
    const map: DataMap = new Map();
    const offsets: number[] = [];
    while (this.column === column) {
      const key = this.scalar(PLAIN);
      if (typeof key !== "string" || !this.atMark(":") || map.has(key)) return undefined;
      offsets.push(this.start);
      this.position++;
      let value: Data | undefined = null;
      if (!this.advance(LINE_END)) value = this.inline(column, depth);
      else if (this.column > column || (this.column === column && this.atMark("-"))) value = this.block(depth);
      if (value === undefined) return undefined;
      offsets.push(this.start);
      map.set(key, value);
    }
    this.source.locateMap(map, offsets);
    return this.column > column ? undefined : map;
  }

  private sequence(depth: number): Data | undefined {
    const { column } = this;
    const list: Data[] = [];
    const offsets: number[] = [];
    while (this.column === column && this.atMark("-")) {
      const dash = this.position++;
      this.skipSpaces();
      const first = this.position;
      const isMapping = this.scalar(PLAIN) !== undefined && this.atMark(":");
      this.position = first;
      this.column += first - dash;
      const item = isMapping ? this.block(depth) : this.inline(column, depth);
      if (item === undefined) return undefined;
      offsets.push(this.start, this.start);
      list.push(item);
    }
    this.source.locateList(list, offsets);
    return this.column > column ? undefined : list;
  }

  /** A value that starts on the line of its key or its dash, which is at `column`. */
  private inline(column: number, depth: number): Data | undefined {
    this.skipSpaces();
    const first = this.text[this.position];
    if (first === "|" || first === "!") return this.literal(column);
    const value = first === "[" || first === "{" ? this.brackets(depth + 1) : this.scalar(PLAIN);
    return value !== undefined && this.advance(LINE_END) ? value : undefined;
  }

  private scalar(plain: RegExp): Data | undefined {
    const { text, position } = this;
    const isQuoted = text[position] === '"' || text[position] === "'";
    if (!this.skip(isQuoted ? QUOTED : plain)) return undefined;
    this.start = isQuoted ? position + 1 : position;
    if (isQuoted) return text.slice(position + 1, this.position - 1);
    const written = text.slice(position, this.position);
    return written === "=" || written === "<<" ? undefined : this.resolve(written);
  }

  private literal(column: number): Data | undefined {
    const { text, position: header } = this;
    if (!this.skip(LITERAL_HEADER)) return undefined;
    const start = text.indexOf("\n", header) + 1;
    const indent = text.slice(start, this.position);
    if (indent.length <= column) return undefined;
    let end = start;
    while (text.startsWith(indent, end) || text[end] === "\n") end = text.indexOf("\n", end) + 1;
    this.position = end;
    this.start = start;
    // A shorter line of spaces does not end the block.
    this.skipSpaces();
    if (text[this.position] === "\n") return undefined;
    this.position = end;
    this.advance(BLANK_LINES);

    const lines = text.slice(start + indent.length, end).replaceAll(`\n${indent}`, "\n");
    let last = lines.length - 1;
    while (lines[last - 1] === "\n") last--;
    const value = lines.slice(0, text.slice(header, start).includes("-") ? last : last + 1);
    return text[header] === "!" ? new VaultText(value) : value;
  }

  /** `[…]` or `{…}`, on one line. */
  private brackets(depth: number): Data | undefined {
    if (depth > DEEPEST) return undefined;
    const start = this.position++;
    const collection: Data[] | DataMap = this.text[start] === "[" ? [] : new Map();
    const closer = Array.isArray(collection) ? "]" : "}";
    const offsets: number[] = [];
    for (this.skipSpaces(); this.text[this.position] !== closer; this.skipSpaces()) {
      if (offsets.length > 0 && this.text[this.position++] !== ",") return undefined;
      const first = this.bracketed(depth);
      if (first === undefined) return undefined;
      offsets.push(this.start);
      if (Array.isArray(collection)) collection.push(first);
      else {
        if (typeof first !== "string" || collection.has(first) || this.text[this.position++] !== ":") return undefined;
        const value = this.bracketed(depth);
        if (value === undefined) return undefined;
        collection.set(first, value);
      }
      offsets.push(this.start);
    }
    this.position++;
    this.start = start;
    if (Array.isArray(collection)) this.source.locateList(collection, offsets);
    else this.source.locateMap(collection, offsets);
    return collection;
  }

  private bracketed(depth: number): Data | undefined {
    this.skipSpaces();
    const first = this.text[this.position];
    return first === "[" || first === "{" ? this.brackets(depth + 1) : this.scalar(PLAIN_IN_BRACKETS);
  }
}

/** What js-yaml and `Composer` would give, origins included, if the text keeps to the common part of YAML. */
export function tryReadCommon(source: Source, resolve: Resolve = resolvePlain): Data | undefined {
  const { text } = source;
  if (text.length > LONGEST || !text.endsWith("\n") || ODD_CHARACTER.test(text)) return undefined;
  return new CommonReader(source, resolve).document();
}
