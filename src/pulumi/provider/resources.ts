// Translates Pulumi's resource operations into calls of the lifecycle.

import { SpecwaveError } from "../../core/errors.ts";
import { changeInWords, needsApply } from "../../lifecycle/changes.ts";
import type { UnitAddress } from "../../lifecycle/context.ts";
import { withNeedDigests } from "../../lifecycle/diff.ts";
import { activeHolds, Waiting } from "../../lifecycle/holds.ts";
import type { Declaration, Lifecycle } from "../../lifecycle/lifecycle.ts";
import type { Observation } from "../../lifecycle/live.ts";
import type { DeployedUnit, PreparedUnit } from "../../lifecycle/record.ts";
import { type ApprovedChange, refuse, unapproved } from "../../lifecycle/refusals.ts";
import { compareSnapshots } from "../../lifecycle/snapshot.ts";
import type { EntryChange, UnitChange } from "../../model/change.ts";
import type { Hold } from "../../model/hold.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import { DECLARE_FUNCTION, FAILURE_FUNCTION, parseUrn, unwrapSecret, WAITING } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { UNKNOWN } from "../internals.ts";
import type { Previewed } from "./previewed.ts";
import { type Properties, readRecord, SNAPSHOT_PROPERTY, toInputs, toOutputs, tryReadRecord } from "./record.ts";

/** The property paths that a preview prints. */
export type ShownPaths = ReadonlyMap<string, "add" | "delete" | "update">;

/** What the provider tells whoever runs it. */
export type ProviderEvent = { readonly unit: UnitKey } & (
  | { readonly type: "prepared"; readonly prepared: PreparedUnit | undefined }
  | { readonly type: "observed"; readonly observation: Observation; readonly holds: readonly Hold[] }
  | {
      readonly type: "change";
      readonly change: UnitChange;
      readonly prepared: PreparedUnit;
      readonly stored?: DeployedUnit;
    }
  | { readonly type: "applied"; readonly deployed: DeployedUnit }
  | { readonly type: "failed"; readonly error: unknown }
);

export interface ProviderOptions {
  /** The provider makes no change but these. Under bare `pulumi` it is unset, as Pulumi does the asking. */
  readonly approved?: readonly ApprovedChange[];
  /** The provider itself passes over the changes that wait for a hold. The CLI leaves those out of its targets instead. */
  readonly passesOverHeld?: boolean;
  /** Hosts that have left a service keep it for now. */
  readonly deferRemovals?: boolean;
  onEvent(event: ProviderEvent): void;
}

export function addressOf(urn: string): UnitAddress {
  const { project, stack, unit, type } = parseUrn(urn);
  if (unit === undefined) throw new SpecwaveError(`specwave has no resource of type ${type}`);
  return { project, stack, unit };
}

function shownAs({ before, after }: EntryChange): "add" | "delete" | "update" {
  if (before === undefined) return "add";
  return after === undefined ? "delete" : "update";
}

/** Pulumi prints an entry's old side from the record. Where the real thing differs from that, the plugin prints the lines. */
export const isInRecord = ({ name, before }: EntryChange, stored: DeployedUnit | undefined): boolean =>
  name === "graph" || stored?.snapshot[name] === before;

const snapshotProperty = (unit: UnitKey): string => SNAPSHOT_PROPERTY[unit.split(":")[0] as PlannedUnit["kind"]];

/** The unit that the program passed. It gives nothing while the unit's values are not known. */
function tryReadUnit(inputs: Properties): PlannedUnit | undefined {
  const payload = unwrapSecret(inputs.unit);
  const after = Object.entries((unwrapSecret(inputs.after) ?? {}) as Properties);
  const digests = after.map(([need, digest]) => [need as UnitKey, String(unwrapSecret(digest))] as const);
  const isKnown = typeof payload === "string" && ![payload, ...digests.map(([, digest]) => digest)].includes(UNKNOWN);
  return isKnown ? withNeedDigests(JSON.parse(payload), digests) : undefined;
}

