// Finds the data that a revision would delete.

import { type KubeObject, listAt, type ManifestObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { liveObjects, livePairs, namespacePath, ownerOf, type Scope } from "../../kube/objects.ts";
import { isChangedByOthers, isWithin } from "./crds.ts";
import { keysAddedByHand } from "./manual-changes.ts";
import type { Dropped } from "./prune.ts";

export const holdsData = ({ kind }: KubeObject): boolean =>
  /^(CustomResourceDefinition|Namespace|PersistentVolume(Claim)?)$/.test(kind);

const retentionOf = (set: KubeObject, when: "whenDeleted" | "whenScaled"): unknown =>
  set.kind === "StatefulSet" && valueAt(set, "spec", "persistentVolumeClaimRetentionPolicy", when);

/** The claims of a StatefulSet's pods, but for those of the first `replicas`. */
async function claimsOf(scope: Scope, set: KubeObject, replicas: number): Promise<KubeObject[]> {
  const path = `${namespacePath(set.metadata.namespace || scope.namespace)}/persistentvolumeclaims`;
  const { items } = await scope.client.call<{ items: KubeObject[] }>(path);
  const templates = listAt(set, "spec", "volumeClaimTemplates").map((each) => valueAt(each, "metadata", "name"));
  const first = Number(valueAt(set, "spec", "ordinals", "start") ?? 0);
  const lost = items.filter(({ metadata }) => {
    const [, stem, ordinal] = /^(.*)-(\d+)$/.exec(metadata.name) ?? [];
    const staysInUse = Number(ordinal) >= first && Number(ordinal) < first + replicas;
    return !staysInUse && templates.some((template) => stem === `${template}-${set.metadata.name}`);
  });
  return lost.map((claim) => ({ ...claim, kind: "PersistentVolumeClaim" }));
}

/** Kubernetes deletes these claims itself, when a StatefulSet asks for that. */
async function claimsOfSets(
  scope: Scope,
  doomed: readonly KubeObject[],
  after: readonly KubeObject[],
): Promise<KubeObject[]> {
  const deleted = doomed.filter((set) => retentionOf(set, "whenDeleted") === "Delete");
  const scaled = after.filter((set) => retentionOf(set, "whenScaled") === "Delete");
  const found = await Promise.all([
    ...deleted.map((set) => claimsOf(scope, set, 0)),
    ...scaled.map((set) => claimsOf(scope, set, Number(valueAt(set, "spec", "replicas") ?? Infinity))),
  ]);
  return found.flat();
}

/** Helm deletes a hook's object before or after it runs the hook, whatever its resource policy, unless it is a CRD. */
function isDeletedAsHook({ body, role }: ManifestObject, action: Revising["action"]): boolean {
  if (role !== "hook" || !holdsData(body) || body.kind === "CustomResourceDefinition") return false;
  return new RegExp(`(pre|post)-${action}`, "i").test(body.metadata.annotations?.["helm.sh/hook"] ?? "");
}

/** Helm applies a CRD among the templates like any other object, and what its schema loses, every object of it loses. */
async function narrowedCrds(scope: Scope, objects: readonly ManifestObject[]): Promise<KubeObject[]> {
  const crds = objects.filter(({ body, role }) => role !== "crd" && body.kind === "CustomResourceDefinition");
  const pairs = await livePairs(
    scope,
    crds.map(({ body }) => body),
  );
  const isTheirs = (live: KubeObject): boolean => isChangedByOthers(live) || ownerOf(scope, live) === "another";
  return pairs.filter(({ written, live }) => isTheirs(live) && !isWithin(live, written)).map(({ live }) => live);
}

export interface Revising {
  readonly action: "install" | "upgrade" | "rollback";
  /** The new revision's objects and hooks. */
  readonly objects: readonly ManifestObject[];
  readonly doomed: Dropped["doomed"];
}

/** Names what would be lost, in clear. */
export async function findDataLoss(scope: Scope, { action, objects, doomed }: Revising): Promise<string[]> {
  const hooks = objects.filter((object) => isDeletedAsHook(object, action)).map(({ body }) => body);
  const [remade, claims, narrowed] = await Promise.all([
    liveObjects(scope, hooks),
    claimsOfSets(
      scope,
      doomed.map(({ live }) => live),
      objects.map(({ body }) => body),
    ),
    narrowedCrds(scope, objects),
  ]);
  const deleted = doomed.filter((pair) => holdsData(pair.live) || keysAddedByHand(pair).length > 0);
  const keyOf = (object: KubeObject): string => objectKey(object, scope.namespace);
  return [
    ...new Set([...deleted.map(({ live }) => live), ...remade, ...claims].map(keyOf)),
    ...narrowed.map((crd) => `what someone else added to ${keyOf(crd)}`),
  ];
}
