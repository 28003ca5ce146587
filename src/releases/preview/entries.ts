// A snapshot of a release: each object as masked YAML, under a readable key.
import { dump } from "js-yaml";
import type { Json } from "../../core/secret.ts";
import { isMap, type KubeObject, type ManifestObject, objectKey, parseObjects } from "../../kube/manifest.ts";
import { type LikeOptions, maskLike } from "./mask.ts";

export type Entries = Readonly<Record<string, string>>;

const HOOK = " (hook)";
/** Below this depth a schema is written on one line, or indentation would be most of it. */
const CRD_DEPTH = 12;

/** Most of a CRD is prose, and megabytes of it would be rewritten with the state at every step. */
function withoutDescriptions(node: Json): Json {
  if (Array.isArray(node)) return node.map(withoutDescriptions);
  if (!isMap(node)) return node;
  const kept = Object.entries(node).filter(([key, item]) => key !== "description" || typeof item !== "string");
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutDescriptions(item)]));
}

export function entryText(body: KubeObject): string {
  const options = { sortKeys: true, lineWidth: -1, noRefs: true };
  if (body.kind !== "CustomResourceDefinition") return dump(body, options);
  return dump(withoutDescriptions(body), { ...options, flowLevel: CRD_DEPTH });
}

function entryKey({ body, role }: ManifestObject, namespace: string): string {
  return objectKey(body, namespace) + (role === "hook" ? HOOK : "");
}

export function toEntries(objects: readonly ManifestObject[], namespace: string): Entries {
  const entries: Record<string, string> = {};
  for (const object of objects) {
    const base = entryKey(object, namespace);
    let key = base;
    for (let count = 2; key in entries; count++) key = `${base} #${count}`;
    entries[key] = entryText(object.body);
  }
  return entries;
}

export function fromEntries(entries: Entries): (ManifestObject & { readonly key: string })[] {
  return Object.entries(entries).flatMap(([key, text]) => {
    return parseObjects(text).map((body) => ({ key, body, role: key.includes(HOOK) ? "hook" : "object" }) as const);
  });
}

/**
 * For each object, the same one among `others`. A name may be random or secret, so those that are left pair up in
 * order with the `loose` ones of their kind.
 */
export function pairObjects<Other extends ManifestObject>(
  objects: readonly ManifestObject[],
  others: readonly Other[],
  loose: (other: Other) => boolean = () => true,
): (Other | undefined)[] {
  const left = new Set(others);
  const take = (matches: (other: Other) => boolean): Other | undefined => {
    const found = [...left].find(matches);
    if (found) left.delete(found);
    return found;
  };
  const alike = (a: ManifestObject, b: Other): boolean =>
    a.body.kind === b.body.kind && (a.role === "hook") === (b.role === "hook");
  const named = objects.map((object) => {
    const key = entryKey(object, "");
    return take((other) => alike(object, other) && entryKey(other, "") === key);
  });
  return objects.map((object, index) => named[index] ?? take((other) => alike(object, other) && loose(other)));
}

export const hasMaskedName = (object: ManifestObject): boolean => entryKey(object, "").includes("[");

/** The snapshot of deployed objects, masked the way that the objects of `shown` are. */
export function entriesLike(
  deployed: readonly ManifestObject[],
  shown: readonly ManifestObject[],
  namespace: string,
  options: LikeOptions,
): Entries {
  const twins = pairObjects(deployed, shown, hasMaskedName);
  const masked = deployed.map(({ body, role }, index) => {
    return { role, body: maskLike(body, { node: body, shown: twins[index]?.body, path: [] }, options) as KubeObject };
  });
  return toEntries(masked, namespace);
}
