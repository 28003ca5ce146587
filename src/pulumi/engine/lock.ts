import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../../core/log.ts";
import { Locked, pulumi, pulumiError, tryPulumi } from "./cli.ts";
import type { Workspace } from "./workspace.ts";

const POLL_MS = 1000;

const ABSENT_TARGET = "urn:pulumi:none::none::specwave:none:None::none";

/**
 * Who holds the stack's lock. Pulumi tells only those who try to take it, and its newer previews do not try.
 * So this is a refresh of a resource that is not there, which takes the lock and fails before it writes.
 */
export async function findLockHolders(workspace: Workspace): Promise<readonly string[]> {
  const probe = ["refresh", "--yes", "--skip-pending-creates", `--target=${ABSENT_TARGET}`];
  const { code, stdout, stderr } = await tryPulumi(workspace, [...probe, "--stack", workspace.stack]);
  const error = pulumiError(workspace, stderr || stdout);
  if (error instanceof Locked) return error.holders;
  if (code === 0 || stdout.includes("Previewing refresh")) return [];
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
