import { redact } from "../../core/redact.ts";
import { type MarkedText, maskText } from "../../core/secret.ts";
import { printable } from "../../core/terminal.ts";
import { sliceText } from "../../specs/marked.ts";

/** A line with its line break, if it has one. */
export type Line = MarkedText;

/** Lines that went and those that came in their place. */
export interface Hunk {
  readonly removed: readonly Line[];
  readonly added: readonly Line[];
}

export function linesOf(marked: MarkedText): Line[] {
  let start = 0;
  return (marked.text.match(/[^\n]*\n|[^\n]+/g) ?? []).map(({ length }) => {
    start += length;
    const line = sliceText(marked, start - length, start);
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
