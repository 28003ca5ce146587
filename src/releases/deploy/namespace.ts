import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../core/errors.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { kubernetesStore } from "../../helm/storage/kubernetes.ts";
import { hasStatus } from "../../kube/client.ts";
import { type KubeObject, listAt, objectKey, valueAt } from "../../kube/manifest.ts";
import { holderOf, namespacePath } from "../../kube/objects.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { hasKeepPolicy } from "./keep.ts";

type Metadata = Pick<PlannedRelease["namespace"], "labels" | "annotations">;

const LONGEST_WAIT_MS = 300_000;

export const hasMetadata = ({ labels, annotations }: Metadata): boolean =>
  Object.keys({ ...labels, ...annotations }).length > 0;

export function namespaceObject(name: string, { labels, annotations }: Metadata): KubeObject {
  const filled = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map).length > 0);
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, ...Object.fromEntries(filled) } };
}

const tryReadNamespace = ({ client, namespace }: ReleaseConnection): Promise<KubeObject | undefined> =>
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
async function settledNamespace(connection: ReleaseConnection, signal: AbortSignal): Promise<KubeObject | undefined> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  for (;;) {
    const live = await tryReadNamespace(connection);
    if (!live?.metadata.deletionTimestamp) return live;
    if (signal.aborted || Date.now() > deadline) {
      const hint = `\`kubectl describe namespace ${connection.namespace}\` says what holds it`;
      throw new SpecwaveError({ message: `the namespace ${connection.namespace} is still being deleted`, hint });
    }
    await sleep(250);
  }
}

/** Creates the namespace if that is wanted, and merges in its labels and annotations. */
export async function ensureNamespace(
  connection: ReleaseConnection,
  wanted: PlannedRelease["namespace"],
  signal: AbortSignal,
): Promise<void> {
  const { client, namespace } = connection;
  const body = namespaceObject(namespace, wanted);
  let live: KubeObject | undefined;
  try {
    live = await settledNamespace(connection, signal);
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

/** The release that a live object is part of. */
function tenantOf(connection: ReleaseConnection, object: KubeObject): string[] {
  const managers = listAt(object, "metadata", "managedFields").map((entry) => String(valueAt(entry, "manager")));
  if (managers.some((manager) => manager.startsWith("pulumi-kubernetes"))) return ["one that Pulumi manages"];
  const [namespace, name] = holderOf(object)?.split("/") ?? [];
  if (name === undefined) return [];
  return [namespace === connection.namespace ? name : `${name}@${namespace}`];
}

async function telltaleObjects({ client, namespace }: ReleaseConnection): Promise<KubeObject[]> {
  const paths = Object.entries(TELLTALE_KINDS).flatMap(([base, kinds]) => {
    return kinds.map((kind) => `${base}/namespaces/${encodeURIComponent(namespace)}/${kind}`);
  });
  const lists = await Promise.all(paths.map((path) => client.call<{ kind: string; items: KubeObject[] }>(path)));
  const objects = lists.flatMap(({ kind, items }) =>
    items.map((item) => ({ ...item, kind: kind.replace(/List$/, "") })),
  );
  return objects.filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** A release under the `kubernetes` engine, or with its history in some database, shows only by its objects. */
async function otherReleases(connection: ReleaseConnection, objects: readonly KubeObject[]): Promise<string[]> {
  const stores = [connection.store, kubernetesStore(connection, "secret"), kubernetesStore(connection, "configmap")];
  const found = await Promise.all(stores.map((store) => store.neighbours()));
  const tenants = objects.flatMap((object) => (hasKeepPolicy(object) ? [] : tenantOf(connection, object)));
  return [...new Set([...found.flat(), ...tenants])].filter((name) => name !== connection.name).sort();
}

/** Deletes the namespace and waits for it to go. If it must stay, as for the `kept` objects in it, gives the reason. */
export async function deleteNamespace(
  connection: ReleaseConnection,
  kept: readonly KubeObject[],
  signal: AbortSignal,
): Promise<string | undefined> {
  if (/^(default|kube-(system|public|node-lease))$/.test(connection.namespace)) return "Kubernetes itself needs it";
  const objects = await telltaleObjects(connection);
  const others = await otherReleases(connection, objects);
  if (others.length > 0) return `other releases live there: ${others.join(", ")}`;
  const own = await tryReadNamespace(connection);
  const isHere = ({ kind, metadata }: KubeObject): boolean =>
    (kind === "Namespace" ? metadata.name : metadata.namespace) === connection.namespace;
  const staying = [...kept.filter(isHere), ...[...objects, ...(own ? [own] : [])].filter(hasKeepPolicy)];
  const keys = new Set(staying.map((object) => objectKey(object, connection.namespace)));
  if (keys.size > 0) return `a resource policy keeps ${[...keys].join(", ")}`;
  await connection.client.call(namespacePath(connection.namespace), { method: "DELETE" }).catch((error: unknown) => {
    if (!hasStatus(error, 404, 409)) throw error;
  });
  await settledNamespace(connection, signal);
  return undefined;
}
