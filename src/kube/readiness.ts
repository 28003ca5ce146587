// Says whether a live object is ready, and what it lacks. The rules are those of Helm's own wait.
import { conditionOf, holds, joinFields, type KubeObject, objectKey, valueAt } from "./manifest.ts";
import { type Scope, tryObject } from "./objects.ts";
import { podStatus } from "./pod-status.ts";

/** What keeps an object from being ready. With `hasFailed`, waiting will not cure it. */
export interface Lack {
  readonly text: string;
  readonly hasFailed?: boolean;
}

type Rule = (live: KubeObject) => Lack | undefined;

const count = (object: KubeObject, ...path: string[]): number => Number(valueAt(object, ...path) ?? 0);
const lacks = (isLacking: boolean, text: string): Lack | undefined => (isLacking ? { text } : undefined);

function failedBy(live: KubeObject, type: string): Lack {
  return { text: `failed: ${joinFields(conditionOf(live, type), "reason", "message")}`, hasFailed: true };
}

function replicasLacking(wanted: number, updated: number, ready: number): Lack | undefined {
  return lacks(updated < wanted || ready < wanted, `${updated} of ${wanted} updated, ${ready} ready`);
}

/** Until its controller has seen the new spec, a status describes the old one. */
function unseen(live: KubeObject, observed = valueAt(live, "status", "observedGeneration")): Lack | undefined {
  return lacks(observed !== live.metadata.generation, "its controller has not seen it yet");
}

export const isUpdatedByHand = (live: KubeObject): boolean =>
  valueAt(live, "spec", "updateStrategy", "type") === "OnDelete";

function workloadLacking(live: KubeObject): Lack | undefined {
  const [wanted, updated] = [count(live, "spec", "replicas"), count(live, "status", "updatedReplicas")];
  const all = count(live, "status", "replicas");
  const ready = count(live, "status", live.kind === "Deployment" ? "availableReplicas" : "readyReplicas");
  const spared = isUpdatedByHand(live) ? wanted : count(live, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (spared > 0) return replicasLacking(wanted, Math.min(wanted, updated + spared), ready);
  return (
    replicasLacking(wanted, updated, ready) ??
    lacks(all > updated, `${updated} updated, ${all - updated} old still serving`) ??
    lacks(all > wanted, `${all - wanted} still to be stopped`)
  );
}

const replicaSetLacking: Rule = (live) =>
  unseen(live) ??
  replicasLacking(
    count(live, "spec", "replicas"),
    count(live, "status", "replicas"),
    count(live, "status", "availableReplicas"),
  );

/** For each of Kubernetes' own kinds that takes time to be ready. */
const RULES: Readonly<Record<string, Rule>> = {
  Deployment(live) {
    const isLate = valueAt(conditionOf(live, "Progressing"), "reason") === "ProgressDeadlineExceeded";
    return unseen(live) ?? (isLate ? failedBy(live, "Progressing") : workloadLacking(live));
  },
  StatefulSet: (live) => unseen(live) ?? workloadLacking(live),
  DaemonSet(live) {
    const wanted = count(live, "status", "desiredNumberScheduled");
    const updated = isUpdatedByHand(live) ? wanted : count(live, "status", "updatedNumberScheduled");
    return unseen(live) ?? replicasLacking(wanted, updated, count(live, "status", "numberAvailable"));
  },
  ReplicaSet: replicaSetLacking,
  ReplicationController: replicaSetLacking,
  Job: (live) => (holds(live, "Failed") ? failedBy(live, "Failed") : lacks(!holds(live, "Complete"), "not complete")),
  Pod(live) {
    const phase = valueAt(live, "status", "phase");
    if (holds(live, "Ready") || phase === "Succeeded") return undefined;
    return { text: podStatus(live), hasFailed: phase === "Failed" };
  },
  PersistentVolumeClaim: (live) => lacks(valueAt(live, "status", "phase") !== "Bound", "not bound"),
  CustomResourceDefinition(live) {
    const isRefused = valueAt(conditionOf(live, "NamesAccepted"), "status") === "False";
    return isRefused ? failedBy(live, "NamesAccepted") : lacks(!holds(live, "Established"), "not established");
  },
};

/** The conditions that Kubernetes recommends for any kind. */
const byConvention: Rule = (live) => {
  const observed = valueAt(live, "status", "observedGeneration");
  const stale = typeof observed === "number" ? unseen(live, observed) : undefined;
  if (stale) return stale;
  if (holds(live, "Stalled")) return failedBy(live, "Stalled");
  const ready = conditionOf(live, "Ready");
  const busy = holds(live, "Reconciling") ? conditionOf(live, "Reconciling") : !holds(live, "Ready") && ready;
  return busy ? { text: joinFields(busy, "reason", "message") || "not ready" } : undefined;
};

/** Kubernetes' own groups have no dot in their names, or end in `.k8s.io`. The Gateway API is an add-on all the same. */
export const isCustom = ({ apiVersion }: KubeObject): boolean =>
  /\..*(?<!\.k8s\.io)\//.test(apiVersion) || apiVersion.startsWith("gateway.networking.k8s.io/");

export const isAwaited = (object: KubeObject): boolean => isCustom(object) || Object.hasOwn(RULES, object.kind);

export function lackOf(live: KubeObject): Lack | undefined {
  if (live.metadata.deletionTimestamp) return { text: "it is being deleted" };
  return ((isCustom(live) ? undefined : RULES[live.kind]) ?? byConvention)(live);
}

/** Lines such as `Deployment/app/api: 0 of 2 updated, 0 ready`. */
export async function findUnready(scope: Scope, objects: readonly KubeObject[]): Promise<string[]> {
  const found = await Promise.all(objects.filter(isAwaited).map((object) => tryObject(scope, object)));
  return found.flatMap((live) => {
    const lack = live && lackOf(live);
    return live && lack ? `${objectKey(live, scope.namespace)}: ${lack.text}` : [];
  });
}
