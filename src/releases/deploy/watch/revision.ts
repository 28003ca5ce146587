// The revision that Helm is making, as its record has it. Only that has the names and passwords that a chart made up.
import type { ReleaseConnection } from "../../../helm/connection.ts";
import { lastGood, manifestOf } from "../../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../../helm/storage/store.ts";
import { hookEvents, type KubeObject, objectsOfRelease } from "../../../kube/manifest.ts";
import { pathOf } from "../../../kube/objects.ts";

export interface RevisionUnderWay {
  /** By the path that Helm writes to. Of an object that the chart has twice, the last one counts. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** How many writes Helm makes of them all, when it applies on the server's side. */
  readonly writes: number;
  readonly hooks: readonly KubeObject[];
  /** The hooks that run once the objects are ready. */
  readonly postHooks: readonly KubeObject[];
  /** The objects of the revision before, if that went through. */
  readonly deployed: readonly KubeObject[];
  /** The revision before had the same objects, and failed. */
  readonly isRetry: boolean;
}

export async function readRevision(connection: ReleaseConnection, action: string): Promise<RevisionUnderWay> {
  const records = await connection.store.records();
  const [earlier, record] = [records.at(-2), records.at(-1)];
  const all = record ? objectsOfRelease(decodeRecord(record)) : [];
  const inRole = (wanted: string): KubeObject[] => all.flatMap(({ body, role }) => (role === wanted ? body : []));
  const objects = new Map<string, KubeObject>();
  for (const object of inRole("object"))
    objects.set(decodeURIComponent((await pathOf(connection, object)) ?? ""), object);
  const manifestText = (each?: ReleaseRecord): string | undefined => each && decodeRecord(each).manifest;
  return {
    objects,
    writes: inRole("object").length,
    hooks: inRole("hook"),
    postHooks: inRole("hook").filter((hook) => hookEvents(hook).includes(`post-${action}`)),
    deployed: earlier && earlier === lastGood(records) ? manifestOf(earlier) : [],
    isRetry: earlier?.status === "failed" && manifestText(earlier) === manifestText(record),
  };
}

/** Helm cannot say that a revision failed when it was stopped in a rollback, or had already called it deployed. */
export async function recordFailure({ store }: ReleaseConnection, after: number): Promise<void> {
  const records = await store.records();
  const latest = records.at(-1);
  if (!latest || latest.revision <= after || latest.status === "failed") return;
  const restate = (record: ReleaseRecord, changes: { status: string; description?: string }): Promise<void> => {
    const release = decodeRecord(record);
    return store.rewrite(record, { ...release, info: { ...release.info, ...changes } });
  };
  await restate(latest, { status: "failed", description: "Its objects did not become ready" });
  const good = lastGood(records.slice(0, -1));
  if (good?.status === "superseded") await restate(good, { status: "deployed" });
}
