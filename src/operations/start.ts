// Gets what `diff` and `up` start from: the plan and the state.
import type { Plan } from "../model/plan.ts";
import type { BuildOptions } from "../plan/build.ts";
import { createStack, EMPTY_STATE, type StackState, tryReadState } from "../pulumi/engine/state.ts";
import { findPlanSource, type PlanChoice } from "./plan-source.ts";
import { lockSeconds, type Run, type RunOptions, withRun } from "./run.ts";
import type { UnitChoice } from "./selection.ts";

export interface PlanRequest extends PlanChoice, UnitChoice, Omit<RunOptions, "limit" | "planDir"> {
  /** An Ansible host pattern. */
  readonly limit?: string;
  readonly showSensitiveDiffs?: boolean;
}

export interface Start {
  /** It is unset in a Pulumi project that has no stack file. */
  readonly plan: Plan | undefined;
  readonly build: BuildOptions;
  readonly state: StackState;
}

/** Builds or reads the plan while Pulumi reads the state. A stack that does not build leaves no trace in the backend. */
export async function withPlan<Result>(
  request: PlanRequest,
  work: (run: Run, start: Start) => Promise<Result>,
): Promise<Result> {
  lockSeconds(request);
  const { workspace, planDir, load } = await findPlanSource(request);
  const reading = tryReadState(workspace);
  // The plan's problems come first.
  reading.catch(() => {});
  const plan = await load();
  const limit =
    request.limit === undefined ? undefined : (await import("./limit.ts")).resolveLimit(request.limit, plan);
  const first = (await reading) ?? (await createStack(workspace));
  return withRun(workspace, { ...request, planDir, limit }, async (run, isFirstTry) => {
    const state = isFirstTry ? first : ((await tryReadState(workspace)) ?? EMPTY_STATE);
    if (plan?.uninstalled && !request.stateOnly)
      await (await import("./uninstalled.ts")).warnOfUninstalled(run, plan, state);
    return work(run, { plan, build: request.build, state });
  });
}
