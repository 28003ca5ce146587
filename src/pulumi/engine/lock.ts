import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../../core/log.ts";
import { ABSENT_TARGET, MESSAGES } from "../internals.ts";
import { Locked, pulumi, pulumiError, tryPulumi } from "./cli.ts";
import { readLocalLocks } from "./local-state.ts";
import { configFlags } from "./stack-config.ts";
import type { Workspace } from "./workspace.ts";

const POLL_MS = 1000;

/** Who holds the stack's lock. Pulumi tells only those who try to take it, and its newer previews do not try. */
export async function findLockHolders(workspace: Workspace): Promise<readonly string[]> {
  const local = readLocalLocks(workspace);
  if (local) return local.map(({ holder }) => holder);
  const probe = ["refresh", "--yes", "--skip-pending-creates", `--target=${ABSENT_TARGET}`];
  const { code, stdout, stderr } = await tryPulumi(workspace, [
    ...probe,
    ...configFlags(workspace),
    "--stack",
    workspace.fullName,
  ]);
  const error = pulumiError(workspace, stderr || stdout);
  if (error instanceof Locked) return error.holders;
  if (code === 0 || MESSAGES.lockWasTaken.test(stdout)) return [];
  throw error;
}

export async function releaseLock(workspace: Workspace): Promise<void> {
  const local = readLocalLocks(workspace);
  if (!local) await pulumi(workspace, ["cancel", "--yes", "--stack", workspace.fullName]);
  for (const { path } of local ?? []) rmSync(path, { force: true });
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
