// Works out what the stack wants of each unit: its digest, its snapshot, and which real thing it is.

import { randomBytes } from "node:crypto";
import { canonicalJson } from "../core/data.ts";
import { sha256 } from "../core/hash.ts";
import { rememberHidden } from "../core/redact.ts";
import type { GivenCluster } from "../model/from-program.ts";
import type { HandlerContext } from "../model/handler.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { describeKey, keyOf, type UnitKey } from "../model/unit.ts";
import { Answers } from "./answers.ts";
import type { UnitAddress } from "./context.ts";
import type { AnyHandler, handlerFor } from "./handlers.ts";
import { type DeployedUnit, type DesiredUnit, metadataOf, type PreparedUnit, type UnitMetadata } from "./record.ts";
import { engineChange, refuse, unkeptValue } from "./refusals.ts";
import { rememberSecretsIn } from "./secrets.ts";
import { digestSettings } from "./settings.ts";
import { wellFormed } from "./snapshot.ts";

/** A task that is put back as it was must run again, so each change gives it a trigger that it never had. */
function nextTrigger({ kind }: PlannedUnit, digest: string, old: DesiredUnit | undefined): string | undefined {
  if (kind !== "task" || !old) return undefined;
  return old.digest === digest ? old.trigger : sha256(`${old.trigger ?? old.digest} ${digest}`).slice(0, 32);
}

export async function digestOf(handler: AnyHandler, unit: PlannedUnit, context: HandlerContext): Promise<string> {
  return context.fingerprint(canonicalJson(await handler.digestInputs(unit, context)));
}

/** What was hidden stays so, as the unit's history and its state may still hold it. */
function fromProgram(
  { program }: PlannedUnit,
  old: DesiredUnit | undefined,
): Pick<DesiredUnit, "cluster" | "args" | "hidden"> {
  if (!program) return {};
  const { cluster, args, hidden = [] } = program;
  hidden.forEach(rememberHidden);
  return { cluster, args, hidden: hidden.length > 0 ? [...new Set([...(old?.hidden ?? []), ...hidden])] : undefined };
}

const namesOf = ({ kind, id, realId = id }: UnitMetadata): string => `${keyOf({ kind, id })} ${realId}`;

export class Preparer {
  private readonly answers = new Answers();
  private readonly newKeys = new Map<UnitKey, string>();
  private readonly physicalIds = new Map<string, UnitKey>();

  constructor(
    private readonly findHandler: typeof handlerFor,
    private readonly context: (address: UnitAddress, key: string, cluster?: GivenCluster) => HandlerContext,
  ) {}

  prepare(address: UnitAddress, unit: PlannedUnit, old: DesiredUnit | undefined): Promise<PreparedUnit> {
    // The order of keys matters here, as it does in a rendered file.
    const question = ["prepare", JSON.stringify(unit), old?.key, old?.digest, old?.trigger];
    return this.answers.once(question, () => this.examine(address, unit, old));
  }

  /** A new unit has one key for the whole run. */
  keyOf({ unit }: UnitAddress, old: DesiredUnit | undefined): string {
    const key = old?.key ?? this.newKeys.get(unit) ?? randomBytes(32).toString("base64");
    this.newKeys.set(unit, key);
    return key;
  }

  private async examine(address: UnitAddress, unit: PlannedUnit, old: DesiredUnit | undefined): Promise<PreparedUnit> {
    rememberSecretsIn(unit);
    const metadata = metadataOf(unit);
    refuse(engineChange(metadata, old));
    const [key, given] = [this.keyOf(address, old), fromProgram(unit, old)];
    const handler = await this.findHandler(metadata);
    const context = this.context(address, key, given.cluster);
    const physicalId = await handler.physicalId?.(unit, context);
    this.claim(physicalId ?? namesOf(metadata), address.unit);
    const digest = await digestOf(handler, unit, context);
    refuse(unkeptValue(unit, digest, old));
    const settings = digestSettings(unit, context);
    const known = {
      ...given,
      unit,
      metadata,
      key,
      digest,
      settings,
      physicalId,
      trigger: nextTrigger(unit, digest, old),
    };
    if (old?.digest === digest) return { ...known, snapshot: old.snapshot };
    const [snapshot, existing] = await Promise.all([
      handler.renderSnapshot(unit, old?.snapshot, context),
      old ? undefined : handler.findExisting(unit, context),
    ]);
    return { ...known, snapshot: wellFormed(snapshot), existing };
  }

  private claim(physicalId: string, unit: UnitKey): void {
    const other = this.physicalIds.get(physicalId) ?? unit;
    if (other !== unit) refuse({ message: `it is the same as ${describeKey(other)}`, hint: "keep one" });
    this.physicalIds.set(physicalId, unit);
  }

  /** The unit of this run that is the same real thing as a record that goes. It may have the same name. */
  renamedTo({ physicalId, metadata }: DeployedUnit): UnitKey | undefined {
    return this.physicalIds.get(physicalId ?? namesOf(metadata));
  }
}
