// A service with `renamed_from`, or with a new Pulumi name, takes its predecessor's hosts over. What is left to do is to
// drop the old record.

import { someOf } from "../core/prose.ts";
import type { UnitChange } from "../model/change.ts";
import type { HandlerOptions } from "../model/handler.ts";
import type { PlannedUnit } from "../model/plan.ts";
import type { PlannedService } from "../model/service.ts";
import { machineOf } from "../model/ssh.ts";
import { keyOf, type Unit } from "../model/unit.ts";
import { changeInWords } from "./changes.ts";
import { metadataOf, type UnitMetadata } from "./record.ts";
import { refuse } from "./refusals.ts";

/** A program may give a service a Pulumi name of its own, and `renamed_from` has the name on the hosts. */
export function isPredecessor({ kind, id, realId = id }: UnitMetadata, unit: Unit): boolean {
  return kind === "service" && "renamedFrom" in unit && unit.renamedFrom === realId;
}

/** A record that goes. */
export interface Former extends UnitMetadata {
  /** The machine of each of its hosts. */
  readonly machines?: ReadonlyMap<string, string>;
}

/** A component that is used twice has two services of one name, but on other machines. */
function isSameService({ id, realId = id, machines }: Former, unit: PlannedService): boolean {
  return unit.id === realId && unit.hosts.some(({ name, connection }) => machines?.get(name) === machineOf(connection));
}

/** The renames among the units of one run. */
export class Successions {
  /** By their Pulumi names. */
  private readonly services = new Map<string, PlannedService>();

  note(unit: PlannedUnit): void {
    if (unit.kind !== "service") return;
    const services = [...this.services.set(metadataOf(unit).id, unit).values()];
    const clash = services.some(({ id }) => id === unit.renamedFrom)
      ? unit
      : services.find(({ renamedFrom }) => renamedFrom === unit.id);
    if (!clash) return;
    const message = `service ${clash.id} is renamed from service ${clash.renamedFrom}, which is still in the stack`;
    refuse({ message, hint: "remove that one, or `renamed_from`" });
  }

  private successorsOf(old: Former): PlannedService[] {
    return [...this.services.values()].filter((unit) => isPredecessor(old, unit) || isSameService(old, unit));
  }

  /** The hosts that a unit's successor has. It gives nothing for a unit that is not renamed. */
  handedOver(old: Former): string[] | undefined {
    const successors = this.successorsOf(old);
    return successors.length > 0 ? successors.flatMap(({ hosts }) => hosts.map(({ name }) => name)) : undefined;
  }

  /**
   * What the successor lacks needs consent, as any removal does: a host, or an instance or the service on a host that it has.
   * `removalsBy` says what a successor would take away if it were the old unit's next version.
   */
  changeOf(
    old: Former,
    hosts: readonly string[],
    { limit }: HandlerOptions,
    removalsBy: (successor: PlannedService) => readonly string[] = () => [],
  ): UnitChange {
    const kept = this.handedOver(old) ?? [];
    const names = this.successorsOf(old).map((successor) => metadataOf(successor).id);
    const change = changeInWords(keyOf(old), "rename", `it is now service ${names.join(" and ")}`);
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
