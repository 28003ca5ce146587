// A revision's own objects, between its pre and its post hooks: their writes, their order and the wait for them.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Reply, replyWith, type Write } from "../../../helm/gate.ts";
import { type SparedFields, sparing } from "../../../helm/spare.ts";
import { hookEvents, type KubeObject, valueAt } from "../../../kube/manifest.ts";
import { liveObjects, type Pair, tryObject } from "../../../kube/objects.ts";
import { referencesOf } from "../../../kube/pod-spec.ts";
import { hasPods } from "../../../kube/pods.ts";
import { isAwaited } from "../../../kube/readiness.ts";
import { type Order, tryOrder } from "../../nelm/order.ts";
import { hasKeepPolicy } from "../keep.ts";
import { deleteAndWait } from "../recreate.ts";
import { StepFailure } from "../steps.ts";
import { type Applied, appliedOf } from "./applied.ts";
import { asksForRetries } from "./failures.ts";
import type { RevisionUnderWay } from "./revision.ts";
import { applyInTurn } from "./turns.ts";
import type { Watcher } from "./watcher.ts";

export const SET_NO_WAIT = "set wait: false on the release, so that the hook runs without a wait for the pods";

/** What was worked out for the objects before Helm began. */
export interface Preparation {
  readonly sparedFields: readonly SparedFields[];
  /** Each is deleted just before it is applied. */
  readonly recreated: readonly Pair[];
  /** Deletes the objects that the revision drops. */
  prune(after: readonly KubeObject[]): Promise<void>;
}

/** Helm itself tries again when the server is busy, or when two writes meet at one quota. */
const TRIES = 5;

export class Objects {
  private readonly order: Order | undefined;
  /** The writes that Helm believes to be done, and that wait for their turn. */
  private readonly deferred = new Map<KubeObject, () => Promise<Reply>>();
  private readonly applied = new Map<KubeObject, Applied>();
  private readonly skipped = new Set<KubeObject>();
  private readonly ready = new Set<KubeObject>();
  private readonly all: KubeObject[];
  private readonly startedMs = Date.now();
  private readonly waits: boolean;
  private writes = 0;

  constructor(
    private readonly watcher: Watcher,
    private readonly revision: RevisionUnderWay,
    private readonly preparation: Preparation,
    isHurried = false,
  ) {
    this.all = [...revision.objects.values()];
    this.waits = !isHurried && watcher.policy.wait !== false;
    this.order = isHurried ? undefined : tryOrder(this.all, watcher.step.connection.namespace, watcher.policy);
  }

  get hasBegun(): boolean {
    return this.writes > 0;
  }

  get isAllWritten(): boolean {
    return this.writes === this.revision.writes;
  }

  get hasDeferred(): boolean {
    return this.deferred.size > 0;
  }

  /** Helm applies in an order of its own, one object after another. So for another order, it is told that all is done. */
  async write(write: Write, object: KubeObject): Promise<Reply> {
    const { step, keyOf, annotationsOf } = this.watcher;
    const nelm = annotationsOf(object);
    const isRemade = this.remadeOf(object) !== undefined;
    const maySkip = nelm.skipsWrite(true) || nelm.skipsWrite(false);
    const live =
      maySkip || (this.order && write.action === "patch") ? await tryObject(step.connection, object) : undefined;
    const spared = this.preparation.sparedFields.find((each) => keyOf(each.live) === keyOf(object));
    const body =
      spared && write.action !== "create" ? sparing(write.body, spared, write.action === "apply") : undefined;
    const send = async (): Promise<Reply> => {
      const old = this.remadeOf(object);
      if (old && !this.applied.has(object)) await deleteAndWait(step, old, this.watcher.policy);
      const reply = await write.send(isRemade ? undefined : body);
      const applied = appliedOf(reply);
      if (applied) this.applied.set(object, applied);
      return reply;
    };
    let reply = replyWith(200, live ?? write.body);
    if (maySkip && nelm.skipsWrite(live !== undefined)) this.skipped.add(object);
    else if (this.order) this.deferred.set(object, send);
    else reply = await send();
    if (reply.status < 300) this.writes++;
    return reply;
  }

