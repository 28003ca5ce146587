// Shows the changes, gets consent, and has Pulumi apply exactly what was shown.
import type { Problem } from "../core/errors.ts";
import type { DiffReport } from "../model/change.ts";
import { type RunResult, succeeded, type UnitResult } from "../model/run.ts";
import { type Application, applyChanges, type ProgramRun } from "../pulumi/engine/apply.ts";
import { recoverState } from "../pulumi/engine/edit.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import { isRecorded } from "../pulumi/engine/targets.ts";
import { requireState } from "./deployed.ts";
import { findChanges, findRefusals, toReport } from "./diff.ts";
import { recordRepository } from "./ownership.ts";
import type { Run } from "./run.ts";
import { select } from "./selection.ts";
import { type PlanRequest, withPlan } from "./start.ts";

export interface UpRequest extends PlanRequest {
  /** Shows the changes and gets consent, or throws. It must throw if there are refusals. */
  review(report: DiffReport, refusals: readonly Problem[]): Promise<void>;
}

const hasNothingToDo = ({ changes, prepared }: Application, state: StackState): boolean =>
  changes.length === 0 && [...prepared.values()].every((unit) => !unit || isRecorded(unit.metadata, state));

/** A host that has left a service loses it in a second pass, and only when all else has succeeded. */
async function applyWithRemovalsLast(run: Run, scope: ProgramRun, found: Application): Promise<RunResult> {
  const later = found.changes.filter(({ removals }) => removals.length > 0);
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

export function up(request: UpRequest): Promise<RunResult> {
  return withPlan(request, async (run, found) => {
    const start = { ...found, state: await recoverState(run, found.state) };
    const selection = select(start.plan, start.state, { ...request, strict: true });
    const diff = await findChanges(run, start, selection, request);
    if (diff.changes.length > 0) await request.review(await toReport(run, diff, request), findRefusals(run, diff));
    await recordRepository(run, start.state);
    if (hasNothingToDo(diff, start.state))
      return { stack: run.workspace.stack, results: [], unchanged: diff.unchanged, interrupted: false };
    return applyWithRemovalsLast(run, { ...start, selected: selection.selected }, diff);
  });
}
