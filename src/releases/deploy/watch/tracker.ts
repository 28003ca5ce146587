// Looks at one object again and again until it is ready, has failed, or has taken too long.
import { setTimeout as sleep } from "node:timers/promises";
import { statusOf, Unreachable } from "../../../kube/client.ts";
import { eventsOf, type KubeEvent } from "../../../kube/events.ts";
import { tryLastState } from "../../../kube/last-state.ts";
import { type KubeObject, valueAt } from "../../../kube/manifest.ts";
import { tryObject, unlessForbidden } from "../../../kube/objects.ts";
import { podSpecOf } from "../../../kube/pod-spec.ts";
import { containerStatuses, podStatus } from "../../../kube/pod-status.ts";
import { type Family, familyOf, hasPods } from "../../../kube/pods.ts";
import { isCustom, type Lack, lackOf } from "../../../kube/readiness.ts";
import { StepFailure } from "../steps.ts";
import { budgetOf, ErrorCount } from "./failures.ts";
import { Judge, SETTLE_MS } from "./judge.ts";
import type { Row } from "./progress.ts";
import type { Target, Watch } from "./target.ts";

/** With no `timeout`, a step fails after this long without progress. */
const STALL_SECONDS = 600;
/** Pods and events are looked at only for an object that is not ready at once. */
const LOOK_CLOSER_MS = 1000;
const MOST_PODS = 5;
const MOST_EVENTS = 10;
const STUCK = "the rollout waits until it is ready, or you delete it";

/** The object's own status says that it has failed, so Helm will see that too. */
export class ReportedFailure extends StepFailure {}

const isPassing = (error: unknown): boolean => error instanceof Unreachable || (statusOf(error) ?? 0) >= 500;
const seconds = (count: number): string => (count >= 120 && count % 60 === 0 ? `${count / 60} minutes` : `${count}s`);

export class Tracker {
  private readonly startedAt = Date.now();
  private readonly errors: ErrorCount;
  private readonly judge: Judge;
  private readonly wake = new AbortController();
  private readonly shownEvents = new Set<string>();
  private movedAt = Date.now();
  private lookedCloserAt = Date.now();
  private live?: KubeObject;
  private lack: Lack | undefined = { text: "it does not exist" };
  private family: Family = { pods: [], owners: [] };
  private events: readonly KubeEvent[] = [];

  constructor(
    private readonly watch: Watch,
    private readonly target: Target,
  ) {
    const { nelm, sinceMs, isRetry, mayRetry } = target;
    this.judge = new Judge(watch, target);
    this.errors = new ErrorCount({
      nelm,
      sinceMs,
      isRetry,
      mayRetry,
      isLenient: watch.policy.werfAnnotations === false,
    });
  }

  /** Rejects with a `StepFailure`, unless the step is aborted. */
  async run(): Promise<void> {
    const { progress, signal } = this.watch;
    try {
      for (let pause = 25; ; pause = Math.min(pause * 1.5, this.longestPause())) {
        const isLast = this.wake.signal.aborted;
        const isOver = await this.look(isLast).catch((error) => (isPassing(error) ? false : Promise.reject(error)));
        if (isOver || isLast) return;
        await this.checkTime();
        await sleep(this.live && isCustom(this.live) ? SETTLE_MS / 2 : pause, undefined, {
          signal: this.wake.signal,
        }).catch(() => {});
        signal.throwIfAborted();
      }
    } finally {
      progress.set(this, []);
      progress.reach(`${this.target.key} is over`);
    }
  }

  /** Has `run` take one last look, and end whatever it finds. */
  finish(): void {
    this.wake.abort();
  }

  private longestPause(): number {
    return this.isFleeting() ? 200 : Math.min(2000, 250 + (Date.now() - this.startedAt) / 20);
  }

  /** Kubernetes deletes this Job and its pods as soon as it ends, so their logs are read while they are there. */
  private isFleeting(): boolean {
    return Number(valueAt(this.live, "spec", "ttlSecondsAfterFinished") ?? Number.NaN) < 10;
  }

  private async read(): Promise<KubeObject | undefined> {
    const { object } = this.target;
    if (typeof object === "function") return object();
    // The answer to its write will do for the first look.
    if (!this.live && object.metadata.resourceVersion && !this.wake.signal.aborted) return object;
    const live = await tryObject(this.watch.step.connection, object);
    if (valueAt(object, "spec", "ttlSecondsAfterFinished") === undefined) return live;
    const last = live ?? (await tryLastState(this.watch.step.connection, this.live ?? object));
    return last && { ...last, metadata: { ...last.metadata, deletionTimestamp: null } };
  }

  private async lookCloser(live: KubeObject): Promise<void> {
    const { step, logs } = this.watch;
    const { nelm, sinceMs } = this.target;
    const { client } = step.connection;
    const showsEvents = nelm.isOn("show-service-messages");
    const [family, events] = await Promise.all([
      familyOf(client, live).catch(unlessForbidden),
      this.watch.events(live.metadata.namespace ?? "default", !showsEvents),
    ]);
    if (!family) step.context.note("its pods are not watched: this account may not list pods or ReplicaSets");
    this.lookedCloserAt = Date.now();
    // What was last seen of pods that are gone still says why their Job failed.
    if (family && (family.pods.length > 0 || live.kind !== "Job")) this.family = family;
    this.events = eventsOf(events, [live, ...this.family.owners, ...this.family.pods]);
    if (this.target.role === "external") return;
    // A Job whose containers restart in place deletes its pods when it gives up.
    const losesPods = live.kind === "Job" && valueAt(podSpecOf(live), "restartPolicy") === "OnFailure";
    if (step.context.options.logs || this.isFleeting() || losesPods) logs.follow(this.family.pods, nelm, sinceMs);
    for (const event of showsEvents ? this.events : []) {
      if (event.lastMs < sinceMs || this.shownEvents.has(event.uid)) continue;
      this.shownEvents.add(event.uid);
      const line = await logs.describeEvent(event, this.family.pods);
      step.context.event({ step: "log", outcome: "ok", detail: (await step.scrubber())(line) });
    }
    if (hasPods(live)) this.errors.take(live, this.family, this.events, Date.now());
  }

