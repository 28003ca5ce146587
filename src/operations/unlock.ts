import { findLockHolders, releaseLock } from "../pulumi/engine/lock.ts";
import { findWorkspace, type StackChoice } from "./workspace.ts";

export interface UnlockRequest extends StackChoice {
  /** Names the holders and gets consent, or throws. */
  review(stack: string, holders: readonly string[]): Promise<void>;
}

export async function unlock(request: UnlockRequest): Promise<{ stack: string; wasLocked: boolean }> {
  const workspace = await findWorkspace(request);
  const holders = await findLockHolders(workspace);
  if (holders.length > 0) {
    await request.review(workspace.stack, holders);
    await releaseLock(workspace);
  }
  return { stack: workspace.stack, wasLocked: holders.length > 0 };
}