/** Pulumi's resource operations on plain properties. `check` comes before `diff` and `apply`, in the same process. */
export class Resources {
  private readonly checked = new Map<string, PreparedUnit>();
  /** The resources whose records stay as they are. */
  private readonly passedOver = new Set<string>();
  private readonly waiting = new Waiting();
  /** It is set under bare `pulumi`, once the program has said whether this is a preview. */
  previewed: Previewed | undefined;
  private firstFailure: UnitKey | undefined;

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly options: ProviderOptions,
  ) {}

  invoke(name: string, args: Properties): Properties {
    if (name === DECLARE_FUNCTION) this.lifecycle.declare(args as unknown as Declaration);
    return name === FAILURE_FUNCTION && this.firstFailure ? { unit: this.firstFailure } : {};
  }

  noteFailure(unit: UnitKey, error: unknown): void {
    this.firstFailure ??= unit;
    this.options.onEvent({ type: "failed", unit, error });
  }

  async check(urn: string, oldInputs: Properties, inputs: Properties): Promise<Properties> {
    if (inputs.standIn) {
      this.passedOver.add(urn);
      return oldInputs;
    }
    const address = addressOf(urn);
    const unit = tryReadUnit(inputs);
    const old = tryReadRecord(oldInputs);
    const prepared = unit && (await this.lifecycle.prepare(address, unit, old));
    this.options.onEvent({ type: "prepared", unit: address.unit, prepared });
    this.checked.delete(urn);
    if (!prepared) return { [snapshotProperty(address.unit)]: UNKNOWN, __digest: UNKNOWN };
    // Pulumi creates whatever is registered, so a new unit that waits gets a record that stands for nothing.
    if (!old && (await this.announce(address, prepared, undefined))?.waits)
      return { __digest: WAITING, revision: WAITING };
    this.checked.set(urn, prepared);
    return toInputs(prepared, old);
  }

  /** Tells of a unit's change, and gives it. Changes that were approved have been shown already. */
  private async announce(
    address: UnitAddress,
    prepared: PreparedUnit,
    stored: DeployedUnit | undefined,
  ): Promise<UnitChange | undefined> {
    const { approved, passesOverHeld, onEvent } = this.options;
    if (approved) return undefined;
    const { unit } = address;
    const found = await this.lifecycle.findChange(address, prepared, stored);
    const holds = activeHolds(stored, prepared.digest);
    const change = passesOverHeld ? this.waiting.decide(prepared.metadata, found, holds) : found;
    if (stored) {
      const observation = await this.lifecycle.observe(address, stored, prepared.unit);
      this.previewed?.note(observation.deployed);
      onEvent({ type: "observed", unit, observation, holds: change ? [] : holds });
    }
    if (change) onEvent({ type: "change", unit, change, prepared, stored });
    return change;
  }

  /** Only these paths are printed, so a preview shows the changed lines and nothing else. */
  async diff(urn: string, outputs: Properties, inputs: Properties): Promise<ShownPaths> {
    if (this.passedOver.has(urn) || inputs.__digest === WAITING) return new Map();
    const address = addressOf(urn);
    const property = snapshotProperty(address.unit);
    const [desired, prepared, stored] = [tryReadRecord(inputs), this.checked.get(urn), tryReadRecord(outputs)];
    if (!desired || !stored) return new Map([[property, stored ? "update" : "add"]]);
    const pathsOf = (entries: readonly EntryChange[]): Map<string, "add" | "delete" | "update"> =>
      new Map(entries.map((entry) => [`${property}["${entry.name.replaceAll('"', '\\"')}"]`, shownAs(entry)]));
    // Pulumi also compares a resource's old and new state when it shows a refresh.
    if (!prepared) return pathsOf(compareSnapshots(stored.snapshot, desired.snapshot));
    const difference = await this.lifecycle.compare(address, stored, prepared);
    if ((await this.announce(address, prepared, stored))?.waits) {
      this.passedOver.add(urn);
      return new Map();
    }
    const paths = pathsOf(difference.entries.filter((entry) => isInRecord(entry, stored)));
    if (paths.size === 0 && needsApply(difference)) paths.set("revision", "update");
    if (difference.graph) paths.set("graph", "update");
    return paths;
  }

  /** Creates or updates. In a preview it gives the inputs back, as tasks wait for the digest among them. */
  async apply(urn: string, outputs: Properties, inputs: Properties, preview: boolean): Promise<Properties> {
    // Pulumi updates a resource whose last step failed, even when it has no difference.
    if (this.passedOver.has(urn)) return outputs;
    if (preview || inputs.__digest === WAITING) return inputs;
    const address = addressOf(urn);
    const { approved, deferRemovals, onEvent } = this.options;
    const prepared = this.checked.get(urn);
    if (!prepared) throw new SpecwaveError("its values are not known, as something that it needs has failed");
    const old = tryReadRecord(outputs);
    this.refuseIfInterrupted();
    if (approved) {
      const change = (await this.lifecycle.findChange(address, prepared, old)) ?? changeInWords(address.unit, "update");
      refuse(unapproved({ ...change, digest: prepared.digest }, approved));
    }
    if (old)
      refuse(
        this.previewed?.findProblem((await this.lifecycle.observe(address, old, prepared.unit)).deployed, prepared),
      );
    const deployed = await this.lifecycle.apply(address, prepared, old, { deferRemovals });
    onEvent({ type: "applied", unit: address.unit, deployed });
    return toOutputs(deployed);
  }

  /** Giving nothing drops the resource from the state. */
  async read(urn: string, outputs: Properties): Promise<Properties | undefined> {
    if (outputs.__digest === WAITING) return outputs;
    return toOutputs((await this.lifecycle.readLive(addressOf(urn), readRecord(outputs))).deployed);
  }

  async delete(urn: string, outputs: Properties): Promise<void> {
    if (outputs.__digest === WAITING) return;
    const [address, deployed] = [addressOf(urn), readRecord(outputs)];
    const { approved } = this.options;
    this.refuseIfInterrupted();
    if (approved) refuse(unapproved(await this.lifecycle.findRemoval(address, deployed), approved));
    await this.lifecycle.remove(address, deployed);
  }

  private refuseIfInterrupted(): void {
    if (this.lifecycle.settings.signal.aborted) throw new SpecwaveError("the run was interrupted before it began");
  }
}
