import { type Problem, SpecwaveError } from "../../core/errors.ts";
import { type HandlerContext, PartialFailure, type Snapshot } from "../../model/handler.ts";
import type { HostTarget } from "./converge.ts";
import { digestOf } from "./deployment.ts";
import { differences } from "./differences.ts";
import { packagesAt } from "./entries.ts";
import { inspect } from "./inspect.ts";
import { mayChange, survey } from "./reach.ts";
import {
  entryOf,
  type HostRecord,
  isGood,
  isOnRecord,
  type RevisionEntry,
  readRecord,
  readRevision,
} from "./record.ts";
import { locate } from "./rename.ts";
import { entriesOf, highest, lastNumber, newStamp } from "./revisions.ts";
import { batchSizeOf, rollOut } from "./rollout.ts";
import { lockService, ServiceHost } from "./service-host.ts";
import { hostEntries, patchSnapshot, type ShownHost, snapshotOf } from "./snapshot.ts";
import { findTransfers } from "./stage.ts";
import { factsOf, hostAfter, hostsOf, isOurStamp, type ServiceState, stateOf } from "./state.ts";

/** Where a rollback goes, and how. */
export interface RollbackPlan {
  readonly number: number;
  /** That revision's. */
  readonly pauseSeconds: number | undefined;
  readonly records: readonly HostRecord[];
  /** The hosts that have a revision to go back to, and those of them that are not there already. */
  readonly goals: readonly HostTarget[];
  readonly changing: readonly HostTarget[];
  /** The hosts that the rollback is meant for and cannot take back. */
  readonly left: ReadonlyMap<string, Problem>;
}

export async function planRollback(
  state: ServiceState,
  to: number | undefined,
  context: HandlerContext,
): Promise<RollbackPlan> {
  const hosts = hostsOf(state).filter((host) => host.has && mayChange(host, context));
  if (hosts.length === 0 && state.hosts.some(({ has }) => has)) {
    throw new SpecwaveError(`every host of service ${state.name} is held, or left out by --limit`);
  }
  const seen = await survey(
    hosts.map((host) => ({ host: new ServiceHost(host, factsOf(state), context) })),
    context,
    ({ host }) => readOwnRecord(host, context),
  );
  const records = seen.flatMap(({ record }) => record ?? []);
  const number = to === undefined ? previousNumber(state.name, records) : checkNumber(state.name, records, to);
  const goals = (await survey(seen, context, ({ host, record }) => goalFor(host, record, number))).flat();
  const names = hosts.map(({ name }) => name).filter((name) => !goals.some(({ host }) => host.name === name));
  const left = new Map(names.map((name) => [name, leftBehind(name, number, seen)]));
  const pauseSeconds = entriesOf(records).find((entry) => entry.number === number)?.pauseSeconds;
  return { number, pauseSeconds, records, goals, changing: goals.filter((target) => !isThere(target)), left };
}

/** The snapshot in which these hosts are as shown. The other hosts stay as `applied` has them. */
export function snapshotWith(
  state: ServiceState,
  shown: readonly ShownHost[],
  applied: Snapshot,
  context: HandlerContext,
): Snapshot {
  const others = state.hosts.filter(({ name, has }) => has && !shown.some((host) => host.name === name));
  if (others.length === 0) return snapshotOf(state, shown, context);
  const keys = Object.keys(applied).filter((key) => key === "deploy" || key.startsWith("/"));
  const none = keys.map((key) => [key, undefined] as const);
  const patches = new Map(
    shown.map((host) => [host.name, new Map<string, string | undefined>([...none, ...hostEntries(host, context)])]),
  );
  return patchSnapshot(applied, patches, (_key, name) =>
    others.some((host) => host.name === name && host.has === "service"),
  );
}

