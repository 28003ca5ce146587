// Reads the live objects of many releases with few requests.
import { runCache } from "../core/scratch.ts";
import type { KubeClient } from "./client.ts";
import type { KubeObject } from "./manifest.ts";
import { pathOf, type Scope, tryObject, unlessForbidden } from "./objects.ts";

/** Gives an object as the cluster has it, or `undefined` when it does not exist. */
export type Reader = (object: KubeObject) => Promise<KubeObject | undefined>;

export const freshReader =
  (scope: Scope): Reader =>
  (object) =>
    tryObject(scope, object);

type Listing = ReadonlyMap<string, KubeObject> | undefined;

const listings = runCache<Promise<Listing>>();
const singles = runCache<Promise<KubeObject | undefined>>();

/** Helm puts this label on every object of a release. It keeps others' objects, and Helm's own records, out of a list. */
const query = { labelSelector: "app.kubernetes.io/managed-by=Helm" };

async function list(client: KubeClient, path: string): Promise<Listing> {
  const answer = await client.tryCall<{ items?: KubeObject[] }>(path, { query }).catch(unlessForbidden);
  return answer && new Map((answer.items ?? []).map((item) => [item.metadata.name, item]));
}

/** Lists each kind of a namespace once a run. It asks by name for what a list lacks, or where listing is forbidden. */
export function listingReader(scope: Scope): Reader {
  const { client } = scope;
  return async (object) => {
    const { apiVersion, kind, metadata } = object;
    const path = await pathOf(scope, object);
    if (path === undefined) return undefined;
    const collection = path.slice(0, path.lastIndexOf("/"));
    // All the CRDs of a cluster come to many megabytes, and few namespaces bear Helm's label.
    const isListed = kind !== "CustomResourceDefinition" && kind !== "Namespace";
    const listing = isListed ? await listings([client.id, collection], () => list(client, collection)) : undefined;
    const found = listing?.get(metadata.name);
    return found ? { ...found, apiVersion, kind } : singles([client.id, path], () => client.tryCall(path));
  };
}
