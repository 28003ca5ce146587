import { log } from "../../core/log.ts";
import { parseUrn } from "../../model/resource.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { requireSuccess, type Session } from "../../operations/run.ts";
import type { Deployed } from "../provider/record.ts";
import { readState, type StackState } from "./state.ts";

/** Gives a unit's new record, or `undefined` to drop it from the state. If it throws, the record stays as it was. */
export type Alteration = (unit: UnitKey, deployed: Deployed) => Promise<Deployed | undefined>;

/** No resource has this URN, and Pulumi does not mind a wildcard that matches nothing. */
const NO_TARGET = "urn:pulumi:**::specwave:none:None::*";

/**
 * Rewrites units' records under the stack's lock, on any backend, with no program and no stack file.
 * It is a `pulumi refresh` in which `alter` takes the place of looking at the real thing.
 */
export async function alterUnits(
  session: Session,
  state: StackState,
  units: readonly UnitKey[],
  alter: Alteration,
  flags: readonly string[] = ["--skip-pending-creates"],
): Promise<void> {
  const report = await session.runEngine({
    args: ["refresh", "--yes", "--skip-preview", ...flags],
    targets: [NO_TARGET, ...units.flatMap((unit) => state.units.get(unit)?.resource.urn ?? [])],
    state,
    supervisor: { read: ({ unit }, deployed) => alter(unit, deployed) },
  });
  requireSuccess(report, session);
}

const isOurs = (urn: string): boolean => urn.includes("$specwave:unit:");

/** The units that a run is working on, or was when it was killed. */
export const pendingUnits = ({ pending }: StackState): UnitKey[] =>
  pending.flatMap(({ urn }) => parseUrn(urn).unit ?? []);

const markKilled = (deployed: Deployed): Deployed => ({ ...deployed, unfinished: "the last run was killed" });

/**
 * After a killed run, marks the units that it was working on, so that they are applied again even if the stack is
 * put back as it was. One that it was creating is found by the next `up`. A live run's lock stops this.
 */
export async function recoverState(session: Session, state: StackState): Promise<StackState> {
  if (!state.pending.some(({ urn }) => isOurs(urn))) return state;
  const units = pendingUnits(state);
  // What was pending of the user's own resources is theirs to look into.
  const flag = state.pending.every(({ urn }) => isOurs(urn)) ? "--clear-pending-creates" : "--skip-pending-creates";
  await alterUnits(session, state, units, async (_unit, deployed) => markKilled(deployed), [flag]);
  if (units.length > 0) log.warn(`recovering from a run that was killed at ${units.map(describeKey).join(", ")}`);
  return readState(session.workspace);
}
