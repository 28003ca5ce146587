import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../core/log.ts";
import { NO_TARGET } from "./alter.ts";
import { Locked, pulumi, pulumiError, tryPulumi } from "./cli.ts";
import type { Workspace } from "./workspace.ts";

const POLL_MS = 1000;

/** Who holds the stack's lock. Pulumi tells only those who try to take it, so this tries with a run that does nothing. */
export async function findLockHolders(workspace: Workspace): Promise<readonly string[]> {
  const probe = ["refresh", "--preview-only", "--skip-pending-creates", `--target=${NO_TARGET}`];
  const { code, stdout, stderr } = await tryPulumi(workspace, [...probe, "--stack", workspace.stack]);
  if (code === 0) return [];
  const error = pulumiError(workspace, stderr || stdout);
  if (error instanceof Locked) return error.holders;
  throw error;
}

export async function releaseLock(workspace: Workspace): Promise<void> {
  await pulumi(workspace, ["cancel", "--yes", "--stack", workspace.stack]);
}

async function waitUntilFree(workspace: Workspace, deadline: number): Promise<void> {
  do {
    // Two runs that try at the same moment both lose.
    await sleep(Math.max(0, Math.min(POLL_MS * (1 + Math.random()), deadline - Date.now())));
  } while (Date.now() < deadline && (await findLockHolders(workspace)).length > 0);
}

/** Makes `attempt` anew once the lock is free: the other run has changed what there is to do. */
export async function waitingForLock<T>(
  workspace: Workspace,
  seconds: number,
  attempt: (isFirst: boolean) => Promise<T>,
): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (let isFirst = true; ; isFirst = false) {
    try {
      return await attempt(isFirst);
    } catch (error) {
      if (!(error instanceof Locked) || Date.now() >= deadline) throw error;
      log.info(`waiting for the lock of ${error.holders.join(" and ")}`);
      await waitUntilFree(workspace, deadline);
    }
  }
}
