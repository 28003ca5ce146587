import { isBreak, isPrintable } from "./analyze.ts";

export interface Layout {
  readonly indent: number;
  readonly width: number;
  readonly lineBreak: string;
  readonly allowUnicode: boolean;
}

const ESCAPES = new Map([...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029'].map((c, i) => [c, '0abtnvfre"\\N_LP'[i]]));

function escapeChar(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (ESCAPES.has(char)) return `\\${ESCAPES.get(char)}`;
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

/** Lays out text as libyaml does: it tracks the column, and folds at the first lone space past the width. */
export class Writer {
  text = "";
  /** The current indentation; -1 at the top level. */
  indent = -1;
  /** A block scalar kept its final line breaks, so the document needs an end marker. */
  openEnded = false;
  /** Nothing but indentation and indicators such as `-` is on this line. */
  inIndentation = true;
  private afterSpace = true;
  private column = 0;

  constructor(private readonly layout: Layout) {}

  get pastWidth(): boolean {
    return this.column > this.layout.width;
  }

  private put(text: string): void {
    this.text += text;
    this.column += text.length;
  }

  private putContent(text: string): void {
    this.put(text);
    this.inIndentation = false;
  }

  private putBreak(char = "\n"): void {
    this.text += char === "\n" ? this.layout.lineBreak : char;
    this.column = 0;
    this.inIndentation = true;
  }

  /** Moves to the indentation, on a new line unless this one holds nothing yet. */
  startLine(): void {
    const indent = Math.max(this.indent, 0);
    if (!this.inIndentation || this.column > indent || (this.column === indent && !this.afterSpace)) this.putBreak();
    this.put(" ".repeat(indent - this.column));
    this.afterSpace = true;
  }

  /** Writes a mark right after what is there. */
  attach(mark: string): void {
    this.putContent(mark);
    this.afterSpace = false;
  }

  /** Writes a mark with a space before it. */
  word(mark: string): void {
    this.attach(this.afterSpace ? mark : ` ${mark}`);
  }

  openBracket(bracket: string): void {
    this.word(bracket);
    this.afterSpace = true;
  }

  /** `-`, `?` or `:`, after which a nested block may start on the same line. */
  entryMark(mark: string): void {
    const { inIndentation } = this;
    this.word(mark);
    this.inIndentation = inIndentation;
  }

  plain(text: string, mayFold: boolean): void {
    this.word("");
    if (!mayFold || this.column + text.length <= this.layout.width) this.putContent(text);
    else this.foldable(text, true);
    this.attach("");
  }

  singleQuoted(text: string, mayFold: boolean): void {
    this.word("'");
    this.foldable(text, mayFold, "'");
    if (isBreak(text.at(-1))) this.startLine();
    this.attach("'");
  }

  private foldable(text: string, mayFold: boolean, quote?: string): void {
    for (let index = 0; index < text.length; index++) {
      const char = text.charAt(index);
      if (char === " ") {
        if (mayFold && this.mayFoldAt(text, index) && text[index + 1] !== " ") this.startLine();
        else this.put(char);
      } else if (isBreak(char)) {
        // A single break would read back as a space.
        if (char === "\n" && !isBreak(text[index - 1])) this.putBreak();
        this.putBreak(char);
      } else {
        if (isBreak(text[index - 1])) this.startLine();
        this.putContent(char === quote ? char + char : char);
      }
    }
  }

  private mayFoldAt(chars: ArrayLike<string>, index: number): boolean {
    return this.pastWidth && index > 0 && index < chars.length - 1 && chars[index - 1] !== " ";
  }

  doubleQuoted(text: string, mayFold: boolean): void {
    this.word('"');
    const chars = [...text];
    for (const [index, char] of chars.entries()) {
      if (!isPrintable(char, this.layout.allowUnicode) || isBreak(char) || char === '"' || char === "\\") {
        this.putContent(escapeChar(char));
      } else if (char === " " && mayFold && this.mayFoldAt(chars, index)) {
        this.startLine();
        if (chars[index + 1] === " ") this.putContent("\\");
      } else this.putContent(char);
    }
    this.attach('"');
  }

  block(text: string, style: "|" | ">"): void {
    this.blockHeader(text, style);
    let lineIsIndented = true;
    for (let index = 0; index < text.length; index++) {
      const char = text.charAt(index);
      const atLineStart = index === 0 || isBreak(text[index - 1]);
      if (isBreak(char)) {
        const wouldFold = style === ">" && char === "\n" && !atLineStart && !lineIsIndented;
        if (wouldFold && /^[\n\u2028\u2029]+[^ \n\u2028\u2029]/.test(text.slice(index))) this.putBreak();
        this.putBreak(char);
        continue;
      }
      if (atLineStart) {
        this.startLine();
        lineIsIndented = char === " ";
      }
      const folds = style === ">" && !atLineStart && char === " " && text[index + 1] !== " " && this.pastWidth;
      if (folds) this.startLine();
      else this.put(char);
      this.inIndentation = false;
    }
  }

  private blockHeader(text: string, style: string): void {
    const indentHint = text.startsWith(" ") || isBreak(text[0]) ? this.layout.indent : "";
    const endsInBreak = isBreak(text.at(-1));
    this.openEnded = endsInBreak && (text.length === 1 || isBreak(text.at(-2)));
    const chomping = endsInBreak ? (this.openEnded ? "+" : "") : "-";
    this.word(`${style}${indentHint}${chomping}`);
    this.putBreak();
    this.afterSpace = true;
  }
}
