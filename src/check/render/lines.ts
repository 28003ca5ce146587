import { redact } from "../../core/redact.ts";
import { type MarkedText, maskText } from "../../core/secret.ts";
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

const visible = (character: string): string =>
  character === "\t"
    ? character
    : JSON.stringify(character)
        .slice(1, -1)
        .replace(/^[^\\]/, (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Text that cannot move a terminal's cursor, nor hide or reorder itself. */
export const printable = (text: string): string =>
  text.replace(/[\p{Cc}\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/gu, visible);

/** A hunk as a report may show it. */
export function showHunk({ removed, added }: Hunk, reveal: boolean): { removed: string[]; added: string[] } {
  const show = (line: Line): string => {
    const text = reveal ? line.text : redact(maskText(line));
    return text.endsWith("\n") ? printable(text.slice(0, -1)) : `${printable(text)} (no line break at the end)`;
  };
  return { removed: removed.map(show), added: added.map(show) };
}
