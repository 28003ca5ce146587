// The pods of a workload, what they use, and how they are doing.
import type { Json } from "../core/secret.ts";
import type { KubeClient } from "./client.ts";
import { conditionOf, holds, isMap, joinFields, type KubeObject, listAt, valueAt } from "./manifest.ts";
import { namespacePath } from "./objects.ts";

export const containerStatuses = (pod: KubeObject): Json[] =>
  ["initContainerStatuses", "containerStatuses"].flatMap((field) => listAt(pod, "status", field));

/** What is wrong with a container, such as `CrashLoopBackOff, 3 restarts, exit code 1`. */
export function troubleOf(container: Json): string | undefined {
  const [waiting, ended] = ["waiting", "terminated"].map((state) => valueAt(container, "state", state));
  const last = ended ?? valueAt(container, "lastState", "terminated");
  const [code, restarts] = [valueAt(last, "exitCode"), valueAt(container, "restartCount")];
  if (!waiting && (!code || valueAt(container, "ready"))) return undefined;
  const cause = !ended && valueAt(last, "reason") === "OOMKilled" && "OOMKilled";
  const facts = [valueAt(waiting ?? ended, "reason"), restarts && `${restarts} restarts`, code && `exit code ${code}`];
  // The message of a back-off only repeats its reason.
  const message = valueAt(waiting, "reason") !== "CrashLoopBackOff" && valueAt(waiting, "message");
  return [...facts, cause, message].filter(Boolean).join(", ");
}

export function podStatus(pod: KubeObject): string {
  const troubles = containerStatuses(pod).flatMap((container) => {
    const trouble = troubleOf(container);
    return trouble ? `container ${valueAt(container, "name")}: ${trouble}` : [];
  });
  const unscheduled = holds(pod, "PodScheduled") ? "" : joinFields(conditionOf(pod, "PodScheduled"), "message");
  const phase = joinFields(valueAt(pod, "status"), "phase", "reason") || "Pending";
  return [phase, unscheduled, ...troubles].filter(Boolean).join("; ");
}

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
  const present = pods.filter(
    (pod) => isOwnedBy(pod, owners) && isOfPresentTemplate(pod, live) && !pod.metadata.deletionTimestamp,
  );
  return { pods: present.map((pod) => ({ ...pod, apiVersion: "v1", kind: "Pod" })), owners };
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
