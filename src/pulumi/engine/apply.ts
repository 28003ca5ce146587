// Has Pulumi make the changes that were approved.

import type { ProgramInput } from "../../components/program-input.ts";
import type { DeployedUnit } from "../../lifecycle/record.ts";
import type { UnitChange } from "../../model/change.ts";
import { kubeChoiceOf } from "../../model/kube.ts";
import { parseUrn } from "../../model/resource.ts";
import type { RunResult, UnitResult } from "../../model/run.ts";
import type { Unit, UnitKey } from "../../model/unit.ts";
import type { ProviderEvent } from "../provider/resources.ts";
import type { Engine, EngineRequest } from "./engine.ts";
import { execute } from "./execute.ts";
import type { EngineDiff } from "./preview.ts";
import { dependentsOf, type StackState } from "./state.ts";
import type { Step } from "./steps.ts";
import { findTargets, findUnselected } from "./targets.ts";

/** What a preview or an update works on. */
export interface ProgramRun extends Pick<ProgramInput, "plan" | "build"> {
  readonly state: StackState;
  /** The units of the user's own program, where a selection has needed them. */
  readonly listed?: readonly Unit[];
  /** It is unset when the run takes the whole stack. */
  readonly selected?: readonly UnitKey[];
}

/** The request for a run of the program. Its `args` are flags, with no operation yet. */
export function programRequest({ workspace, lifecycle }: Engine, scope: ProgramRun): EngineRequest {
  const { plan, listed = [], build, state, selected } = scope;
  const { options, planDir } = lifecycle.settings;
  // Our own provider looks at the real thing as it compares. Pulumi's Kubernetes provider does so only in a refresh.
  const hasObjects = [...state.units].some(
    ([unit, { deployed }]) => deployed.metadata.engine === "kubernetes" && (selected?.includes(unit) ?? true),
  );
  return {
    args: hasObjects && !options.stateOnly ? ["--refresh"] : [],
    targets: findTargets(workspace, state, selected),
    state,
    input: {
      plan,
      planDir,
      build,
      kube: kubeChoiceOf(lifecycle.settings.kube),
      ...findUnselected([...(plan?.units ?? []), ...listed], state, selected),
    },
  };
}

/** A task ends with its command. What Pulumi's Kubernetes provider applies has no last step, and ends with the run. */
function isLast({ metadata, unit }: Step, { prepared }: EngineDiff): boolean {
  const desired = unit && prepared.get(unit)?.metadata;
  const isOwn = parseUrn(metadata.urn).unit !== undefined;
  return unit?.startsWith("task:") && desired?.engine !== "playbook"
    ? !isOwn
    : isOwn && desired?.engine !== "kubernetes";
}

export interface Application extends EngineDiff {
  readonly unchanged: readonly UnitKey[];
  /** Hosts that have left a service keep it, and stay pending. */
  readonly deferRemovals?: boolean;
}

export async function applyChanges(engine: Engine, scope: ProgramRun, diff: Application): Promise<RunResult> {
  const { prepared, others, unchanged, deferRemovals } = diff;
  const request = programRequest(engine, scope);
  const latest = new Map(prepared);
  const applied = new Map<UnitKey, DeployedUnit>();
  const onEvent = (event: ProviderEvent): void => {
    if (event.type === "prepared") latest.set(event.unit, event.prepared);
    if (event.type === "applied") applied.set(event.unit, event.deployed);
  };
  const needsOf = (unit: UnitKey): UnitKey[] =>
    ((latest.get(unit) ?? scope.state.units.get(unit)?.deployed)?.metadata.needs ?? []).map((need) => need.unit);
  const run = await execute(
    engine,
    {
      ...request,
      args: ["up", ...request.args],
      targets: request.targets && [...request.targets, ...others],
      provider: { onEvent, deferRemovals },
    },
    {
      changes: diff.changes.map((change) => ({ ...change, digest: prepared.get(change.unit)?.digest })),
      unchanged,
      removalsComeLast: true,
      isLast: (step) => isLast(step, diff),
      waitsFor: needsOf,
    },
  );

  async function withPendingWork(result: UnitResult): Promise<UnitResult> {
    const { unit, outcome } = result;
    const [desired, deployed] = [latest.get(unit), applied.get(unit)];
    if (outcome !== "done" || !desired || !deployed) return result;
    // The apply is done, and must be reported whatever becomes of this.
    const work = await engine.lifecycle
      .pendingWork({ ...engine.workspace, unit }, desired.unit, deployed)
      .catch(() => []);
    return work.length > 0 ? { ...result, outcome: "pending", detail: work.join("; ") } : result;
  }
  return { ...run, results: await Promise.all(run.results.map(withPendingWork)) };
}

/** `targets` is unset to remove the whole stack. */
export function destroy(
  engine: Engine,
  state: StackState,
  changes: readonly UnitChange[],
  targets: readonly string[] | undefined,
): Promise<RunResult> {
  return execute(
    engine,
    { args: ["destroy"], targets, state },
    {
      changes,
      unchanged: [],
      removalsComeLast: false,
      isLast: ({ metadata }) => parseUrn(metadata.urn).unit !== undefined,
      waitsFor: (unit) => dependentsOf(unit, state),
    },
  );
}
