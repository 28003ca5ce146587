// What Helm leaves undone around an upgrade or an uninstall.
import type { Policy } from "./commands.ts";
import { lastGood, manifestOf } from "./history.ts";
import { liveObjects, ownerOf, type Scope, tryObject } from "./kube/objects.ts";
import { isMap, type KubeObject, objectKey, parseObjects, splitManifest, valueAt } from "./manifest.ts";
import { handFieldsToHelm } from "./manual-changes.ts";
import type { Site } from "./site.ts";
import { decodeRecord, type ReleaseRecord } from "./storage/store.ts";

/** The objects of the last good revision and of the failed ones since: all that the release may have in the cluster. */
export function touchedObjects({ namespace }: Scope, records: readonly ReleaseRecord[]): KubeObject[] {
  const first = lastGood(records)?.revision ?? 0;
  const recent = records.filter(({ revision, status }) => revision >= first && status !== "uninstalled");
  return [...new Map(recent.flatMap(manifestOf).map((object) => [objectKey(object, namespace), object])).values()];
}

/** Helm would delete an object that another release has adopted since. Once the records do not list it, it is safe. */
async function disown(site: Site, taken: readonly KubeObject[]): Promise<void> {
  const keys = new Set(taken.map((object) => objectKey(object, site.namespace)));
  const isTaken = (object: KubeObject): boolean => keys.has(objectKey(object, site.namespace));
  for (const record of await site.store.records()) {
    const release = decodeRecord(record);
    const pieces = splitManifest(release.manifest ?? "").map((piece) => {
      const objects = parseObjects(piece);
      if (!objects.some(isTaken)) return piece;
      return objects.map((object) => (isTaken(object) ? "" : `---\n${JSON.stringify(object)}\n`)).join("");
    });
    if (pieces.join("") !== release.manifest)
      await site.store.rewrite(record, { ...release, manifest: pieces.join("") });
  }
}

/** Readies the release's objects for Helm. Gives those that now belong to other releases. */
export async function prepareObjects(
  site: Site,
  records: readonly ReleaseRecord[],
  { removeManualChanges }: { readonly removeManualChanges: boolean },
): Promise<KubeObject[]> {
  const live = await liveObjects(site, touchedObjects(site, records));
  const taken = live.filter((object) => ownerOf(site, object) === "another");
  if (taken.length > 0) await disown(site, taken);
  const ours = live.filter((object) => !taken.includes(object));
  if (removeManualChanges) await Promise.all(ours.map((object) => handFieldsToHelm(site, object)));
  return taken;
}

/** A release's objects before and after a revision. */
export interface Change {
  readonly before: readonly KubeObject[];
  readonly after: readonly KubeObject[];
}

const POLICY = "helm.sh/resource-policy";
/** Says that the `keep` policy beside it is ours, and only meant for Helm. */
const SHIELDED = "specwave/shielded";

/** The live objects that a change drops, and that are the release's to delete. */
async function droppedObjects(scope: Scope, { before, after }: Change): Promise<KubeObject[]> {
  const kept = new Set(after.map((object) => objectKey(object, scope.namespace)));
  const dropped = before.filter((object) => !kept.has(objectKey(object, scope.namespace)));
  // A cluster-wide object can be written with any namespace, or none, so only the server can tell two apart.
  const namesakes = after.filter(({ metadata }) => dropped.some((each) => each.metadata.name === metadata.name));
  const keptUids = (await liveObjects(scope, namesakes)).map(({ metadata }) => metadata.uid);
  return (await liveObjects(scope, dropped)).filter((live) => {
    const { uid, annotations = {}, deletionTimestamp } = live.metadata;
    const isSpared = (annotations[POLICY] === "keep" && !annotations[SHIELDED]) || keptUids.includes(uid);
    return !isSpared && !deletionTimestamp && ownerOf(scope, live) === "this";
  });
}

/** Helm prunes an object with all its dependents. Shielded from that, it is left for `deleteLeftovers`. */
export async function shieldFromPruning(scope: Scope, change: Change): Promise<void> {
  const body = { metadata: { annotations: { [POLICY]: "keep", [SHIELDED]: "true" } } };
  for (const live of await droppedObjects(scope, change)) {
    await tryObject(scope, live, { method: "PATCH", type: "merge", body });
  }
}

/** Helm compares with one earlier revision only, so what a failed one added would stay for ever. */
export async function deleteLeftovers(scope: Scope, change: Change, { deletePropagation }: Policy): Promise<void> {
  const propagationPolicy = deletePropagation === "Orphan" ? "Orphan" : "Background";
  for (const live of await droppedObjects(scope, change)) {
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
