// Gets what `diff` and `up` start from: the plan and the state.

import type { Plan } from "../model/plan.ts";
import type { Unit } from "../model/unit.ts";
import type { BuildOptions } from "../plan/build.ts";
import { listUnits } from "../pulumi/engine/listing.ts";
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
  /** It is unset where only the program can build it: there is no stack file, or the stack reads inputs. */
  readonly plan: Plan | undefined;
  /** The units of the user's own program. They are asked for only when a selection needs them. */
  readonly listed?: readonly Unit[];
  readonly build: BuildOptions;
  readonly state: StackState;
}

async function findLimit(
  { limit }: PlanRequest,
  known: Pick<Plan, "groups"> | undefined,
): Promise<string[] | undefined> {
  return limit === undefined ? undefined : (await import("./limit.ts")).resolveLimit(limit, known ?? { groups: {} });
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
  const isOwn = workspace.inlineFolder === undefined;
  const { names = [], selector, limit: pattern } = request;
  // Which release a flag means is known only once a program of the user's own has listed them all.
  const flags = isOwn && !planDir ? (request.build.set ?? []) : [];
  const unset = flags.length > 0 ? { ...request.build, set: [] } : request.build;
  const loaded = { plan: await load(unset), build: unset };
  const early = isOwn ? undefined : await findLimit(request, loaded.plan);
  const first = (await reading) ?? (await createStack(workspace));
  const namesUnits = names.length + flags.length > 0 || selector !== undefined || pattern !== undefined;
  const listing =
    isOwn && namesUnits
      ? await withRun(workspace, { ...request, planDir, limit: undefined }, (run) =>
          listUnits(run, { ...loaded, state: first }),
        )
      : undefined;
  const settings = flags.length > 0 && (await import("../plan/overrides.ts")).resolveFlags(flags, listing?.units ?? []);
  const build = settings ? { ...unset, settings } : unset;
  const plan = settings ? await load(build) : loaded.plan;
  const limit = early ?? (await findLimit(request, listing));
  return withRun(workspace, { ...request, planDir, limit }, async (run, isFirstTry) => {
    const state = isFirstTry ? first : ((await tryReadState(workspace)) ?? EMPTY_STATE);
    if (plan?.uninstalled && !request.stateOnly)
      await (await import("./uninstalled.ts")).warnOfUninstalled(run, plan, state);
    return work(run, { plan, build, listed: listing?.units, state });
  });
}
