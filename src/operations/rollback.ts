// Deploys an earlier revision under the stack's lock. It renders nothing and needs no chart.
import { isDeepStrictEqual } from "node:util";
import { formatProblem, problemsOf, SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { type DeployedUnit, nameOf } from "../lifecycle/record.ts";
import { PartialFailure, type Revision } from "../model/handler.ts";
import type { RunResult, UnitResult } from "../model/run.ts";
import type { UnitKey } from "../model/unit.ts";
import { editAfterWork, recoverState } from "../pulumi/engine/edit.ts";
import { findDeployed, openHandler, type StateRequest, withState } from "./deployed.ts";
import { readRevisions, requireRevisions } from "./history.ts";
import { requireOwnState } from "./ownership.ts";
import type { Run } from "./run.ts";

export interface RollbackRequest extends StateRequest {
  readonly name: string;
  /** A revision's number. Unset means the last good one before the current one. */
  readonly to?: number;
  /** Gets consent, or throws. */
  review(stack: string, unit: UnitKey, readHistory: () => Promise<readonly Revision[]>): Promise<void>;
}

/** How a rollback ended, and the record to keep whether or not it worked. */
interface Attempt extends Pick<UnitResult, "outcome" | "detail"> {
  readonly record: DeployedUnit;
}

/** This is only for the report, so its failure must not keep a rollback from being made or recorded. */
const tryFindLatest = async (run: Run, deployed: DeployedUnit): Promise<Revision | undefined> =>
  (await readRevisions(run, deployed).catch(() => [])).at(-1);

function failedAttempt(deployed: DeployedUnit, error: unknown): Attempt {
  const detail = redact(problemsOf(error).map(formatProblem).join("\n"));
  if (!(error instanceof PartialFailure)) return { outcome: "failed", detail, record: deployed };
  const record: DeployedUnit = { ...deployed, state: error.state, digest: "", unfinished: "the last apply failed" };
  return { outcome: "failed", detail, record };
}

async function goBack(run: Run, deployed: DeployedUnit, to: number | undefined): Promise<Attempt> {
  const { handler, context } = await openHandler(run, deployed);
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

export function rollback(request: RollbackRequest): Promise<RunResult> {
  return withState(request, async (run, state) => {
    const { stack } = run.workspace;
    const { signal } = run.interruption;
    const { unit, deployed: found } = findDeployed(state, request.name);
    requireRevisions(found);
    await requireOwnState(run, state, () => true);
    await request.review(stack, unit, () => readRevisions(run, found));

    const results: UnitResult[] = [];
    await editAfterWork(run, await recoverState(run, state), [unit], async (_unit, deployed) => {
      const start = performance.now();
      run.emit({ unit, step: "roll-back", outcome: "started" });
      const attempt = goBack(run, deployed, request.to);
      const { record, outcome, detail } = await attempt.catch((error) => failedAttempt(deployed, error));
      const seconds = Math.round(performance.now() - start) / 1000;
      run.emit({ unit, step: "roll-back", outcome: outcome === "done" ? "ok" : "failed", seconds });
      results.push({ unit, action: "rollback", outcome, seconds, detail });
      return record;
    }).catch((error: unknown) => {
      if (!signal.aborted || results.length === 0) throw error;
    });
    if (results.length === 0) throw new SpecwaveError(`another run has removed ${nameOf(found)}`);
    return { stack, results, unchanged: [], interrupted: signal.aborted };
  });
}
