// Compares, adopts, applies and removes a unit of any kind, by way of that kind's handler.

import { type Problem, SpecwaveError } from "../core/errors.ts";
import type { UnitChange } from "../model/change.ts";
import { type GivenCluster, kubeSettingsOf } from "../model/from-program.ts";
import { type HandlerContext, type HandlerOptions, PartialFailure } from "../model/handler.ts";
import type { PlannedUnit, UnmatchedGroup } from "../model/plan.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import { Answers } from "./answers.ts";
import {
  creationOf,
  type Difference,
  differenceOf,
  needsApply,
  removalOf,
  renameOf,
  updateOf,
  withEffects,
} from "./changes.ts";
import { olderCommit, tryReadHead } from "./commits.ts";
import { createContext, type RunSettings, type UnitAddress } from "./context.ts";
import { handlerFor as findHandler } from "./handlers.ts";
import { maskHidden } from "./hidden.ts";
import { activeHolds, heldHostsOf } from "./holds.ts";
import { changedSinceDiff, type Observation, observationOf } from "./live.ts";
import { Ownership } from "./ownership.ts";
import { Preparer } from "./preparer.ts";
import { type DeployedUnit, type DesiredUnit, metadataOf, nameOf, type PreparedUnit } from "./record.ts";
import { aliasRename, heldProblem, mistypedGroup, refuse, unaskedAdoption } from "./refusals.ts";
import { rememberSecretsIn } from "./secrets.ts";
import { Successions } from "./succession.ts";

/** A failure after which `deployed` must be recorded. */
export class UnfinishedApply extends SpecwaveError {
  constructor(
    problems: readonly Problem[],
    readonly deployed: DeployedUnit,
  ) {
    super(problems);
  }
}

/** The units of a stack, as its plan or its program lists them. */
export interface Declaration {
  readonly units: readonly UnitKey[];
  readonly unmatched?: Readonly<Record<string, UnmatchedGroup>>;
}

/** Takes the units of one run through their handlers. */
export class Lifecycle {
  private readonly answers = new Answers();
  private readonly preparer: Preparer;
  private readonly successions = new Successions();
  private readonly unmatched = new Map<UnitKey, UnmatchedGroup>();
  /** The units that this run has applied, of which it must trust nothing that it has cached. */
  private readonly touched = new Set<UnitKey>();
  private staying: Set<UnitKey> | undefined;

  readonly ownership: Ownership;

  /** The units that a killed run was working on, for a diff, which may not mark them in the state. */
  readonly killed = new Set<UnitKey>();

  constructor(
    readonly settings: RunSettings,
    readonly handlerFor: typeof findHandler = findHandler,
  ) {
    this.preparer = new Preparer(handlerFor, (address, key, cluster) => this.context(address, key, {}, cluster));
    this.ownership = new Ownership(settings.root);
  }

  /** Adds to the units that are known to stay in the stack. */
  declare({ units, unmatched = {} }: Declaration): void {
    this.staying ??= new Set();
    for (const unit of units) this.staying.add(unit);
    for (const [id, group] of Object.entries(unmatched)) this.unmatched.set(keyOf({ kind: "service", id }), group);
  }

  isDeclared(unit: UnitKey): boolean {
    return this.staying?.has(unit) ?? false;
  }

  /** `cluster` is the unit's own, if a program gave it one. */
  context(
    address: UnitAddress,
    key: string,
    options: Partial<HandlerOptions> = {},
    cluster?: GivenCluster,
  ): HandlerContext {
    const kube = cluster ? kubeSettingsOf(cluster) : this.settings.kube;
    const settings = { ...this.settings, kube, options: { ...this.settings.options, ...options } };
    return createContext(settings, address, key, this.staying);
  }

  keyOf(address: UnitAddress, old: DesiredUnit | undefined): string {
    return this.preparer.keyOf(address, old);
  }

  prepare(address: UnitAddress, unit: PlannedUnit, old: DesiredUnit | undefined): Promise<PreparedUnit> {
    this.successions.note(unit);
    return this.preparer.prepare(address, unit, old);
  }

  /** Work that an earlier run left. The answer may take a trip to the unit's hosts. */
  pendingWork(address: UnitAddress, unit: PlannedUnit, { state, key }: DeployedUnit): Promise<readonly string[]> {
    return this.answers.once(["pendingWork", unit, state], async () =>
      (await this.handlerFor(metadataOf(unit))).pendingWork(
        unit,
        state,
        this.context(address, key, {}, unit.program?.cluster),
      ),
    );
  }

