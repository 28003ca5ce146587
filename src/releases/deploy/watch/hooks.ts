// Helm runs a release's hooks and waits for them. This watches beside it, to fail early and to keep their logs.
import { setTimeout as sleep } from "node:timers/promises";
import type { Reply, Write } from "../../../helm/gate.ts";
import { type KubeObject, valueAt } from "../../../kube/manifest.ts";
import { tryObject } from "../../../kube/objects.ts";
import { isAwaited, lackOf } from "../../../kube/readiness.ts";
import { listOf } from "../../nelm/annotations.ts";
import { StepFailure } from "../steps.ts";
import { appliedOf } from "./applied.ts";
import { asksForRetries } from "./failures.ts";
import { ReportedFailure } from "./tracker.ts";
import type { Wait, Watcher } from "./watcher.ts";

/** A pod has 30 seconds to stop, unless it asks for more. */
const LONGEST_DELETION_MS = 120_000;

const runs = ({ apiVersion, kind }: KubeObject): boolean => /^(batch\/v1\/Job|v1\/Pod)$/.test(`${apiVersion}/${kind}`);

export class Hooks {
  /** The hooks that have been made, in order. */
  readonly made: KubeObject[] = [];
  /** Why a hook failed. Helm's own error says little more than its name. */
  private failure?: StepFailure;
  private current?: Wait;
  private last?: Wait;
  private failed?: KubeObject;
  /** The uids of the hooks that were allowed to fail, and did. */
  private readonly excused = new Set<unknown>();

  /** `abort` stops a Helm that would go on waiting. */
  constructor(
    private readonly watcher: Watcher,
    private readonly abort: (failure: unknown) => void,
  ) {}

  /** Helm has gone on, so the hook that it ran is over. This ends when all that is to be known of it has been read. */
  async settle(): Promise<void> {
    const { current } = this;
    if (!current) return;
    current.finish();
    await current.done.catch(() => {});
    await this.watcher.logs.drain();
    if (this.current === current) this.current = undefined;
  }

  /** Why the hook that ran last has failed, or is not over. */
  async describe(): Promise<readonly string[]> {
    return this.failure?.problem.notes ?? (await this.last?.describe()) ?? [];
  }

  async create(write: Write, written: KubeObject): Promise<Reply> {
    const { watcher } = this;
    await watcher.awaitExternal(written);
    const reply = await write.send();
    const applied = appliedOf(reply);
    if (!applied) return reply;
    const { object } = applied;
    const nelm = watcher.annotationsOf(written);
    this.made.push(object);
    if (!nelm.isBlocking) return reply;
    const target = { ...applied, key: watcher.keyOf(object), nelm, mayRetry: asksForRetries(written) };
    if (runs(object)) this.current = this.watch(object, watcher.start({ ...target, role: "hook" }));
    // Helm takes any other hook for ready once it exists, but nelm's order means ready.
    else if (isAwaited(object) && nelm.text("weight")) await watcher.start({ ...target, role: "changed" }).done;
    return reply;
  }

  private watch(hook: KubeObject, wait: Wait): Wait {
    this.last = wait;
    const noted = wait.done.then(
      (isReady) => isReady || Boolean(this.excused.add(hook.metadata.uid)),
      (error: unknown) => {
        if (error instanceof StepFailure) this.failure = error;
        if (error instanceof ReportedFailure) return false;
        this.failed = hook;
        this.abort(error);
        return false;
      },
    );
    return { ...wait, done: noted };
  }

  /** Helm makes a hook again as soon as it has asked for the old one's deletion, which a pod or a claim outlasts. */
  async delete(write: Write): Promise<Reply> {
    const { step, signal } = this.watcher;
    const reply = await write.send();
    const path = write.path.split("/").map(encodeURIComponent).join("/");
    for (const deadline = Date.now() + LONGEST_DELETION_MS; reply.status < 300 && Date.now() < deadline; ) {
      const live = await step.connection.client.tryCall<KubeObject>(path);
      if (!live?.metadata.deletionTimestamp) break;
      await sleep(250, undefined, { signal });
    }
    return reply;
  }

  /** Has Helm take a hook for done that nelm would not wait for, or would let fail. */
  editorFor(collection: string): ((live: KubeObject) => KubeObject) | undefined {
    const hook = this.made.at(-1);
    if (!hook || !runs(hook) || !collection.endsWith(`/${hook.kind.toLowerCase()}s`)) return undefined;
    const { isBlocking, mayFail } = this.watcher.annotationsOf(hook);
    if (isBlocking && !mayFail) return undefined;
    return (live) => {
      if (valueAt(live, "metadata", "uid") !== hook.metadata.uid) return live;
      const isOver = !isBlocking || this.excused.has(hook.metadata.uid) || lackOf({ ...hook, ...live })?.hasFailed;
      return isOver
        ? { ...live, status: { phase: "Succeeded", conditions: [{ type: "Complete", status: "True" }] } }
        : live;
    };
  }

  /** A Helm that was stopped has not deleted the hook that failed, as its policy may ask. */
  async cleanUp(): Promise<void> {
    const { failed } = this;
    if (!failed || !listOf(failed.metadata.annotations?.["helm.sh/hook-delete-policy"]).includes("hook-failed")) return;
    const body = { propagationPolicy: "Background", preconditions: { uid: failed.metadata.uid } };
    await tryObject(this.watcher.step.connection, failed, { method: "DELETE", body });
  }
}
