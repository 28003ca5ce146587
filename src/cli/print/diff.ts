import { diffLines } from "../../core/line-diff.ts";
import { printable } from "../../core/terminal.ts";
import type { Action, DiffReport, EntryChange, UnitChange } from "../../model/change.ts";
import { describeKey } from "../../model/unit.ts";

/** How much of a change to show. The names are nelmwave's. */
export interface DiffStyle {
  readonly diffContextLines: number;
  /** Whether to print the whole of what is created or removed. */
  readonly verboseDiffs: boolean;
  readonly showVerboseCrdDiffs?: boolean;
  readonly showInsignificantDiffs?: boolean;
}

const SIGNS: Readonly<Record<Action, string>> = {
  create: "+",
  adopt: "=",
  update: "~",
  remove: "-",
  rename: "=",
};

/** These follow from a chart's version, on every object. Hooks and resource policies change behaviour, so they show. */
const INSIGNIFICANT = /^ +"?helm\.sh\/chart"?: .*\n/gm;

const hide = (text: string | undefined): string | undefined => text?.replace(INSIGNIFICANT, "");

/** An entry's lines, each led by `+`, `-` or a space; a gap between them is `…`. */
export function entryLines(entry: EntryChange, style: DiffStyle): string[] {
  const { name, before, after } = entry;
  if (entry.kept) return [" <kept: it stays in the cluster>"];
  if (before === undefined || after === undefined) {
    const isLong = name.startsWith("CustomResourceDefinition/") && !style.showVerboseCrdDiffs;
    return style.verboseDiffs && !isLong ? diffLines(entry, 0).flat() : [" <hidden verbose changes>"];
  }
  const shown = style.showInsignificantDiffs ? entry : { name, before: hide(before), after: hide(after) };
  if (shown.before === shown.after) return [" <hidden insignificant changes>"];
  return diffLines(shown, style.diffContextLines).flatMap((hunk, index) => (index > 0 ? [" …", ...hunk] : hunk));
}

export function entrySign({ before, after, kept }: EntryChange): string {
  if (after === undefined) return kept ? "=" : "-";
  return before === undefined ? "+" : "~";
}

export const remarksOn = ({ reasons, removals, deletions = [], notes = [] }: UnitChange): string[] => [
  ...deletions.map((name) => `it deletes ${name}, with its data`),
  ...removals.map((part) => `it is removed from ${part}`),
  ...reasons,
  ...notes,
];

/** The data that a run deletes. A diff and a comment lead with it. */
export const listDeletions = ({ changes }: DiffReport): string[] =>
  changes.flatMap(({ unit, deletions = [] }) => deletions.map((name) => `${name} (${describeKey(unit)})`));

export function summarize({ changes, unchanged }: DiffReport): string {
  const counts = Object.keys(SIGNS).flatMap((action) => {
    const count = changes.filter((change) => change.action === action).length;
    return count > 0 ? `${count} to ${action}` : [];
  });
  return [...(counts.length > 0 ? counts : ["no changes"]), `${unchanged.length} unchanged`].join(", ");
}

const COLOURS: Readonly<Record<string, number>> = { "+": 32, "-": 31, "~": 33, "=": 36 };

export function formatDiff(report: DiffReport, style: DiffStyle, colour: boolean): string {
  const line = (indent: string, text: string): string => {
    const code = colour && COLOURS[text.charAt(0)];
    return indent + (code ? `\x1b[${code}m${printable(text)}\x1b[0m` : printable(text));
  };
  const blocks = report.changes.map((change) => [
    line("", `${SIGNS[change.action]} ${describeKey(change.unit)}: ${change.action}`),
    ...remarksOn(change).map((remark) => `    ${printable(remark)}`),
    ...change.entries.flatMap((entry) => [
      line("  ", `${entrySign(entry)} ${entry.name}`),
      ...entryLines(entry, style).map((text) => line("    ", `${text.charAt(0)} ${text.slice(1)}`).trimEnd()),
    ]),
  ]);
  const spaced = blocks.flatMap((block, index) =>
    block.length > 1 || index === blocks.length - 1 ? [...block, ""] : block,
  );
  const others = (report.others ?? []).map((urn) => line("", `+ ${urn}: create`));
  const deletions = listDeletions(report).map((name) => line("", `- DELETES DATA: ${name}`));
  return [
    ...deletions,
    ...(deletions.length > 0 ? [""] : []),
    ...others,
    ...spaced,
    `${report.stack}: ${summarize(report)}`,
  ].join("\n");
}

export function diffToJson(report: DiffReport, style: DiffStyle): object {
  const toJson = (entry: EntryChange): object => ({
    name: entry.name,
    action: { "+": "create", "-": "remove", "=": "keep" }[entrySign(entry)] ?? "update",
    diff: entryLines(entry, style).join("\n"),
  });
  return { ...report, changes: report.changes.map((change) => ({ ...change, entries: change.entries.map(toJson) })) };
}
