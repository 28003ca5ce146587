// Reads and writes objects of any kind.
import type { KubeObject } from "../manifest.ts";
import type { KubeClient, KubeRequest } from "./client.ts";

interface ResourceList {
  readonly resources: readonly { readonly name: string; readonly kind: string; readonly namespaced: boolean }[];
}

/** Where a release's objects live. */
export interface Scope {
  readonly client: KubeClient;
  /** The release's name. */
  readonly name: string;
  readonly namespace: string;
}

const resourceLists = new WeakMap<KubeClient, Map<string, ResourceList>>();

export const namespacePath = (namespace: string): string => `/api/v1/namespaces/${encodeURIComponent(namespace)}`;

/** `undefined` when the cluster does not serve the kind. A miss is asked again, as a CRD may have come since. */
async function pathOf({ client, namespace }: Scope, object: KubeObject): Promise<string | undefined> {
  const { apiVersion, kind, metadata } = object;
  const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const known = resourceLists.get(client) ?? new Map<string, ResourceList>();
  resourceLists.set(client, known);
  const find = (): ResourceList["resources"][number] | undefined =>
    known.get(base)?.resources.find((each) => each.kind === kind && !each.name.includes("/"));
  if (!find()) known.set(base, (await client.tryCall<ResourceList>(base)) ?? { resources: [] });
  const resource = find();
  if (!resource || !metadata.name) return undefined;
  const place = resource.namespaced ? `/namespaces/${encodeURIComponent(metadata.namespace || namespace)}` : "";
  return `${base}${place}/${resource.name}/${encodeURIComponent(metadata.name)}`;
}

/** A request about `object`, by default a GET. `undefined` when it does not exist. */
export async function tryObject(
  scope: Scope,
  object: KubeObject,
  request?: KubeRequest,
): Promise<KubeObject | undefined> {
  const path = await pathOf(scope, object);
  return path === undefined ? undefined : scope.client.tryCall(path, request);
}

/** Those of `objects` that exist, as the cluster has them. */
export async function liveObjects(scope: Scope, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const found = await Promise.all(objects.map((object) => tryObject(scope, object)));
  return found.filter((live) => live !== undefined);
}

/** A server-side apply, as Helm makes it. */
export function applyAsHelm(scope: Scope, body: KubeObject, { dryRun = false } = {}): Promise<KubeObject | undefined> {
  const query = { fieldManager: "helm", force: "true", ...(dryRun && { dryRun: "All" }) };
  return tryObject(scope, body, { method: "PATCH", type: "apply", body, query });
}

const RELEASE_NAME = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

/** With what Helm adds to every object of a release. */
export function withHelmMarks({ name, namespace }: Scope, object: KubeObject): KubeObject {
  const { metadata } = object;
  const labels = { ...(metadata.labels as object), "app.kubernetes.io/managed-by": "Helm" };
  const annotations = { ...metadata.annotations, [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace };
  return { ...object, metadata: { ...metadata, labels, annotations } };
}

/** Which release a live object says it belongs to. */
export function ownerOf({ name, namespace }: Scope, { metadata }: KubeObject): "this" | "another" | "none" {
  const annotations = metadata.annotations ?? {};
  if (annotations[RELEASE_NAME] === undefined) return "none";
  return annotations[RELEASE_NAME] === name && annotations[RELEASE_NAMESPACE] === namespace ? "this" : "another";
}
