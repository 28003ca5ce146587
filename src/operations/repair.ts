// Mends a stack's state, and touches nothing that is deployed.
import { tryFindRepair } from "../pulumi/engine/repair.ts";
import { requireState, type StateRequest } from "./deployed.ts";
import { claimState } from "./ownership.ts";
import { withRun } from "./run.ts";
import { findWorkspace } from "./workspace.ts";

export interface RepairRequest extends StateRequest {
  /** Also records this repository as the one that the state belongs to. */
  readonly claim?: boolean;
  /** Shows what is wrong and gets consent, or throws. */
  review(stack: string, steps: readonly string[]): Promise<void>;
}

export async function repair(request: RepairRequest): Promise<{ stack: string; wasChanged: boolean }> {
  const workspace = await findWorkspace(request);
  const { stack } = workspace;
  return withRun(workspace, request, async (run) => {
    let wasChanged = false;
    for (let found = await tryFindRepair(workspace); found; found = await tryFindRepair(workspace)) {
      await request.review(stack, found.steps);
      await found.make();
      wasChanged = true;
    }
    const state = await requireState(workspace);
    if (!request.claim) return { stack, wasChanged };
    await request.review(stack, [
      "its units become this repository's, so `up --prune` and `down` here can remove them",
    ]);
    await claimState(run, state);
    return { stack, wasChanged: true };
  });
}
