// A service with `renamed_from` takes its predecessor's hosts over. What is left to do is to drop the old record.

import { someOf } from "../core/prose.ts";
import type { UnitChange } from "../model/change.ts";
import type { HandlerOptions } from "../model/handler.ts";
import type { PlannedUnit } from "../model/plan.ts";
import type { PlannedService } from "../model/service.ts";
import { keyOf, type Unit } from "../model/unit.ts";
import { changeInWords } from "./changes.ts";
import type { UnitMetadata } from "./record.ts";
import { refuse } from "./refusals.ts";

/** A program may give a service a Pulumi name of its own, and `renamed_from` has the name on the hosts. */
export function isPredecessor({ kind, id, realId = id }: UnitMetadata, unit: Unit): boolean {
  return kind === "service" && "renamedFrom" in unit && unit.renamedFrom === realId;
}

/** The renames among the units of one run. */
export class Successions {
  private readonly seen = new Set<string>();
  /** A component that is used twice has two services of one name. */
  private readonly successors = new Set<PlannedService>();

  note(unit: PlannedUnit): void {
    if (unit.kind !== "service") return;
    this.seen.add(unit.id);
    if (unit.renamedFrom !== undefined) this.successors.add(unit);
    const clash = [...this.successors].find(({ renamedFrom = "" }) => this.seen.has(renamedFrom));
    if (!clash || (clash !== unit && clash.renamedFrom !== unit.id)) return;
    const message = `service ${clash.id} is renamed from service ${clash.renamedFrom}, which is still in the stack`;
    refuse({ message, hint: "remove that one, or `renamed_from`" });
  }

  private successorsOf(old: UnitMetadata): PlannedService[] {
    return [...this.successors].filter((unit) => isPredecessor(old, unit));
  }

  /** The hosts that a unit's successor has. It gives nothing for a unit that is not renamed. */
  handedOver(old: UnitMetadata): string[] | undefined {
    const successors = this.successorsOf(old);
    return successors.length > 0 ? successors.flatMap(({ hosts }) => hosts.map(({ name }) => name)) : undefined;
  }

  /**
   * What the successor lacks needs consent, as any removal does: a host, or an instance or the service on a host that it has.
   * `removalsBy` says what a successor would take away if it were the old unit's next version.
   */
  changeOf(
    old: UnitMetadata,
    hosts: readonly string[],
    { limit }: HandlerOptions,
    removalsBy: (successor: PlannedService) => readonly string[] = () => [],
  ): UnitChange {
    const kept = this.handedOver(old) ?? [];
    const change = changeInWords(keyOf(old), "rename", `it is now service ${this.successorsOf(old)[0]?.id}`);
    const lackedBy = (names: readonly string[]): string[] =>
      hosts.filter((host) => !names.includes(host)).map((host) => `host ${host}`);
    const parts = this.successorsOf(old).flatMap((successor) => {
      const elsewhere = lackedBy(successor.hosts.map(({ name }) => name));
      return removalsBy(successor).filter((part) => !elsewhere.includes(part));
    });
    const removals = [...lackedBy(kept), ...parts];
    const leftOut = hosts.filter((host) => limit && !limit.includes(host));
    return { ...change, removals, ...(leftOut.length > 0 && { waits: `--limit leaves out ${someOf(leftOut, 5)}` }) };
  }
}
