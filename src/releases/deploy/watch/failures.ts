// Counts a workload's errors by nelm's rules, so that a deploy which cannot succeed ends without waiting.
import type { Json } from "../../../core/secret.ts";
import { eventsOf, type KubeEvent } from "../../../kube/events.ts";
import { type KubeObject, listAt, valueAt } from "../../../kube/manifest.ts";
import { podSpecOf } from "../../../kube/pod-spec.ts";
import { containerStatuses } from "../../../kube/pod-status.ts";
import type { Family } from "../../../kube/pods.ts";
import { hasNelmAnnotations, type NelmAnnotations } from "../../nelm/annotations.ts";

const CANNOT_PULL = /^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName)$/;
/** The kubelet first tries again after this long. For a pull, the pod's status need not show that it did. */
const BACK_OFF_MS = 10_000;
/** How long a controller may be refused its pods: a webhook may be starting, or old pods may still hold a quota. */
const REFUSED_MS = { first: 20_000, later: 90_000 };

export interface Counting {
  readonly nelm: NelmAnnotations;
  /** When the object was applied, by the cluster's clock. What went wrong before that is not this revision's. */
  readonly sinceMs: number;
  /** The revision before had the same objects and failed, so the pods that it left are this one's too. */
  readonly isRetry?: boolean;
  /** nelm's annotations are off, so a Job's container may crash. */
  readonly isLenient: boolean;
  /** See `asksForRetries`. */
  readonly mayRetry?: boolean;
}

/** A Job that says how often to try, and nothing to nelm, counts on that: its database may still be starting. */
export const asksForRetries = (written: KubeObject): boolean =>
  valueAt(written, "spec", "backoffLimit") !== undefined && !hasNelmAnnotations(written);

export function budgetOf(live: KubeObject, nelm: NelmAnnotations): number {
  if (live.kind === "Job" || valueAt(live, "spec", "template", "spec", "restartPolicy") === "Never") return 0;
  const usual = /^(Deployment|StatefulSet|DaemonSet)$/.test(live.kind) ? 1 : 0;
  return (nelm.number("failures-allowed-per-replica") ?? usual) * Number(valueAt(live, "spec", "replicas") ?? 1);
}

/** How long a container's readiness probe may fail after it starts, in seconds: until the probe has failed in full. */
function graceOf(container: Json | undefined): number {
  const defaults = { initialDelaySeconds: 0, periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3 };
  const spans = ["startupProbe", "readinessProbe"].map((name) => {
    const probe = valueAt(container, name);
    const { initialDelaySeconds, periodSeconds, timeoutSeconds, failureThreshold } = {
      ...defaults,
      ...(probe as object),
    };
    return probe ? initialDelaySeconds + periodSeconds * (failureThreshold - 0.5) + 2 * timeoutSeconds : 0;
  });
  return spans.reduce((sum, span) => sum + span, 0);
}

const timeOf = (text: Json | undefined): number => Date.parse(String(text));

/** Keeps, for each pod, container and event, the most errors that it was seen with. */
export class ErrorCount {
  private readonly firstSeen = new Map<string, number>();
  private readonly errors = new Map<string, { count: number; cause: string }>();

  constructor(private readonly counting: Counting) {}

  get total(): number {
    return [...this.errors.values()].reduce((sum, { count }) => sum + count, 0);
  }

  get causes(): string[] {
    return [...new Set([...this.errors.values()].map(({ cause }) => cause))];
  }

  take(live: KubeObject, { pods, owners }: Family, events: readonly KubeEvent[], nowMs: number): void {
    const { nelm, sinceMs, isRetry, isLenient, mayRetry } = this.counting;
    const isJob = live.kind === "Job";
    for (const pod of pods) {
      // As under nelm, a Job's failed pod is no error. The Job makes another, or says itself that it has failed.
      const isLeftToJob = isJob && (isLenient || mayRetry || valueAt(pod, "spec", "restartPolicy") === "Never");
      const isYoung = timeOf(pod.metadata.creationTimestamp) >= sinceMs;
      if (valueAt(pod, "status", "phase") === "Failed") {
        if (!isJob && isYoung) this.note(`${pod.metadata.uid}`, 1, "a pod has failed");
        continue;
      }
      // The cause may have been mended before the retry, so such a pod gets the time for one more start.
      const isNew = isYoung || (isRetry === true && this.growth(`${pod.metadata.uid} age`, nowMs) >= BACK_OFF_MS);
      for (const container of containerStatuses(pod)) {
        if (isNew) this.takePull(pod, container, nowMs);
        if (!isLeftToJob) this.takeCrashes(pod, container, isNew, eventsOf(events, [pod]));
      }
      // The revision may bring the very login that an old pod lacks, so only a pull that fails anew counts.
      for (const event of isNew ? [] : eventsOf(events, [pod]))
        if (event.message.startsWith("Failed to pull")) this.takeEvent(event, sinceMs, "an image cannot be pulled");
    }
    for (const event of eventsOf(events, owners)) {
      const { reason } = event;
      const isError = reason.includes("Failed") && !/^(FailedDelete|RecreatingFailedPod)$/.test(reason);
      if (isError && (nelm.hasAny || this.hasLasted(event, live, pods, nowMs))) this.takeEvent(event, sinceMs, reason);
    }
  }

