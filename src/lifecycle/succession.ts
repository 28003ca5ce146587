// A service with `renamed_from` takes its predecessor's hosts over. What is left to do is to drop the old record.
import { someOf } from "../core/prose.ts";
import type { UnitChange } from "../model/change.ts";
import type { HandlerOptions } from "../model/handler.ts";
import type { PlannedUnit } from "../model/plan.ts";
import type { PlannedService } from "../model/service.ts";
import { describeKey, keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { changeInWords } from "./changes.ts";
import { refuse } from "./refusals.ts";

export const tryPredecessorOf = (unit: Unit): UnitKey | undefined =>
  "renamedFrom" in unit && typeof unit.renamedFrom === "string"
    ? keyOf({ kind: "service", id: unit.renamedFrom })
    : undefined;

/** The renames among the units of one run. */
export class Successions {
  private readonly seen = new Set<UnitKey>();
  private readonly successors = new Map<UnitKey, PlannedService>();

  note(unit: PlannedUnit): void {
    const predecessor = tryPredecessorOf(unit);
    this.seen.add(keyOf(unit));
    if (predecessor && unit.kind === "service") this.successors.set(predecessor, unit);
    const staying = [keyOf(unit), predecessor].find((key) => key && this.seen.has(key) && this.successors.has(key));
    if (!staying) return;
    const message = `service ${this.successors.get(staying)?.id} is renamed from ${describeKey(staying)}, which is still in the stack`;
    refuse({ message, hint: "remove that one, or `renamed_from`" });
  }

  /** The hosts that a unit's successor has. It gives nothing for a unit that is not renamed. */
  handedOver(unit: UnitKey): string[] | undefined {
    return this.successors.get(unit)?.hosts.map(({ name }) => name);
  }

  /** A host that the successor lacks loses the service, which needs consent as any removal does. */
  changeOf(unit: UnitKey, hosts: readonly string[], { limit }: HandlerOptions): UnitChange {
    const kept = this.handedOver(unit) ?? [];
    const change = changeInWords(unit, "rename", `it is now service ${this.successors.get(unit)?.id}`);
    const removals = hosts.filter((host) => !kept.includes(host)).map((host) => `host ${host}`);
    const leftOut = hosts.filter((host) => limit && !limit.includes(host));
    return { ...change, removals, ...(leftOut.length > 0 && { waits: `--limit leaves out ${someOf(leftOut, 5)}` }) };
  }
}
