// Which objects outlive their place in a release.
import { type KubeObject, valueAt } from "../../kube/manifest.ts";

export const HELM_POLICY = "helm.sh/resource-policy";
export const NELM_POLICY = "werf.io/resource-policy";
/** Says that the `keep` policy beside it is ours, and only meant for Helm. */
export const SHIELDED = "specwave/shielded";

export function wordsIn(object: KubeObject, annotation: string): string[] {
  const text = String(valueAt(object, "metadata", "annotations", annotation) ?? "");
  return text.split(",").map((word) => word.trim().toLowerCase());
}

export function hasKeepPolicy(object: KubeObject): boolean {
  if (wordsIn(object, NELM_POLICY).some((word) => word === "keep" || word === "skip-delete")) return true;
  // A deploy refuses this one, but a release that was deployed without that check may still be removed.
  if (wordsIn(object, "werf.io/ownership").includes("anyone")) return true;
  return wordsIn(object, HELM_POLICY).includes("keep") && !object.metadata.annotations?.[SHIELDED];
}

/** Whether deleting `outer`, a Namespace or a CRD, deletes `inner` with it. `namespace` is where `inner` lives. */
export function contains(outer: KubeObject, inner: KubeObject, namespace = inner.metadata.namespace): boolean {
  if (outer.kind === "Namespace") return outer.metadata.name === namespace;
  if (outer.kind !== "CustomResourceDefinition") return false;
  const isOfGroup = String(inner.apiVersion).startsWith(`${valueAt(outer, "spec", "group")}/`);
  return isOfGroup && inner.kind === valueAt(outer, "spec", "names", "kind");
}
