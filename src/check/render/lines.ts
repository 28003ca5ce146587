import { redact } from "../../core/redact.ts";
import { type MarkedText, maskText, type Span, sliceText } from "../../core/secret.ts";
import { printable } from "../../core/terminal.ts";

/** A line with its line break, if it has one. */
export type Line = MarkedText;

/** Lines that went and those that came in their place. */
export interface Hunk {
  readonly removed: readonly Line[];
  readonly added: readonly Line[];
}

/** Finds the spans that touch each line of a text, in one pass. They must be sorted by their starts. */
export class SpanCursor<Item> {
  private next = 0;
  private open: Item[] = [];

  constructor(
    private readonly items: readonly Item[],
    private readonly spanOf: (item: Item) => Span,
  ) {}

  /** Those that reach from `start` to `end`, both included. Neither may be less than in the call before. */
  near(start: number, end: number): readonly Item[] {
    const open = this.open.filter((item) => this.spanOf(item)[1] >= start);
    for (let item = this.items[this.next]; item && this.spanOf(item)[0] <= end; item = this.items[++this.next])
      open.push(item);
    this.open = open;
    return open;
  }
}

export function linesOf(marked: MarkedText): Line[] {
  const cursor = new SpanCursor(marked.secrets, (span) => span);
  let start = 0;
  return (marked.text.match(/[^\n]*\n|[^\n]+/g) ?? []).map(({ length }) => {
    start += length;
    const line = sliceText({ text: marked.text, secrets: cursor.near(start - length, start) }, start - length, start);
    // A secret that rendered as nothing after this line's break belongs to the next line.
    return line.text.endsWith("\n") ? { ...line, secrets: line.secrets.filter(([from]) => from < length) } : line;
  });
}

/** What a line sets, when it starts as `NAME=` or `name:` does. */
export const settingOf = (line: string): string | undefined => /^\s*[^\s=:]+[=:]/.exec(line)?.[0];

/** A hunk as a report may show it. */
export function showHunk({ removed, added }: Hunk, reveal: boolean): { removed: string[]; added: string[] } {
  const show = (line: Line): string => {
    const text = reveal ? line.text : redact(maskText(line));
    return text.endsWith("\n") ? printable(text.slice(0, -1)) : `${printable(text)} (no line break at the end)`;
  };
  return { removed: removed.map(show), added: added.map(show) };
}
