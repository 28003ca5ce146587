// Shows what `up` will do, and gets consent for it.
import { type Problem, throwIfAny } from "../core/errors.ts";
import type { DiffReport, UnitChange } from "../model/change.ts";
import { describeKey } from "../model/unit.ts";
import { requireConsent } from "./ask.ts";
import type { ConsentOptions, PreviewOptions } from "./deploy-options.ts";
import { useColour } from "./operate.ts";
import { formatDiff, formatRemarks } from "./print/diff.ts";

/** All that a run would take away, in words. */
function listRemovals(changes: readonly UnitChange[]): string[] {
  return changes
    .filter(({ waits }) => !waits)
    .flatMap(({ unit, action, removals, deletions = [] }) => [
      ...deletions.map((name) => `${name} of ${describeKey(unit)}, with its data`),
      ...(action === "remove" ? [describeKey(unit)] : removals.map((part) => `${describeKey(unit)} from ${part}`)),
    ]);
}

/** Nothing is removed on `--yes` alone: a forgotten variable must not uninstall production. */
function unaskedRemovals(changes: readonly UnitChange[]): Problem[] {
  const notes = listRemovals(changes);
  if (notes.length === 0) return [];
  const keep = changes.some(({ deletions }) => deletions)
    ? "to keep an object, annotate it with helm.sh/resource-policy=keep"
    : "to leave them running, `specwave forget` them";
  return [
    {
      message: "nothing was changed, because this run would remove:",
      notes,
      hint: `if that is meant, add --prune; ${keep}`,
    },
  ];
}

export async function reviewChanges(
  report: DiffReport,
  refusals: readonly Problem[],
  options: PreviewOptions & ConsentOptions,
): Promise<void> {
  // With --json, stdout is for the result alone.
  const print = options.json ? console.error : console.log;
  const isBrief = ({ action }: UnitChange): boolean => Boolean(options.yes) && action === "remove";
  const changes = report.changes.map((change) =>
    isBrief(change) ? { ...change, entries: change.entries.filter(({ kept }) => kept) } : change,
  );
  const remarks = formatRemarks(report);
  if (changes.length > 0) print(`${formatDiff({ ...report, changes }, options, useColour())}\n`);
  else if (remarks.length > 0) print(remarks.join("\n"));
  if (changes.every(({ waits }) => waits)) return;
  throwIfAny([...refusals, ...(options.yes && !options.prune ? unaskedRemovals(report.changes) : [])]);
  if (options.yes) return;
  const removals = listRemovals(report.changes);
  const warning = removals.length > 0 ? `This REMOVES ${removals.join(", ")}.\n` : "";
  await requireConsent(`${warning}Apply these changes to ${report.stack}?`);
}
