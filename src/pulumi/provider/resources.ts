// Translates Pulumi's resource operations into calls of the lifecycle.

import { type Problem, SpecwaveError } from "../../core/errors.ts";
import { changeInWords, needsApply } from "../../lifecycle/changes.ts";
import type { UnitAddress } from "../../lifecycle/context.ts";
import { changeOfDraft } from "../../lifecycle/draft.ts";
import { maskHidden } from "../../lifecycle/hidden.ts";
import { activeHolds, type HeldUnit, inheritedHolds, Waiting } from "../../lifecycle/holds.ts";
import type { Declaration, Lifecycle } from "../../lifecycle/lifecycle.ts";
import type { Observation } from "../../lifecycle/live.ts";
import { type DeployedUnit, type DesiredUnit, draftMetadata, type PreparedUnit } from "../../lifecycle/record.ts";
import { type ApprovedChange, heldRename, protectedRename, refuse, unapproved } from "../../lifecycle/refusals.ts";
import { compareSnapshots } from "../../lifecycle/snapshot.ts";
import { isPredecessor } from "../../lifecycle/succession.ts";
import type { EntryChange, UnitChange } from "../../model/change.ts";
import type { Hold } from "../../model/hold.ts";
import type { DraftUnit, PlannedUnit } from "../../model/plan.ts";
import { DECLARE_FUNCTION, FAILURE_FUNCTION, OBJECT_FUNCTION, parseUrn, WAITING } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { UNKNOWN } from "../internals.ts";
import { readUnit } from "./given.ts";
import type { Previewed } from "./previewed.ts";
import { pinOf, printedInputs, unknownInputs } from "./printed.ts";
import { type Properties, readRecord, SNAPSHOT_PROPERTY, toInputs, toOutputs, tryReadRecord } from "./record.ts";
import { namesOf, readObject } from "./results.ts";

/** The property paths that a preview prints. */
export type ShownPaths = ReadonlyMap<string, "add" | "delete" | "update">;