  private unreadyPods(): KubeObject[] {
    return this.live?.kind === "Pod" ? [] : this.family.pods.filter(lackOf).slice(0, MOST_PODS);
  }

  private podRows(): Row[] {
    const stuck = (this.family.outdated ?? []).filter(lackOf).slice(0, MOST_PODS);
    return [
      ...this.unreadyPods().map((pod): Row => [`pod ${pod.metadata.name}`, podStatus(pod)]),
      ...stuck.map((pod): Row => [`old pod ${pod.metadata.name}`, `${podStatus(pod)}; ${STUCK}`]),
    ];
  }

  private async showProgress(text: string): Promise<void> {
    const { progress } = this.watch;
    const { key } = this.target;
    const pods = this.podRows().map(([name, state]): Row => [`  ${name}`, state]);
    const stages = this.family.pods.map((pod) => {
      const ready = containerStatuses(pod).filter((each) => valueAt(each, "ready"));
      return `${pod.metadata.name} ${valueAt(pod, "spec", "nodeName")} ${valueAt(pod, "status", "phase")} ${ready.length}`;
    });
    const moved = [`${key} ${text}`, ...stages].filter((milestone) => progress.reach(milestone));
    if (moved.length > 0) this.movedAt = Date.now();
    progress.set(this, [[key, text], ...pods]);
    await progress.report();
  }

  /** Gives whether the wait is over. */
  private async look(isLast: boolean): Promise<boolean> {
    const { step, policy } = this.watch;
    const { key, nelm, findDeadlock } = this.target;
    const live = await this.read();
    const lack = await this.judge.lackOf(live);
    [this.live, this.lack] = [live ?? this.live, lack];
    const isShown = step.context.options.logs || nelm.isOn("show-service-messages");
    const isDue = Date.now() - this.lookedCloserAt >= LOOK_CLOSER_MS || this.isFleeting() || isLast;
    const isCloser = lack ? isDue || lack.hasFailed : isShown;
    if (live && isCloser) await this.lookCloser(live);
    if (!lack) return true;
    await this.showProgress(lack.text);
    if (lack.hasFailed) throw new ReportedFailure({ message: `${key} has failed`, notes: await this.describe() });
    const deadlock = isCloser && (await findDeadlock?.());
    if (deadlock) throw deadlock;
    if (!live || policy.failFast === false || this.errors.total <= budgetOf(live, nelm)) return false;
    throw new StepFailure({ message: `${key}: ${this.errors.causes.join(", and ")}`, notes: await this.describe() });
  }

  private async checkTime(): Promise<void> {
    const { policy, progress, logs } = this.watch;
    const { key, nelm, role } = this.target;
    const fail = async (cause: string, hint?: string): Promise<never> => {
      throw new StepFailure({ message: `${key} ${cause}`, notes: await this.describe(), hint });
    };
    const { timeoutSeconds } = policy;
    if (timeoutSeconds && role !== "hook" && Date.now() - this.startedAt > timeoutSeconds * 1000)
      await fail(`is not ready after ${seconds(timeoutSeconds)} (timed out)`);
    const own = nelm.seconds("no-activity-timeout");
    const limit = own || (timeoutSeconds ? undefined : STALL_SECONDS);
    if (!limit || Date.now() - (own ? this.movedAt : progress.movedAt) <= limit * 1000) return;
    // A migration that runs for an hour shows its progress only in its log.
    if (/^(Job|Pod)$/.test(this.live?.kind ?? "") && (await logs.hasPrinted(this.family.pods, limit))) {
      this.movedAt = Date.now();
      progress.reach(`${key} printed at ${this.movedAt}`);
      return;
    }
    await fail(
      `has made no progress for ${seconds(limit)} (timed out)`,
      own ? undefined : "to wait longer, set timeout on the release",
    );
  }

  /** Lines that say why the object is not ready: its pods' status, the warnings about it and them, and a log. */
  async describe(): Promise<string[]> {
    const { key, nelm, role } = this.target;
    if (!this.lack) return [];
    const pods = this.unreadyPods();
    const lines = this.events.flatMap((event) =>
      event.isWarning ? this.watch.logs.describeEvent(event, this.family.pods) : [],
    );
    const warnings = [...new Set(await Promise.all(lines))];
    const all = this.live?.kind === "Pod" ? [this.live] : pods;
    const worst = all.find((pod) => podStatus(pod).includes("exit code")) ?? all[0];
    const log = worst && role !== "external" ? await this.watch.logs.describe(worst, nelm) : [];
    const statuses = this.podRows().map((row) => row.join(": "));
    const details = [...statuses, ...warnings.slice(-MOST_EVENTS), ...log];
    return [`${key}: ${this.lack.text}`, ...details.map((line) => `  ${line}`)];
  }
}
