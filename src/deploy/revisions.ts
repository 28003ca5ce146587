import { isDeepStrictEqual } from "node:util";
import { formatProblem, problemsOf, SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { keyOf } from "../model/unit.ts";
import { PartialFailure, type Revision } from "../provider/handler.ts";
import { type Deployed, nameOf } from "../provider/record.ts";
import { alterUnits, recoverState } from "./alter.ts";
import { openHandler } from "./deployed.ts";
import type { RunResult, UnitResult } from "./execute.ts";
import type { Session } from "./session.ts";
import type { StackState } from "./state.ts";

export function requireRevisions(deployed: Deployed): void {
  const { kind, engine } = deployed.facts;
  if (kind !== "task" && engine !== "kubernetes") return;
  const what = kind === "task" ? "a task" : 'a release with engine "kubernetes"';
  throw new SpecwaveError({
    message: `${nameOf(deployed)} has no history and cannot be rolled back: ${what} keeps no revisions`,
    hint: "check out the commit that you want, and run `specwave up`",
  });
}

/** Oldest first, from Helm's records or the hosts'. */
export async function history(session: Session, deployed: Deployed): Promise<readonly Revision[]> {
  requireRevisions(deployed);
  const { handler, context } = await openHandler(session, deployed);
  return handler.history(deployed.state, context);
}

/** The record to keep, whether or not it worked. An empty digest has the next `diff` show the way forward. */
async function goBack(
  session: Session,
  deployed: Deployed,
  to: number | undefined,
): Promise<{ record: Deployed; failure?: unknown }> {
  const { handler, context } = await openHandler(session, deployed);
  try {
    const { state, view } = await handler.rollback(deployed.state, to, context, deployed.applied ?? deployed.view);
    // A service that is at that revision already.
    if (isDeepStrictEqual(state, deployed.state)) return { record: deployed };
    return { record: { ...deployed, state, view, digest: "", applied: undefined, unfinished: undefined } };
  } catch (failure) {
    if (!(failure instanceof PartialFailure)) return { record: deployed, failure };
    return { record: { ...deployed, state: failure.state, digest: "", unfinished: "the last apply failed" }, failure };
  }
}

async function describeLatest(session: Session, deployed: Deployed): Promise<string | undefined> {
  // The rollback is done, and must be recorded whatever becomes of this.
  const latest = (await history(session, deployed).catch(() => [])).at(-1);
  return latest && `revision ${latest.number}, ${latest.outcome}`;
}

/** Deploys an earlier revision under the stack's lock. It renders nothing and needs no chart. */
export async function rollback(
  session: Session,
  found: StackState,
  target: Deployed,
  to: number | undefined,
): Promise<RunResult> {
  const unit = keyOf(target.facts);
  const state = await recoverState(session, found);
  // Pulumi notes no step under way here. Without this mark, a killed rollback would leave a state that looks settled.
  let unfinished: Deployed["unfinished"];
  await alterUnits(session, state, [unit], async (_unit, deployed) => {
    unfinished = deployed.unfinished;
    return { ...deployed, unfinished: "the last run was killed" };
  });

  const results: UnitResult[] = [];
  await alterUnits(session, state, [unit], async (_unit, deployed) => {
    const start = performance.now();
    session.emit({ unit, step: "roll-back", outcome: "started" });
    const { record, failure } = await goBack(session, { ...deployed, unfinished }, to);
    const seconds = Math.round(performance.now() - start) / 1000;
    session.emit({ unit, step: "roll-back", outcome: failure ? "failed" : "ok", seconds });
    const detail = failure
      ? redact(problemsOf(failure).map(formatProblem).join("\n"))
      : await describeLatest(session, record);
    results.push({ unit, action: "rollback", outcome: failure ? "failed" : "done", seconds, detail });
    return record;
  }).catch((error: unknown) => {
    if (!session.signal.aborted || results.length === 0) throw error;
  });
  if (results.length === 0) throw new SpecwaveError(`another run has removed ${nameOf(target)}`);
  return { stack: session.workspace.stack, results, unchanged: [], interrupted: session.signal.aborted };
}
