import { diffArrays } from "diff";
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

/** Beyond this many edits a file is shown as rewritten, since a diff takes time with their square. */
const MOST_EDITS = 2000;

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

/** Splits a run of changed lines so that each setting stands by itself, and can be grouped with its like elsewhere. */
function bySetting({ removed, added }: Hunk): Hunk[] {
  const hunks = new Map<string | undefined, { removed: Line[]; added: Line[] }>();
  const hunkOf = (line: Line): { removed: Line[]; added: Line[] } => {
    const key = settingOf(maskText(line));
    const hunk = hunks.get(key) ?? { removed: [], added: [] };
    hunks.set(key, hunk);
    return hunk;
  };
  for (const line of removed) hunkOf(line).removed.push(line);
  for (const line of added) hunkOf(line).added.push(line);
  return [...hunks.values()];
}

export function diffText(before: MarkedText, after: MarkedText): Hunk[] {
  const [old, now] = [linesOf(before), linesOf(after)];
  const texts = (lines: Line[]): string[] => lines.map(({ text }) => text);
  const steps = diffArrays(texts(old), texts(now), { maxEditLength: MOST_EDITS });
  if (!steps) return [{ removed: old, added: now }];
  const runs: { removed: Line[]; added: Line[] }[] = [{ removed: [], added: [] }];
  for (const { added, removed, count } of steps) {
    const [went, came] = [added ? [] : old.splice(0, count), removed ? [] : now.splice(0, count)];
    if (added) runs.at(-1)?.added.push(...came);
    else if (removed) runs.at(-1)?.removed.push(...went);
    else runs.push({ removed: [], added: [] });
  }
  return runs.flatMap(bySetting);
}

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
