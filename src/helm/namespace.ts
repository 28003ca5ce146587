import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../core/errors.ts";
import type { PlannedRelease } from "../model/release.ts";
import { hasStatus } from "./kube/client.ts";
import { namespacePath } from "./kube/objects.ts";
import { type KubeObject, listAt, valueAt } from "./manifest.ts";
import type { Site } from "./site.ts";
import { kubernetesStore } from "./storage/kubernetes.ts";

type Metadata = Pick<PlannedRelease["namespace"], "labels" | "annotations">;

const LONGEST_WAIT_MS = 300_000;

export const hasMetadata = ({ labels, annotations }: Metadata): boolean =>
  Object.keys({ ...labels, ...annotations }).length > 0;

export function namespaceObject(name: string, { labels, annotations }: Metadata): KubeObject {
  const filled = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map).length > 0);
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, ...Object.fromEntries(filled) } };
}

export const tryReadNamespace = ({ client, namespace }: Site): Promise<KubeObject | undefined> =>
  client.tryCall(namespacePath(namespace));

/** What a live namespace has under the keys that `wanted` sets. */
export function metadataIn(live: KubeObject | undefined, wanted: Metadata): Metadata {
  const pick = (field: keyof Metadata): Record<string, string> => {
    const entries = Object.keys(wanted[field]).map((key) => [key, valueAt(live, "metadata", field, key)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  };
  return { labels: pick("labels"), annotations: pick("annotations") };
}

/** The namespace, once it is not being deleted. */
async function settledNamespace(site: Site, signal: AbortSignal): Promise<KubeObject | undefined> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  for (;;) {
    const live = await tryReadNamespace(site);
    if (!live?.metadata.deletionTimestamp) return live;
    if (signal.aborted || Date.now() > deadline) {
      const hint = `\`kubectl describe namespace ${site.namespace}\` says what holds it`;
      throw new SpecwaveError({ message: `the namespace ${site.namespace} is still being deleted`, hint });
    }
    await sleep(250);
  }
}

/** Creates the namespace if that is wanted, and merges in its labels and annotations. */
export async function ensureNamespace(
  site: Site,
  wanted: PlannedRelease["namespace"],
  signal: AbortSignal,
): Promise<void> {
  const { client, namespace } = site;
  const body = namespaceObject(namespace, wanted);
  let live: KubeObject | undefined;
  try {
    live = await settledNamespace(site, signal);
  } catch (error) {
    // Someone whose rights end at their own namespace may not look at it.
    if (hasStatus(error, 403) && !hasMetadata(wanted)) return;
    throw error;
  }
  if (!live && !wanted.create) {
    const message = `the namespace ${namespace} does not exist, and namespace.create is false`;
    throw new SpecwaveError({ message, hint: "create it first, or set namespace.create" });
  }
  live ??= await client.call<KubeObject>("/api/v1/namespaces", { method: "POST", body }).catch((error: unknown) => {
    return hasStatus(error, 409) ? undefined : Promise.reject(error);
  });
  if (JSON.stringify(namespaceObject(namespace, metadataIn(live, wanted))) === JSON.stringify(body)) return;
  await client.call(namespacePath(namespace), { method: "PATCH", type: "merge", body });
}

const TELLTALE_KINDS = {
  "/api/v1": ["configmaps", "secrets", "services", "persistentvolumeclaims"],
  "/apis/apps/v1": ["deployments", "statefulsets", "daemonsets"],
  "/apis/batch/v1": ["cronjobs"],
};

/** The release that a live object is part of, unless it was left behind on purpose. */
function tenantOf(object: KubeObject): string[] {
  const { annotations = {}, deletionTimestamp } = object.metadata;
  if (deletionTimestamp || annotations["helm.sh/resource-policy"] === "keep") return [];
  const managers = listAt(object, "metadata", "managedFields").map((entry) => String(valueAt(entry, "manager")));
  if (managers.some((manager) => manager.startsWith("pulumi-kubernetes"))) return ["one that Pulumi manages"];
  return [annotations["meta.helm.sh/release-name"] ?? []].flat();
}

/** A release under the `kubernetes` engine, or with its history in some database, shows only by its objects. */
async function otherReleases(site: Site): Promise<string[]> {
  const stores = [site.store, kubernetesStore(site, "secret"), kubernetesStore(site, "configmap")];
  const paths = Object.entries(TELLTALE_KINDS).flatMap(([base, kinds]) => {
    return kinds.map((kind) => `${base}/namespaces/${encodeURIComponent(site.namespace)}/${kind}`);
  });
  const found = await Promise.all([
    ...stores.map((store) => store.neighbours()),
    ...paths.map(async (path) => (await site.client.call<{ items: KubeObject[] }>(path)).items.flatMap(tenantOf)),
  ]);
  return [...new Set(found.flat())].filter((name) => name !== site.name).sort();
}

/** Deletes the namespace and waits for it to go. If it must stay, gives the reason. */
export async function deleteNamespace(site: Site, signal: AbortSignal): Promise<string | undefined> {
  if (/^(default|kube-(system|public|node-lease))$/.test(site.namespace)) return "Kubernetes itself needs it";
  const others = await otherReleases(site);
  if (others.length > 0) return `other releases live there: ${others.join(", ")}`;
  await site.client.call(namespacePath(site.namespace), { method: "DELETE" }).catch((error: unknown) => {
    if (!hasStatus(error, 404, 409)) throw error;
  });
  await settledNamespace(site, signal);
  return undefined;
}
