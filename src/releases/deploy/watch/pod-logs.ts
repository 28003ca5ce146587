// The logs of a release's pods: followed under `--logs`, and their last lines for a failure.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../core/errors.ts";
import type { Json } from "../../../core/secret.ts";
import { hasStatus } from "../../../kube/client.ts";
import { describeEvent, type KubeEvent } from "../../../kube/events.ts";
import { type LogRequest, readLog } from "../../../kube/logs.ts";
import { type KubeObject, valueAt } from "../../../kube/manifest.ts";
import { containerStatuses, troubleOf } from "../../../kube/pod-status.ts";
import type { NelmAnnotations } from "../../nelm/annotations.ts";
import type { Step } from "../steps.ts";
import { logMasker } from "./log-mask.ts";

const LAST_LINES = 20;
/** More lines are read than are shown, as the annotations may drop some. */
const LINES_READ = 200;
const LONGEST_LINE = 2000;
/** How long the lines that are on their way may take to arrive once the step is over. */
const DRAIN_MS = 700;
const QUOTES_OUTPUT = /^(Unhealthy|ProbeWarning|Failed\w+Hook)$/;

type LineFilter = (line: string) => boolean;

/** `undefined` for a container whose log the annotations hide. */
async function filterFor(nelm: NelmAnnotations, container: string): Promise<LineFilter | undefined> {
  const only = nelm.list("show-logs-only-for-containers");
  const isHidden = nelm.isOn("skip-logs") || nelm.number("show-logs-only-for-number-of-replicas") === 0;
  if (isHidden || nelm.list("skip-logs-for-containers").includes(container)) return undefined;
  if (only.length > 0 && !only.includes(container)) return undefined;
  const sources = ["log-regex", "log-regex-skip"].map(
    (name) => nelm.text(`${name}-for-${container}`) ?? nelm.text(name),
  );
  if (!sources.some(Boolean)) return () => true;
  const { RE2JS } = await import("re2js");
  const [keep, skip] = sources.map((source) => (source ? RE2JS.compile(source) : undefined));
  return (line) => (keep?.matcher(line).find() ?? true) && !skip?.matcher(line).find();
}

const isWaiting = (container: Json): boolean => valueAt(container, "state", "waiting") !== undefined;
const restartsOf = (container: Json): number => Number(valueAt(container, "restartCount") ?? 0);
const hasRun = (container: Json): boolean => !isWaiting(container) || restartsOf(container) > 0;

function requestFor({ metadata }: KubeObject, container: Json): LogRequest {
  return { namespace: metadata.namespace ?? "", pod: metadata.name, container: String(valueAt(container, "name")) };
}

const nameOf = ({ pod, container }: LogRequest): string => `${pod}/${container}`;

export class PodLogs {
  private readonly stop = new AbortController();
  private readonly followers = new Map<string, Promise<void>>();
  /** The last lines that were followed, for a pod that is gone by the time that it is asked. */
  private readonly kept = new Map<string, string[]>();
  private readonly mask: ReturnType<typeof logMasker>;

  /** `objects` are the revision's, whose Secrets a log may quote. */
  constructor(
    private readonly step: Step,
    objects: () => readonly KubeObject[],
  ) {
    this.mask = logMasker(step, objects);
  }

  /** Follows each run of each container once. Of a pod from before `sinceMs`, it gives only what is new. */
  follow(pods: readonly KubeObject[], nelm: NelmAnnotations, sinceMs: number): void {
    const byAge = pods.toSorted((a, b) =>
      `${a.metadata.creationTimestamp}`.localeCompare(`${b.metadata.creationTimestamp}`),
    );
    const isOver = (pod: KubeObject): boolean => valueAt(pod, "status", "phase") === "Failed";
    const running = byAge
      .filter((pod) => !isOver(pod))
      .slice(0, nelm.number("show-logs-only-for-number-of-replicas") ?? 1);
    for (const pod of [...byAge.filter(isOver), ...running]) {
      const tail = Date.parse(`${pod.metadata.creationTimestamp}`) < sinceMs ? 0 : undefined;
      for (const container of containerStatuses(pod).filter(hasRun)) {
        const request = { ...requestFor(pod, container), tail, follow: true, signal: this.stop.signal };
        const run = `${pod.metadata.uid} ${request.container} ${restartsOf(container)}`;
        if (!this.followers.has(run)) this.followers.set(run, this.relay(pod, request, nelm));
      }
    }
  }