/** What the provider tells whoever runs it. */
export type ProviderEvent = { readonly unit: UnitKey } & (
  | { readonly type: "prepared"; readonly prepared: PreparedUnit | undefined }
  | { readonly type: "observed"; readonly observation: Observation; readonly holds: readonly Hold[] }
  | {
      readonly type: "change";
      readonly change: UnitChange;
      /** It is unset for a draft. */
      readonly prepared?: PreparedUnit;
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
  /** Pulumi prints the inputs itself, and may hold them to a saved plan. */
  readonly isPrinted?: boolean;
  /** Hosts that have left a service keep it for now. */
  readonly deferRemovals?: boolean;
  /** The units that the stack had when the run began. Only a rename asks for them. */
  storedUnits(stack: string): Promise<readonly HeldUnit[]>;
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

/** Pulumi's resource operations on plain properties. `check` comes before `diff` and `apply`, in the same process. */
export class Resources {
  private readonly checked = new Map<string, PreparedUnit>();
  private readonly drafts = new Map<string, DraftUnit>();
  private readonly urns = new Map<UnitKey, string>();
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

  async invoke(name: string, args: Properties): Promise<Properties> {
    if (name === OBJECT_FUNCTION) return readObject(this.lifecycle, args);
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
    refuse(this.findTwin(address.unit, urn));
    const given = readUnit(inputs);
    const old = tryReadRecord(oldInputs);
    const { isPrinted, onEvent } = this.options;
    // Newer versions of Pulumi hold no property to a saved plan whose name starts with `_`.
    const pin = isPrinted && { pinned: given.written ? pinOf(given.written) : UNKNOWN };
    for (const known of [this.checked, this.drafts]) known.delete(urn);
    if (given.draft) return { ...(await this.checkDraft(urn, given.draft, old)), ...pin };
    await this.refuseProtectedRename(address, given.unit);
    const prepared = await this.lifecycle.prepare(address, given.unit, old);
    onEvent({ type: "prepared", unit: address.unit, prepared });
    // Pulumi creates whatever is registered, so a new unit that waits gets a record that stands for nothing.
    if (!old && (await this.announce(address, prepared, undefined))?.waits)
      return { __digest: WAITING, revision: WAITING };
    this.checked.set(urn, prepared);
    if (!isPrinted) return toInputs(prepared, old);
    return { ...printedInputs(prepared, old, this.previewed?.isPreview ?? false), ...pin };
  }

  /** The state, the holds and the CLI know a unit by its name alone, whatever its parent is. */
  private findTwin(unit: UnitKey, urn: string): Problem | undefined {
    const first = this.urns.get(unit) ?? urn;
    this.urns.set(unit, first);
    if (first === urn) return undefined;
    return {
      message: "the program has two units of this name",
      hint: "give each a Pulumi name of its own, and its real name in `release` or `service`",
    };
  }

  private async checkDraft(urn: string, draft: DraftUnit, old: DesiredUnit | undefined): Promise<Properties> {
    this.drafts.set(urn, draft);
    this.options.onEvent({ type: "prepared", unit: addressOf(urn).unit, prepared: undefined });
    if (!old) await this.announceDraft(addressOf(urn), draft, undefined);
    return unknownInputs(draft.kind, draft.program.cluster !== undefined);
  }

  private async announceDraft(address: UnitAddress, draft: DraftUnit, stored: DeployedUnit | undefined): Promise<void> {
    if (this.options.approved || this.previewed?.isPreview === false) return;
    const found = await changeOfDraft(this.lifecycle, address, draft, stored);
    const { passesOverHeld, onEvent } = this.options;
    const change = passesOverHeld ? this.waiting.decide(draftMetadata(draft), found, activeHolds(stored)) : found;
    if (change) onEvent({ type: "change", unit: address.unit, change, stored });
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
    const inherited = await this.holdsOnFormerName(address, prepared);
    const holds = [...activeHolds(stored, prepared.digest), ...inherited];
    const change = passesOverHeld ? this.waiting.decide(prepared.metadata, found, holds) : found;
    if (stored) {
      const observation = await this.lifecycle.observe(address, stored, prepared.unit);
      this.previewed?.note(observation.deployed);
      onEvent({ type: "observed", unit, observation, holds: change ? [] : holds });
    }
    if (change) onEvent({ type: "change", unit, change, prepared, stored });
    return change;
  }

  private async holdsOnFormerName({ stack }: UnitAddress, { unit, existing }: PreparedUnit): Promise<Hold[]> {
    if (!existing && !("renamedFrom" in unit)) return [];
    const isLeaving = (key: UnitKey): boolean => !this.lifecycle.isDeclared(key);
    return inheritedHolds(unit, await this.options.storedUnits(stack), existing !== undefined, isLeaving);
  }

  private async refuseProtectedRename({ stack }: UnitAddress, unit: PlannedUnit): Promise<void> {
    const stored = "renamedFrom" in unit ? await this.options.storedUnits(stack) : [];
    refuse(protectedRename(stored.filter(({ metadata, isProtected }) => isProtected && isPredecessor(metadata, unit))));
  }

  /** Only these paths are printed, so a preview shows the changed lines and nothing else. */
  async diff(urn: string, outputs: Properties, inputs: Properties): Promise<ShownPaths> {
    if (this.passedOver.has(urn) || inputs.__digest === WAITING) return new Map();
    const address = addressOf(urn);
    const property = snapshotProperty(address.unit);
    const [desired, prepared, stored] = [tryReadRecord(inputs), this.checked.get(urn), tryReadRecord(outputs)];
    const draft = this.drafts.get(urn);
    if (draft && stored) await this.announceDraft(address, draft, stored);
    // Pulumi would print all of the old lines as removed, so a draft's are told in words.
    if (!desired || !stored) return new Map([stored ? ["revision", "update"] : [property, "add"]]);
    const pathsOf = (entries: readonly EntryChange[]): Map<string, "add" | "delete" | "update"> =>
      new Map(entries.map((entry) => [`${property}["${entry.name.replaceAll('"', '\\"')}"]`, shownAs(entry)]));
    // Pulumi also compares a resource's old and new state when it shows a refresh.
    if (!prepared) return pathsOf(compareSnapshots(stored.snapshot, desired.snapshot));
    const difference = await this.lifecycle.compare(address, stored, prepared);
    if ((await this.announce(address, prepared, stored))?.waits) {
      this.passedOver.add(urn);
      return new Map();
    }
    const printed = difference.entries.filter((entry) => isInRecord(entry, stored));
    const paths = pathsOf(maskHidden(printed, prepared, stored));
    if (paths.size === 0 && needsApply(difference)) paths.set("revision", "update");
    if (difference.graph) paths.set("graph", "update");
    return paths;
  }

  /** Creates or updates. In a preview it gives the inputs back, as tasks wait for the digest among them. */
  async apply(urn: string, outputs: Properties, inputs: Properties, preview: boolean): Promise<Properties> {
    // Pulumi updates a resource whose last step failed, even when it has no difference.
    if (this.passedOver.has(urn)) return outputs;
    if (inputs.__digest === WAITING) return inputs;
    const address = addressOf(urn);
    if (preview) return { ...inputs, ...(await namesOf(this.lifecycle, address, this.checked.get(urn))) };
    const { approved, deferRemovals, onEvent } = this.options;
    const prepared = this.checked.get(urn);
    if (!prepared) throw new SpecwaveError("its values are not known, as something that it needs has failed");
    const old = tryReadRecord(outputs);
    this.refuseIfInterrupted();
    if (approved) {
      // A preview cannot tell that a service is renamed while its values are not known.
      refuse(heldRename(prepared, await this.holdsOnFormerName(address, prepared)));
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
  async read(urn: string, outputs: Properties, inputs: Properties): Promise<Properties | undefined> {
    if (outputs.__digest === WAITING) return outputs;
    return toOutputs((await this.lifecycle.readLive(addressOf(urn), readRecord(outputs, inputs))).deployed);
  }

  async delete(urn: string, outputs: Properties, inputs: Properties): Promise<void> {
    if (outputs.__digest === WAITING) return;
    const [address, deployed] = [addressOf(urn), readRecord(outputs, inputs)];
    const { approved } = this.options;
    this.refuseIfInterrupted();
    if (approved) refuse(unapproved(await this.lifecycle.findRemoval(address, deployed), approved));
    await this.lifecycle.remove(address, deployed);
  }

  private refuseIfInterrupted(): void {
    if (this.lifecycle.settings.signal.aborted) throw new SpecwaveError("the run was interrupted before it began");
  }
}
