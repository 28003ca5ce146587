import { needsApply, type Prepared } from "../lifecycle/lifecycle.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import type { UnitFacts } from "../pulumi/provider/record.ts";
import type { Session } from "./run.ts";
import type { Scope } from "./selection.ts";

/**
 * Whether Pulumi itself has a unit's edges and protection. A partial run can leave an edge out, where `down` would
 * miss it; recording it is no change to the unit.
 */
export function isRecorded(facts: UnitFacts, { units }: StackState): boolean {
  const { dependencies = [], protect = false } = units.get(keyOf(facts))?.resource ?? {};
  const needed = facts.needs.flatMap((need) => units.get(need.unit)?.resource.urn ?? []);
  return (protect || !facts.protect) && needed.every((urn) => dependencies.includes(urn));
}

async function isUnchanged(session: Session, state: StackState, prepared: Prepared | undefined): Promise<boolean> {
  const stored = prepared && state.units.get(keyOf(prepared.facts));
  if (!prepared || !stored || prepared.facts.engine === "kubernetes" || stored.resource.initErrors?.length)
    return false;
  const address = session.address(keyOf(prepared.facts));
  const difference = await session.lifecycle.compare(address, stored.deployed, prepared, prepared.unit);
  return !needsApply(difference) && !difference.graph;
}

/**
 * Whether the engine would find nothing to do, which saves starting it. This is so when the program is ours alone
 * and our provider, which has been asked already, answers for every selected unit.
 */
export async function isSettled(
  session: Session,
  state: StackState,
  scope: Scope,
  prepared: ReadonlyMap<UnitKey, Prepared>,
): Promise<boolean> {
  if (!session.workspace.inlineFolder || session.options.refresh || scope.leaving.length > 0) return false;
  const verdicts = scope.units.map((unit) => isUnchanged(session, state, prepared.get(keyOf(unit))));
  return (await Promise.all(verdicts)).every(Boolean);
}