  /** Reads the cluster or the hosts, and changes nothing. */
  async readLive(
    address: UnitAddress,
    deployed: DeployedUnit,
    unit?: PlannedUnit,
    fresh = false,
  ): Promise<Observation> {
    if (unit) rememberSecretsIn(unit);
    const options = { refresh: true, fresh: fresh || this.touched.has(address.unit) };
    // What is deployed bears the name that the unit had then, which an alias may have changed.
    const stamped = { ...address, unit: keyOf(deployed.metadata) };
    const context = this.context(stamped, deployed.key, options, unit ? unit.program?.cluster : deployed.cluster);
    const handler = await this.handlerFor(deployed.metadata);
    return observationOf(
      deployed,
      await handler.readLive(deployed.state, deployed.applied ?? deployed.snapshot, context, unit),
    );
  }

  /** What a diff compares with: the real thing as this run first saw it, or under `--no-refresh` the record. */
  async observe(address: UnitAddress, stored: DeployedUnit, unit: PlannedUnit): Promise<Observation> {
    if (this.settings.options.stateOnly) return { deployed: stored };
    const question = ["observe", address.unit, stored.digest, stored.state, stored.snapshot];
    const seen = await this.answers.once(question, () => this.readLive(address, stored, unit));
    const { state, snapshot, applied } = seen.deployed;
    return { ...seen, deployed: { ...stored, state, snapshot, applied } };
  }

  async compare(address: UnitAddress, stored: DeployedUnit, prepared: PreparedUnit): Promise<Difference> {
    refuse(aliasRename(stored, prepared));
    const handler = await this.handlerFor(stored.metadata);
    const { deployed } = await this.observe(address, stored, prepared.unit);
    const unfinished = this.killed.has(address.unit) ? "the last run was killed" : deployed.unfinished;
    const pendingWork = await this.pendingWork(address, prepared.unit, deployed);
    const removals = handler.removals?.(prepared.unit, deployed.state) ?? [];
    const difference = differenceOf({ ...deployed, unfinished }, prepared, pendingWork, removals);
    if (!handler.maskLike || difference.entries.length === 0) return difference;
    const masked = handler.maskLike(
      deployed.snapshot,
      prepared.snapshot,
      this.context(address, prepared.key, {}, prepared.cluster),
      deployed.state,
    );
    return { ...difference, entries: difference.entries.map((entry) => ({ ...entry, before: masked[entry.name] })) };
  }

  /** What applying a unit would do. It gives nothing for a unit that is as the stack wants it. */
  async findChange(
    address: UnitAddress,
    prepared: PreparedUnit,
    stored: DeployedUnit | undefined,
  ): Promise<UnitChange | undefined> {
    const difference = stored && (await this.compare(address, stored, prepared));
    const change = difference ? updateOf(address.unit, difference) : creationOf(address.unit, prepared);
    if (difference && !needsApply(difference)) return difference.graph && change;
    const handler = await this.handlerFor(prepared.metadata);
    const deployed = stored && (await this.observe(address, stored, prepared.unit)).deployed;
    const snapshots = { before: deployed?.snapshot ?? prepared.existing?.snapshot ?? {}, after: prepared.snapshot };
    // A change that waits for a hold is not tried, so the API server's refusal of it must not stop the run.
    const isHeld = activeHolds(stored, prepared.digest).some(({ hosts }) => !hosts);
    const context = this.context(address, prepared.key, isHeld ? { stateOnly: true } : {}, prepared.cluster);
    const effects = await handler.effects?.(prepared.unit, deployed?.state, snapshots, context);
    return maskHidden(withEffects(change, effects), prepared, stored);
  }

  /** What removing a record would do. Ask once every unit that stays has been prepared. */
  async findRemoval({ unit }: UnitAddress, deployed: DeployedUnit): Promise<UnitChange> {
    const renamedTo = this.preparer.renamedTo(deployed);
    if (renamedTo !== undefined) return renameOf(unit, renamedTo);
    const handler = await this.handlerFor(deployed.metadata);
    const former = { ...deployed.metadata, machines: handler.machines?.(deployed.state) };
    if (this.successions.handedOver(former)) {
      const removalsBy = (successor: PlannedUnit): readonly string[] =>
        handler.removals?.(successor, deployed.state) ?? [];
      const hosts = handler.hostNames?.(deployed.state) ?? [];
      return this.successions.changeOf(former, hosts, this.settings.options, removalsBy);
    }
    refuse(mistypedGroup(deployed, this.unmatched.get(unit)));
    const kept = handler.kept?.(deployed.applied ?? deployed.snapshot, deployed.state) ?? [];
    return maskHidden(removalOf(unit, deployed, kept), deployed);
  }

