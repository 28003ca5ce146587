import { diffArrays } from "diff";
import { type MarkedText, maskText } from "../../core/secret.ts";
import { type Hunk, type Line, linesOf, settingOf } from "./lines.ts";

/** Beyond this many edits a file is shown as rewritten, since a diff takes time with their square. */
const MOST_EDITS = 2000;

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
  const runs: { removed: Line[]; added: Line[] }[] = [];
  let run: (typeof runs)[number] | undefined;
  let [oldAt, nowAt] = [0, 0];
  for (const { added, removed, count } of steps) {
    if (!added && !removed) run = undefined;
    else if (!run) {
      run = { removed: [], added: [] };
      runs.push(run);
    }
    if (added) run?.added.push(...now.slice(nowAt, nowAt + count));
    if (removed) run?.removed.push(...old.slice(oldAt, oldAt + count));
    if (!added) oldAt += count;
    if (!removed) nowAt += count;
  }
  return runs.flatMap(bySetting);
}
