// Lays what the cluster or the hosts have over a unit's record.
import type { Problem } from "../core/errors.ts";
import type { Live, Snapshot } from "../model/handler.ts";
import type { DeployedUnit } from "./record.ts";
import { compareSnapshots, wellFormed } from "./snapshot.ts";

export interface Observation extends Pick<Live<unknown>, "notChecked" | "notes"> {
  /** The record, with the snapshot of what is really there. */
  readonly deployed: DeployedUnit;
}

export function observationOf(deployed: DeployedUnit, { state, live, notChecked, notes }: Live<unknown>): Observation {
  const applied = deployed.applied ?? deployed.snapshot;
  const snapshot = wellFormed(live);
  const hasDrifted = compareSnapshots(applied, snapshot).length > 0;
  return { deployed: { ...deployed, state, snapshot, applied: hasDrifted ? applied : undefined }, notChecked, notes };
}

/** An entry that has become what the stack wants is no obstacle, as the apply then leaves it as it is. */
export function changedSinceDiff(seen: Snapshot, now: Snapshot, desired: Snapshot): Problem | undefined {
  const names = compareSnapshots(seen, now).flatMap(({ name, after }) => (after === desired[name] ? [] : name));
  if (names.length === 0) return undefined;
  return { message: `${names.join(", ")} changed after the diff was made, so nothing was applied`, hint: "run again" };
}
