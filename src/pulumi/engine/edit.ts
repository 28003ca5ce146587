// Edits units' records under the stack's lock, on any backend, with no program and no stack file. Pulumi's own
// `state` commands read before they lock, so this is a `pulumi refresh` whose reads give the edited records.
import { log } from "../../core/log.ts";
import type { DeployedUnit } from "../../lifecycle/record.ts";
import { parseUrn } from "../../model/resource.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { NO_TARGET } from "../internals.ts";
import { type Properties, readRecord, toOutputs } from "../provider/record.ts";
import { type Engine, requireSuccess, runEngine } from "./engine.ts";
import { EMPTY_STATE, pendingDigest, pendingUnits, type StackState, tryReadState } from "./state.ts";

/** Gives a unit's new record, or nothing to drop it from the state. If it throws, the record stays as it was. */
export type Edit = (unit: UnitKey, deployed: DeployedUnit) => Promise<DeployedUnit | undefined>;

/** A promise that is settled from outside. */
export function deferred<Value>(): { promise: Promise<Value>; resolve(value: Value): void } {
  let resolve: (value: Value) => void = () => {};
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** What lies beneath a dropped unit is dropped with it, and Pulumi then takes out every edge to them. */
export async function editRecords(
  engine: Engine,
  state: StackState,
  units: readonly UnitKey[],
  edit: Edit,
  flag = "--skip-pending-creates",
): Promise<void> {
  const stored = units.flatMap((unit) => state.units.get(unit) ?? []);
  const isDropped = new Map(stored.map(({ resource }) => [resource.urn, deferred<boolean>()]));
  const children = stored.flatMap(({ resource, beneath }) =>
    beneath
      .filter(({ custom, urn }) => custom && !parseUrn(urn).type.startsWith("pulumi:"))
      .map(({ urn }) => [urn, resource.urn] as const),
  );
  const owners = new Map(children);

  async function read(urn: string, outputs: Properties, inputs: Properties): Promise<Properties | undefined> {
    const { unit } = parseUrn(urn);
    if (unit === undefined) return (await isDropped.get(owners.get(urn) ?? "")?.promise) ? undefined : outputs;
    try {
      const record = await edit(unit, readRecord(outputs, inputs));
      isDropped.get(urn)?.resolve(record === undefined);
      return record && toOutputs(record);
    } finally {
      isDropped.get(urn)?.resolve(false);
    }
  }

  const packages = new Set(children.map(([urn]) => parseUrn(urn).type.replace(/:.*/, "")));
  const report = await runEngine(engine, {
    args: ["refresh", "--yes", "--skip-preview", flag],
    targets: [NO_TARGET, ...isDropped.keys(), ...owners.keys()],
    state,
    changing: units,
    reader: { packages: [...packages], read },
  });
  requireSuccess(report, engine);
}

const KILLED = "the last run was killed";

/**
 * Edits records by work on the real thing. Pulumi notes no step under way in a refresh, so the units are first marked
 * as if the run were killed. Otherwise a run that really is killed would leave a state that looks settled.
 */
export async function editAfterWork(
  engine: Engine,
  state: StackState,
  units: readonly UnitKey[],
  work: Edit,
): Promise<void> {
  const marks = new Map<UnitKey, DeployedUnit["unfinished"]>();
  await editRecords(engine, state, units, async (unit, deployed) => {
    marks.set(unit, deployed.unfinished);
    return { ...deployed, unfinished: KILLED };
  });
  await editRecords(engine, state, units, (unit, deployed) => work(unit, { ...deployed, unfinished: marks.get(unit) }));
}

const isOurs = (urn: string): boolean => urn.includes("$specwave:unit:");

/**
 * After a killed run, marks the units that it was working on, so that they are applied again even if the stack is
 * put back as it was. One that it was creating is found by the next `up`. A live run's lock stops this.
 */
export async function recoverState(engine: Engine, state: StackState): Promise<StackState> {
  if (!state.pending.some(({ urn }) => isOurs(urn))) return state;
  const units = pendingUnits(state);
  // What was pending of the user's own resources is theirs to look into.
  const flag = state.pending.every(({ urn }) => isOurs(urn)) ? "--clear-pending-creates" : "--skip-pending-creates";
  const mark: Edit = async (unit, deployed) => ({
    ...deployed,
    unfinished: KILLED,
    attempted: pendingDigest(state, unit) ?? deployed.attempted,
  });
  await editRecords(engine, state, units, mark, flag);
  if (units.length > 0) log.warn(`recovering from a run that was killed at ${units.map(describeKey).join(", ")}`);
  return (await tryReadState(engine.workspace)) ?? EMPTY_STATE;
}
