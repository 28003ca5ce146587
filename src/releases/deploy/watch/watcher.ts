// The waits of one step. They share a table of progress and the pods' logs, and end together.

import type { Policy } from "../../../helm/commands.ts";
import { type KubeEvent, listEvents } from "../../../kube/events.ts";
import { tryFindKind } from "../../../kube/kinds.ts";
import { type KubeObject, objectKey } from "../../../kube/manifest.ts";
import { tryObject, unlessForbidden } from "../../../kube/objects.ts";
import { type ExternalDependency, NelmAnnotations } from "../../nelm/annotations.ts";
import { type Step, StepFailure } from "../steps.ts";
import { PodLogs } from "./pod-logs.ts";
import { Progress } from "./progress.ts";
import type { Target, Watch } from "./target.ts";
import { Tracker } from "./tracker.ts";

const EVENTS_LAST_MS = 500;

export interface Wait {
  /** It rejects with a `StepFailure`, unless the object is allowed to fail. It gives whether the object got ready. */
  readonly done: Promise<boolean>;
  /** Ends the wait after one more look. */
  finish(): void;
  describe(): Promise<string[]>;
}

export class Watcher implements Watch {
  readonly progress: Progress;
  readonly logs: PodLogs;
  readonly workloads: KubeObject[] = [];
  private readonly stop = new AbortController();
  readonly signal = this.stop.signal;
  private readonly running = new Set<Tracker>();
  private readonly failed = new Set<Target>();
  private readonly eventLists = new Map<
    string,
    { readonly at: number; readonly list: Promise<readonly KubeEvent[]> }
  >();

  /** `objects` are the revision's, as far as they are known. */
  constructor(
    readonly step: Step,
    readonly policy: Policy,
    objects: () => readonly KubeObject[],
    outer: AbortSignal,
  ) {
    this.progress = new Progress(step);
    this.logs = new PodLogs(step, objects);
    if (outer.aborted) this.stop.abort();
    outer.addEventListener("abort", () => this.stop.abort(), { signal: this.signal });
  }

  annotationsOf = (object: KubeObject): NelmAnnotations => new NelmAnnotations(object, this.policy);
  keyOf = (object: KubeObject): string => objectKey(object, this.step.connection.namespace);

  events(namespace: string, onlyWarnings: boolean): Promise<readonly KubeEvent[]> {
    const key = `${namespace} ${onlyWarnings}`;
    const known = this.eventLists.get(key);
    if (known && Date.now() - known.at < EVENTS_LAST_MS) return known.list;
    const list = listEvents(this.step.connection.client, namespace, onlyWarnings).catch(
      (error) => unlessForbidden(error) ?? [],
    );
    this.eventLists.set(key, { at: Date.now(), list });
    return list;
  }

  hasFailed(key: string): boolean {
    return [...this.failed].some((target) => target.key === key);
  }

  start(target: Target): Wait {
    const tracker = new Tracker(this, target);
    const done = tracker.run().then(
      () => true,
      async (error: unknown) => {
        if (!(error instanceof StepFailure)) throw error;
        this.failed.add(target);
        if (!target.nelm.mayFail) throw error;
        const { message, notes = [] } = error.problem;
        const lines = [`${message}; werf.io/fail-mode lets the ${this.step.name} go on`, ...notes];
        this.step.context.note((await this.step.scrubber())(lines.join("\n  ")));
        return false;
      },
    );
    const forget = (): boolean => this.running.delete(tracker);
    this.running.add(tracker);
    done.then(forget, forget);
    return { done, finish: () => tracker.finish(), describe: () => tracker.describe() };
  }

  /** Waits until the objects outside the release that `object` names exist and are ready. */
  async awaitExternal(object: KubeObject): Promise<void> {
    const { connection } = this.step;
    const start = ({ apiVersion, kind, name, namespace }: ExternalDependency): Promise<boolean> => {
      const metadata = { name, namespace: namespace || connection.namespace };
      let type = apiVersion ? { apiVersion, kind } : undefined;
      const find = async (): Promise<KubeObject | undefined> => {
        // Whatever makes the object may also bring its kind.
        type ??= await tryFindKind(connection.client, kind);
        return type && tryObject(connection, { ...type, metadata });
      };
      const key = `${kind}/${metadata.namespace}/${name} (needed by ${this.keyOf(object)})`;
      const nelm = new NelmAnnotations(object, { werfAnnotations: false });
      return this.start({ key, object: find, nelm, sinceMs: 0, role: "external" }).done;
    };
    await Promise.all(this.annotationsOf(object).externalDependencies.map(start));
  }

  /** Why the objects that are still awaited are not ready. */
  async describeRest(): Promise<string[]> {
    return (await Promise.all([...this.running].map((tracker) => tracker.describe()))).flat();
  }

  async close(): Promise<void> {
    this.progress.close();
    this.stop.abort();
    for (const tracker of this.running) tracker.finish();
    await this.logs.close();
  }
}

/** Waits for objects that specwave itself has just changed. */
export async function awaitReady(
  step: Step,
  objects: readonly KubeObject[],
  policy: Policy,
  signal: AbortSignal,
): Promise<void> {
  const watcher = new Watcher(step, policy, () => objects, signal);
  const waits = objects.map((object) => {
    const target = { key: watcher.keyOf(object), object, nelm: watcher.annotationsOf(object), sinceMs: Date.now() };
    return watcher.start({ ...target, role: "unchanged" }).done;
  });
  await Promise.all(waits).finally(() => watcher.close());
}
