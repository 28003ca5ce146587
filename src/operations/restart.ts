// Restarts a unit under the stack's lock, so that no rollout takes other hosts out of service meanwhile.
import { problemsOf, SpecwaveError } from "../core/errors.ts";
import { describeProblems } from "../core/redact.ts";
import { type DeployedUnit, nameOf } from "../lifecycle/record.ts";
import type { RunResult, UnitResult } from "../model/run.ts";
import { editRecords, recoverState } from "../pulumi/engine/edit.ts";
import { findDeployed, findHosts, openHandler, type StateRequest, withState } from "./deployed.ts";
import { requireOwnState } from "./ownership.ts";
import type { Run } from "./run.ts";

export interface RestartRequest extends Omit<StateRequest, "limit"> {
  readonly name: string;
  /** An Ansible host pattern. Unset means all of a service's hosts. */
  readonly limit?: string;
}

const cannotRestart = (deployed: DeployedUnit): SpecwaveError =>
  new SpecwaveError({
    message: `${nameOf(deployed)} cannot be restarted`,
    hint: "name a service, or a release that Helm deploys",
  });

async function attempt(
  run: Run,
  deployed: DeployedUnit,
  limit?: readonly string[],
): Promise<Pick<UnitResult, "outcome" | "detail">> {
  try {
    const { handler, context } = await openHandler(run, deployed, { limit });
    return { outcome: "done", detail: await handler.restart?.(deployed.state, context) };
  } catch (error) {
    return { outcome: "failed", detail: describeProblems(problemsOf(error)) };
  }
}

/** `confirm` gets consent, or throws. */
export function restart(
  { limit: pattern, ...request }: RestartRequest,
  confirm: (question: string) => Promise<void>,
): Promise<RunResult> {
  return withState(request, async (run, state) => {
    const { stack } = run.workspace;
    const { signal } = run.interruption;
    const { unit, deployed: found } = findDeployed(state, request.name);
    if (!(await run.lifecycle.handlerFor(found.metadata)).restart) throw cannotRestart(found);
    await requireOwnState(run, state, () => true);
    const limit = await findHosts(run, found, pattern, request);
    await confirm(`Restart ${nameOf(found)} of ${stack}${limit ? ` on ${limit.join(", ")}` : ""}?`);

    const results: UnitResult[] = [];
    await editRecords(run, await recoverState(run, state), [unit], async (_unit, deployed) => {
      const start = performance.now();
      run.emit({ unit, step: "restart", outcome: "started" });
      const { outcome, detail } = await attempt(run, deployed, limit);
      const seconds = Math.round(performance.now() - start) / 1000;
      run.emit({ unit, step: "restart", outcome: outcome === "done" ? "ok" : "failed", seconds });
      results.push({ unit, action: "restart", outcome, seconds, detail });
      return deployed;
    }).catch((error: unknown) => {
      if (!signal.aborted || results.length === 0) throw error;
    });
    if (results.length === 0) throw new SpecwaveError(`another run has removed ${nameOf(found)}`);
    return { stack, results, unchanged: [], interrupted: signal.aborted };
  });
}
