// Says in words, under bare `pulumi`, what Pulumi's own diff cannot show. To Pulumi, for one, an adoption is a creation.

import { formatProblem } from "../../core/errors.ts";
import { diffLines } from "../../core/line-diff.ts";
import { maskHidden } from "../../lifecycle/hidden.ts";
import type { Lifecycle } from "../../lifecycle/lifecycle.ts";
import type { DeployedUnit } from "../../lifecycle/record.ts";
import type { EntryChange } from "../../model/change.ts";
import { describeHold } from "../../model/hold.ts";
import { printsNewEntries } from "./printed.ts";
import { isInRecord, type ProviderEvent } from "./resources.ts";

export interface Message {
  readonly text: string;
  readonly isWarning?: boolean;
}

const infos = (...texts: (string | readonly string[] | false | undefined)[]): Message[] =>
  texts.flatMap((each) => each || []).map((text) => ({ text }));
const warnings: typeof infos = (...texts) => infos(...texts).map(({ text }) => ({ text, isWarning: true }));

const linesOf = (entries: readonly EntryChange[]): string =>
  entries
    .flatMap((entry) => [entry.byHand ? `${entry.name} (changed by hand)` : entry.name, ...diffLines(entry, 1).flat()])
    .join("\n");

const maskedRecord = (stored: DeployedUnit): DeployedUnit => ({
  ...stored,
  snapshot: Object.fromEntries(maskHidden(Object.entries(stored.snapshot), stored)),
});

export function wordsFor(event: ProviderEvent, lifecycle: Lifecycle, isPreview: boolean): Message[] {
  if (event.type === "observed") {
    const { notChecked, notes } = event.observation;
    const holds = event.holds.map((hold) => `it is ${describeHold(hold)}`);
    return [...warnings(notChecked?.map((what) => `not checked: ${what}`)), ...infos(holds, notes)];
  }
  if (event.type !== "change") return [];
  const { action, entries, reasons, removals, deletions, notes, summary, notChecked, waits } = event.change;
  if (waits)
    return warnings(`its change waits, as ${waits}`, entries.length > 0 && `it would change so:\n${linesOf(entries)}`);
  const { prepared, stored } = event;
  function isPrinted(entry: EntryChange): boolean {
    if (!prepared) return false;
    if (action === "adopt") return true;
    // An update has had its preview, and does without a new file's lines.
    if (entry.before === undefined && !entry.byHand) return printsNewEntries(prepared.metadata.kind) || !isPreview;
    return isInRecord(entry, stored && maskedRecord(stored));
  }
  const unprinted = entries.filter((entry) => !isPrinted(entry));
  const adoption = entries.length === 0 ? "is adopted as it is" : `changes so:\n${linesOf(entries)}`;
  const refusal = action === "adopt" && prepared && lifecycle.adoptionProblem(prepared);
  return [
    ...warnings(
      deletions?.map((name) => `it DELETES ${name}, with its data`),
      removals.map((part) => `it is removed from ${part}`),
      notChecked?.map((what) => `not checked: ${what}`),
    ),
    ...infos(
      summary?.join("; "),
      action === "adopt" ? `it is deployed already, and ${adoption}` : reasons,
      entries.flatMap(({ name, kept }) => (kept ? `${name} is kept` : [])),
      notes,
      unprinted.length > 0 && `it changes so:\n${linesOf(unprinted)}`,
    ),
    ...warnings(refusal && formatProblem(refusal)),
  ];
}