  /** A controller tries again many times a second, so a hitch that passes by itself would use up any budget. */
  private hasLasted({ uid, lastMs }: KubeEvent, live: KubeObject, pods: readonly KubeObject[], nowMs: number): boolean {
    const newest = Math.max(0, ...pods.map(({ metadata }) => timeOf(metadata.creationTimestamp)));
    const limit = live.metadata.generation === 1 ? REFUSED_MS.first : REFUSED_MS.later;
    return lastMs > newest && this.growth(`${uid} after ${newest}`, nowMs) >= limit;
  }

  private note(key: string, count: number, cause: string): void {
    if (count > (this.errors.get(key)?.count ?? 0)) this.errors.set(key, { count, cause });
  }

  /** How far a number has grown since it was first seen. */
  private growth(key: string, value: number): number {
    if (!this.firstSeen.has(key)) this.firstSeen.set(key, value);
    return value - (this.firstSeen.get(key) ?? value);
  }

  private takeEvent({ uid, count, firstMs, lastMs }: KubeEvent, fromMs: number, cause: string): void {
    if (lastMs >= fromMs) this.note(uid, firstMs >= fromMs ? count : this.growth(uid, count) + 1, cause);
  }

  private takePull(pod: KubeObject, container: Json, nowMs: number): void {
    const reason = String(valueAt(container, "state", "waiting", "reason"));
    if (!CANNOT_PULL.test(reason)) return;
    const key = `${pod.metadata.uid} ${valueAt(container, "name")} pull`;
    // A back-off follows a failed pull, and each of the two is an error.
    const seen = reason === "ErrImagePull" ? 1 : 2;
    const retries = Math.floor(this.growth(key, nowMs) / BACK_OFF_MS);
    this.note(key, seen + retries, `an image cannot be pulled (${reason})`);
  }

  private takeCrashes(pod: KubeObject, container: Json, isNew: boolean, events: readonly KubeEvent[]): void {
    const { nelm, sinceMs } = this.counting;
    const name = valueAt(container, "name");
    const key = `${pod.metadata.uid} ${name}`;
    const restarts = Number(valueAt(container, "restartCount") ?? 0);
    const since = (count: number): number => (isNew ? count : this.growth(key, restarts));
    const probed = (probe: RegExp): KubeEvent[] =>
      events.filter(
        (each) => each.reason === "Unhealthy" && (each.container ?? name) === name && probe.test(each.message),
      );

    const isInit = listAt(pod, "status", "initContainerStatuses").includes(container);
    if (valueAt(container, "state", "waiting", "reason") === "CrashLoopBackOff")
      this.note(key, since(Math.max(1, restarts)), `the container ${name} keeps crashing`);
    else if (isInit && valueAt(container, "state", "terminated", "exitCode"))
      this.note(key, since(restarts + 1), `the init container ${name} has failed`);
    else if (probed(/^(Liveness|Startup) probe/).length > 0)
      this.note(key, since(restarts), `a probe has restarted the container ${name}`);

    // Kubernetes lets a readiness probe fail for as long as a start takes, and plain charts count on that.
    if (!nelm.hasAny || valueAt(container, "ready")) return;
    const spec = listAt(podSpecOf(pod), "containers").find((each) => valueAt(each, "name") === name);
    const grace = nelm.seconds(`ignore-readiness-probe-fails-for-${name}`) ?? graceOf(spec);
    const started = timeOf(valueAt(container, "state", "running", "startedAt") ?? pod.metadata.creationTimestamp);
    for (const event of probed(/^Readiness probe/))
      this.takeEvent(
        event,
        Math.max(started, sinceMs) + grace * 1000,
        `the container ${name} fails its readiness probe`,
      );
  }
}
