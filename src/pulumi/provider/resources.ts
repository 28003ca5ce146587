import { SpecwaveError } from "../../core/errors.ts";
import type { EntryChange } from "../../core/line-diff.ts";
import { plainText } from "../../core/secret.ts";
import type { Address } from "../../lifecycle/context.ts";
import { type Difference, type Lifecycle, needsApply, type Prepared } from "../../lifecycle/lifecycle.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import { parseUrn, unwrapSecret } from "../../model/resource.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import {
  type Deployed,
  type Properties,
  readRecord,
  toInputs,
  toOutputs,
  tryReadRecord,
  VIEW_PROPERTY,
} from "./record.ts";

/** What Pulumi passes for a value that is not known until an update. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** The property paths that a preview prints. */
export type ShownPaths = ReadonlyMap<string, "add" | "delete" | "update">;

/** How whoever runs the provider follows and steers it. */
export interface Supervisor {
  /** A unit was examined. `prepared` is unset while its values are not known. */
  checked?(address: Address, prepared: Prepared | undefined): void;
  compared?(address: Address, difference: Difference): void;
  /** Called before anything is changed; it throws to refuse. `wanted` is unset for a removal. */
  approve?(address: Address, wanted: Prepared | undefined, removals: readonly string[]): void;
  applied?(address: Address, prepared: Prepared, deployed: Deployed): Promise<void>;
  failed?(address: Address, error: unknown): void;
  /** Takes the place of a refresh. `undefined` drops the unit from the state. */
  read?(address: Address, deployed: Deployed): Promise<Deployed | undefined>;
}

export function addressOf(urn: string): Address {
  const { project, stack, unit, type } = parseUrn(urn);
  if (unit === undefined) throw new SpecwaveError(`specwave has no resource of type ${type}`);
  return { project, stack, unit };
}

function shownAs({ before, after }: EntryChange): "add" | "delete" | "update" {
  if (before === undefined) return "add";
  return after === undefined ? "delete" : "update";
}

const viewProperty = (unit: UnitKey): string => VIEW_PROPERTY[unit.split(":")[0] as PlannedUnit["kind"]];

/** The unit that the program passed. A task's needs count among its triggers, by their digests. */
function tryReadUnit(inputs: Properties): PlannedUnit | undefined {
  const payload = unwrapSecret(inputs.unit);
  const after = Object.entries((unwrapSecret(inputs.after) ?? {}) as Properties);
  if (typeof payload !== "string" || payload === UNKNOWN) return undefined;
  const unit: PlannedUnit = JSON.parse(payload);
  if (unit.kind !== "task") return unit;
  const digests = after.map(([need, digest]) => [need as UnitKey, String(unwrapSecret(digest))] as const).sort();
  if (digests.some(([, digest]) => digest === UNKNOWN)) return undefined;
  const needs = digests.map(([need, digest]) => plainText(`${describeKey(need)} at ${digest.slice(0, 8)}`));
  return { ...unit, triggers: [...unit.triggers, ...needs] };
}

/** Pulumi's resource operations on plain properties. `Check` always comes before the others, in the same process. */
export class Resources {
  private readonly checked = new Map<string, Prepared>();

  constructor(
    private readonly lifecycle: Lifecycle,
    readonly supervisor: Supervisor,
  ) {}

  async check(urn: string, oldInputs: Properties, inputs: Properties): Promise<Properties> {
    const address = addressOf(urn);
    const unit = tryReadUnit(inputs);
    const old = tryReadRecord(oldInputs);
    const prepared = unit && (await this.lifecycle.prepare(address, unit, old));
    this.supervisor.checked?.(address, prepared);
    this.checked.delete(urn);
    if (!prepared) return { [viewProperty(address.unit)]: UNKNOWN, __digest: UNKNOWN };
    this.checked.set(urn, prepared);
    return toInputs(prepared, old);
  }

  /** Only these paths are printed, so a preview shows the changed lines and nothing else. */
  async diff(urn: string, outputs: Properties, inputs: Properties): Promise<ShownPaths> {
    const address = addressOf(urn);
    const property = viewProperty(address.unit);
    const wanted = tryReadRecord(inputs);
    if (!wanted) return new Map([[property, "update"]]);
    const unit = this.checked.get(urn)?.unit;
    const difference = await this.lifecycle.compare(address, readRecord(outputs), wanted, unit);
    if (unit) this.supervisor.compared?.(address, difference);
    const pathOf = ({ name }: EntryChange): string => `${property}["${name.replaceAll('"', '\\"')}"]`;
    const paths = new Map(difference.entries.map((entry) => [pathOf(entry), shownAs(entry)]));
    if (paths.size === 0 && needsApply(difference)) paths.set("revision", "update");
    if (difference.graph) paths.set("graph", "update");
    return paths;
  }

  /** Creates or updates. In a preview, it gives the digest that tasks wait on. */
  async apply(urn: string, outputs: Properties, inputs: Properties, preview: boolean): Promise<Properties> {
    if (preview) return inputs;
    const address = addressOf(urn);
    const prepared = this.checked.get(urn);
    if (!prepared) throw new SpecwaveError("its values are not known, as something that it needs has failed");
    const old = tryReadRecord(outputs);
    const difference = old && (await this.lifecycle.compare(address, old, prepared, prepared.unit));
    this.begin(address, prepared, difference?.removals ?? []);
    const deployed = await this.lifecycle.apply(address, prepared, old);
    await this.supervisor.applied?.(address, prepared, deployed);
    return toOutputs(deployed);
  }

  async read(urn: string, outputs: Properties): Promise<Properties | undefined> {
    const [address, old] = [addressOf(urn), readRecord(outputs)];
    const deployed = await (this.supervisor.read?.(address, old) ?? this.lifecycle.refresh(address, old));
    return deployed && toOutputs(deployed);
  }

  async delete(urn: string, outputs: Properties): Promise<void> {
    const address = addressOf(urn);
    this.begin(address, undefined, []);
    await this.lifecycle.remove(address, readRecord(outputs));
  }

  private begin(address: Address, wanted: Prepared | undefined, removals: readonly string[]): void {
    this.supervisor.approve?.(address, wanted, removals);
    if (this.lifecycle.run.signal.aborted) throw new SpecwaveError("the run was interrupted before it began");
  }
}
