import { type Problem, problemsOf } from "../core/errors.ts";
import type { PlannedService } from "../model/service.ts";
import type { Goal } from "./converge.ts";
import { isMember } from "./deployment.ts";
import type { RunContext } from "./host.ts";
import { type Roles, runRoles } from "./roles.ts";
import { HostUpdate, type RevisionStamp } from "./update.ts";

export interface Rollout {
  /** The hosts to change, in order. */
  readonly goals: readonly Goal[];
  readonly batchSize: number;
  readonly autoRollback: boolean;
  readonly roles?: Roles;
  readonly stamp: RevisionStamp;
}

/** `restored`: the host is back on its last good revision. A host that has no outcome was not touched. */
export type HostOutcome = "deployed" | "failed" | "restored";

export interface RolloutResult {
  readonly outcomes: ReadonlyMap<string, HostOutcome>;
  readonly problems: readonly Problem[];
}

/** A share is rounded down, as Ansible does it, but is never less than one host. */
export function batchSizeOf(serial: PlannedService["serial"], hostCount: number): number {
  const size = typeof serial === "number" ? serial : Math.floor((Number.parseFloat(serial) * hostCount) / 100);
  return Math.max(size, 1);
}

/** The hosts that only receive files go last and all at once, so that nothing points at a service before it is up. */
function batchesOf({ goals, batchSize }: Rollout): Goal[][] {
  const members = goals.filter(({ deployment }) => isMember(deployment));
  const batches: Goal[][] = [];
  for (let start = 0; start < members.length; start += batchSize) batches.push(members.slice(start, start + batchSize));
  return [...batches, goals.filter(({ deployment }) => !isMember(deployment))];
}

/** Updates hosts batch by batch, and stops at the first batch that fails. */
export async function rollOut(rollout: Rollout, context: RunContext): Promise<RolloutResult> {
  const outcomes = new Map<string, HostOutcome>();
  for (const batch of batchesOf(rollout).filter((goals) => goals.length > 0)) {
    if (context.signal.aborted) return { outcomes, problems: [whereItStopped(rollout, outcomes)] };
    const updates = batch.map((goal) => new HostUpdate(goal, rollout.stamp));
    const problems = await updateBatch(updates, rollout.roles, context);
    for (const { host } of batch) outcomes.set(host.name, problems.length > 0 ? "failed" : "deployed");
    if (problems.length === 0) continue;

    if (!context.signal.aborted) {
      problems.push(...(await onEach(updates, (update) => giveUp(update, rollout.autoRollback, outcomes))));
    }
    return { outcomes, problems: [...problems, whereItStopped(rollout, outcomes)] };
  }
  return { outcomes, problems: [] };
}

const FATES = new Map<HostOutcome | undefined, string>([
  ["deployed", "updated"],
  ["restored", "back on the last good revision"],
  ["failed", "left as it stands"],
  [undefined, "not touched"],
]);

function whereItStopped({ goals }: Rollout, outcomes: ReadonlyMap<string, HostOutcome>): Problem {
  const notes = [...FATES].flatMap(([outcome, fate]) => {
    const names = goals.map(({ host }) => host.name).filter((name) => outcomes.get(name) === outcome);
    return names.length > 0 ? `${fate}: ${names.join(", ")}` : [];
  });
  return { message: "the rollout stopped", notes };
}

/** No host of a batch restarts until all of them are ready to. */
async function updateBatch(updates: HostUpdate[], roles: Roles | undefined, context: RunContext): Promise<Problem[]> {
  const problems = await onEach(updates, (update) => update.prepare());
  const forRoles = updates.filter(({ needsRestart, goal }) => needsRestart && goal.deployment.roles.length > 0);
  if (problems.length === 0 && roles && forRoles.length > 0) {
    const hosts = forRoles.map(({ goal }) => goal.host);
    await runRoles(roles, hosts, context).catch((error: unknown) => problems.push(...problemsOf(error)));
  }
  return problems.length > 0 ? problems : onEach(updates, (update) => update.activate());
}

async function giveUp(update: HostUpdate, restore: boolean, outcomes: Map<string, HostOutcome>): Promise<void> {
  const { host } = update.goal;
  try {
    const outcome = await update.fail(restore);
    if (outcome === "untouched") outcomes.delete(host.name);
    else outcomes.set(host.name, outcome);
  } catch (error) {
    const notes = problemsOf(error).flatMap(({ message, notes = [] }) => [message, ...notes]);
    const message = restore ? "its last good revision could not be restored" : "the failure could not be recorded";
    throw host.error(message, { notes, hint: "mend the cause and run `specwave up` again" });
  }
}

/** Does the same work for all items at once, waits for every one, and gives the problems. */
export async function onEach<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<Problem[]> {
  const results = await Promise.allSettled(items.map(work));
  return results.flatMap((result) => (result.status === "rejected" ? problemsOf(result.reason) : []));
}
