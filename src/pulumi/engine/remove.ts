// Removes units for `down`. Pulumi knows no optional edge, so it would refuse to destroy what a staying unit refers to.
import pLimit from "p-limit";
import { problemsOf, throwIfAny } from "../../core/errors.ts";
import { describeProblems } from "../../core/redact.ts";
import type { DeployedUnit } from "../../lifecycle/record.ts";
import type { UnitChange } from "../../model/change.ts";
import { type RunResult, succeeded, type UnitResult } from "../../model/run.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { destroy } from "./apply.ts";
import { deferred, editAfterWork } from "./edit.ts";
import type { Engine } from "./engine.ts";
import { dependentsOf, isWaiting, type StackState } from "./state.ts";
import { allUnits, urnsOf } from "./targets.ts";

/** The units among `going` that a unit which stays refers to, however indirectly. */
export function findReferredTo({ units, resources }: StackState, going: readonly UnitKey[]): UnitKey[] {
  const edges = new Set(resources.filter(isWaiting).flatMap(({ dependencies = [] }) => dependencies));
  const found: UnitKey[] = [];
  for (const [unit, stored] of [...units].reverse()) {
    if (going.includes(unit) && !urnsOf(stored).some((urn) => edges.has(urn))) continue;
    if (going.includes(unit)) found.push(unit);
    for (const { dependencies = [] } of [stored.resource, ...stored.beneath])
      for (const urn of dependencies) edges.add(urn);
  }
  const hint = "take that need out and run `up` first, or add --include-needs to remove what needs it too";
  const charts = found.filter((unit) => units.get(unit)?.deployed.metadata.engine === "kubernetes");
  const problem = (unit: UnitKey): string =>
    `nothing was removed: a unit that stays needs ${describeKey(unit)}, whose objects only Pulumi can delete`;
  throwIfAny(charts.map((unit) => ({ message: problem(unit), hint })));
  return found;
}

const skipped = (unit: UnitKey, detail: string): UnitResult => ({ unit, action: "remove", outcome: "skipped", detail });

/** Removes each unit and then drops its record, which also drops the edges to it. */
async function removeByEdit(engine: Engine, state: StackState, units: readonly UnitKey[]): Promise<UnitResult[]> {
  const { workspace, lifecycle, interruption, emit } = engine;
  const limit = pLimit(engine.concurrency || Number.POSITIVE_INFINITY);
  const ends = new Map(units.map((unit) => [unit, deferred<UnitResult>()]));

  async function remove(unit: UnitKey, deployed: DeployedUnit): Promise<UnitResult> {
    if (interruption.signal.aborted) return skipped(unit, "the run was interrupted");
    const start = performance.now();
    emit({ unit, step: "remove", outcome: "started" });
    const isRetained = state.units.get(unit)?.resource.retainOnDelete;
    const removal = isRetained ? Promise.resolve() : lifecycle.remove({ ...workspace, unit }, deployed);
    const detail = await removal.then(
      () => undefined,
      (error) => describeProblems(problemsOf(error)),
    );
    const seconds = Math.round(performance.now() - start) / 1000;
    emit({ unit, step: "remove", outcome: detail ? "failed" : "ok", seconds });
    return { unit, action: "remove", outcome: detail ? "failed" : "done", seconds, detail };
  }

  await editAfterWork(engine, state, units, async (unit, deployed) => {
    const before = await Promise.all(dependentsOf(unit, state).map((each) => ends.get(each)?.promise));
    const blocker = before.find((end) => end && end.outcome !== "done");
    const result = blocker
      ? skipped(unit, `because ${describeKey(blocker.unit)} stays`)
      : await limit(() => remove(unit, deployed));
    ends.get(unit)?.resolve(result);
    if (result.outcome === "done") return undefined;
    return result.outcome === "failed" ? { ...deployed, unfinished: "the last apply failed" } : deployed;
  }).catch((error: unknown) => {
    if (!interruption.signal.aborted) throw error;
  });
  for (const [unit, end] of ends) end.resolve(skipped(unit, "the run was interrupted"));
  return Promise.all([...ends.values()].map(({ promise }) => promise));
}

/** Removes each unit after those that need it. */
export async function removeUnits(
  engine: Engine,
  state: StackState,
  changes: readonly UnitChange[],
  isPartial: boolean,
): Promise<RunResult> {
  const going = changes.map(({ unit }) => unit);
  const referredTo = findReferredTo(state, going);
  const free = changes.filter(({ unit }) => !referredTo.includes(unit));
  const urns = free.flatMap(({ unit }) => state.units.get(unit) ?? []).flatMap(urnsOf);
  const first =
    free.length > 0
      ? await destroy(engine, state, free, isPartial ? urns : allUnits(engine.workspace, state))
      : { stack: engine.workspace.stack, results: [], unchanged: [], interrupted: false };
  const rest =
    succeeded(first) && referredTo.length > 0
      ? await removeByEdit(engine, state, referredTo)
      : referredTo.map((unit) => skipped(unit, "the run ended early"));
  return {
    ...first,
    results: [...first.results, ...rest],
    unchanged: [...state.units.keys()].filter((unit) => !going.includes(unit)),
    interrupted: engine.interruption.signal.aborted,
  };
}
