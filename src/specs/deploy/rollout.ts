import pLimit from "p-limit";
import { type Problem, problemsOf } from "../../core/errors.ts";
import { type RunContext, timeStep } from "../../hosts/host.ts";
import type { PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import type { HostTarget } from "./converge.ts";
import type { RevisionStamp } from "./entries.ts";
import { pause } from "./probe.ts";
import { isHostFailure, onEach, summarize } from "./reach.ts";
import { isLeftDrained } from "./record.ts";
import type { Roles } from "./roles.ts";
import { stage } from "./stage.ts";
import { tidy } from "./tidy.ts";
import { HostUpdate } from "./update.ts";

export interface Rollout {
  /** The hosts to change, in order. */
  readonly goals: readonly HostTarget[];
  readonly batchSize: number;
  readonly autoRollback: boolean;
  /** How long each batch must stay healthy. Unset: `FIRST_BATCH_SECONDS` for the first of several. */
  readonly stableSeconds?: number;
  readonly pauseSeconds?: number;
  readonly roles?: Roles;
  readonly stamp: RevisionStamp;
}

const FIRST_BATCH_SECONDS = 5;
const TRANSFERS_AT_ONCE = 8;

/** `restored`: the host is back on its last good revision. A host that has no outcome was not touched. */
export type HostOutcome = "deployed" | "failed" | "restored";

export interface RolloutResult {
  readonly outcomes: ReadonlyMap<string, HostOutcome>;
  readonly problems: readonly Problem[];
  /** The hosts that are out of service, but for those that were stopped on purpose and without a failure. */
  readonly drained: ReadonlySet<string>;
}

/** A share is rounded down, as Ansible does it, but is never less than one host. */
export function batchSizeOf(serial: PlannedService["serial"], hostCount: number): number {
  const size = typeof serial === "number" ? serial : Math.floor((Number.parseFloat(serial) * hostCount) / 100);
  return Math.max(size, 1);
}

export function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

/** Hosts that are out of service go first and those that will be go last, so that as many as possible are serving. */
export function turnOf({ deployment, found }: HostTarget): number {
  if (deployment.stopped) return 1;
  return found.record?.drained ? -1 : 0;
}

/** The hosts that only receive files go last and all at once, so that nothing points at a service before it is up. */
function batchesOf(updates: readonly HostUpdate[], batchSize: number): HostUpdate[][] {
  const members = updates.filter(({ target }) => isMember(target.deployment));
  const others = updates.filter((update) => !members.includes(update));
  members.sort((a, b) => turnOf(a.target) - turnOf(b.target));
  return [...inBatches(members, batchSize), ...(others.length > 0 ? [others] : [])];
}

/** The first hosts to restart are watched for a while, if more would follow them. */
export const stableSecondsFor = (
  { stableSeconds }: Pick<Rollout, "stableSeconds">,
  isFirstOfSeveral: boolean,
): number | undefined => stableSeconds ?? (isFirstOfSeveral ? FIRST_BATCH_SECONDS : undefined);

export const pauseBetweenBatches = (context: RunContext, seconds: number): Promise<void> =>
  timeStep(context, { step: "pause" }, () => pause(context, seconds));

/** Every host gets the artifact before the first is changed. Then they are updated, and what is too old is deleted. */
export async function rollOut(rollout: Rollout, context: RunContext): Promise<RolloutResult> {
  const staged = new Map<HostTarget, HostTarget>();
  const inTurn = pLimit(TRANSFERS_AT_ONCE);
  const unready = await onEach(rollout.goals, (goal) => inTurn(async () => staged.set(goal, await stage(goal))));
  const updates = rollout.goals.map((goal) => new HostUpdate(staged.get(goal) ?? goal, rollout.stamp));
  const outcomes = new Map<string, HostOutcome>();
  const problems = unready.length > 0 ? unready : await updateAll(updates, rollout, outcomes, context);
  await Promise.all(updates.map(tryTidy));
  const isDrained = ({ keeper: { record, host } }: HostUpdate): boolean =>
    outcomes.get(host.name) === "failed" ? record?.drained !== undefined : isLeftDrained(record);
  const drained = new Set(updates.filter(isDrained).map(({ target }) => target.host.name));
  const isCutShort = problems.length > 0 || outcomes.size < updates.length;
  return { outcomes, drained, problems: isCutShort ? [...problems, whereItStopped(rollout, outcomes, drained)] : [] };
}

/** The rollout is over by now, so a failure here is only a warning. */
async function tryTidy({ keeper, target: { host, deployment } }: HostUpdate): Promise<void> {
  try {
    await tidy(keeper, deployment);
  } catch (error) {
    if (isHostFailure(error, host.context)) host.context.note(`${summarize(error)}; its old releases stay for now`);
    else if (!host.context.signal.aborted) throw error;
  }
}

/**
 * Updates hosts batch by batch, and after each looks again at all that are done. It stops at the first batch that
 * fails. The batches after that one are given up with it, as they have run the revision for less time than it took.
 */
async function updateAll(
  updates: readonly HostUpdate[],
  rollout: Rollout,
  outcomes: Map<string, HostOutcome>,
  context: RunContext,
): Promise<Problem[]> {
  const batches = batchesOf(updates, rollout.batchSize);
  for (const [index, batch] of batches.entries()) {
    if (context.signal.aborted) return [];
    const isFollowed = batches[index + 1]?.some(({ target }) => isMember(target.deployment)) ?? false;
    const isFirst = !batches.slice(0, index).some((done) => done.some(({ isAtRisk }) => isAtRisk));
    const stableSeconds = stableSecondsFor(rollout, isFirst && isFollowed);
    const own = await updateBatch(batch, { ...rollout, stableSeconds }, context);
    for (const { target } of batch) outcomes.set(target.host.name, own.problems.length > 0 ? "failed" : "deployed");
    if (own.problems.length === 0 && rollout.pauseSeconds && isFollowed && batch.some(({ isAtRisk }) => isAtRisk))
      await pauseBetweenBatches(context, rollout.pauseSeconds);
    const { problems, failed } =
      own.problems.length > 0 ? { ...own, failed: batch } : await recheckAll(batches.slice(0, index + 1));
    if (problems.length === 0) continue;
    if (context.signal.aborted && own.problems.length === 0) return [{ message: "interrupted" }];

    for (const { target } of failed) outcomes.set(target.host.name, "failed");
    if (context.signal.aborted) return problems;
    // Files that fail their check would break the service at its next start, whoever makes that.
    const restores = rollout.autoRollback || own.hasFailedCheck === true;
    return [...problems, ...(await onEach(failed, (update) => giveUp(update, restores, outcomes)))];
  }
  return [];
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

export function whereItStopped(
  { goals }: Pick<Rollout, "goals">,
  outcomes: ReadonlyMap<string, HostOutcome>,
  drained: ReadonlySet<string>,
  fates: ReadonlyMap<HostOutcome | undefined, string> = FATES,
): Problem {
  const notes = [...fates].flatMap(([outcome, fate]) => {
    const names = goals.map(({ host }) => host.name).filter((name) => outcomes.get(name) === outcome);
    return names.length > 0 ? `${fate}: ${names.join(", ")}` : [];
  });
  if (drained.size === 0) return { message: "the rollout stopped", notes };
  const hint = "`specwave up` undrains a host once it is healthy";
  return { message: "the rollout stopped", notes: [...notes, `still drained: ${[...drained].join(", ")}`], hint };
}

/** No host of a batch restarts until all of them are ready to. */
async function updateBatch(
  updates: HostUpdate[],
  { roles, stableSeconds }: Rollout,
  context: RunContext,
): Promise<{ problems: Problem[]; hasFailedCheck?: boolean }> {
  const problems = await onEach(updates, (update) => update.prepare());
  const forRoles = updates.filter(({ needsRestart, target }) => needsRestart && target.deployment.roles.length > 0);
  if (problems.length === 0 && roles && forRoles.length > 0) {
    const hosts = forRoles.map(({ target }) => target.host);
    const { runRoles } = await import("./roles.ts");
    await runRoles(roles, hosts, context).catch((error: unknown) => problems.push(...problemsOf(error)));
  }
  if (problems.length > 0) return { problems };
  const unfit = await onEach(updates, (update) => update.check());
  if (unfit.length > 0) return { problems: unfit, hasFailedCheck: true };
  return { problems: await onEach(updates, (update) => update.activate(stableSeconds)) };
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
