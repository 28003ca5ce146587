// Translates Pulumi's resource operations into calls of the lifecycle.
import { SpecwaveError } from "../../core/errors.ts";
import { changeInWords, needsApply } from "../../lifecycle/changes.ts";
import type { UnitAddress } from "../../lifecycle/context.ts";
import { withNeedDigests } from "../../lifecycle/diff.ts";
import { type Declaration, type Lifecycle, refuse } from "../../lifecycle/lifecycle.ts";
import type { DeployedUnit, PreparedUnit } from "../../lifecycle/record.ts";
import { type ApprovedChange, unapproved } from "../../lifecycle/refusals.ts";
import { compareSnapshots } from "../../lifecycle/snapshot.ts";
import type { EntryChange, UnitChange } from "../../model/change.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import { DECLARE_FUNCTION, FAILURE_FUNCTION, parseUrn, unwrapSecret } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { UNKNOWN } from "../internals.ts";
import { type Properties, readRecord, SNAPSHOT_PROPERTY, toInputs, toOutputs, tryReadRecord } from "./record.ts";

/** The property paths that a preview prints. */
export type ShownPaths = ReadonlyMap<string, "add" | "delete" | "update">;

/** What the provider tells whoever runs it. */
export type ProviderEvent = { readonly unit: UnitKey } & (
  | { readonly type: "prepared"; readonly prepared: PreparedUnit | undefined }
  | { readonly type: "change"; readonly change: UnitChange; readonly prepared: PreparedUnit }
  | { readonly type: "applied"; readonly deployed: DeployedUnit }
  | { readonly type: "failed"; readonly error: unknown }
);

export interface ProviderOptions {
  /** The provider makes no change but these. Under bare `pulumi` it is unset, as Pulumi does the asking. */
  readonly approved?: readonly ApprovedChange[];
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
    const address = addressOf(urn);
    const unit = tryReadUnit(inputs);
    const old = tryReadRecord(oldInputs);
    const prepared = unit && (await this.lifecycle.prepare(address, unit, old));
    this.options.onEvent({ type: "prepared", unit: address.unit, prepared });
    this.checked.delete(urn);
    if (!prepared) return { [snapshotProperty(address.unit)]: UNKNOWN, __digest: UNKNOWN };
    this.checked.set(urn, prepared);
    if (!old) await this.announce(address, prepared, undefined);
    return toInputs(prepared, old);
  }

  /** Changes that were approved have been shown already. */
  private async announce(address: UnitAddress, prepared: PreparedUnit, old: DeployedUnit | undefined): Promise<void> {
    const change = !this.options.approved && (await this.lifecycle.findChange(address, prepared, old));
    if (change) this.options.onEvent({ type: "change", unit: address.unit, change, prepared });
  }

  /** Only these paths are printed, so a preview shows the changed lines and nothing else. */
  async diff(urn: string, outputs: Properties, inputs: Properties): Promise<ShownPaths> {
    const address = addressOf(urn);
    const property = snapshotProperty(address.unit);
    const [desired, prepared, deployed] = [tryReadRecord(inputs), this.checked.get(urn), readRecord(outputs)];
    if (!desired) return new Map([[property, "update"]]);
    const pathOf = ({ name }: EntryChange): string => `${property}["${name.replaceAll('"', '\\"')}"]`;
    const entries = compareSnapshots(deployed.snapshot, desired.snapshot);
    const paths = new Map(entries.map((entry) => [pathOf(entry), shownAs(entry)]));
    // Pulumi also compares a resource's old and new state when it shows a refresh.
    if (!prepared) return paths;
    const difference = await this.lifecycle.compare(address, deployed, prepared);
    await this.announce(address, prepared, deployed);
    if (paths.size === 0 && needsApply(difference)) paths.set("revision", "update");
    if (difference.graph) paths.set("graph", "update");
    return paths;
  }

  /** Creates or updates. In a preview it gives the inputs back, as tasks wait for the digest among them. */
  async apply(urn: string, outputs: Properties, inputs: Properties, preview: boolean): Promise<Properties> {
    if (preview) return inputs;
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
    const deployed = await this.lifecycle.apply(address, prepared, old, { deferRemovals });
    onEvent({ type: "applied", unit: address.unit, deployed });
    return toOutputs(deployed);
  }

  /** Giving nothing drops the resource from the state. */
  async read(urn: string, outputs: Properties): Promise<Properties | undefined> {
    return toOutputs(await this.lifecycle.readLive(addressOf(urn), readRecord(outputs)));
  }

  async delete(urn: string, outputs: Properties): Promise<void> {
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
