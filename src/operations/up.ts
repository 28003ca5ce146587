// Shows the changes, gets consent, and has Pulumi apply exactly what was shown.
import { canonicalJson } from "../core/data.ts";
import type { Problem } from "../core/errors.ts";
import type { DiffReport } from "../model/change.ts";
import { type RunResult, succeeded, type UnitResult } from "../model/run.ts";
import { type Application, applyChanges, type ProgramRun } from "../pulumi/engine/apply.ts";
import { editRecords, recoverState } from "../pulumi/engine/edit.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import { isRecorded } from "../pulumi/engine/targets.ts";
import { requireState } from "./deployed.ts";
import { findChanges, toReport } from "./diff.ts";
import { recordRepository } from "./ownership.ts";
import type { Run } from "./run.ts";
import { type Selection, select } from "./selection.ts";
import { type PlanRequest, type Start, withPlan } from "./start.ts";

export interface UpRequest extends PlanRequest {
  /** Shows the diff and gets consent for its changes, if it has any, or throws. It must throw if there are refusals. */
  review(report: DiffReport, refusals: readonly Problem[]): Promise<void>;
}

const isWhollyRecorded = ({ prepared }: Application, state: StackState): boolean =>
  [...prepared].every(([key, unit]) => {
    // New credentials, and arguments that deploy the same, are no change, but later runs need them.
    const { cluster, args } = state.units.get(key)?.desired ?? {};
    const isSame = canonicalJson([cluster, args]) === canonicalJson([unit?.cluster, unit?.args]);
    return !unit || (isSame && isRecorded(unit.metadata, state));
  });

/** A host that has left a service loses it in a second pass, and only when all else has succeeded. */
async function applyWithRemovalsLast(run: Run, scope: ProgramRun, found: Application): Promise<RunResult> {
  // Pulumi deletes a renamed service's old record last anyway, and a second pass would not find it.
  const later = found.changes.filter(({ action, removals }) => action !== "rename" && removals.length > 0);
  const deferRemovals = later.length > 0 && found.changes.length > 1;
  const first = await applyChanges(run, scope, { ...found, deferRemovals });
  if (!deferRemovals || !succeeded(first)) return first;

  const selected = later.map(({ unit }) => unit);
  const state = await requireState(run.workspace);
  const second = await applyChanges(run, { ...scope, state, selected }, { ...found, changes: later, others: [] });
  const merge = (result: UnitResult): UnitResult => {
    const last = second.results.find(({ unit }) => unit === result.unit);
    return last ? { ...last, seconds: (result.seconds ?? 0) + (last.seconds ?? 0) } : result;
  };
  return { ...second, results: first.results.map(merge) };
}

/** A run that only removes writes no record, so one that stays takes note of the commit. */
async function recordCommit(run: Run, state: StackState, { changes, unchanged }: Application): Promise<void> {
  const [witness] = unchanged;
  const { commit } = await run.lifecycle.provenance(undefined);
  if (!witness || !commit || !changes.every(({ action }) => action === "remove")) return;
  await editRecords(run, state, [witness], async (_unit, deployed) => ({ ...deployed, commit }));
}

/** Applies all but the changes that wait for a hold, which Pulumi is not given as targets. */
async function apply(run: Run, start: Start, { selected, leaving }: Selection, found: Application): Promise<RunResult> {
  const waiting = found.changes.filter(({ waits }) => waits);
  const due = { ...found, changes: found.changes.filter(({ waits }) => !waits) };
  const held = waiting.map(({ unit, action, waits }): UnitResult => ({ unit, action, outcome: "held", detail: waits }));
  await recordRepository(run, start.state);
  if (due.changes.length === 0 && (held.length > 0 || isWhollyRecorded(due, start.state)))
    return { stack: run.workspace.stack, results: held, unchanged: found.unchanged, interrupted: false };

  if (due.changes.length > 0) await recordCommit(run, start.state, due);
  const all = [...new Set([...found.prepared.keys(), ...leaving])];
  const targeted = held.length > 0 ? all.filter((key) => !held.some(({ unit }) => unit === key)) : selected;
  const result = await applyWithRemovalsLast(run, { ...start, selected: targeted }, due);
  return { ...result, results: [...result.results, ...held] };
}

export function up(request: UpRequest): Promise<RunResult> {
  return withPlan(request, async (run, found) => {
    const start = { ...found, state: await recoverState(run, found.state) };
    const selection = select(start, { ...request, strict: true });
    const diff = await findChanges(run, start, selection, request);
    const { report, refusals } = await toReport(run, start, diff, request);
    await request.review(report, refusals);
    return apply(run, start, selection, diff);
  });
}
