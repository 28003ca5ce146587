// Removes units, each after those that need it. It goes by the state, so it works when the stack no longer builds.

import { throwIfAny } from "../core/errors.ts";
import { announceSelection, requireNeeds, type SelectionRequest, selectUnits } from "../graph/select.ts";
import { changeInWords } from "../lifecycle/changes.ts";
import { activeHolds } from "../lifecycle/holds.ts";
import { heldProblem } from "../lifecycle/refusals.ts";
import type { UnitChange } from "../model/change.ts";
import type { RunResult } from "../model/run.ts";
import { describeKey, keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { recoverState } from "../pulumi/engine/edit.ts";
import { findReferredTo, removeUnits } from "../pulumi/engine/remove.ts";
import { EMPTY_STATE, type StackState, tryReadState } from "../pulumi/engine/state.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";
import type { StateRequest } from "./deployed.ts";
import { requireOwnState } from "./ownership.ts";
import { lockSeconds, withRun } from "./run.ts";
import { findWorkspace } from "./workspace.ts";

export interface DownRequest extends StateRequest, Pick<SelectionRequest, "names" | "selector" | "includeNeeds"> {
  /** A saved plan's folder. Its labels and needs take the place of those that were deployed. */
  readonly plan?: string;
  /** Shows what will go and gets consent, or throws. */
  review(changes: readonly UnitChange[], stack: string): Promise<void>;
}

async function open({ stack, file, plan }: DownRequest): Promise<{ workspace: Workspace; planned: readonly Unit[] }> {
  if (plan === undefined) return { workspace: await findWorkspace({ stack, file }), planned: [] };
  const [{ findPlanSource }, { readPlanfile }] = await Promise.all([
    import("./plan-source.ts"),
    import("../plan/saved.ts"),
  ]);
  const { workspace } = await findPlanSource({ stack, file, plan, build: {} });
  return { workspace, planned: readPlanfile(plan).plan.units as unknown as Unit[] };
}

function deployedGraph({ units }: StackState, planned: readonly Unit[]): Unit[] {
  return [...units].map(([key, { deployed }]) => {
    const unit = planned.find((each) => keyOf(each) === key) ?? deployed.metadata;
    return { ...unit, needs: unit.needs.filter((need) => units.has(need.unit)) };
  });
}

function refuseProtected(going: readonly UnitKey[], { units }: StackState): void {
  const guarded = going.filter((unit) => units.get(unit)?.resource.protect);
  const hint = "set `protect: false` and run `up` first, or select the other units";
  throwIfAny(guarded.map((unit) => ({ message: `nothing was removed: ${describeKey(unit)} is protected`, hint })));
}

export async function down(request: DownRequest): Promise<RunResult> {
  lockSeconds(request);
  const { workspace, planned } = await open(request);
  return withRun(workspace, request, async (run) => {
    const found = (await tryReadState(workspace)) ?? EMPTY_STATE;
    await requireOwnState(run, found, () => false);
    const state = await recoverState(run, found);
    if (state.units.size === 0) return { stack: workspace.stack, results: [], unchanged: [], interrupted: false };
    const selection = selectUnits(deployedGraph(state, planned), { ...request, direction: "down" });
    if (selection.partial) announceSelection(selection);
    requireNeeds(selection);
    const going = selection.units.map(keyOf).reverse();
    refuseProtected(going, state);
    const records = going.flatMap((unit) => state.units.get(unit)?.deployed ?? []);
    throwIfAny(records.flatMap((deployed) => heldProblem(deployed, activeHolds(deployed)) ?? []));
    findReferredTo(state, going);
    const changes = going.map((unit) => changeInWords(unit, "remove"));
    await request.review(changes, workspace.stack);
    return removeUnits(run, state, changes, selection.partial);
  });
}
