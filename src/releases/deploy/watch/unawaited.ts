// What will not become ready by itself, so that waiting for it would only use up the time.
import { eventsOf, listEvents } from "../../../kube/events.ts";
import { type KubeObject, valueAt } from "../../../kube/manifest.ts";
import { namespacePath, type Scope, unlessForbidden } from "../../../kube/objects.ts";
import { referencesOf } from "../../../kube/pod-spec.ts";
import { isUpdatedByHand } from "../../../kube/readiness.ts";

/** Its pods change only when a person resumes it or deletes them. */
export const isOnHold = (live: KubeObject): boolean =>
  (live.kind === "Deployment" && valueAt(live, "spec", "paused") === true) ||
  (live.kind === "Job" && valueAt(live, "spec", "suspend") === true) ||
  (live.kind === "StatefulSet" && isUpdatedByHand(live));

async function bindsOnFirstUse({ client }: Scope, claim: KubeObject): Promise<boolean> {
  const name = valueAt(claim, "spec", "storageClassName");
  if (!name || valueAt(claim, "spec", "volumeName")) return false;
  const path = `/apis/storage.k8s.io/v1/storageclasses/${encodeURIComponent(String(name))}`;
  const storageClass = await client.tryCall<KubeObject>(path).catch(unlessForbidden);
  if (storageClass) return storageClass.volumeBindingMode === "WaitForFirstConsumer";
  // Someone whose rights end at their namespace cannot read the class, but the claim's events tell.
  const events = await listEvents(client, claim.metadata.namespace ?? "", false).catch(unlessForbidden);
  return eventsOf(events ?? [], [claim]).some(({ reason }) => reason === "WaitForFirstConsumer");
}

/** Whether a claim binds only when a pod uses it, and neither a pod nor one of the `workloads` does. */
export async function isUnusedClaim(
  scope: Scope,
  live: KubeObject,
  workloads: readonly KubeObject[],
): Promise<boolean> {
  if (live.kind !== "PersistentVolumeClaim" || !(await bindsOnFirstUse(scope, live))) return false;
  const path = `${namespacePath(live.metadata.namespace ?? "")}/pods`;
  const pods = (await scope.client.call<{ items: KubeObject[] }>(path).catch(unlessForbidden))?.items ?? [];
  const users = [
    ...workloads.filter((each) => valueAt(each, "spec", "replicas") !== 0 && !isOnHold(each)),
    ...pods
      .filter((pod) => /^(Pending|Running)$/.test(`${valueAt(pod, "status", "phase")}`))
      .map((pod) => ({ ...pod, kind: "Pod" })),
  ];
  return !users.flatMap(referencesOf).some(({ kind, name }) => kind === live.kind && name === live.metadata.name);
}
