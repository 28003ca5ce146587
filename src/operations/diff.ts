// Finds what `up` would do, and changes nothing.

import { formatProblem, type Problem, throwIfAny } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { redact } from "../core/redact.ts";
import { changeInWords } from "../lifecycle/changes.ts";
import { type Diff, diffUnits } from "../lifecycle/diff.ts";
import { type DiffReport, isDestructive, type UnitChange } from "../model/change.ts";
import { PLATFORM_TYPE } from "../model/resource.ts";
import { describeKey, keyOf } from "../model/unit.ts";
import { type Application, programRequest } from "../pulumi/engine/apply.ts";
import { tryFindWorkBeneath } from "../pulumi/engine/beneath.ts";
import { type EngineDiff, preview } from "../pulumi/engine/preview.ts";
import { pendingUnits, type StackState } from "../pulumi/engine/state.ts";
import { findUnselected } from "../pulumi/engine/targets.ts";
import { findNotes, findRefusals, withHolds } from "./findings.ts";
import { requireOwnState } from "./ownership.ts";
import { revealChanges } from "./reveal.ts";
import type { Run } from "./run.ts";
import { type Selection, select } from "./selection.ts";
import { type PlanRequest, type Start, withPlan } from "./start.ts";

function protectedRemovals({ leaving }: Selection, state: StackState): Problem[] {
  return leaving
    .filter((unit) => state.units.get(unit)?.resource.protect)
    .map((unit) => ({
      message: `${describeKey(unit)} has left the stack, but it is protected`,
      hint: "put it back with `protect: false` and run `up`, then remove it; or `specwave forget` it to leave it running",
    }));
}

/** Why the lifecycle cannot know the changes by itself, if it cannot. */
function tryReasonToPreview({ workspace }: Run, { units, leaving }: Selection, state: StackState): string | undefined {
  if (!workspace.inlineFolder) return "the project has a program of its own";
  if (units.some((unit) => unit.kind === "release" && unit.engine === "kubernetes"))
    return 'a release has engine "kubernetes"';
  const stored = [...units.map(keyOf), ...leaving].flatMap((unit) => state.units.get(unit)?.resource ?? []);
  const isStock = ({ parent = "", retainOnDelete }: (typeof stored)[number]): boolean =>
    parent.endsWith(`::${PLATFORM_TYPE}::platform`) && !retainOnDelete;
  return stored.every(isStock) ? undefined : "another program deployed some of the units";
}

function changesBeneath({ workspace }: Run, { changes, prepared }: Diff, state: StackState): UnitChange[] {
  const changed = new Set(changes.map(({ unit }) => unit));
  return [...prepared].flatMap(([unit, desired]) => {
    const stored = state.units.get(unit);
    const reason = desired && stored && !changed.has(unit) && tryFindWorkBeneath(stored, desired, workspace);
    return reason ? changeInWords(unit, "update", reason) : [];
  });
}

async function askLifecycleOrPulumi(
  run: Run,
  start: Start,
  selection: Selection,
  includeNeeds: boolean,
): Promise<EngineDiff> {
  const { workspace, lifecycle, concurrency } = run;
  const { plan, state } = start;
  const reason = tryReasonToPreview(run, selection, state);
  log.debug(
    reason ? `asking \`pulumi preview\` too, as ${reason}` : "the program is the stock one, so it runs in this process",
  );
  const { leftOut } = findUnselected(plan?.units ?? [], state, selection.selected);
  // Pulumi checks one resource at a time, so even before its preview the plan's units are rendered here, side by side.
  const units = reason ? selection.units.filter(({ kind }) => kind !== "task") : selection.units;
  const leaving = reason ? [] : selection.leaving;
  const request = { ...workspace, units, leaving, records: state.units, leftOut, concurrency };
  const found = await run.interruption.during(() => diffUnits(lifecycle, request));
  if (reason) return preview(run, programRequest(run, { ...start, ...selection }), includeNeeds);
  return { ...found, changes: [...found.changes, ...changesBeneath(run, found, state)], others: [] };
}

/** The plan's units come first, in its order, and then those that leave. */
function inOrder(changes: readonly UnitChange[], { units }: Selection): UnitChange[] {
  const places = new Map(units.map((unit, index) => [keyOf(unit), index]));
  const place = ({ unit }: UnitChange): number => places.get(unit) ?? units.length;
  return changes.toSorted((a, b) => place(a) - place(b));
}

function warnOfUnregistered({ units }: Selection, { prepared }: Diff): void {
  const missing = units.map(keyOf).filter((unit) => !prepared.has(unit));
  if (missing.length === 0) return;
  const names = missing.map(describeKey).join(", ");
  log.warn(`the program of Pulumi.yaml does not deploy ${names}; \`new Platform("platform")\` in it would`);
}

export async function findChanges(
  run: Run,
  start: Start,
  selection: Selection,
  request: PlanRequest,
): Promise<Application> {
  const { plan, state } = start;
  const planned = new Set(plan?.units.map(keyOf));
  const isStock = run.workspace.inlineFolder !== undefined;
  if (isStock) {
    await requireOwnState(run, state, (unit) => planned.has(unit));
    throwIfAny(protectedRemovals(selection, state));
  }
  const leaving = new Set(selection.leaving);
  const staying = [...planned, ...[...state.units.keys()].filter((unit) => !leaving.has(unit))];
  run.lifecycle.declare({ units: staying, unmatched: plan?.unmatched });
  for (const unit of pendingUnits(state)) run.lifecycle.killed.add(unit);

  const found = await askLifecycleOrPulumi(run, start, selection, request.includeNeeds ?? false);
  warnOfUnregistered(selection, found);
  const changes = inOrder(await withHolds(run, start, found), selection);
  const losing = new Set(changes.filter(isDestructive).map(({ unit }) => unit));
  // Only now is it known which units a program of the user's own keeps.
  if (!isStock) await requireOwnState(run, state, (unit) => !losing.has(unit));
  const changed = new Set(changes.map(({ unit }) => unit));
  return { ...found, changes, unchanged: [...found.prepared.keys()].filter((unit) => !changed.has(unit)).sort() };
}

/** The changes as a person reads them, and why `up` would refuse them besides what they remove. */
export async function toReport(
  run: Run,
  { state }: Start,
  found: Application,
  request: PlanRequest,
): Promise<{ report: DiffReport; refusals: readonly Problem[] }> {
  const [refusals, { changes, notChecked, notes }] = await Promise.all([
    findRefusals(run, state, found),
    findNotes(run, state, {
      ...found,
      changes: request.showSensitiveDiffs ? await revealChanges(run, found) : found.changes,
    }),
  ]);
  const report = {
    stack: run.workspace.stack,
    changes,
    unchanged: found.unchanged,
    others: found.others,
    ...(notChecked.length > 0 && { notChecked }),
    ...(notes.length > 0 && { notes }),
  };
  return { report, refusals };
}

export function diff(request: PlanRequest): Promise<DiffReport> {
  return withPlan(request, async (run, start) => {
    if (start.state.pending.length > 0) log.warn("another run is under way, or was killed");
    const found = await findChanges(run, start, select(start, request), request);
    const { report, refusals } = await toReport(run, start, found, request);
    return refusals.length > 0 ? { ...report, refusals: refusals.map((each) => redact(formatProblem(each))) } : report;
  });
}
