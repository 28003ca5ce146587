// Drops units or a host from the state, with their ownership stamps and package holds. What they deployed keeps running.
import { SpecwaveError } from "../core/errors.ts";
import { didYouMean } from "../core/suggest.ts";
import { selectUnits } from "../graph/select.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import { editRecords, recoverState } from "../pulumi/engine/edit.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import { deployedUnits, findDeployed, openHandler, type StateRequest, withState } from "./deployed.ts";
import { requireOwnState } from "./ownership.ts";
import type { Run } from "./run.ts";

export interface Forgotten {
  readonly stack: string;
  readonly host?: string;
  readonly forgotten: readonly UnitKey[];
}

export interface ForgetRequest extends StateRequest {
  readonly names: readonly string[];
  readonly selector?: string;
  /** Only this host is dropped, and its services stay in the state with their other hosts. */
  readonly host?: string;
  /** Shows what will be dropped and gets consent, or throws. */
  review(what: Forgotten, isProtected: (unit: UnitKey) => boolean): Promise<void>;
}

/** The services among `units` that are on a host, or have sent it files. */
async function servicesOn(run: Run, host: string, units: readonly UnitKey[], state: StackState): Promise<UnitKey[]> {
  const hosts = new Map<UnitKey, readonly string[]>();
  for (const [unit, { deployed }] of state.units) {
    if (!units.includes(unit) || deployed.metadata.kind !== "service") continue;
    hosts.set(unit, (await run.lifecycle.handlerFor(deployed.metadata)).hostNames?.(deployed.state) ?? []);
  }
  const found = [...hosts].flatMap(([unit, names]) => (names.includes(host) ? unit : []));
  if (found.length > 0) return found;
  const known = [...new Set([...hosts.values()].flat())];
  throw new SpecwaveError({ message: `no such service is on a host "${host}"`, hint: didYouMean(host, known) });
}

export function forget(request: ForgetRequest): Promise<Forgotten> {
  const { selector, host } = request;
  return withState(request, async (run, state) => {
    await requireOwnState(run, state, () => false);
    const names = request.names.map((name) => findDeployed(state, name).unit);
    const chosen = selectUnits(deployedUnits(state), { names, selector }).units.map(keyOf);
    const forgotten = host === undefined ? chosen : await servicesOn(run, host, chosen, state);
    const result = { stack: run.workspace.stack, host, forgotten };
    if (forgotten.length === 0) return result;
    await request.review(result, (unit) => state.units.get(unit)?.resource.protect === true);
    await editRecords(run, await recoverState(run, state), forgotten, async (_unit, deployed) => {
      const { handler, context } = await openHandler(run, deployed);
      const left = await handler.forget(deployed.state, host, context);
      return host === undefined ? undefined : { ...deployed, state: left };
    });
    return result;
  });
}
