// Holds a unit, so that no run changes, repairs or removes it, and ends such a hold.
import { SpecwaveError } from "../core/errors.ts";
import { findActor } from "../lifecycle/context.ts";
import { nameOf } from "../lifecycle/record.ts";
import type { Hold } from "../model/hold.ts";
import type { UnitKey } from "../model/unit.ts";
import { editRecords, recoverState } from "../pulumi/engine/edit.ts";
import { findDeployed, findHosts, type StateRequest, withState } from "./deployed.ts";
import { requireOwnState } from "./ownership.ts";
import type { Run } from "./run.ts";

export interface HoldResult {
  readonly stack: string;
  readonly unit: UnitKey;
  /** The hold that was made, or those that were ended. */
  readonly holds: readonly Hold[];
}

export const newHold = ({ workspace }: Run, reason: string): Hold => ({
  user: findActor(workspace.root).user,
  reason,
  time: new Date().toISOString(),
});

export interface HoldRequest extends StateRequest {
  readonly name: string;
  readonly reason: string;
  /** An Ansible host pattern. Unset means the whole unit. */
  readonly hosts?: string;
}

export function hold(request: HoldRequest): Promise<HoldResult> {
  return withState(request, async (run, state) => {
    const { unit, deployed } = findDeployed(state, request.name);
    if (deployed.metadata.engine === "kubernetes") {
      const message = `${nameOf(deployed)} cannot be held, as Pulumi's Kubernetes provider applies its objects`;
      throw new SpecwaveError({ message, hint: "leave it out of a run with a selection instead" });
    }
    await requireOwnState(run, state, () => true);
    const made = { ...newHold(run, request.reason), hosts: await findHosts(run, deployed, request.hosts, request) };
    const isReplaced = ({ hosts, digest }: Hold): boolean =>
      digest === undefined && String(hosts) === String(made.hosts);
    await editRecords(run, await recoverState(run, state), [unit], async (_unit, record) => ({
      ...record,
      holds: [...(record.holds ?? []).filter((each) => !isReplaced(each)), made],
    }));
    return { stack: run.workspace.stack, unit, holds: [made] };
  });
}

export function unhold(request: StateRequest & { readonly name: string }): Promise<HoldResult> {
  return withState(request, async (run, state) => {
    const { unit, deployed } = findDeployed(state, request.name);
    const { holds = [] } = deployed;
    await requireOwnState(run, state, () => true);
    if (holds.length > 0)
      await editRecords(run, await recoverState(run, state), [unit], async (_unit, record) => ({
        ...record,
        holds: undefined,
      }));
    return { stack: run.workspace.stack, unit, holds };
  });
}
