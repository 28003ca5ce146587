import { structuredPatch } from "diff";
import type { View } from "../provider/handler.ts";

/** One entry that differs. A side is unset where the entry does not exist. */
export interface EntryChange {
  readonly name: string;
  readonly before?: string;
  readonly after?: string;
}

export function compareViews(before: View, after: View): EntryChange[] {
  const [old, wanted] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...wanted.keys()])]
    .sort()
    .map((name) => ({ name, before: old.get(name), after: wanted.get(name) }))
    .filter((change) => change.before !== change.after);
}

/** Past this, working out the shortest diff takes longer than anyone will spend reading it. */
const MOST_EDITS = 2000;

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

/** Groups of neighbouring lines, each line led by `+`, `-` or a space. */
export function diffLines({ before, after }: EntryChange, context: number): string[][] {
  const options = { context, maxEditLength: MOST_EDITS };
  const both = before !== undefined && after !== undefined;
  const patch = both ? structuredPatch("", "", before, after, "", "", options) : undefined;
  if (patch) return patch.hunks.map((hunk) => hunk.lines);
  return [[...linesOf(before ?? "").map((line) => `-${line}`), ...linesOf(after ?? "").map((line) => `+${line}`)]];
}
