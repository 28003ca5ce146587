// Helm does the waiting, and says little. This says what it waits for, and why that is not ready.
import type { Json } from "../core/secret.ts";
import { isMap, type KubeObject, listAt, objectKey, valueAt } from "./manifest.ts";
import { namespacePath, type Scope, tryObject } from "./objects.ts";

const MOST_PODS = 5;
const MOST_EVENTS = 10;

const count = (object: KubeObject, ...path: string[]): number => Number(valueAt(object, ...path) ?? 0);
const conditionOf = (object: KubeObject, type: string): Json | undefined =>
  listAt(object, "status", "conditions").find((each) => valueAt(each, "type") === type);
const holds = (object: KubeObject, type: string): boolean => valueAt(conditionOf(object, type), "status") === "True";
const joinFields = (node: Json | undefined, ...fields: string[]): string =>
  fields.flatMap((field) => valueAt(node, field) || []).join(": ");

function replicasLacking(wanted: number, updated: number, ready: number): string | undefined {
  return updated >= wanted && ready >= wanted ? undefined : `${updated} of ${wanted} updated, ${ready} ready`;
}

function workloadLacking(live: KubeObject): string | undefined {
  const [wanted, updated] = [count(live, "spec", "replicas"), count(live, "status", "updatedReplicas")];
  const old = count(live, "status", "replicas") - updated;
  const isManual = valueAt(live, "spec", "updateStrategy", "type") === "OnDelete";
  const ready = count(live, "status", "readyReplicas");
  if (isManual || count(live, "spec", "updateStrategy", "rollingUpdate", "partition") > 0) {
    return replicasLacking(wanted, wanted, ready);
  }
  return (
    replicasLacking(wanted, updated, ready) ?? (old > 0 ? `${updated} updated, ${old} old still serving` : undefined)
  );
}

/** For each kind that takes time to be ready: what a live object still lacks. */
const LACKING: Readonly<Record<string, (live: KubeObject) => string | undefined>> = {
  Deployment: workloadLacking,
  StatefulSet: workloadLacking,
  DaemonSet(live) {
    const status = (field: string): number => count(live, "status", field);
    return replicasLacking(status("desiredNumberScheduled"), status("updatedNumberScheduled"), status("numberReady"));
  },
  Job(live) {
    if (holds(live, "Failed")) return `failed: ${joinFields(conditionOf(live, "Failed"), "reason", "message")}`;
    return holds(live, "Complete") ? undefined : "not complete";
  },
  Pod: (live) =>
    holds(live, "Ready") || valueAt(live, "status", "phase") === "Succeeded" ? undefined : podStatus(live),
  PersistentVolumeClaim: (live) => (valueAt(live, "status", "phase") === "Bound" ? undefined : "not bound"),
};

function lacking(live: KubeObject): string | undefined {
  const known = LACKING[live.kind];
  if (known) return known(live);
  const condition = conditionOf(live, "Ready");
  return !condition || holds(live, "Ready") ? undefined : joinFields(condition, "reason", "message") || "not ready";
}

function podStatus(pod: KubeObject): string {
  const containers = ["initContainerStatuses", "containerStatuses"].flatMap((field) => listAt(pod, "status", field));
  const troubles = containers.flatMap((container) => {
    const state = valueAt(container, "state", "waiting") ?? valueAt(container, "state", "terminated");
    if (!state || valueAt(state, "exitCode") === 0) return [];
    const [code, restarts] = [valueAt(state, "exitCode"), valueAt(container, "restartCount")];
    const facts = [valueAt(state, "reason"), code && `exit code ${code}`, restarts && `${restarts} restarts`];
    return [`container ${valueAt(container, "name")}: ${facts.filter(Boolean).join(", ")}`];
  });
  const unscheduled = holds(pod, "PodScheduled") ? "" : joinFields(conditionOf(pod, "PodScheduled"), "message");
  return [valueAt(pod, "status", "phase") ?? "Pending", unscheduled, ...troubles].filter(Boolean).join("; ");
}

/** A custom resource may have a Ready condition. */
export const isAwaited = ({ kind, apiVersion }: KubeObject): boolean =>
  kind in LACKING || /\..*(?<!\.k8s\.io)\//.test(apiVersion);

export interface Unready {
  readonly live: KubeObject;
  /** `Deployment/app/api: 0 of 2 updated, 0 ready`. */
  readonly text: string;
}

export async function findUnready(scope: Scope, objects: readonly KubeObject[]): Promise<Unready[]> {
  const found = await Promise.all(objects.filter(isAwaited).map((object) => tryObject(scope, object)));
  return found.flatMap((live) => {
    const lacks = live && lacking(live);
    return live && lacks ? [{ live, text: `${objectKey(live, scope.namespace)}: ${lacks}` }] : [];
  });
}

/**
 * Helm 4's watch can miss the event that says a workload is ready, and then waits out its whole timeout.
 * A label that comes and goes gives it a new event, and changes nothing else.
 */
export async function nudgeWorkloads(scope: Scope, objects: readonly KubeObject[]): Promise<void> {
  for (const workload of objects.filter(({ kind }) => ["Deployment", "StatefulSet", "DaemonSet"].includes(kind))) {
    for (const value of ["true", null]) {
      const body = { metadata: { labels: { "specwave/nudge": value } } };
      await tryObject(scope, workload, { method: "PATCH", type: "merge", body });
    }
  }
}

async function troubledPods({ client }: Scope, base: string, workload: KubeObject): Promise<KubeObject[]> {
  const labels = valueAt(workload, "spec", "selector", "matchLabels");
  if (!isMap(labels)) return [];
  const labelSelector = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const query = { labelSelector: labelSelector.join(",") };
  const { items } = await client.call<{ items: KubeObject[] }>(`${base}/pods`, { query });
  return items.filter((pod) => lacking({ ...pod, kind: "Pod" })).slice(0, MOST_PODS);
}

/** Lines that say why an object is not ready: its pods' status, and the warnings about it and them. */
export async function explainUnready(scope: Scope, { live, text }: Unready): Promise<string[]> {
  const base = namespacePath(live.metadata.namespace ?? scope.namespace);
  const pods = await troubledPods(scope, base, live);
  const query = { fieldSelector: "type=Warning" };
  const { items } = await scope.client.call<{ items: Json[] }>(`${base}/events`, { query });
  const uids = [live, ...pods].map(({ metadata }) => metadata.uid);
  const events = items.filter((event) => {
    const subject = valueAt(event, "involvedObject");
    const isItsReplicaSet =
      valueAt(subject, "kind") === "ReplicaSet" &&
      String(valueAt(subject, "name")).replace(/-\w+$/, "") === live.metadata.name;
    return isItsReplicaSet || uids.includes(valueAt(subject, "uid"));
  });
  const warnings = events.map((event) => {
    return `  event of ${valueAt(event, "involvedObject", "name")}: ${joinFields(event, "reason", "message")}`;
  });
  const statuses = pods.map((pod) => `  pod ${pod.metadata.name}: ${podStatus(pod)}`);
  return [text, ...statuses, ...[...new Set(warnings)].slice(-MOST_EVENTS)];
}