/** Rolls out an earlier revision from the hosts' own copies of it, as a new revision. */
export async function rollback(
  state: ServiceState,
  to: number | undefined,
  context: HandlerContext,
  applied: Snapshot = {},
): Promise<{ state: ServiceState; snapshot: Snapshot }> {
  const known = hostsOf(state);
  const { number, pauseSeconds, records, goals, changing, left } = await planRollback(state, to, context);
  const stamp = { ...newStamp(lastNumber(records, state) + 1, "rollback", context), rollbackTo: number, pauseSeconds };
  const batchSize = batchSizeOf(state.serial, known.filter(({ has }) => has === "service").length);
  const result = await rollOut({ ...state, pauseSeconds, goals: changing, batchSize, stamp }, context);
  const problems = [...result.problems, ...left.values()];

  const hostsAfter = known.map((before) => {
    if (left.has(before.name)) {
      return {
        ...before,
        trouble: { kind: "pending" as const, detail: `it was not rolled back to revision ${number}` },
      };
    }
    const target = goals.find(({ host }) => host.name === before.name);
    const outcome = target && changing.includes(target) ? result.outcomes.get(before.name) : "deployed";
    if (!target) return before;
    return hostAfter(
      { ...before, deployment: target.deployment },
      before,
      outcome,
      context,
      result.drained.has(before.name),
    );
  });
  const revision = result.outcomes.size > 0 ? { number: stamp.number } : state.revision;
  const after = stateOf({ ...state, pauseSeconds, revision }, hostsAfter);
  if (problems.length > 0) throw new PartialFailure(problems, after);
  const shown = goals.map(({ host, deployment }) => ({ name: host.name, deployment }));
  return { state: after, snapshot: snapshotWith({ ...state, pauseSeconds }, shown, applied, context) };
}

/** A host that the rollback was meant for, and that still has the revision to get away from. */
function leftBehind(name: string, number: number, reached: readonly { readonly host: ServiceHost }[]): Problem {
  if (!reached.some(({ host }) => host.name === name)) {
    return {
      message: `${name} is unreachable, and was not rolled back`,
      hint: `once it is back, roll back to revision ${number} again`,
    };
  }
  return {
    message: `${name} has nothing as old as revision ${number}, and was not rolled back`,
    hint: "revert the change in the project, and run `specwave up`",
  };
}

export async function readOwnRecord(
  unlocated: ServiceHost,
  context: HandlerContext,
): Promise<{ host: ServiceHost; record: HostRecord | undefined }> {
  const host = await locate(unlocated);
  const record = await readRecord(host, lockService(host.service));
  if (record && !isOurStamp(record.owner, context)) throw host.error(`the service now belongs to ${record.owner}`);
  return { host, record };
}

/** What a host ran when revision `number` was the latest. A host that a revision did not change has no entry for it. */
function entryAt(record: HostRecord | undefined, number: number): RevisionEntry | undefined {
  return record?.revisions.findLast((entry) => entry.number <= number && isGood(entry));
}

/** The last revision that failed nowhere and is not the same as what is deployed. */
function previousNumber(service: string, records: readonly HostRecord[]): number {
  const current = highest(records.map((record) => record.current));
  const entries = entriesOf(records);
  const contentOf = (entry: RevisionEntry | undefined): string => digestOf([entry?.digest, entry?.versions]);
  const changes = (record: HostRecord, number: number): boolean => {
    const then = entryAt(record, number);
    return then !== undefined && contentOf(then) !== contentOf(entryOf(record, record.current));
  };
  const candidates = [...new Set(entries.map(({ number }) => number))]
    .filter((number) => number < current && entries.every((entry) => entry.number !== number || isGood(entry)))
    .filter((number) => records.some((record) => changes(record, number)));
  if (candidates.length === 0) throw new SpecwaveError(`service ${service} has no earlier revision to go back to`);
  return highest(candidates);
}

function checkNumber(service: string, records: readonly HostRecord[], number: number): number {
  const entries = entriesOf(records);
  const good = new Set(entries.filter(isGood).map((entry) => entry.number));
  if (good.has(number)) return number;
  const message = entries.some((entry) => entry.number === number)
    ? `revision ${number} of service ${service} never worked`
    : `service ${service} has no revision ${number}`;
  const choices = [...good].sort((a, b) => a - b).join(", ");
  throw new SpecwaveError({ message, hint: choices ? `it can go back to ${choices}` : undefined });
}

async function goalFor(host: ServiceHost, record: HostRecord | undefined, number: number): Promise<HostTarget[]> {
  const entry = entryAt(record, number);
  if (!entry) return [];
  const deployment = await readRevision(host, entry.number);
  const target = { host, deployment, packages: packagesAt(deployment, entry), found: await inspect(host, deployment) };
  // A revision from before a rename has the former name, which another service may have taken since.
  const taken = deployment.files.find(({ role, path }) => role !== "file" && target.found.files.get(path)?.isShared);
  if (taken) throw host.error(`revision ${entry.number} has ${taken.path}, which now belongs to another service`);
  await findTransfers(target);
  return [target];
}

function isThere({ deployment, packages, found }: HostTarget): boolean {
  return isOnRecord(found.record, deployment) && differences(deployment, packages, found).length === 0;
}
