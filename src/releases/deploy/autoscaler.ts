// Tells the replicas that an autoscaler has set from those that someone set by hand.
import { runCache } from "../../core/scratch.ts";
import { managersOf } from "../../kube/fields.ts";
import { type KubeObject, valueAt } from "../../kube/manifest.ts";
import { type Pair, type Scope, unlessForbidden } from "../../kube/objects.ts";
import { isKubectl } from "./manual-changes.ts";

/** The managers under which Kubernetes' own autoscaler and KEDA write. */
const AUTOSCALERS = /kube-controller-manager|^k3s$|keda|autoscaler/i;

const lists = runCache<Promise<KubeObject[]>>();

export function scales(autoscaler: KubeObject, { kind, metadata }: KubeObject): boolean {
  const target = valueAt(autoscaler, "spec", "scaleTargetRef");
  return (valueAt(target, "kind") ?? "Deployment") === kind && valueAt(target, "name") === metadata.name;
}

function listAutoscalers({ client }: Scope, namespace: string, isFresh: boolean): Promise<KubeObject[]> {
  const path = `/apis/autoscaling/v2/namespaces/${encodeURIComponent(namespace)}/horizontalpodautoscalers`;
  if (isFresh) lists.forget([client.id, path]);
  return lists([client.id, path], async () => {
    return (await client.tryCall<{ items: KubeObject[] }>(path).catch(unlessForbidden))?.items ?? [];
  });
}

/** `seen` means that a HorizontalPodAutoscaler targets the workload, and `likely` that one was the last to scale it. */
export type Autoscaling = "seen" | "likely" | undefined;

/** It asks the cluster only when someone other than Helm has changed the replicas. */
export async function findAutoscaling(scope: Scope, { written, live }: Pair, isFresh: boolean): Promise<Autoscaling> {
  const [wanted, now] = [valueAt(written, "spec", "replicas"), valueAt(live, "spec", "replicas")];
  const setters = managersOf(live).filter(
    (each) => each.manager !== "helm" && valueAt(each, "fieldsV1", "f:spec", "f:replicas"),
  );
  if (wanted === now || setters.length === 0) return undefined;
  // Scaling to zero by hand switches an autoscaler off.
  if (now === 0 && setters.some(isKubectl)) return undefined;
  const autoscalers = await listAutoscalers(scope, live.metadata.namespace ?? scope.namespace, isFresh);
  if (autoscalers.some((each) => scales(each, live))) return "seen";
  return setters.some(({ manager }) => AUTOSCALERS.test(String(manager))) ? "likely" : undefined;
}
