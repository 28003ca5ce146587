// How a pod and its containers are doing.
import type { Json } from "../core/secret.ts";
import { conditionOf, holds, joinFields, type KubeObject, listAt, valueAt } from "./manifest.ts";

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
