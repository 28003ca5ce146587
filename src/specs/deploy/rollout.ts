import { type Problem, problemsOf } from "../../core/errors.ts";
import type { RunContext } from "../../hosts/host.ts";
import type { PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import type { HostTarget } from "./converge.ts";
import { type Roles, runRoles } from "./roles.ts";
import { HostUpdate, type RevisionStamp } from "./update.ts";

export interface Rollout {
  /** The hosts to change, in order. */
  readonly goals: readonly HostTarget[];
  readonly batchSize: number;
  readonly autoRollback: boolean;
  /** How long each batch must stay healthy. Unset: `FIRST_BATCH_SECONDS` for the first of several. */
  readonly stableSeconds?: number;
  readonly roles?: Roles;
  readonly stamp: RevisionStamp;
}

const FIRST_BATCH_SECONDS = 5;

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
function batchesOf({ goals, batchSize }: Rollout): HostTarget[][] {
  const members = goals.filter(({ deployment }) => isMember(deployment));
  const batches: HostTarget[][] = [];
  for (let start = 0; start < members.length; start += batchSize) batches.push(members.slice(start, start + batchSize));
  return [...batches, goals.filter(({ deployment }) => !isMember(deployment))];
}

/**
 * Updates hosts batch by batch, and after each looks again at all that are done. It stops at the first batch that
 * fails. The batches after that one are given up with it, as they have run the revision for less time than it took.
 */
export async function rollOut(rollout: Rollout, context: RunContext): Promise<RolloutResult> {
  const outcomes = new Map<string, HostOutcome>();
  const batches = batchesOf(rollout).filter((goals) => goals.length > 0);
  const begun: HostUpdate[][] = [];
  for (const batch of batches) {
    if (context.signal.aborted) return { outcomes, problems: [whereItStopped(rollout, outcomes)] };
    const stableSeconds = rollout.stableSeconds ?? defaultStableSeconds(begun.flat(), batches[begun.length + 1]);
    const updates = batch.map((target) => new HostUpdate(target, rollout.stamp));
    begun.push(updates);
    const own = await updateBatch(updates, { ...rollout, stableSeconds }, context);
    for (const { host } of batch) outcomes.set(host.name, own.length > 0 ? "failed" : "deployed");
    const { problems, failed } = own.length > 0 ? { problems: own, failed: updates } : await recheckAll(begun);
    if (problems.length === 0) continue;
    if (context.signal.aborted && own.length === 0) return { outcomes, problems: [whereItStopped(rollout, outcomes)] };

    for (const { target } of failed) outcomes.set(target.host.name, "failed");
    if (!context.signal.aborted) {
      problems.push(...(await onEach(failed, (update) => giveUp(update, rollout.autoRollback, outcomes))));
    }
    return { outcomes, problems: [...problems, whereItStopped(rollout, outcomes)] };
  }
  return { outcomes, problems: [] };
}

/** The first hosts to restart are watched for a while, if more would follow them. */
function defaultStableSeconds(done: readonly HostUpdate[], next: readonly HostTarget[] = []): number | undefined {
  const isFirst = !done.some(({ needsRestart }) => needsRestart);
  return isFirst && next.some(({ deployment }) => isMember(deployment)) ? FIRST_BATCH_SECONDS : undefined;
}

async function recheckAll(batches: readonly HostUpdate[][]): Promise<{ problems: Problem[]; failed: HostUpdate[] }> {
  const results = await Promise.all(batches.map((updates) => onEach(updates, (update) => update.recheck())));
  const first = results.findIndex((problems) => problems.length > 0);
  return { problems: results.flat(), failed: first < 0 ? [] : batches.slice(first).flat() };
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
async function updateBatch(
  updates: HostUpdate[],
  { roles, stableSeconds }: Rollout,
  context: RunContext,
): Promise<Problem[]> {
  const problems = await onEach(updates, (update) => update.prepare());
  const forRoles = updates.filter(({ needsRestart, target }) => needsRestart && target.deployment.roles.length > 0);
  if (problems.length === 0 && roles && forRoles.length > 0) {
    const hosts = forRoles.map(({ target }) => target.host);
    await runRoles(roles, hosts, context).catch((error: unknown) => problems.push(...problemsOf(error)));
  }
  return problems.length > 0 ? problems : onEach(updates, (update) => update.activate(stableSeconds));
}

async function giveUp(update: HostUpdate, restore: boolean, outcomes: Map<string, HostOutcome>): Promise<void> {
  const { host } = update.target;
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
