// Reads and writes objects of any kind.

import { runCache } from "../core/scratch.ts";
import { hasStatus, type KubeClient, type KubeRequest } from "./client.ts";
import type { KubeObject } from "./manifest.ts";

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
const asking = runCache<Promise<ResourceList | undefined>>();

export const namespacePath = (namespace: string): string => `/api/v1/namespaces/${encodeURIComponent(namespace)}`;

/** `undefined` when the cluster does not serve the kind. A miss is asked again, as a CRD may have come since. */
export async function pathOf({ client, namespace }: Scope, object: KubeObject): Promise<string | undefined> {
  const { apiVersion, kind, metadata } = object;
  const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const known = resourceLists.get(client) ?? new Map<string, ResourceList>();
  resourceLists.set(client, known);
  const find = (): ResourceList["resources"][number] | undefined =>
    known.get(base)?.resources.find((each) => each.kind === kind && !each.name.includes("/"));
  // Releases that are looked at side by side share one request.
  const ask = (): Promise<ResourceList | undefined> =>
    client.tryCall<ResourceList>(base).finally(() => asking.forget([client.id, base]));
  if (!find()) known.set(base, (await asking([client.id, base], ask)) ?? { resources: [] });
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

/** An object as a chart has it, and as the cluster has it. */
export interface Pair {
  readonly written: KubeObject;
  readonly live: KubeObject;
}

/** A write that fails if the object has changed since it was read, tried again with a fresh copy. */
export async function writeFresh(
  scope: Scope,
  pair: Pair,
  write: (pair: Pair) => Promise<unknown>,
  tries = 5,
): Promise<void> {
  try {
    await write(pair);
  } catch (error) {
    if (!hasStatus(error, 409) || tries === 1) throw error;
    const live = await tryObject(scope, pair.live);
    if (live) await writeFresh(scope, { ...pair, live }, write, tries - 1);
  }
}

/** Those of `objects` that exist. */
export async function livePairs(scope: Scope, objects: readonly KubeObject[]): Promise<Pair[]> {
  const found = await Promise.all(objects.map(async (written) => ({ written, live: await tryObject(scope, written) })));
  return found.filter((pair): pair is Pair => pair.live !== undefined);
}

/** Those of `objects` that exist, as the cluster has them. */
export async function liveObjects(scope: Scope, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  return (await livePairs(scope, objects)).map(({ live }) => live);
}

const METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

export const unlessForbidden = (error: unknown): undefined => {
  if (!hasStatus(error, 403)) throw error;
};

async function metadataIn(scope: Scope, path: string, objects: readonly KubeObject[]): Promise<Pair[]> {
  const request = objects.length > 1 && scope.client.tryCall<{ items?: KubeObject[] }>(path, { accept: METADATA_LIST });
  const list = request && (await request.catch(unlessForbidden));
  if (!list) return (await livePairs(scope, objects).catch(unlessForbidden)) ?? [];
  const byName = new Map((list.items ?? []).map((live) => [live.metadata.name, live]));
  return objects.flatMap((written) => {
    const live = byName.get(written.metadata.name);
    return live ? { written, live } : [];
  });
}

/** As `livePairs` with one request for each kind, but only `metadata` is sure to be there. What we may not read is left out. */
export async function liveMetadata(scope: Scope, objects: readonly KubeObject[]): Promise<Pair[]> {
  const collections = new Map<string, KubeObject[]>();
  for (const object of objects) {
    const path = (await pathOf(scope, object))?.replace(/\/[^/]*$/, "");
    if (path) collections.set(path, [...(collections.get(path) ?? []), object]);
  }
  return (await Promise.all([...collections].map(([path, members]) => metadataIn(scope, path, members)))).flat();
}

/** Whether the kind of the CRD with this name can be used, in the given version or in any. It takes no rights. */
export async function isServed({ client }: Scope, crdName: string, version?: string): Promise<boolean> {
  const [plural, ...group] = crdName.split(".");
  const base = `/apis/${group.join(".")}`;
  const versions = version
    ? [{ version }]
    : (await client.tryCall<{ versions: { version: string }[] }>(base))?.versions;
  const lists = await Promise.all(
    (versions ?? []).map((each) => client.tryCall<ResourceList>(`${base}/${each.version}`)),
  );
  return lists.some((list) => list?.resources.some(({ name }) => name === plural));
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

/** The release that a live object says it belongs to, as `namespace/name`. */
export function holderOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  return annotations[RELEASE_NAME] && `${annotations[RELEASE_NAMESPACE] ?? ""}/${annotations[RELEASE_NAME]}`;
}

export function ownerOf({ name, namespace }: Scope, live: KubeObject): "this" | "another" | "none" {
  const holder = holderOf(live);
  if (!holder) return "none";
  return holder === `${namespace}/${name}` ? "this" : "another";
}
