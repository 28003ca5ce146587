import { isDeepStrictEqual } from "node:util";
import { formatProblem, problemsOf, SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { keyOf } from "../model/unit.ts";
import { PartialFailure, type Revision } from "../provider/handler.ts";
import { alterUnits, recoverState } from "../pulumi/engine/alter.ts";
import type { RunResult, UnitResult } from "../pulumi/engine/execute.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import { type Deployed, nameOf } from "../pulumi/provider/record.ts";
import { openHandler } from "./deployed.ts";
import type { Session } from "./run.ts";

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

/** How a rollback ended, and the record to keep whether or not it worked. */
interface Attempt extends Pick<UnitResult, "outcome" | "detail"> {
  readonly record: Deployed;
}

/** Only for the report, so its failure must not keep a rollback from being made or recorded. */
const tryFindLatest = async (session: Session, deployed: Deployed): Promise<Revision | undefined> =>
  (await history(session, deployed).catch(() => [])).at(-1);

function failedAttempt(deployed: Deployed, error: unknown): Attempt {
  const detail = redact(problemsOf(error).map(formatProblem).join("\n"));
  if (!(error instanceof PartialFailure)) return { outcome: "failed", detail, record: deployed };
  const record: Deployed = { ...deployed, state: error.state, digest: "", unfinished: "the last apply failed" };
  return { outcome: "failed", detail, record };
}

async function goBack(session: Session, deployed: Deployed, to: number | undefined): Promise<Attempt> {
  const { handler, context } = await openHandler(session, deployed);
  const before = await tryFindLatest(session, deployed);
  const { state, view } = await handler.rollback(deployed.state, to, context, deployed.applied ?? deployed.view);
  // With no digest, the next `diff` shows the way forward.
  const rolledBack = { ...deployed, state, view, digest: "", applied: undefined, unfinished: undefined };
  const record = isDeepStrictEqual(state, deployed.state) ? deployed : rolledBack;
  const after = await tryFindLatest(session, record);
  if (!after) return { outcome: "done", record };
  const made = `revision ${after.number}, ${after.outcome}`;
  return { outcome: "done", record, detail: after.number === before?.number ? "it had that revision already" : made };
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
    const unmarked = { ...deployed, unfinished };
    const { record, outcome, detail } = await goBack(session, unmarked, to).catch((error) =>
      failedAttempt(unmarked, error),
    );
    const seconds = Math.round(performance.now() - start) / 1000;
    session.emit({ unit, step: "roll-back", outcome: outcome === "done" ? "ok" : "failed", seconds });
    results.push({ unit, action: "rollback", outcome, seconds, detail });
    return record;
  }).catch((error: unknown) => {
    if (!session.signal.aborted || results.length === 0) throw error;
  });
  if (results.length === 0) throw new SpecwaveError(`another run has removed ${nameOf(target)}`);
  return { stack: session.workspace.stack, results, unchanged: [], interrupted: session.signal.aborted };
}
