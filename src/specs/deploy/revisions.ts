import type { HandlerContext } from "../../model/handler.ts";
import type { HostTarget } from "./converge.ts";
import type { RevisionStamp } from "./entries.ts";
import { entryOf, FOUND, type HostRecord, type RevisionEntry } from "./record.ts";
import type { ServiceState } from "./state.ts";

type Records = readonly (HostRecord | undefined)[];

export const entriesOf = (records: Records): RevisionEntry[] => records.flatMap((record) => record?.revisions ?? []);

export const highest = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.max(a, b), FOUND);

/** The state has a say, since `--limit` may leave out the hosts that have the last revision. */
export function lastNumber(records: Records, state: ServiceState | undefined): number {
  return highest([state?.revision?.number ?? FOUND, ...entriesOf(records).map(({ number }) => number)]);
}

export function newStamp(number: number, rollout: string, { actor }: HandlerContext): RevisionStamp {
  return {
    number,
    time: new Date().toISOString(),
    user: actor.user,
    commit: actor.commit,
    dirty: actor.dirty || undefined,
    rollout,
  };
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
