import { Lifecycle, UnfinishedApply } from "../../src/lifecycle/lifecycle.ts";
import { PartialFailure } from "../../src/model/handler.ts";
import { kubeSettingsIn } from "../../src/model/kube.ts";

/** The real lifecycle, but the test says who is deploying. */
class LifecycleOf extends Lifecycle {
  context(...args) {
    return { ...super.context(...args), actor: this.settings.actor };
  }
}

/**
 * One unit and its record, without the cost of Pulumi. Each method takes a new, real lifecycle. What a handler
 * caches for a run lasts until its `close()`.
 * Their `options` are the handler's, and also `root`, `planDir`, `signal`, `actor`, `staying` and `onEvent`.
 */
export class TestUnit {
  record;
  notes = [];
  events = [];

  constructor(handler, address, root, actor) {
    Object.assign(this, { handler, address, root, actor });
  }

  get state() {
    return this.record?.state;
  }

  set state(state) {
    this.record = state && { ...this.record, state };
  }

  /** The snapshot that was last applied. */
  get view() {
    return this.record?.applied ?? this.record?.snapshot;
  }

  /** What the stack wanted when the record was written. */
  get #desired() {
    return this.record && { ...this.record, snapshot: this.view };
  }

  lifecycle({ root = this.root, planDir, signal, actor = this.actor, staying, onEvent, ...options } = {}) {
    const { notes, events } = this;
    const settings = {
      root,
      planDir,
      actor,
      kube: kubeSettingsIn(process.env),
      signal: signal ?? new AbortController().signal,
      options: { adopt: false, refresh: false, skipUnreachable: false, ...options },
      note: (_, message) => notes.push(message),
      event(_, event) {
        events.push(event);
        onEvent?.(event);
      },
    };
    // Naming a release's place tells the handler that it stays for the whole run, and many tests share that run.
    const lifecycle = new LifecycleOf(settings, async () => ({ ...this.handler, physicalId: undefined }));
    if (staying) lifecycle.declare({ units: staying.map(({ address }) => address.unit) });
    return lifecycle;
  }

  /** For a call straight on the handler. */
  context(options) {
    return this.lifecycle(options).context(this.address, this.record?.key ?? "no record yet");
  }

  /** With `refresh`, the last run counts as killed. */
  async deploy(unit, options = {}) {
    const lifecycle = this.lifecycle(options);
    if (options.refresh && this.record) this.record = { ...this.record, unfinished: "the last run was killed" };
    const prepared = await lifecycle.prepare(this.address, unit, this.#desired);
    try {
      this.#store(await lifecycle.apply(this.address, prepared, this.record));
    } catch (error) {
      if (error instanceof UnfinishedApply) this.#store(error.deployed);
      throw error;
    }
  }

  /** Applies without the lifecycle's own checks, so that a test reaches those of the handler. */
  async force(unit, options) {
    const { unit: _, existing, ...desired } = await this.lifecycle(options).prepare(this.address, unit, this.#desired);
    const context = this.lifecycle(options).context(this.address, desired.key);
    const state = await this.#keepingState(desired, this.handler.apply(unit, this.state, context));
    this.#store({ ...desired, state });
  }

  /** Gives the snapshot of what is really there. */
  async readLive(options) {
    const { deployed } = await this.lifecycle(options).readLive(this.address, this.record);
    this.#store(deployed);
    return deployed.snapshot;
  }

  down(options) {
    return this.lifecycle(options).remove(this.address, this.record);
  }

  async rollback(to, options) {
    const rollback = this.handler.rollback(this.state, to, this.context(options), this.view);
    const { state, snapshot } = await this.#keepingState(this.record, rollback);
    this.#store({ ...this.record, state, snapshot, applied: undefined, digest: "" });
  }

  status() {
    return this.handler.status(this.state, this.context());
  }

  #keepingState(record, work) {
    return work.catch((error) => {
      if (error instanceof PartialFailure) this.#store({ ...record, state: error.state, digest: "" });
      throw error;
    });
  }

  /** A record is JSON in the state, so nothing else may survive from one run to the next. */
  #store(record) {
    this.record = JSON.parse(JSON.stringify(record));
  }
}
