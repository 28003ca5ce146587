import { SpecwaveError } from "../core/errors.ts";
import { maskHidden } from "../lifecycle/hidden.ts";
import { type DeployedUnit, nameOf } from "../lifecycle/record.ts";
import type { Revision } from "../model/handler.ts";
import type { UnitKey } from "../model/unit.ts";
import { findDeployed, openHandler, type StateRequest, withState } from "./deployed.ts";
import type { Run } from "./run.ts";

export interface History {
  readonly stack: string;
  readonly unit: UnitKey;
  readonly revisions: readonly Revision[];
}

export function requireRevisions(deployed: DeployedUnit): void {
  const { kind, engine } = deployed.metadata;
  if (kind !== "task" && engine !== "kubernetes") return;
  const what = kind === "task" ? "a task" : 'a release with engine "kubernetes"';
  throw new SpecwaveError({
    message: `${nameOf(deployed)} has no history and cannot be rolled back: ${what} keeps no revisions`,
    hint: "check out the commit that you want, and run `specwave up`",
  });
}

/** Reads Helm's records or the hosts'. The oldest revision comes first. */
export async function readRevisions(run: Run, deployed: DeployedUnit): Promise<readonly Revision[]> {
  requireRevisions(deployed);
  const { handler, context } = await openHandler(run, deployed);
  return maskHidden(await handler.history(deployed.state, context), deployed);
}

export function history(request: StateRequest & { readonly name: string }): Promise<History> {
  return withState(request, async (run, state) => {
    const { unit, deployed } = findDeployed(state, request.name);
    return { stack: run.workspace.stack, unit, revisions: await readRevisions(run, deployed) };
  });
}