  /** Why a unit may not take over what is deployed, if it may not. */
  adoptionProblem(prepared: PreparedUnit): Problem | undefined {
    return unaskedAdoption(prepared, this.settings.options.adopt);
  }

  /** Looks again just before an apply, so that nothing is overwritten which the diff did not show. */
  private async refuseIfChanged(
    address: UnitAddress,
    prepared: PreparedUnit,
    stored: DeployedUnit | undefined,
  ): Promise<void> {
    const { unit, key, existing, snapshot } = prepared;
    if (this.settings.options.stateOnly) return;
    if (stored) {
      const [seen, now] = await Promise.all([
        this.observe(address, stored, unit),
        this.readLive(address, stored, unit, true),
      ]);
      refuse(changedSinceDiff(seen.deployed.snapshot, now.deployed.snapshot, snapshot));
    } else if (existing) {
      const handler = await this.handlerFor(prepared.metadata);
      const now = await handler.findExisting(unit, this.context(address, key, { fresh: true }, prepared.cluster));
      refuse(changedSinceDiff(existing.snapshot, now?.snapshot ?? {}, snapshot));
    }
  }

  /** What a record says of where it came from, once this run has written it. */
  async provenance(old: DeployedUnit | undefined): Promise<Pick<DeployedUnit, "repository" | "commit">> {
    const head = await this.answers.once(["head"], () => tryReadHead(this.settings.root));
    const commit = head && { ...head, deployedAt: new Date().toISOString() };
    return { repository: await this.ownership.stamp(old?.repository), commit };
  }

  /** Throws `UnfinishedApply` once anything has changed. */
  async apply(
    address: UnitAddress,
    prepared: PreparedUnit,
    stored: DeployedUnit | undefined,
    options: Partial<HandlerOptions> = {},
  ): Promise<DeployedUnit> {
    const { unit, existing, ...desired } = prepared;
    const { root, allowOlder } = this.settings;
    if (stored) refuse(await this.ownership.findProblem(nameOf(stored), stored.repository, "change"));
    if (stored?.commit && !allowOlder)
      refuse(await this.answers.once(["older", stored.commit.id], () => olderCommit(root, [stored.commit])));
    const holds = activeHolds(stored, prepared.digest);
    refuse(
      heldProblem(
        prepared,
        holds.filter(({ hosts }) => !hosts),
      ),
    );
    const record = { ...desired, ...(await this.provenance(stored)), holds: holds.length > 0 ? holds : undefined };
    if (stored && !needsApply(await this.compare(address, stored, prepared))) return { ...record, state: stored.state };
    if (!stored) refuse(this.adoptionProblem(prepared));
    await this.refuseIfChanged(address, prepared, stored);

    const old = stored && (await this.observe(address, stored, unit)).deployed;
    const refresh = Boolean(old?.unfinished ?? old?.applied);
    const heldHosts = heldHostsOf(holds);
    const context = this.context(address, prepared.key, { ...options, refresh, heldHosts }, prepared.cluster);
    this.touched.add(address.unit);
    try {
      return { ...record, state: await (await this.handlerFor(prepared.metadata)).apply(unit, old?.state, context) };
    } catch (error) {
      if (!(error instanceof PartialFailure)) throw error;
      // The old snapshot stays, so that the next diff shows the change again.
      const snapshot = old?.applied ?? old?.snapshot ?? existing?.snapshot ?? {};
      const left = { snapshot, state: error.state, digest: "", unfinished: "the last apply failed" } as const;
      throw new UnfinishedApply(error.problems, {
        ...record,
        ...left,
        args: stored?.args ?? record.args,
        attempted: prepared.digest,
      });
    }
  }

  async remove(address: UnitAddress, deployed: DeployedUnit): Promise<void> {
    refuse(heldProblem(deployed, activeHolds(deployed)));
    const handler = await this.handlerFor(deployed.metadata);
    const isMoved = this.preparer.renamedTo(deployed) !== undefined;
    const former = { ...deployed.metadata, machines: handler.machines?.(deployed.state) };
    const handedOver = isMoved ? undefined : this.successions.handedOver(former);
    if ((await this.findRemoval(address, deployed)).action === "rename" && !handedOver) return;
    refuse(await this.ownership.findProblem(nameOf(deployed), deployed.repository, "remove"));
    const context = this.context(address, deployed.key, { handedOver }, deployed.cluster);
    await handler.remove(deployed.state, context);
  }
}
