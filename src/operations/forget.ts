import { SpecwaveError } from "../core/errors.ts";
import { didYouMean } from "../core/suggest.ts";
import type { UnitKey } from "../model/unit.ts";
import { alterUnits, recoverState } from "../pulumi/engine/alter.ts";
import { dropResources, type StackState } from "../pulumi/engine/state.ts";
import type { Deployed } from "../pulumi/provider/record.ts";
import { hostNamesOf, openHandler } from "./deployed.ts";
import { urnsOf } from "./down.ts";
import type { Session } from "./run.ts";

/** The services among `units` that are on a host, or have sent it files. */
export function servicesOn(host: string, units: readonly UnitKey[], state: StackState): UnitKey[] {
  const candidates = [...state.units].filter(([unit]) => units.includes(unit));
  const found = candidates.filter(([, { deployed }]) => hostNamesOf(deployed).includes(host));
  if (found.length > 0) return found.map(([unit]) => unit);
  const known = new Set(candidates.flatMap(([, { deployed }]) => hostNamesOf(deployed)));
  throw new SpecwaveError({ message: `no such service is on a host "${host}"`, hint: didYouMean(host, [...known]) });
}

async function letGo(session: Session, deployed: Deployed, host?: string): Promise<unknown> {
  const { handler, context } = await openHandler(session, deployed);
  return handler.forget(deployed.state, host, context);
}

/** Drops a host from services, which stay in the state with their other hosts. */
export async function forgetHost(
  session: Session,
  found: StackState,
  units: readonly UnitKey[],
  host: string,
): Promise<void> {
  await alterUnits(session, await recoverState(session, found), units, async (_unit, deployed) => ({
    ...deployed,
    state: await letGo(session, deployed, host),
  }));
}

/** Drops units from the state, with their ownership stamps and package holds. What they deployed keeps running. */
export async function forgetUnits(session: Session, found: StackState, units: readonly UnitKey[]): Promise<void> {
  const state = await recoverState(session, found);
  // A unit with resources of other providers goes in one write with them: left alone, the next `up` would delete them.
  const families = [...state.units].filter(([unit, { beneath }]) => units.includes(unit) && beneath.length > 0);
  await alterUnits(session, state, units, async (unit, deployed) => {
    await letGo(session, deployed);
    return families.some(([parent]) => parent === unit) ? deployed : undefined;
  });
  const urns = families.flatMap(([, stored]) => urnsOf(stored));
  if (urns.length > 0) await dropResources(session.workspace, new Set(urns));
}
