// A server-side apply refuses some things that Helm 3, which applied on the client's side, deployed.
import { messageOf } from "../../core/errors.ts";
import type { Json } from "../../core/secret.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { isMap, type KubeObject, objectKey, objectsOfRelease, valueAt } from "../../kube/manifest.ts";
import { applyAsHelm, type Scope, tryObject } from "../../kube/objects.ts";

/** A list with two items of one name, as `extraEnv` makes. */
const REPEATED = /duplicate entries for key/;
/** The server added `rollingUpdate` as a default, so no apply can take it away. */
const RECREATE = /rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'/;
/** Such as a misplaced field, which Helm 3 only warned of. */
const UNTYPED = /failed to create typed (patch|live) object/;

const LIST_KEYS = ["name", "port", "containerPort", "mountPath", "devicePath", "ip", "topologyKey"];

function hasRepeats(node: Json): boolean {
  if (!Array.isArray(node)) return isMap(node) && Object.values(node).some(hasRepeats);
  const isRepeated = (key: string): boolean => {
    const values = node.flatMap((item) => valueAt(item, key) ?? []);
    return new Set(values).size < values.length;
  };
  return LIST_KEYS.some(isRepeated) || node.some(hasRepeats);
}

const recreates = (object: KubeObject): boolean => valueAt(object, "spec", "strategy", "type") === "Recreate";

const refusalOf = (scope: Scope, object: KubeObject): Promise<string> =>
  applyAsHelm(scope, object, { dryRun: true }).then(() => "", messageOf);

/**
 * Whether these objects can only be applied on the client's side. `precedent` is a revision that went through: a fault
 * that it has too is let pass, and a new one is still refused.
 */
export async function needsClientSide(
  scope: Scope,
  objects: readonly KubeObject[],
  precedent?: ReleaseRecord,
): Promise<boolean> {
  const release = precedent && decodeRecord(precedent);
  const earlier = release && release.apply_method !== "ssa" ? objectsOfRelease(release) : undefined;
  const suspects = objects.filter((object) => earlier || recreates(object) || hasRepeats(object));
  const verdicts = suspects.map(async (object) => {
    const refusal = await refusalOf(scope, object);
    if (REPEATED.test(refusal) || RECREATE.test(refusal)) return true;
    const key = objectKey(object, scope.namespace);
    const old = UNTYPED.test(refusal) && earlier?.find(({ body }) => objectKey(body, scope.namespace) === key);
    return old && refusal === (await refusalOf(scope, old.body));
  });
  return (await Promise.all(verdicts)).some(Boolean);
}

/** A server-side apply, or where that is refused a merge, which takes each list as it is written. */
export async function applyOrMerge(
  scope: Scope,
  object: KubeObject,
  { dryRun = false } = {},
): Promise<KubeObject | undefined> {
  try {
    return await applyAsHelm(scope, object, { dryRun });
  } catch (error) {
    if (![REPEATED, RECREATE, UNTYPED].some((pattern) => pattern.test(messageOf(error)))) throw error;
  }
  const strategy = { type: "Recreate", rollingUpdate: null };
  const body = recreates(object) ? { ...object, spec: { ...(object.spec as object), strategy } } : object;
  const query = { fieldManager: "helm", ...(dryRun && { dryRun: "All" }) };
  return tryObject(scope, object, { method: "PATCH", type: "merge", body, query });
}
