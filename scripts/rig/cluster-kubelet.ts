import { setTimeout as sleep } from "node:timers/promises";
import type { AdminApi } from "./cluster-api.ts";
import { LOG, NODE } from "./cluster-logs.ts";

export interface Pod {
  readonly metadata: {
    readonly name: string;
    readonly namespace: string;
    readonly uid: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly deletionTimestamp?: string;
  };
  readonly spec: {
    readonly restartPolicy: string;
    readonly nodeName?: string;
    readonly containers: readonly { name: string; image: string }[];
  };
}

/** `ready`: it runs, or completes if it belongs to a Job. `fail`: it crashes. `hang`: it stays pending. */
export type PodOutcome = "ready" | "fail" | "hang";

/** An image tagged `fail` or `hang` does that; any other works. */
export function outcomeByImage(pod: Pod): PodOutcome {
  const tags = pod.spec.containers.map(({ image }) => image.split(":").at(-1));
  if (tags.includes("fail")) return "fail";
  return tags.includes("hang") ? "hang" : "ready";
}

function statusOf(pod: Pod, failed: boolean): unknown {
  const runsOnce = pod.spec.restartPolicy !== "Always";
  const lastState = failed && !runsOnce ? { terminated: { exitCode: 2, reason: "Error" } } : {};
  const ready = !runsOnce && !failed;
  let phase = "Running";
  let state: unknown = failed ? { waiting: { reason: "CrashLoopBackOff" } } : { running: {} };
  if (runsOnce) {
    phase = failed ? "Failed" : "Succeeded";
    state = { terminated: { exitCode: failed ? 1 : 0, reason: failed ? "Error" : "Completed" } };
  }
  return {
    phase,
    conditions: [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime: new Date(0).toISOString() }],
    containerStatuses: pod.spec.containers.map(({ name, image }) => {
      return { name, image, imageID: "", ready, restartCount: failed && !runsOnce ? 3 : 0, state, lastState };
    }),
  };
}

/** A shared cluster gathers hundreds of settled pods, which need no second look. */
const PENDING_PODS = "/api/v1/pods?fieldSelector=status.phase%3DPending";
const PODS_ON_NODE = `/api/v1/pods?fieldSelector=spec.nodeName%3D${NODE}`;

/** Stands in for a kubelet: it runs nothing, and writes each pod's status. A pod with a log is put on the node. */
export class Kubelet {
  private decide = outcomeByImage;
  private stopped = false;
  private hasBound = false;
  private readonly settled = new Set<string>();

  constructor(private readonly api: AdminApi) {}

  /** A watch answers at once; the sweep makes sure, since a pod that is missed would hang its release. */
  async run(): Promise<void> {
    await Promise.all([this.keep(() => this.watch(), 200), this.keep(() => this.sweep(), 1000)]);
  }

  /** Also decides again for the pods that hang. */
  async setOutcome(decide: (pod: Pod) => PodOutcome): Promise<void> {
    this.decide = decide;
    await this.sweep();
  }

  stop(): void {
    this.stopped = true;
  }

  private async keep(step: () => Promise<void>, pauseMs: number): Promise<void> {
    while (!this.stopped) {
      // If the API server went away, the next round lists every pod again.
      await step().catch(() => {});
      await sleep(pauseMs, undefined, { ref: false });
    }
  }

  private async watch(): Promise<void> {
    for await (const { type, object } of this.api.watch<Pod>(PENDING_PODS)) {
      if (type === "ADDED" || type === "MODIFIED") await this.settle(object);
    }
  }

  private async sweep(): Promise<void> {
    const pods = await this.api.call<{ items: Pod[] }>("GET", PENDING_PODS);
    for (const pod of pods?.items ?? []) await this.settle(pod);
    if (this.hasBound) await this.release();
  }

  /** A pod on a node goes only when its kubelet says that it has stopped. */
  private async release(): Promise<void> {
    const pods = await this.api.call<{ items: Pod[] }>("GET", PODS_ON_NODE);
    for (const { name, namespace, uid, deletionTimestamp } of (pods?.items ?? []).map((pod) => pod.metadata)) {
      if (!deletionTimestamp) continue;
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      await this.api.call("DELETE", `/api/v1/namespaces/${namespace}/pods/${name}`, options);
    }
  }

  private async settle(pod: Pod): Promise<void> {
    const { name, namespace, uid, deletionTimestamp } = pod.metadata;
    if (deletionTimestamp || this.settled.has(uid)) return;
    const outcome = this.decide(pod);
    if (outcome === "hang") return;
    const base = `/api/v1/namespaces/${namespace}`;
    if (pod.metadata.annotations?.[LOG] !== undefined && !pod.spec.nodeName) {
      this.hasBound = true;
      await this.api.call("POST", `${base}/pods/${name}/binding`, { metadata: { name }, target: { name: NODE } });
    }
    await this.api.call("PATCH", `${base}/pods/${name}/status`, { status: statusOf(pod, outcome === "fail") });
    this.settled.add(uid);
    if (outcome === "ready") return;
    await this.api.call("POST", `${base}/events`, {
      metadata: { generateName: `${name}.` },
      involvedObject: { apiVersion: "v1", kind: "Pod", name, namespace, uid },
      type: "Warning",
      reason: "BackOff",
      message: "Back-off restarting failed container",
    });
  }
}
