// A release's revisions, as `specwave history` lists them.
import { isDeepStrictEqual } from "node:util";
import { redact } from "../../core/redact.ts";
import { actorOf, manifestOf } from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { type KubeObject, objectKey } from "../../kube/manifest.ts";
import type { HandlerContext, Revision } from "../../model/handler.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";
import { chartLabel } from "./wanted.ts";

function changedObjects(earlier: ReleaseRecord | undefined, record: ReleaseRecord, namespace: string): string[] {
  const byKey = (each?: ReleaseRecord): Map<string, KubeObject> =>
    new Map((each ? manifestOf(each) : []).map((object) => [objectKey(object, namespace), object]));
  const [before, after] = [byKey(earlier), byKey(record)];
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  return keys
    .filter((key) => !isDeepStrictEqual(before.get(key), after.get(key)))
    .sort()
    .map(redact);
}

export async function history(state: ReleaseState, context: HandlerContext): Promise<Revision[]> {
  const records = await (await reachRecorded(state, context.kube)).store.records();
  return records.map((record, index) => {
    const { info, chart } = decodeRecord(record);
    const [earlier, appVersion] = [records[index - 1], chart?.metadata?.appVersion];
    // Any other description may quote the values that a failure was about.
    const source = /^Rollback to (\d+)$/.exec(info.description ?? "")?.[1];
    // What the oldest revision changed is not known once those before it have been dropped.
    const isComparable = (earlier?.revision ?? 0) === record.revision - 1;
    return {
      number: record.revision,
      time: new Date(info.last_deployed ?? 0).toISOString(),
      ...actorOf(record),
      outcome: source ? `${record.status} (rollback to ${source})` : record.status,
      versions: chartLabel(record) + (appVersion ? ` (app ${appVersion})` : ""),
      changed: isComparable ? changedObjects(earlier, record, state.namespace) : undefined,
    };
  });
}
