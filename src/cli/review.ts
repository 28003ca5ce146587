// Shows what `up` will do, and gets consent for it.
import { type Problem, throwIfAny } from "../core/errors.ts";
import type { DiffReport, UnitChange } from "../model/change.ts";
import { describeKey } from "../model/unit.ts";
import { requireConsent } from "./ask.ts";
import type { ConsentOptions, PreviewOptions } from "./deploy-options.ts";
import { useColour } from "./operate.ts";
import { formatDiff } from "./print/diff.ts";

/** All that a run would take away, in words. */
function listRemovals(changes: readonly UnitChange[]): string[] {
  return changes.flatMap(({ unit, action, removals, deletions = [] }) => [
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
  // Nobody is going to read the whole of each new unit in the log of an unattended run.
  const isBrief = ({ action }: UnitChange): boolean => Boolean(options.yes) && ["create", "remove"].includes(action);
  const changes = report.changes.map((change) =>
    isBrief(change) ? { ...change, entries: change.entries.filter(({ kept }) => kept) } : change,
  );
  print(`${formatDiff({ ...report, changes }, options, useColour())}\n`);
  throwIfAny([...refusals, ...(options.yes && !options.prune ? unaskedRemovals(report.changes) : [])]);
  if (options.yes) return;
  const removals = listRemovals(report.changes);
  const warning = removals.length > 0 ? `This REMOVES ${removals.join(", ")}.\n` : "";
  await requireConsent(`${warning}Apply these changes to ${report.stack}?`);
}
