import { runCache } from "../../core/scratch.ts";
import { namespacePath, type Scope } from "../../kube/objects.ts";
import type { Labels } from "../../model/unit.ts";
import { encodeRelease, type ReleaseRecord, type ReleaseStore, recordName } from "./store.ts";

interface StorageObject {
  readonly metadata: { readonly labels: Labels; readonly resourceVersion: string };
  readonly data?: { readonly release?: string };
}

const listed = runCache<Promise<StorageObject[]>>();

/** Records kept in Secrets or ConfigMaps of the release's namespace. */
export function kubernetesStore({ client, name, namespace }: Scope, driver: "secret" | "configmap"): ReleaseStore {
  const path = `${namespacePath(namespace)}/${driver}s`;
  const encoding = driver === "secret" ? "base64" : "utf8";
  const list = async (labelSelector: string): Promise<StorageObject[]> =>
    (await client.call<{ items: StorageObject[] }>(path, { query: { labelSelector } })).items;
  const patch = async ({ revision }: ReleaseRecord, body: unknown): Promise<void> => {
    await client.tryCall(`${path}/${recordName(name, revision)}`, { method: "PATCH", type: "merge", body });
  };
  const recordsIn = (items: readonly StorageObject[]): ReleaseRecord[] => {
    const records = items.map(({ metadata, data }) => ({
      revision: Number(metadata.labels.version),
      status: metadata.labels.status ?? "unknown",
      labels: metadata.labels,
      body: Buffer.from(data?.release ?? "", encoding).toString(),
      resourceVersion: metadata.resourceVersion,
    }));
    return records.sort((a, b) => a.revision - b.revision);
  };
  return {
    records: async () => recordsIn(await list(`owner=helm,name=${name}`)),
    async tryListed() {
      const items = await listed([client.id, path], () => list("owner=helm,status!=superseded"));
      const newest = recordsIn(items.filter(({ metadata }) => metadata.labels.name === name)).at(-1);
      return newest?.status === "deployed" ? newest : undefined;
    },
    label: (record, labels) => patch(record, { metadata: { labels } }),
    rewrite: (record, release) =>
      patch(record, {
        metadata: { resourceVersion: record.resourceVersion, labels: { status: release.info.status } },
        data: { release: Buffer.from(encodeRelease(release)).toString(encoding) },
      }),
    async neighbours() {
      const items = await list("owner=helm,status notin (superseded,uninstalled)");
      return items.map(({ metadata }) => metadata.labels.name ?? "");
    },
  };
}
