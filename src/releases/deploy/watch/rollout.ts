// Runs a Helm command with its writes passing through us. Helm is told to wait for hooks only, and the answer to its
// last write of an object is held back until all of them are ready. So its post hooks and its record of the revision
// follow our verdict, and a deploy in several groups is still one revision.

import type { HelmRun, Policy } from "../../../helm/commands.ts";
import { type Gate, type Reply, refusal, type Write } from "../../../helm/gate.ts";
import { hookEvents, isMap, type KubeObject } from "../../../kube/manifest.ts";
import { isAwaited } from "../../../kube/readiness.ts";
import { HelmError } from "../../../model/helm-error.ts";
import { hasNelmAnnotations } from "../../nelm/annotations.ts";
import { type Step, StepFailure } from "../steps.ts";
import { Hooks } from "./hooks.ts";
import { Objects, type Preparation, SET_NO_WAIT } from "./objects.ts";
import { type RevisionUnderWay, readRevision, recordFailure } from "./revision.ts";
import { Watcher } from "./watcher.ts";

/** A command that makes a revision. */
export interface Revising extends Preparation {
  /** The number of the newest revision before it. */
  readonly after: number;
  /** After Ctrl-C nothing is waited for, not even an earlier group. */
  readonly isHurried?: boolean;
}

export interface Command {
  readonly policy: Policy;
  /** Without it, as for an uninstall or a test, only hooks are watched. */
  readonly revising?: Revising;
  /** The release's objects, if no revision is made. */
  readonly objects?: readonly KubeObject[];
  /** Nothing is to be waited for, ordered or spared, so Helm reaches the cluster by itself. */
  readonly isDirect?: boolean;
}

/** Whether an object, hook or not, gives any reason to stand between Helm and the cluster. */
export const needsGate = (object: KubeObject): boolean =>
  isAwaited(object) || hookEvents(object).length > 0 || hasNelmAnnotations(object);

const asHook = ({ body }: Write): KubeObject | undefined =>
  isMap(body) && isMap(body.metadata) && hookEvents(body as KubeObject).length > 0 ? (body as KubeObject) : undefined;

class Rollout implements Gate {
  private readonly stopHelm = new AbortController();
  private readonly watcher: Watcher;
  private readonly hooks: Hooks;
  private opening?: Promise<void>;
  private completion?: Promise<void>;
  private revision?: RevisionUnderWay;
  private objects?: Objects;
  private failure?: unknown;

  constructor(
    private readonly step: Step,
    private readonly command: Command,
    private readonly signal: AbortSignal,
  ) {
    this.watcher = new Watcher(step, command.policy, () => this.knownObjects(), signal);
    this.hooks = new Hooks(this.watcher, (failure) => {
      this.failure ??= failure;
      this.stopHelm.abort();
    });
  }

  private knownObjects(): KubeObject[] {
    const { revision, command, hooks } = this;
    return [...(revision?.objects.values() ?? command.objects ?? []), ...(revision?.hooks ?? []), ...hooks.made];
  }

  private get action(): string {
    return this.step.name === "repair" ? "rollback" : this.step.name;
  }

  /** Helm has recorded the revision by the time of its first write. */
  private open(): Promise<void> {
    const { revising } = this.command;
    this.opening ??= (async () => {
      if (!revising) return;
      this.revision = await readRevision(this.step.connection, this.action);
      this.objects = new Objects(this.watcher, this.revision, revising, revising.isHurried);
    })();
    return this.opening;
  }

  private complete(): Promise<void> {
    this.completion ??= this.objects?.complete().catch(async (error: unknown) => {
      if (!(error instanceof StepFailure)) throw error;
      const { message, notes = [], hint } = error.problem;
      const job = this.revision?.postHooks.find(({ kind }) => kind === "Job" || kind === "Pod");
      const advice =
        job && `if the pods wait for the post-${this.action} hook ${this.watcher.keyOf(job)}, ${SET_NO_WAIT}`;
      const hints = [hint, hint !== SET_NO_WAIT && advice].filter(Boolean).join("; ") || undefined;
      throw new StepFailure({ message, notes: [...notes, ...(await this.watcher.describeRest())], hint: hints });
    });
    return this.completion ?? Promise.resolve();
  }

  private async pass(write: Write): Promise<Reply> {
    await this.open();
    await this.hooks.settle();
    const { objects, revision, hooks } = this;
    const hook = asHook(write);
    const object = hook || write.action === "delete" ? undefined : revision?.objects.get(write.path);
    if (objects && object) {
      const reply = await objects.write(write, object);
      if (reply.status < 300 && objects.isAllWritten) await this.complete();
      return reply;
    }
    // On the client's side Helm does not write an object that is unchanged, so only its next move shows that it is done.
    const isPost = hook && (objects?.hasBegun || !hookEvents(hook).includes(`pre-${this.action}`));
    if (isPost || objects?.hasDeferred) await this.complete();
    if (hook) return hooks.create(write, hook);
    const isOfHook = !revision || revision.hooks.some(({ metadata }) => write.path.endsWith(`/${metadata.name}`));
    const isUninstalled = this.command.objects?.some(({ metadata }) => write.path.endsWith(`/${metadata.name}`));
    return write.action === "delete" && isOfHook && !isUninstalled ? hooks.delete(write) : write.send();
  }

  async write(write: Write): Promise<Reply> {
    // Only `cleanupOnFail` and a hook's policy have Helm write after a failure.
    if (this.failure && write.action === "delete" && !this.stopHelm.signal.aborted) return write.send();
    try {
      if (this.failure) throw this.failure;
      return await this.pass(write);
    } catch (error) {
      this.failure ??= error;
      // After a refused write, a rollback would call the revision before it superseded, even if that one had failed.
      if (this.action === "rollback") {
        this.stopHelm.abort();
        return new Promise(() => {});
      }
      // Helm keeps this in its record of the revision, so it says nothing that may be secret.
      return refusal(
        400,
        `specwave ended the ${this.step.name}, as it was interrupted or an object did not become ready`,
      );
    }
  }

  editorFor(collection: string): ReturnType<Gate["editorFor"]> {
    return this.hooks.editorFor(collection);
  }

  private async explain(error: unknown): Promise<unknown> {
    const { failure, hooks, command, step, signal } = this;
    if (signal.aborted) return error;
    await hooks.settle();
    if (failure && command.revising) await recordFailure(step.connection, command.revising.after);
    await hooks.cleanUp();
    await this.objects?.cleanUp(false);
    if (failure || !(error instanceof HelmError)) return failure ?? error;
    return new StepFailure({ message: error.output, notes: await hooks.describe() });
  }

  async run(helm: (run: HelmRun) => Promise<void>): Promise<void> {
    const { signal, stopHelm } = this;
    const stop = (): void => stopHelm.abort();
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    try {
      try {
        await helm({ gate: this.command.isDirect ? undefined : this, signal: stopHelm.signal });
        await this.hooks.settle();
        await this.open();
        await this.complete().catch((error: unknown) => {
          this.failure ??= error;
        });
        if (this.failure) throw this.failure;
      } catch (error) {
        // What cannot be tidied up must not hide why the step failed.
        throw await this.explain(error).catch(() => this.failure ?? error);
      }
      await this.objects?.cleanUp(true);
    } finally {
      signal.removeEventListener("abort", stop);
      await this.watcher.close();
    }
  }
}

export const watchHelm = (
  step: Step,
  command: Command,
  signal: AbortSignal,
  helm: (run: HelmRun) => Promise<void>,
): Promise<void> => new Rollout(step, command, signal).run(helm);
