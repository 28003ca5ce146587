// `specwave restart`: rolls a release's workloads as `kubectl rollout restart` does, and waits for them.
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { isPending, manifestOf } from "../../helm/history.ts";
import { type KubeObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { liveObjects, tryObject } from "../../kube/objects.ts";
import { isUpdatedByHand } from "../../kube/readiness.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { requireInstalled } from "./installed.ts";
import { recordedScrubber } from "./scrub.ts";
import type { ReleaseState } from "./state.ts";
import { runStep, type Step } from "./steps.ts";
import { listSome } from "./summary.ts";
import { Watcher } from "./watch/watcher.ts";

const canRoll = ({ apiVersion, kind }: KubeObject): boolean =>
  apiVersion === "apps/v1" && ["Deployment", "StatefulSet", "DaemonSet"].includes(kind);

function whyItWouldNotRoll(live: KubeObject): string | undefined {
  if (valueAt(live, "spec", "paused") === true) return "it is paused";
  return isUpdatedByHand(live) ? "its pods are replaced only when they are deleted" : undefined;
}

/** The annotation is under kubectl's name and manager, so it is no drift, and the next upgrade leaves it. */
async function roll(watcher: Watcher, workload: KubeObject): Promise<void> {
  const sinceMs = Date.now();
  const annotations = { "kubectl.kubernetes.io/restartedAt": new Date(sinceMs).toISOString() };
  const body = { spec: { template: { metadata: { annotations } } } };
  const request = { method: "PATCH", type: "merge", body, query: { fieldManager: "kubectl-rollout" } } as const;
  const object = await tryObject(watcher.step.connection, workload, request);
  const [key, nelm] = [watcher.keyOf(workload), watcher.annotationsOf(workload)];
  if (!object) throw new SpecwaveError(`${key} was deleted meanwhile`);
  if (watcher.policy.wait !== false && nelm.isBlocking)
    await watcher.start({ key, object, nelm, sinceMs, role: "changed" }).done;
}

export async function restart(state: ReleaseState, context: HandlerContext): Promise<string> {
  const { connection, latest } = await requireInstalled(state, context);
  if (isPending(latest)) throw new SpecwaveError(`revision ${latest.revision} of ${state.name} is ${latest.status}`);
  const objects = manifestOf(latest);
  const keyOf = (object: KubeObject): string => redact(objectKey(object, state.namespace));
  const workloads = (await liveObjects(connection, objects.filter(canRoll))).filter((live) => {
    const obstacle = whyItWouldNotRoll(live);
    if (obstacle) context.note(`${keyOf(live)} is not restarted, as ${obstacle}`);
    return !obstacle;
  });
  if (workloads.length === 0)
    throw new SpecwaveError(`${state.name} has no Deployment, StatefulSet or DaemonSet to restart`);

  const step: Step = { name: "rollout", connection, context, scrubber: () => recordedScrubber(state, [latest]) };
  await runStep(step, async (signal) => {
    const watcher = new Watcher(step, state, () => objects, signal);
    try {
      // One after another, so that pods which cannot start take down no more than one workload.
      for (const workload of workloads) await roll(watcher, workload);
    } finally {
      await watcher.close();
    }
    return undefined;
  });
  return listSome(workloads.map(keyOf));
}
