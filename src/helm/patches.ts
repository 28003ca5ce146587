// Finds the objects that a release's patches mean, and applies them.
import { messageOf } from "../core/errors.ts";
import type { MarkedJson } from "../core/secret.ts";
import { type KubeObject, listAt, objectKey } from "../kube/manifest.ts";
import { applyJsonPatch, applyMergePatch } from "../kube/patch.ts";
import { HelmError } from "../model/helm-error.ts";
import type { PlannedPatch } from "../model/release.ts";

function isTarget({ apiVersion, kind, metadata }: KubeObject, { target }: PlannedPatch, namespace: string): boolean {
  const [version, group = ""] = apiVersion.split("/").reverse();
  // To Kustomize, an object that names no namespace is in `default`.
  const places = metadata.namespace ? [metadata.namespace] : [namespace, "default"];
  const found = { group: [group], version: [version], kind: [kind], name: [metadata.name], namespace: places };
  return Object.entries(found).every(([field, values]) => {
    const wanted = target[field as keyof typeof found];
    return wanted === undefined || values.some((value) => new RegExp(`^(?:${wanted})$`).test(value ?? ""));
  });
}

/** Keeps each object's place in the list, with `undefined` for one that is deleted. */
export function applyPatches(
  objects: readonly KubeObject[],
  patches: MarkedJson | undefined,
  namespace: string,
): (KubeObject | undefined)[] {
  let patched: (KubeObject | undefined)[] = [...objects];
  for (const [index, each] of (listAt(patches?.json, "list") as unknown as PlannedPatch[]).entries()) {
    const { target, patch, optional, order = "kubernetes" } = each;
    const name = `patch ${index + 1} (${[target.kind, target.name].filter(Boolean).join(" ") || "any object"})`;
    const targets = patched.filter((object) => object && isTarget(object, each, namespace));
    if (targets.length === 0 && !optional) throw new HelmError(`${name} matches none of the chart's templates`);
    patched = patched.map((object) => {
      if (!object || !targets.includes(object)) return object;
      try {
        return Array.isArray(patch) ? applyJsonPatch(object, patch) : applyMergePatch(object, patch, order);
      } catch (error) {
        throw new HelmError(`${name} does not fit ${objectKey(object, namespace)}: ${messageOf(error)}`);
      }
    });
  }
  return patched;
}
