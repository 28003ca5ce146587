// What Helm leaves undone around an upgrade or an uninstall.
import type { Policy } from "../../helm/commands.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { lastGood, manifestOf } from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { isMap, type KubeObject, objectKey, parseObjects, splitManifest, valueAt } from "../../kube/manifest.ts";
import { liveObjects, livePairs, ownerOf, type Pair, type Scope, tryObject } from "../../kube/objects.ts";
import { contains, HELM_POLICY, hasKeepPolicy, SHIELDED } from "./keep.ts";

/** The objects of the last good revision and of the failed ones since: all that the release may have in the cluster. */
export function touchedObjects({ namespace }: Scope, records: readonly ReleaseRecord[]): KubeObject[] {
  const first = lastGood(records)?.revision ?? 0;
  const recent = records.filter(({ revision, status }) => revision >= first && status !== "uninstalled");
  return [...new Map(recent.flatMap(manifestOf).map((object) => [objectKey(object, namespace), object])).values()];
}

/** Helm deletes what its records list, even if another release has adopted it since. Once they do not, it is safe. */
export async function disown(connection: ReleaseConnection, taken: readonly KubeObject[]): Promise<void> {
  const keys = new Set(taken.map((object) => objectKey(object, connection.namespace)));
  const isTaken = (object: KubeObject): boolean => keys.has(objectKey(object, connection.namespace));
  for (const record of await connection.store.records()) {
    const release = decodeRecord(record);
    const pieces = splitManifest(release.manifest ?? "").map((piece) => {
      const objects = parseObjects(piece);
      if (!objects.some(isTaken)) return piece;
      return objects.map((object) => (isTaken(object) ? "" : `---\n${JSON.stringify(object)}\n`)).join("");
    });
    if (pieces.join("") !== release.manifest)
      await connection.store.rewrite(record, { ...release, manifest: pieces.join("") });
  }
}

/** Takes the objects that now belong to other releases out of this one's records, and gives them. */
export async function disownTaken(
  connection: ReleaseConnection,
  records: readonly ReleaseRecord[],
): Promise<KubeObject[]> {
  const pairs = await livePairs(connection, touchedObjects(connection, records));
  const taken = pairs.filter(({ live }) => ownerOf(connection, live) === "another");
  if (taken.length > 0)
    await disown(
      connection,
      taken.map(({ written }) => written),
    );
  return taken.map(({ live }) => live);
}

/** A release's objects before and after a revision. */
export interface Change {
  readonly before: readonly KubeObject[];
  readonly after: readonly KubeObject[];
  /** These stay though no policy says so. */
  readonly spared?: readonly KubeObject[];
}

/** The live objects that a change drops, but for those that other releases have adopted. */
export interface Dropped {
  readonly doomed: readonly Pair[];
  readonly kept: readonly Pair[];
}

export async function droppedObjects(scope: Scope, { before, after, spared = [] }: Change): Promise<Dropped> {
  const keyOf = (object: KubeObject): string => objectKey(object, scope.namespace);
  const [staying, sparedKeys] = [new Set(after.map(keyOf)), new Set(spared.map(keyOf))];
  const dropped = before.filter((object) => !staying.has(keyOf(object)));
  // A cluster-wide object can be written with any namespace, or none, so only the server can tell two apart.
  const namesakes = after.filter(({ metadata }) => dropped.some((each) => each.metadata.name === metadata.name));
  const stayingUids = (await liveObjects(scope, namesakes)).map(({ metadata }) => metadata.uid);
  const pairs = (await livePairs(scope, dropped)).filter(({ live }) => {
    const { uid, deletionTimestamp } = live.metadata;
    return !stayingUids.includes(uid) && !deletionTimestamp && ownerOf(scope, live) !== "another";
  });
  const marked = pairs.filter(
    ({ written, live }) => [written, live].some(hasKeepPolicy) || sparedKeys.has(keyOf(written)),
  );
  const isKept = (pair: Pair): boolean => marked.some((each) => each === pair || contains(pair.live, each.live));
  return { doomed: pairs.filter((pair) => !isKept(pair)), kept: pairs.filter(isKept) };
}

/**
 * Helm prunes whatever lacks its own annotation in the cluster, with all its dependents. Shielded from that, an object
 * is kept, or left for `deleteLeftovers`.
 */
export async function shieldFromPruning(scope: Scope, change: Change, { deletePropagation }: Policy): Promise<void> {
  const { doomed, kept } = await droppedObjects(scope, change);
  for (const { live } of deletePropagation === "Orphan" ? [...kept, ...doomed] : kept) {
    if (live.metadata.annotations?.[HELM_POLICY] === "keep") continue;
    const isOwnPolicy = live.metadata.annotations?.[HELM_POLICY] !== undefined && hasKeepPolicy(live);
    const annotations = { [HELM_POLICY]: "keep", ...(!isOwnPolicy && { [SHIELDED]: "true" }) };
    await tryObject(scope, live, { method: "PATCH", type: "merge", body: { metadata: { annotations } } });
  }
}

/** Helm compares with one earlier revision only, so what a failed one added would stay for ever. */
export async function deleteLeftovers(scope: Scope, change: Change, { deletePropagation }: Policy): Promise<void> {
  const propagationPolicy = deletePropagation === "Orphan" ? "Orphan" : "Background";
  for (const { live } of (await droppedObjects(scope, change)).doomed) {
    if (ownerOf(scope, live) !== "this") continue;
    const preconditions = { uid: live.metadata.uid };
    await tryObject(scope, live, { method: "DELETE", body: { propagationPolicy, preconditions } });
  }
}

function keysOf(secret: KubeObject, field: string): string[] {
  const map = valueAt(secret, field);
  return isMap(map) ? Object.keys(map) : [];
}

/** The server moves `stringData` into `data`, where no apply removes a key that the chart has dropped. */
export async function dropOldSecretKeys(scope: Scope, { before, after }: Change): Promise<void> {
  for (const secret of after.filter(({ kind }) => kind === "Secret")) {
    const key = objectKey(secret, scope.namespace);
    const old = before.find((object) => objectKey(object, scope.namespace) === key);
    const kept = [...keysOf(secret, "stringData"), ...keysOf(secret, "data")];
    const dropped = old ? keysOf(old, "stringData").filter((name) => !kept.includes(name)) : [];
    if (dropped.length === 0) continue;
    const body = { data: Object.fromEntries(dropped.map((name) => [name, null])) };
    await tryObject(scope, secret, { method: "PATCH", type: "merge", body });
  }
}
