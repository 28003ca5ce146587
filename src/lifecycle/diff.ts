// Finds the changes of many units at once.

import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { type Problem, problemsOf, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { plainText } from "../core/secret.ts";
import type { UnitChange } from "../model/change.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { describeKey, keyOf, type UnitKey } from "../model/unit.ts";
import type { UnitAddress } from "./context.ts";
import { UNKNOWN_MARK } from "./draft.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { nameProblems } from "./problems.ts";
import type { DeployedUnit, DesiredUnit, PreparedUnit } from "./record.ts";

/** Rendering is mostly other programs' work and waiting for hosts, so each core takes several units. */
const AT_ONCE = Math.max(16, 2 * availableParallelism());

/** What the state holds of one unit. */
export interface UnitRecords {
  readonly deployed: DeployedUnit;
  /** What the last run asked for, whether or not it came about. */
  readonly desired: DesiredUnit | undefined;
}

export interface DiffRequest extends Omit<UnitAddress, "unit"> {
  /** The selected units of the plan, each after those that it needs. */
  readonly units: readonly PlannedUnit[];
  /** The selected units that are deployed and have left the plan. */
  readonly leaving: readonly UnitKey[];
  readonly records: ReadonlyMap<UnitKey, UnitRecords>;
  /** The unselected units to which no edge leads in this run. */
  readonly leftOut?: readonly UnitKey[];
  readonly concurrency?: number;
}

export interface Diff {
  /** The plan's units come first, in its order. */
  readonly changes: readonly UnitChange[];
  /** Every unit that stays. The value is unset while the unit's values are not known. */
  readonly prepared: ReadonlyMap<UnitKey, PreparedUnit | undefined>;
}

/** A task runs again when a unit that it needs changes, so the digests of its needs count among its triggers. */
export function withNeedDigests(unit: PlannedUnit, digests: readonly (readonly [UnitKey, string])[]): PlannedUnit {
  if (unit.kind !== "task") return unit;
  const short = (digest: string): string => (digest === UNKNOWN_MARK ? digest : digest.slice(0, 8));
  const needs = digests.toSorted().map(([need, digest]) => plainText(`${describeKey(need)} at ${short(digest)}`));
  return { ...unit, triggers: [...unit.triggers, ...needs] };
}

/** Looks at the units side by side, changes nothing, and gives all their problems at once. */
export async function diffUnits(lifecycle: Lifecycle, request: DiffRequest): Promise<Diff> {
  const { project, stack, records, leftOut = [] } = request;
  const { signal } = lifecycle.settings;
  const limit = pLimit(request.concurrency || AT_ONCE);
  const prepared = new Map<UnitKey, PreparedUnit>();
  const problems = new Map<UnitKey, Problem[]>();
  const work = new Map<UnitKey, Promise<UnitChange | undefined>>();

  function start(unit: UnitKey, after: readonly unknown[], find: (at: UnitAddress) => Promise<UnitChange | undefined>) {
    const attempt = Promise.all(after).then(() =>
      limit(() => (signal.aborted ? undefined : find({ project, stack, unit }))),
    );
    const fail = (error: unknown): undefined => void problems.set(unit, nameProblems(unit, problemsOf(error)));
    work.set(unit, attempt.catch(fail));
  }

  // Reading is mostly waiting, and a host answers for all of its services at once, so every read starts now.
  for (const unit of request.units) {
    const deployed = records.get(keyOf(unit))?.deployed;
    if (deployed) lifecycle.observe({ project, stack, unit: keyOf(unit) }, deployed, unit).catch(() => {});
  }

  const digestOf = (unit: UnitKey): string => (prepared.get(unit) ?? records.get(unit)?.deployed)?.digest ?? "";
  for (const unit of request.units) {
    const needs =
      unit.kind === "task" ? unit.needs.map((need) => need.unit).filter((key) => !leftOut.includes(key)) : [];
    const after = needs.map((need) => work.get(need));
    start(keyOf(unit), after, async (address) => {
      const { desired, deployed } = records.get(address.unit) ?? {};
      const digests = needs.map((need) => [need, digestOf(need)] as const);
      const ready = await lifecycle.prepare(address, withNeedDigests(unit, digests), desired);
      prepared.set(address.unit, ready);
      return lifecycle.findChange(address, ready, deployed);
    });
  }
  await Promise.all(work.values());
  for (const unit of request.leaving) {
    const { deployed } = records.get(unit) ?? {};
    if (deployed) start(unit, [], (address) => lifecycle.findRemoval(address, deployed));
  }

  const changes = await Promise.all(work.values());
  if (signal.aborted) throw new SpecwaveError("interrupted; nothing was changed");
  throwIfAny([...work.keys()].flatMap((unit) => problems.get(unit) ?? []));
  return { changes: changes.filter((change) => change !== undefined), prepared };
}
