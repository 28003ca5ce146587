import { diffLines } from "../../core/line-diff.ts";
import { printable } from "../../core/terminal.ts";
import type { Action, DiffReport, EntryChange, Remark, UnitChange } from "../../model/change.ts";
import { describeKey } from "../../model/unit.ts";

/** How much of a change to show. The names are nelmwave's. */
export interface DiffStyle {
  readonly diffContextLines: number;
  /** Whether to print the whole of what is created or removed. */
  readonly verboseDiffs: boolean;
  readonly showVerboseCrdDiffs?: boolean;
  readonly showInsignificantDiffs?: boolean;
}

const MOST_NAMES = 3;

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
  if (shown.before === shown.after)
    return [before === after ? " <a masked value changes>" : " <hidden insignificant changes>"];
  return diffLines(shown, style.diffContextLines).flatMap((hunk, index) => (index > 0 ? [" …", ...hunk] : hunk));
}

/** A new chart or app version changes these labels on every object. */
const VERSION_LABELS = /^ +"?(helm\.sh\/chart|app\.kubernetes\.io\/version)"?: .*\n/gm;

function isVersionOnly({ before, after, byHand, recreated }: EntryChange): boolean {
  if (before === undefined || after === undefined || byHand || recreated) return false;
  return before !== after && before.replace(VERSION_LABELS, "") === after.replace(VERSION_LABELS, "");
}

/** The entries worth reading, and a line that counts the rest. */
export function foldEntries({ entries }: UnitChange, style: DiffStyle): { shown: EntryChange[]; folded: string[] } {
  const shown = entries.filter((entry) => style.showInsignificantDiffs || !isVersionOnly(entry));
  const count = entries.length - shown.length;
  const words = count === 1 ? "1 object differs" : `${count} objects differ`;
  return { shown, folded: count > 0 ? [`${words} only in a version label`] : [] };
}

export function entryTitle(entry: EntryChange): string {
  const marks = [
    entry.recreated && "recreate",
    entry.byHand && (entry.before === undefined ? "deleted by hand" : "changed by hand"),
  ];
  return `${entrySign(entry)} ${entry.name}${marks.map((mark) => (mark ? ` (${mark})` : "")).join("")}`;
}

export function entrySign({ before, after, kept }: EntryChange): string {
  if (after === undefined) return kept ? "=" : "-";
  return before === undefined ? "+" : "~";
}

/** The first remark is the one line of what matters most. */
export function remarksOn({
  reasons,
  removals,
  deletions = [],
  notes = [],
  summary = [],
  waits,
}: UnitChange): string[] {
  const headline = [...deletions.map((name) => `it deletes ${name}, with its data`), ...summary].join("; ");
  const removed = removals.map((part) => `it is removed from ${part}`);
  return [headline, waits && `it waits, as ${waits}`, ...removed, ...reasons, ...notes].flatMap(
    (remark) => remark || [],
  );
}

/** The data that a run deletes. A diff and a comment lead with it. */
export const listDeletions = ({ changes }: DiffReport): string[] =>
  changes
    .filter(({ waits }) => !waits)
    .flatMap(({ unit, deletions = [] }) => deletions.map((name) => `${name} (${describeKey(unit)})`));

export function summarize({ changes, unchanged, notChecked = [] }: DiffReport): string {
  const counts = Object.keys(SIGNS).flatMap((action) => {
    const count = changes.filter((change) => change.action === action && !change.waits).length;
    return count > 0 ? `${count} to ${action}` : [];
  });
  const waiting = changes.filter(({ waits }) => waits).length;
  const unchecked = new Set(notChecked.map(({ unit }) => unit)).size;
  return [
    ...(changes.length > 0 ? counts : ["no changes"]),
    ...(waiting > 0 ? [`${waiting} waiting`] : []),
    `${unchanged.length} unchanged`,
    ...(unchecked > 0 ? [`${unchecked} not checked in full`] : []),
  ].join(", ");
}

/** The same remark on many units, such as a cluster that is out of reach, is made once. */
export function groupRemarks(remarks: readonly Remark[] = []): string[] {
  const units = new Map<string, string[]>();
  for (const { unit, text } of remarks) units.set(text, [...(units.get(text) ?? []), describeKey(unit)]);
  return [...units].map(([text, names]) => {
    const who =
      names.length > MOST_NAMES
        ? `${names.slice(0, MOST_NAMES).join(", ")} and ${names.length - MOST_NAMES} more`
        : names.join(", ");
    return `${who}: ${text}`;
  });
}

/** The lines that follow the changes. */
export function formatRemarks({ notes, notChecked, refusals = [] }: DiffReport): string[] {
  const lines = [
    ...groupRemarks(notes).map((text) => `note: ${text}`),
    ...groupRemarks(notChecked).map((text) => `not checked: ${text}`),
    ...refusals.flatMap((text) => `\`up\` would refuse: ${text}`.split("\n")),
  ];
  return lines.length > 0 ? [...lines.map(printable), ""] : [];
}

const COLOURS: Readonly<Record<string, number>> = { "+": 32, "-": 31, "~": 33, "=": 36 };

export function formatDiff(report: DiffReport, style: DiffStyle, colour: boolean): string {
  const line = (indent: string, text: string): string => {
    const code = colour && COLOURS[text.charAt(0)];
    return indent + (code ? `\x1b[${code}m${printable(text)}\x1b[0m` : printable(text));
  };
  const blocks = report.changes.map((change) => {
    const { shown, folded } = foldEntries(change, style);
    return [
      line(
        "",
        `${SIGNS[change.action]} ${describeKey(change.unit)}: ${change.action}${change.waits ? " (waits)" : ""}`,
      ),
      ...[...remarksOn(change), ...folded].map((remark) => `    ${printable(remark)}`),
      ...shown.flatMap((entry) => [
        line("  ", entryTitle(entry)),
        ...entryLines(entry, style).map((text) => line("    ", `${text.charAt(0)} ${text.slice(1)}`).trimEnd()),
      ]),
    ];
  });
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
    ...formatRemarks(report),
    `${report.stack}: ${summarize(report)}`,
  ].join("\n");
}

export function diffToJson(report: DiffReport, style: DiffStyle): object {
  const toJson = (entry: EntryChange): object => ({
    name: entry.name,
    action:
      { "+": "create", "-": "remove", "=": "keep" }[entrySign(entry)] ?? (entry.recreated ? "recreate" : "update"),
    byHand: entry.byHand,
    diff: entryLines(entry, style).join("\n"),
  });
  return { ...report, changes: report.changes.map((change) => ({ ...change, entries: change.entries.map(toJson) })) };
}
