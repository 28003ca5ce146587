import { structuredPatch } from "diff";

/** Past this, working out the shortest diff takes longer than anyone will spend reading it. */
const MOST_EDITS = 2000;

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

/** Groups of neighbouring lines, each line led by `+`, `-` or a space. */
export function diffLines({ before, after }: { before?: string; after?: string }, context: number): string[][] {
  const options = { context, maxEditLength: MOST_EDITS };
  const both = before !== undefined && after !== undefined;
  const patch = both ? structuredPatch("", "", before, after, "", "", options) : undefined;
  if (patch) return patch.hunks.map((hunk) => hunk.lines);
  return [[...linesOf(before ?? "").map((line) => `-${line}`), ...linesOf(after ?? "").map((line) => `+${line}`)]];
}
