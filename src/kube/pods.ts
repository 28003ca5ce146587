// Finds the pods of a workload.
import type { Json } from "../core/secret.ts";
import type { KubeClient } from "./client.ts";
import { isMap, type KubeObject, listAt, valueAt } from "./manifest.ts";
import { namespacePath } from "./objects.ts";

const OPERATORS: Readonly<Record<string, (key: string, values: string) => string>> = {
  In: (key, values) => `${key} in (${values})`,
  NotIn: (key, values) => `${key} notin (${values})`,
  Exists: (key) => key,
  DoesNotExist: (key) => `!${key}`,
};

function selectorOf(workload: KubeObject): string {
  const selector = valueAt(workload, "spec", "selector");
  const labels = workload.kind === "ReplicationController" ? selector : valueAt(selector, "matchLabels");
  const expressions = listAt(selector, "matchExpressions").flatMap((each) => {
    const format = OPERATORS[String(valueAt(each, "operator"))];
    return format?.(String(valueAt(each, "key")), listAt(each, "values").join(",")) ?? [];
  });
  return [...Object.entries(isMap(labels) ? labels : {}).map((pair) => pair.join("=")), ...expressions].join(",");
}

const isOwnedBy = (object: KubeObject, owners: readonly KubeObject[]): boolean =>
  listAt(object, "metadata", "ownerReferences").some((reference) =>
    owners.some(({ metadata }) => metadata.uid === valueAt(reference, "uid")),
  );

export interface Family {
  /** The pods that were made from the workload's present template, and are not being deleted. */
  readonly pods: readonly KubeObject[];
  /** The workload, and a Deployment's newest ReplicaSet. */
  readonly owners: readonly KubeObject[];
  /** A StatefulSet's pods of an earlier template, which it replaces only once they are ready. */
  readonly outdated?: readonly KubeObject[];
}

function isOfPresentTemplate(pod: KubeObject, workload: KubeObject): boolean {
  const label = (name: string): Json | undefined => valueAt(pod, "metadata", "labels", name);
  if (workload.kind === "StatefulSet")
    return label("controller-revision-hash") === valueAt(workload, "status", "updateRevision");
  if (workload.kind !== "DaemonSet") return true;
  return (
    label("pod-template-generation") === workload.metadata.annotations?.["deprecated.daemonset.template.generation"]
  );
}

export const hasPods = ({ apiVersion, kind }: KubeObject): boolean =>
  /^(v1\/(Pod|ReplicationController)|batch\/v1\/Job|apps\/v1\/(Deployment|(Stateful|Daemon|Replica)Set))$/.test(
    `${apiVersion}/${kind}`,
  );

/** It finds no pod until the workload's controller has seen its present spec. */
export async function familyOf(client: KubeClient, live: KubeObject): Promise<Family> {
  if (live.kind === "Pod") return { pods: [live], owners: [] };
  const isSeen = live.kind === "Job" || valueAt(live, "status", "observedGeneration") === live.metadata.generation;
  if (!hasPods(live) || !isSeen) return { pods: [], owners: [] };
  const { namespace = "" } = live.metadata;
  const list = async (path: string): Promise<KubeObject[]> =>
    (await client.call<{ items: KubeObject[] }>(path, { query: { labelSelector: selectorOf(live) } })).items;
  const [pods, sets] = await Promise.all([
    list(`${namespacePath(namespace)}/pods`),
    live.kind === "Deployment" ? list(`/apis/apps/v1/namespaces/${encodeURIComponent(namespace)}/replicasets`) : [],
  ]);
  const revisionOf = ({ metadata }: KubeObject): unknown => metadata.annotations?.["deployment.kubernetes.io/revision"];
  const owners = [live, ...sets.filter((set) => isOwnedBy(set, [live]) && revisionOf(set) === revisionOf(live))];
  const owned = pods
    .filter((pod) => isOwnedBy(pod, owners) && !pod.metadata.deletionTimestamp)
    .map((pod) => ({ ...pod, apiVersion: "v1", kind: "Pod" }));
  const isPresent = (pod: KubeObject): boolean => isOfPresentTemplate(pod, live);
  const outdated = live.kind === "StatefulSet" ? owned.filter((pod) => !isPresent(pod)) : [];
  return { pods: owned.filter(isPresent), owners, outdated };
}

/** All of a workload's pods, of whatever template. A CronJob's are those of its Jobs. */
export async function podsOf(client: KubeClient, live: KubeObject): Promise<KubeObject[]> {
  const { namespace = "" } = live.metadata;
  if (live.kind === "Pod") return [live];
  if (live.kind === "CronJob") {
    const { items } = await client.call<{ items: KubeObject[] }>(
      `/apis/batch/v1/namespaces/${encodeURIComponent(namespace)}/jobs`,
    );
    const jobs = items
      .filter((job) => isOwnedBy(job, [live]))
      .map((job) => ({ ...job, apiVersion: "batch/v1", kind: "Job" }));
    return (await Promise.all(jobs.map((job) => podsOf(client, job)))).flat();
  }
  if (!hasPods(live)) return [];
  const query = { labelSelector: selectorOf(live) };
  const { items } = await client.call<{ items: KubeObject[] }>(`${namespacePath(namespace)}/pods`, { query });
  return items.map((pod) => ({ ...pod, apiVersion: "v1", kind: "Pod" }));
}