  private remadeOf(object: KubeObject): KubeObject | undefined {
    const { keyOf } = this.watcher;
    return this.preparation.recreated.find(({ written }) => keyOf(written) === keyOf(object))?.live;
  }

  private async sendDeferred(object: KubeObject): Promise<void> {
    const send = this.deferred.get(object);
    for (let attempt = 1; send; attempt++) {
      const { status, body } = await send();
      if (status < 300) return;
      const isPassing =
        status === 429 || status >= 502 || body.includes("resourcequotas") || body.includes("calling webhook");
      if (!isPassing || attempt === TRIES) {
        const cause = body[0] === 0x7b ? valueAt(JSON.parse(body.toString()), "message") : status;
        throw new StepFailure({ message: `the API server refused ${this.watcher.keyOf(object)}: ${cause}` });
      }
      await sleep(250 * attempt ** 2, undefined, { signal: this.watcher.signal });
    }
  }

  /** A pod that needs what a post hook makes is never ready, and the hook runs only once it is. */
  private async findDeadlock(object: KubeObject): Promise<StepFailure | undefined> {
    const { step, keyOf } = this.watcher;
    const needed = referencesOf(object).filter(({ optional }) => !optional);
    for (const hook of this.revision.postHooks) {
      if (!needed.some(({ kind, name }) => kind === hook.kind && name === hook.metadata.name)) continue;
      if (await tryObject(step.connection, hook)) continue;
      const event = hookEvents(hook).find((each) => each.startsWith("post-"));
      const message = `${keyOf(object)} needs ${keyOf(hook)}, a ${event} hook, which runs only once all is ready`;
      return new StepFailure({ message, hint: SET_NO_WAIT });
    }
    return undefined;
  }

  private async awaitReady(object: KubeObject, isNeeded: boolean): Promise<void> {
    const { watcher, revision } = this;
    const nelm = watcher.annotationsOf(object);
    const isWanted = isNeeded || (this.waits && (object.kind !== "Job" || watcher.policy.waitForJobs !== false));
    if (!isAwaited(object)) this.ready.add(object);
    if (!isAwaited(object) || !isWanted || !nelm.isBlocking || this.skipped.has(object)) return;
    const applied = this.applied.get(object) ?? { object, sinceMs: this.startedMs };
    const { done } = watcher.start({
      key: watcher.keyOf(object),
      object: applied.object,
      nelm,
      sinceMs: applied.sinceMs,
      isRetry: revision.isRetry,
      mayRetry: asksForRetries(object),
      role: revision.deployed.some((old) => isDeepStrictEqual(old, object)) ? "unchanged" : "changed",
      findDeadlock: () => this.findDeadlock(object),
    });
    if (await done) this.ready.add(object);
  }

  /** Ends when every object is applied and ready. */
  async complete(): Promise<void> {
    const { watcher, order, all } = this;
    const noteApplied = (object: KubeObject): unknown => hasPods(object) && watcher.workloads.push(object);
    if (order) {
      return applyInTurn(watcher, {
        order,
        apply: (object) => this.sendDeferred(object).then(() => void noteApplied(object)),
        awaitReady: (object, isNeeded) => this.awaitReady(object, isNeeded),
      });
    }
    // As under Helm's own wait, what the revision drops goes first: it may hold a volume or a port that new pods need.
    if (this.waits && all.some(isAwaited)) await this.preparation.prune(all);
    all.forEach(noteApplied);
    await Promise.all(all.map((object) => this.awaitReady(object, false)));
  }

  /** Deletes the objects whose `werf.io/delete-policy` asks for that, once they have succeeded or failed. */
  async cleanUp(hasSucceeded: boolean): Promise<void> {
    const { step, annotationsOf, keyOf } = this.watcher;
    const due = [...this.applied.keys()].filter((object) => {
      if (hasKeepPolicy(object)) return false;
      if (this.watcher.hasFailed(keyOf(object))) return annotationsOf(object).deletes("failed");
      return hasSucceeded && this.ready.has(object) && annotationsOf(object).deletes("succeeded");
    });
    for (const live of (await liveObjects(step.connection, due)).filter((each) => !hasKeepPolicy(each)))
      await deleteAndWait(step, live, this.watcher.policy, "delete");
  }
}
