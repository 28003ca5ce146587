// Brings a release that was cut short to a state from which Helm will go on.
import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../core/errors.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { isPending, latestIsOurs, ownershipOf } from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import type { HandlerContext } from "../../model/handler.ts";

const LONGEST_WAIT_SECONDS = 30;

/** We hold the stack's lock, so an operation that this stack began is over. Anyone else's may still be running. */
function isAbandoned(records: readonly ReleaseRecord[], { owner }: HandlerContext): boolean {
  return latestIsOurs(records) && ["unit", "stack"].includes(ownershipOf(records, owner));
}

function refuseBusy({ name, namespace }: ReleaseConnection, record: ReleaseRecord): never {
  const since = decodeRecord(record).info.last_deployed?.replace(/\.\d+/, "");
  throw new SpecwaveError({
    message: `revision ${record.revision} of ${name} in ${namespace} is ${record.status} since ${since}, and this stack did not begin it`,
    hint: "wait for that operation to end; if it is dead, `specwave up --adopt` takes the release over",
  });
}

/** The release's records, with none pending. A pending revision is marked failed, which touches no object. */
export async function settledRecords(
  connection: ReleaseConnection,
  timeoutSeconds: number | undefined,
  context: HandlerContext,
): Promise<ReleaseRecord[]> {
  const deadline = Date.now() + Math.min(timeoutSeconds || LONGEST_WAIT_SECONDS, LONGEST_WAIT_SECONDS) * 1000;
  for (let looks = 0; ; looks++) {
    const records = await connection.store.records();
    const latest = records.at(-1);
    if (!latest || !isPending(latest)) return records;
    const detail = `revision ${latest.revision} is ${latest.status}`;
    if (!isAbandoned(records, context)) {
      if (looks === 0) context.event({ step: "wait", outcome: "started", detail });
      if (context.signal.aborted) refuseBusy(connection, latest);
      if (Date.now() < deadline) {
        await sleep(500);
        continue;
      }
      if (!context.options.adopt) refuseBusy(connection, latest);
    }
    const release = decodeRecord(latest);
    const info = { ...release.info, status: "failed", description: `Interrupted while ${latest.status}` };
    await connection.store.rewrite(latest, { ...release, info });
    context.event({ step: "recover", outcome: "ok", detail });
    return connection.store.records();
  }
}
