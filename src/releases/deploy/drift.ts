// Compares a revision's objects with the cluster's. The server's dry run gives each as an apply would leave it,
// so defaults, other controllers' fields and spellings such as 0.5 for 500m are no difference.
import { isDeepStrictEqual } from "node:util";
import type { Json, Path } from "../../core/secret.ts";
import { hasStatus } from "../../kube/client.ts";
import { isMap, type KubeObject, valueAt } from "../../kube/manifest.ts";
import { ownerOf, type Scope, tryObject, withHelmMarks } from "../../kube/objects.ts";
import { counterpart, type LikeOptions, maskLike } from "../preview/mask.ts";
import { applyOrMerge } from "./apply-method.ts";
import { dropManualFields, type Removal, withoutManualFields } from "./manual-changes.ts";

export interface Drift {
  /** As the revision has it. */
  readonly object: KubeObject;
  /** `undefined` when it was deleted. */
  readonly live?: KubeObject;
  /** What applying `object` would give. */
  readonly wanted?: KubeObject;
}

function comparable({ status: _, ...object }: KubeObject): KubeObject {
  const { managedFields: _fields, resourceVersion: _version, generation: _generation, ...rest } = object.metadata;
  return { ...object, metadata: rest } as KubeObject;
}

async function driftOf(scope: Scope, object: KubeObject, removal: Removal): Promise<Drift | undefined> {
  const found = await tryObject(scope, object);
  // Kubernetes removes such a Job by itself.
  if (!found) return valueAt(object, "spec", "ttlSecondsAfterFinished") === undefined ? { object } : undefined;
  if (ownerOf(scope, found) === "another") return undefined;
  const live = comparable(found);
  let applied: KubeObject | undefined;
  try {
    applied = await applyOrMerge(scope, withHelmMarks(scope, object), { dryRun: true });
  } catch (error) {
    // It was replaced by one that differs in a field which cannot be changed back.
    if (hasStatus(error, 422)) return { object, live, wanted: object };
    throw error;
  }
  const wanted = applied && comparable(withoutManualFields({ written: object, live: applied }, removal));
  return isDeepStrictEqual(wanted, live) ? undefined : { object, live, wanted };
}

export async function findDrift(scope: Scope, objects: readonly KubeObject[], removal: Removal): Promise<Drift[]> {
  const found = await Promise.all(objects.map((object) => driftOf(scope, object, removal)));
  return found.filter((drift) => drift !== undefined);
}

/** Puts back the objects that exist and have drifted, and gives them. */
export async function mendDrift(scope: Scope, objects: readonly KubeObject[], removal: Removal): Promise<KubeObject[]> {
  const drifted = (await findDrift(scope, objects, removal)).filter(
    ({ object, wanted }) => wanted && wanted !== object,
  );
  for (const { object: written } of drifted) {
    const live = await applyOrMerge(scope, withHelmMarks(scope, written));
    if (live) await dropManualFields(scope, { written, live }, removal);
  }
  return drifted.map(({ object }) => object);
}

/** `shown` with only the drifted fields changed, so that a diff has no line for what the server adds. */
export function showDrift({ object, live, wanted }: Drift, shown: KubeObject, options: LikeOptions): KubeObject {
  type Node = Json | undefined;
  const overlay = (is: Node, should: Node, snapshot: Node, path: Path): Node => {
    if (isDeepStrictEqual(is, should)) return snapshot;
    if (is === undefined) return undefined;
    if (Array.isArray(is) && Array.isArray(should)) {
      return is.map((item, index) => {
        const isNew = valueAt(item, "name") !== valueAt(counterpart(item, index, should), "name");
        const [from, seen] = isNew ? [] : [counterpart(item, index, should), counterpart(item, index, snapshot)];
        return overlay(item, from, seen, [...path, index]) ?? overlay(item, undefined, undefined, path) ?? null;
      });
    }
    if (!isMap(is) || !isMap(should))
      return maskLike(object, { node: is, shown: snapshot, path }, { ...options, exact: true, twin: live });
    const keys = new Set([is, should, snapshot].flatMap((map) => (isMap(map) ? Object.keys(map) : [])));
    const entries = [...keys].map((key) => {
      const isHidden = valueAt(snapshot, options.hide(key)) !== undefined;
      const name = isHidden ? options.hide(key) : key;
      return [name, overlay(is[key], should[key], valueAt(snapshot, name), [...path, key])];
    });
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  };
  return overlay(live, wanted, shown, []) as KubeObject;
}
