// The pods that an object describes, and the objects that they name.
import type { Json } from "../core/secret.ts";
import { isMap, type KubeObject, valueAt } from "./manifest.ts";

/** The spec of a pod, or of the pods that a workload makes. */
export function podSpecOf(object: KubeObject): Json | undefined {
  const outer = valueAt(object, "spec", "jobTemplate", "spec") ?? valueAt(object, "spec");
  return object.kind === "Pod" ? outer : valueAt(outer, "template", "spec");
}

/** An object that a pod names. Without one that is `optional`, the pod starts all the same. */
export interface Reference {
  readonly kind: string;
  readonly name: string;
  readonly optional: boolean;
}

const REFERRING_FIELDS: Readonly<Record<string, string>> = {
  configMap: "ConfigMap",
  configMapRef: "ConfigMap",
  configMapKeyRef: "ConfigMap",
  secret: "Secret",
  secretRef: "Secret",
  secretKeyRef: "Secret",
  imagePullSecrets: "Secret",
  persistentVolumeClaim: "PersistentVolumeClaim",
  serviceAccountName: "ServiceAccount",
  priorityClassName: "PriorityClass",
};

function referencesIn(node: Json | undefined, field = ""): Reference[] {
  if (Array.isArray(node)) return node.flatMap((item) => referencesIn(item, field));
  const kind = Object.hasOwn(REFERRING_FIELDS, field) ? REFERRING_FIELDS[field] : undefined;
  if (!kind) return isMap(node) ? Object.entries(node).flatMap(([key, item]) => referencesIn(item, key)) : [];
  const name = isMap(node) ? (node.name ?? node.secretName ?? node.claimName) : node;
  const optional = valueAt(node, "optional") === true || field === "imagePullSecrets";
  return typeof name === "string" ? [{ kind, name, optional }] : [];
}

export const referencesOf = (object: KubeObject): Reference[] => referencesIn(podSpecOf(object));
