import { SpecwaveError } from "../core/errors.ts";
import { findUnit } from "../graph/select.ts";
import { type AnyHandler, handlerFor } from "../lifecycle/handlers.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import type { HandlerContext } from "../provider/handler.ts";
import type { ServiceState } from "../provider/service/state.ts";
import { type StackState, type StoredUnit, tryReadState } from "../pulumi/engine/state.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";
import type { Deployed, UnitFacts } from "../pulumi/provider/record.ts";
import type { Session } from "./run.ts";

// What the commands that go by the state alone share.

/** An absent stack is more often the wrong backend than an empty one, so it is no success. */
export async function requireState(workspace: Workspace): Promise<StackState> {
  const state = await tryReadState(workspace);
  if (state) return state;
  throw new SpecwaveError({
    message: `there is no state for the stack ${workspace.stack} of the project ${workspace.project}`,
    hint: "if it was deployed from elsewhere, set PULUMI_BACKEND_URL as it was set there",
  });
}

export const deployedUnits = ({ units }: StackState): UnitFacts[] =>
  [...units.values()].map(({ deployed }) => deployed.facts);

/** The deployed unit that a user means by `name`. */
export function findDeployed(state: StackState, name: string): StoredUnit & { readonly unit: UnitKey } {
  const units = [...state.units.values()].map((stored) => ({ ...stored, ...stored.deployed.facts }));
  const found = findUnit(units, name, "nothing is deployed as");
  return { ...found, unit: keyOf(found) };
}

export function hostNamesOf({ facts, state }: Deployed): string[] {
  return facts.kind === "service" ? (state as ServiceState).hosts.map(({ name }) => name) : [];
}

export async function openHandler(
  session: Session,
  { facts, key }: Deployed,
): Promise<{ handler: AnyHandler; context: HandlerContext }> {
  return { handler: await handlerFor(facts), context: session.lifecycle.context(session.address(keyOf(facts)), key) };
}
