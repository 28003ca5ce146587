// Deploys an earlier revision under the stack's lock. It renders nothing and needs no chart.

import { isDeepStrictEqual } from "node:util";
import { problemsOf, SpecwaveError } from "../core/errors.ts";
import { describeProblems } from "../core/redact.ts";
import { changeInWords, withEffects } from "../lifecycle/changes.ts";
import { maskHidden } from "../lifecycle/hidden.ts";
import { activeHolds } from "../lifecycle/holds.ts";
import { type DeployedUnit, type DesiredUnit, nameOf } from "../lifecycle/record.ts";
import { compareSnapshots } from "../lifecycle/snapshot.ts";
import type { DiffReport } from "../model/change.ts";
import { PartialFailure, type Revision } from "../model/handler.ts";
import type { RunResult, UnitResult } from "../model/run.ts";
import { keyOf } from "../model/unit.ts";
import { editAfterWork, recoverState } from "../pulumi/engine/edit.ts";
import { findDeployed, findHosts, openHandler, type StateRequest, withState } from "./deployed.ts";
import { readRevisions, requireRevisions } from "./history.ts";
import { newHold } from "./hold.ts";
import { requireOwnState } from "./ownership.ts";
import type { Run } from "./run.ts";

const CHANGED_MEANWHILE = { message: "another run changed it after the diff was made", hint: "run again" };

export interface RollbackRequest extends Omit<StateRequest, "limit"> {
  readonly name: string;
  /** A revision's number. Unset means the last good one before the current one. */
  readonly to?: number;
  /** An Ansible host pattern. Unset means all of a service's hosts. */
  readonly limit?: string;
}

export interface RollbackReport extends DiffReport {
  readonly revision: number;
}

async function previewOf(
  run: Run,
  deployed: DeployedUnit,
  to: number | undefined,
  limit?: readonly string[],
): Promise<RollbackReport> {
  const unit = keyOf(deployed.metadata);
  const { handler, context } = await openHandler(run, deployed, { limit });
  const found = await handler.previewRollback?.(deployed.state, to, context, deployed.applied ?? deployed.snapshot);
  if (!found) throw new SpecwaveError(`${nameOf(deployed)} cannot be rolled back`);
  const { revision, before, after, secrets, notChecked = [] } = found;
  const reasons = [
    `it goes back to revision ${revision}`,
    ...secrets.map((name) => `a secret goes back to its old value: ${name}`),
  ];
  const change = withEffects(
    { ...changeInWords(unit, "update", ...reasons), entries: compareSnapshots(before, after) },
    found,
  );
  return {
    stack: run.workspace.stack,
    revision,
    changes: [maskHidden(change, deployed)],
    unchanged: [],
    notChecked: notChecked.map((text) => ({ unit, text })),
  };
}

/** Shows what a rollback would change, and changes nothing. */
export function previewRollback({ limit, ...request }: RollbackRequest): Promise<RollbackReport> {
  return withState(request, async (run, state) => {
    const { deployed } = findDeployed(state, request.name);
    requireRevisions(deployed);
    return previewOf(run, deployed, request.to, await findHosts(run, deployed, limit, request));
  });
}

/** Holds the unit for as long as the stack says what was rolled back. It needs no hold if the two now agree. */
function withRollbackHold(
  run: Run,
  record: DeployedUnit,
  desired: DesiredUnit | undefined,
  revision: number,
): DeployedUnit {
  const digest = record.attempted ?? desired?.digest;
  const isAsDesired =
    digest === desired?.digest && (!desired || compareSnapshots(record.snapshot, desired.snapshot).length === 0);
  const made = isAsDesired ? [] : [{ ...newHold(run, `it was rolled back to revision ${revision}`), digest }];
  const holds = [...activeHolds(record), ...made];
  return { ...record, holds: holds.length > 0 ? holds : undefined };
}

/** How a rollback ended, and the record to keep whether or not it worked. */
interface Attempt extends Pick<UnitResult, "outcome" | "detail"> {
  readonly record: DeployedUnit;
}

/** This is only for the report, so its failure must not keep a rollback from being made or recorded. */
const tryFindLatest = async (run: Run, deployed: DeployedUnit): Promise<Revision | undefined> =>
  (await readRevisions(run, deployed).catch(() => [])).at(-1);

function failedAttempt(deployed: DeployedUnit, error: unknown): Attempt {
  const detail = describeProblems(problemsOf(error));
  if (!(error instanceof PartialFailure)) return { outcome: "failed", detail, record: deployed };
  const record: DeployedUnit = { ...deployed, state: error.state, digest: "", unfinished: "the last apply failed" };
  return { outcome: "failed", detail, record };
}

async function goBack(
  run: Run,
  deployed: DeployedUnit,
  to: number | undefined,
  limit?: readonly string[],
): Promise<Attempt> {
  const { handler, context } = await openHandler(run, deployed, { limit });
  const before = await tryFindLatest(run, deployed);
  const { state, snapshot } = await handler.rollback(
    deployed.state,
    to,
    context,
    deployed.applied ?? deployed.snapshot,
  );
  // With no digest, the next `diff` shows the way forward.
  const rolledBack = { ...deployed, state, snapshot, digest: "", applied: undefined, unfinished: undefined };
  const record = isDeepStrictEqual(state, deployed.state) ? deployed : rolledBack;
  const after = await tryFindLatest(run, record);
  if (!after) return { outcome: "done", record };
  const made = `revision ${after.number}, ${after.outcome}`;
  return { outcome: "done", record, detail: after.number === before?.number ? "it had that revision already" : made };
}

/** `review` shows the diff and gets consent, or throws. */
export function rollback(
  { limit: pattern, ...request }: RollbackRequest,
  review: (report: RollbackReport, readHistory: () => Promise<readonly Revision[]>) => Promise<void>,
): Promise<RunResult> {
  return withState(request, async (run, state) => {
    const { stack } = run.workspace;
    const { signal } = run.interruption;
    const { unit, deployed: found, desired } = findDeployed(state, request.name);
    requireRevisions(found);
    await requireOwnState(run, state, () => true);
    const limit = await findHosts(run, found, pattern, request);
    const report = await previewOf(run, found, request.to, limit);
    await review(report, () => readRevisions(run, found));

    const results: UnitResult[] = [];
    await editAfterWork(run, await recoverState(run, state), [unit], async (_unit, deployed) => {
      const start = performance.now();
      run.emit({ unit, step: "roll-back", outcome: "started" });
      const isAsShown = isDeepStrictEqual(deployed.state, found.state);
      const attempt = isAsShown
        ? goBack(run, deployed, request.to, limit)
        : Promise.reject(new SpecwaveError(CHANGED_MEANWHILE));
      const { record, outcome, detail } = await attempt.catch((error) => failedAttempt(deployed, error));
      const seconds = Math.round(performance.now() - start) / 1000;
      run.emit({ unit, step: "roll-back", outcome: outcome === "done" ? "ok" : "failed", seconds });
      results.push({ unit, action: "rollback", outcome, seconds, detail });
      return record === deployed ? record : withRollbackHold(run, record, desired, report.revision);
    }).catch((error: unknown) => {
      if (!signal.aborted || results.length === 0) throw error;
    });
    if (results.length === 0) throw new SpecwaveError(`another run has removed ${nameOf(found)}`);
    return { stack, results, unchanged: [], interrupted: signal.aborted };
  });
}
