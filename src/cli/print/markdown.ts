import { printable } from "../../core/terminal.ts";
import { type DiffReport, isDestructive, type UnitChange } from "../../model/change.ts";
import { describeKey } from "../../model/unit.ts";
import {
  type DiffStyle,
  entryLines,
  entryTitle,
  foldEntries,
  groupRemarks,
  listDeletions,
  remarksOn,
  summarize,
} from "./diff.ts";

/** GitHub takes 65,536 characters in a comment. Counting bytes keeps within that however it counts. */
const LIMIT = 65_000;
const TABLE_LIMIT = 25_000;
const ALERT_LIMIT = 5_000;
/** A diff cut shorter than this says too little to be worth its place. */
const SHORTEST_DIFF = 600;
const CUT = "  … cut short; run `specwave diff` for the rest";

const size = (text: string): number => Buffer.byteLength(text) + 1;

/** Inside `code`, no mention, reference or link comes alive. */
const code = (text: string): string =>
  `<code>${printable(text).replace(/[&<>"'|`*_~[\]\\$@#:]/g, (char) => `&#${char.charCodeAt(0)};`)}</code>`;

/** As many of the first lines as fit. */
function fitting(lines: readonly string[], room: number): string[] {
  let used = 0;
  return lines.filter((line) => {
    used += size(line);
    return used <= room;
  });
}

/** A box with a list in it, of one of GitHub's kinds, such as `CAUTION`. */
function alert(kind: string, title: string, texts: readonly string[] = []): string[] {
  const items = texts.map((text) => `> - ${code(text.replace(/\n\s*/g, "; "))}`);
  if (items.length === 0) return [];
  const shown = fitting(items, ALERT_LIMIT);
  const rest = shown.length < items.length ? [`> - and ${items.length - shown.length} more`] : [];
  return [`> [!${kind}]`, `> **${title}:**`, ...shown, ...rest, ""];
}

const alerts = (report: DiffReport): string[] => [
  ...alert("CAUTION", "This deletes data", listDeletions(report)),
  ...alert("WARNING", "`up` would refuse", report.refusals),
  ...alert("WARNING", "Not checked", groupRemarks(report.notChecked)),
  ...alert("NOTE", "Notes", groupRemarks(report.notes)),
];

function table(changes: readonly UnitChange[], style: DiffStyle): string[] {
  const rows = changes.map((change) => {
    const { unit, action, waits } = change;
    const { shown: entries, folded } = foldEntries(change, style);
    const what = isDestructive(change) ? `**${action}**` : action;
    const count =
      entries.length > 0 ? [`${entries.length} ${entries.length === 1 ? "difference" : "differences"}`] : [];
    return `| ${code(describeKey(unit))} | ${what}${waits ? " (waits)" : ""} | ${[...remarksOn(change).map(code), ...count, ...folded].join("<br>")} |`;
  });
  const shown = fitting(rows, TABLE_LIMIT);
  const rest = shown.length < rows.length ? [`| and ${rows.length - shown.length} more | | |`] : [];
  return ["| Unit | Action | Details |", "| --- | --- | --- |", ...shown, ...rest, ""];
}

function folded({ unit, action }: UnitChange, lines: readonly string[]): string {
  const longest = lines.reduce(
    (most, line) => Math.max(most, ...(line.match(/`+/g) ?? []).map((run) => run.length)),
    2,
  );
  const fence = "`".repeat(longest + 1);
  const summary = `<details><summary>${code(describeKey(unit))}: ${action}</summary>`;
  return [summary, "", `${fence}diff`, ...lines, fence, "", "</details>", ""].join("\n");
}

/** Small diffs are shown whole, and the large ones share the room that is left. */
function foldedDiffs(changes: readonly UnitChange[], style: DiffStyle, room: number): string[] {
  const diffs = changes
    .map((change) => ({ ...change, entries: foldEntries(change, style).shown }))
    .filter(({ entries }) => entries.length > 0)
    .map((change) => {
      const lines = change.entries.flatMap((entry) => [`@@ ${entryTitle(entry)} @@`, ...entryLines(entry, style)]);
      const printed = lines.map(printable);
      return { change, lines: printed, text: folded(change, printed) };
    });
  const shown = diffs.slice(0, Math.floor(room / SHORTEST_DIFF));
  let left = room;
  for (const [index, diff] of shown.toSorted((a, b) => size(a.text) - size(b.text)).entries()) {
    const share = left / (shown.length - index);
    const frame = size(diff.text) - size(diff.lines.join("\n")) + size(CUT);
    if (size(diff.text) > share) diff.text = folded(diff.change, [...fitting(diff.lines, share - frame), CUT]);
    left -= size(diff.text);
  }
  const rest =
    shown.length < diffs.length ? [`${diffs.length - shown.length} more diffs do not fit in a comment.`] : [];
  return [...shown.map(({ text }) => text), ...rest];
}

/** One pull-request comment. Its first line lets a workflow find the comment again. */
export function formatMarkdown(report: DiffReport, style: DiffStyle): string {
  const { stack } = report;
  // If anything has to be left out, it must not be a removal.
  const changes = report.changes.toSorted((a, b) => Number(isDestructive(b)) - Number(isDestructive(a)));
  const head = [
    `<!-- specwave diff ${stack} -->`,
    `### specwave diff of ${code(stack)}: ${summarize(report)}`,
    "",
    ...alerts(report),
  ];
  if (changes.length === 0) return head.join("\n");
  const top = [...head, ...table(changes, style)].join("\n");
  return [top, ...foldedDiffs(changes, style, LIMIT - size(top))].join("\n");
}
