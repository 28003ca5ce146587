import { Unreachable } from "../../hosts/host.ts";
import type { HandlerContext, Revision } from "../../model/handler.ts";
import type { HostTarget } from "./converge.ts";
import { orUnreachable, summarize } from "./reach.ts";
import { entryOf, FOUND, type HostRecord, type RevisionEntry, readRecord } from "./record.ts";
import { mapHosts, type ServiceState } from "./state.ts";
import type { RevisionStamp } from "./update.ts";

type Records = readonly (HostRecord | undefined)[];

export const entriesOf = (records: Records): RevisionEntry[] => records.flatMap((record) => record?.revisions ?? []);

export const highest = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.max(a, b), FOUND);

/** The state has a say, since `--limit` may leave out the hosts that have the last revision. */
export function lastNumber(records: Records, state: ServiceState | undefined): number {
  return highest([state?.revision?.number ?? FOUND, ...entriesOf(records).map(({ number }) => number)]);
}

export function newStamp(number: number, rollout: string, { actor }: HandlerContext): RevisionStamp {
  return { number, time: new Date().toISOString(), user: actor.user, commit: actor.commit, rollout };
}

/** A rollout that carries on the last one, after a canary or an interruption, keeps its number. */
export function nextNumber(
  rollout: string,
  { records, changing }: { records: Records; changing: readonly HostTarget[] },
  state: ServiceState | undefined,
  context: HandlerContext,
): number {
  const last = lastNumber(records, state);
  const entries = entriesOf(records).filter(({ number }) => number === last);
  const isSameRollout =
    entries.length > 0
      ? entries.every((entry) => entry.rollout === rollout && entry.outcome !== "failed")
      : state?.revision?.rollout === context.fingerprint(rollout);
  const isNewToAll = changing.every(({ found }) => entryOf(found.record, last)?.outcome !== "deployed");
  return isSameRollout && isNewToAll ? last : last + 1;
}

const OUTCOMES = { found: "found", deployed: "deployed", failed: "failed", started: "interrupted" } as const;

/** Oldest first, gathered from the hosts' records. */
export async function history(state: ServiceState, context: HandlerContext): Promise<Revision[]> {
  const revisions = new Map<number, { host: string; entry: RevisionEntry }[]>();
  const answers = await mapHosts(state, context, async (host) => {
    return { host: host.name, record: await orUnreachable(readRecord(host)) };
  });
  for (const { host, record } of answers) {
    if (record instanceof Unreachable) {
      if (answers.every((answer) => answer.record instanceof Unreachable)) throw record;
      context.note(`${summarize(record)}; its revisions are left out`);
      continue;
    }
    for (const entry of record?.revisions ?? []) {
      revisions.set(entry.number, [...(revisions.get(entry.number) ?? []), { host, entry }]);
    }
  }
  return [...revisions].sort(([a], [b]) => a - b).flatMap(([, parts]) => revisionOf(parts, state.hosts.length));
}

function revisionOf(parts: readonly { host: string; entry: RevisionEntry }[], hostCount: number): Revision[] {
  const [first] = parts.map(({ entry }) => entry).sort((a, b) => a.time.localeCompare(b.time));
  if (!first) return [];
  const outcomes = Object.entries(OUTCOMES).flatMap(([outcome, word]) => {
    const hosts = parts.filter(({ entry }) => entry.outcome === outcome).map(({ host }) => host);
    if (hosts.length === 0) return [];
    return hosts.length === hostCount ? word : `${word} on ${hosts.join(", ")}`;
  });
  const { number, time, user, commit, rollbackTo } = first;
  const outcome = (rollbackTo === undefined ? "" : `rollback to ${rollbackTo}: `) + outcomes.join("; ");
  return [{ number, time, user, commit, outcome }];
}