  private async relay(pod: KubeObject, request: LogRequest, nelm: NelmAnnotations): Promise<void> {
    const { connection, context } = this.step;
    try {
      const isShown = await filterFor(nelm, request.container);
      if (!isShown) return;
      const mask = await this.mask(pod);
      for await (const line of readLog(connection.client, request)) {
        if (!isShown(line)) continue;
        const shown = mask(line).slice(0, LONGEST_LINE);
        this.kept.set(nameOf(request), [...(this.kept.get(nameOf(request)) ?? []), shown].slice(-LAST_LINES));
        if (context.options.logs)
          context.event({ step: "log", outcome: "ok", detail: `${mask(nameOf(request))}: ${shown}` });
      }
    } catch (error) {
      this.noteRefusal(error);
    }
  }

  private noteRefusal(error: unknown): void {
    if (hasStatus(error, 403))
      this.step.context.note("the pods' logs are not shown: this account lacks the right get on pods/log");
  }

  private async lastLines(pod: KubeObject, container: Json, isShown: LineFilter): Promise<string[]> {
    const { client } = this.step.connection;
    const request = { ...requestFor(pod, container), tail: LINES_READ };
    const read = async (previous: boolean): Promise<string[]> => {
      const lines: string[] = [];
      for await (const line of readLog(client, { ...request, previous })) if (isShown(line)) lines.push(line);
      return lines.slice(-LAST_LINES);
    };
    const hasCrashed = restartsOf(container) > 0 && !valueAt(container, "state", "terminated");
    const lines = await (hasCrashed ? read(true).catch(() => read(false)) : read(false)).catch((error: unknown) => {
      this.noteRefusal(error);
      return hasStatus(error, 403) ? [] : (this.kept.get(nameOf(request)) ?? [`(cannot be read: ${messageOf(error)})`]);
    });
    const mask = await this.mask(pod);
    return lines.map((line) => mask(line).slice(0, LONGEST_LINE));
  }

  /** The last lines of the containers that are in trouble, or else of those that are not ready. */
  async describe(pod: KubeObject, nelm: NelmAnnotations): Promise<string[]> {
    const unready = containerStatuses(pod).filter((each) => hasRun(each) && !valueAt(each, "ready"));
    const troubled = unready.filter(troubleOf);
    const parts = (troubled.length > 0 ? troubled : unready).map(async (container) => {
      const request = requestFor(pod, container);
      const isShown = await filterFor(nelm, request.container);
      const lines = isShown ? await this.lastLines(pod, container, isShown) : [];
      return lines.length > 0 ? [`log of ${nameOf(request)}:`, ...lines.map((line) => `  ${line}`)] : [];
    });
    return (await Promise.all(parts)).flat();
  }

  /** A probe's or a lifecycle hook's event quotes what its command printed, so it is masked as a log is. */
  async describeEvent(event: KubeEvent, pods: readonly KubeObject[]): Promise<string> {
    const pod = QUOTES_OUTPUT.test(event.reason) && pods.find(({ metadata }) => metadata.uid === event.subject.uid);
    return describeEvent(pod ? { ...event, message: (await this.mask(pod))(event.message) } : event);
  }

  /** Whether a running container has printed anything in the last so many seconds. */
  async hasPrinted(pods: readonly KubeObject[], sinceSeconds: number): Promise<boolean> {
    for (const pod of pods) {
      for (const container of containerStatuses(pod).filter((each) => valueAt(each, "state", "running"))) {
        const lines = readLog(this.step.connection.client, { ...requestFor(pod, container), sinceSeconds, tail: 1 });
        const { done } = await lines.next().catch(() => ({ done: true }));
        await lines.return(undefined);
        if (!done) return true;
      }
    }
    return false;
  }

  /** Gives the lines that are on their way a moment to arrive. */
  async drain(): Promise<void> {
    await Promise.race([Promise.all(this.followers.values()), sleep(DRAIN_MS, undefined, { ref: false })]);
  }

  async close(): Promise<void> {
    await this.drain();
    this.stop.abort();
    await Promise.all(this.followers.values());
  }
}
