// Decides which changes wait, because a person holds the unit or one that it needs.

import type { UnitChange } from "../model/change.ts";
import { describeHold, type Hold } from "../model/hold.ts";
import { describeKey, keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import type { DeployedUnit } from "./record.ts";
import { isPredecessor } from "./succession.ts";

/** `digest` is what the stack now gives the unit. It is unset for a removal, which a rollback's hold never stops. */
export const activeHolds = (deployed: Pick<DeployedUnit, "holds"> | undefined, digest?: string): Hold[] =>
  (deployed?.holds ?? []).filter((hold) => hold.digest === undefined || hold.digest === digest);

export const heldHostsOf = (holds: readonly Hold[]): string[] => holds.flatMap(({ hosts = [] }) => hosts);

export interface HeldUnit extends Pick<DeployedUnit, "metadata" | "holds"> {
  /** Pulumi's own mark, which a resource option sets too. */
  readonly isProtected?: boolean;
}

/** A release's identity may be spelt with or without its namespace and its context. */
const realName = ({ kind, id, realId = id }: Unit & { readonly realId?: string }): string =>
  `${kind} ${realId.split("@")[0]}`;

/**
 * A rename would change what is held under the former name, so any hold there stops all of it. A new unit that finds
 * itself deployed is renamed too, from a namesake that `isLeaving`.
 */
export function inheritedHolds(
  unit: Unit,
  stored: Iterable<HeldUnit>,
  isAdopted: boolean,
  isLeaving: (unit: UnitKey) => boolean,
): Hold[] {
  if (!isAdopted && !("renamedFrom" in unit)) return [];
  const predecessors = [...stored].filter(
    ({ metadata }) =>
      isPredecessor(metadata, unit) ||
      (isAdopted && realName(metadata) === realName(unit) && isLeaving(keyOf(metadata))),
  );
  return predecessors.flatMap((old) => activeHolds(old)).map((hold) => ({ ...hold, hosts: undefined }));
}

/** Whether the holds leave nothing of a change to be made. */
export function stopsAll(holds: readonly Hold[], { action, hosts = [] }: UnitChange): boolean {
  if (holds.some((hold) => !hold.hosts || action !== "update")) return true;
  return hosts.length > 0 && hosts.every((host) => heldHostsOf(holds).includes(host));
}

/** Takes the units of one run, each after those that it needs. */
export class Waiting {
  /** For each unit that others must not go ahead of, the held unit behind it. */
  private readonly causes = new Map<UnitKey, UnitKey>();

  /** The held unit, with a change that waits, that this one needs. */
  causeFor({ needs }: Unit): UnitKey | undefined {
    return needs.map((need) => this.causes.get(need.unit)).find(Boolean);
  }

  /** Gives the change, with `waits` set if it is not to be made. */
  decide(unit: Unit, change: UnitChange | undefined, holds: readonly Hold[]): UnitChange | undefined {
    const key = keyOf(unit);
    const cause = this.causeFor(unit);
    if (cause) this.causes.set(key, cause);
    if (!change) return undefined;
    const described = holds.map(describeHold);
    if (stopsAll(holds, change)) {
      this.causes.set(key, key);
      return { ...change, waits: `it is ${described.join("; and ")}` };
    }
    if (cause) return { ...change, waits: `it needs ${describeKey(cause)}, which is held with a change waiting` };
    if (holds.length === 0) return change;
    if (heldHostsOf(holds).some((host) => change.hosts?.includes(host))) this.causes.set(key, key);
    return { ...change, notes: [...described.map((hold) => `it is ${hold}`), ...(change.notes ?? [])] };
  }
}

/** The units among `records` that these need, however indirectly, as they were deployed. */
export function neededBy(units: readonly UnitKey[], records: ReadonlyMap<UnitKey, Pick<Unit, "needs">>): Set<UnitKey> {
  const needsOf = (unit: UnitKey): UnitKey[] => records.get(unit)?.needs.map((need) => need.unit) ?? [];
  const needed = new Set(units.flatMap(needsOf));
  for (const unit of needed) for (const need of needsOf(unit)) needed.add(need);
  return needed;
}

export interface WaitingRequest {
  readonly changes: readonly UnitChange[];
  /** The units that stay, each after those that it needs. */
  readonly staying: readonly Unit[];
  readonly records: ReadonlyMap<UnitKey, DeployedUnit>;
  digestOf(unit: UnitKey): string | undefined;
}

/** Marks the changes of a whole run that wait. A removal waits too, while what may take its place does. */
export function markWaiting({ changes, staying, records, digestOf }: WaitingRequest): UnitChange[] {
  const marked = new Map(changes.map((change) => [change.unit, change]));
  const waiting = new Waiting();
  const isLeaving = (key: UnitKey): boolean => !staying.some((unit) => keyOf(unit) === key);
  for (const unit of staying) {
    const key = keyOf(unit);
    const change = waiting.decide(unit, marked.get(key), [
      ...activeHolds(records.get(key), digestOf(key)),
      ...inheritedHolds(unit, records.values(), marked.get(key)?.action === "adopt", isLeaving),
    ]);
    if (change) marked.set(key, change);
  }
  const removals = changes.filter(({ action }) => action === "remove" || action === "rename");
  for (const change of removals) {
    const holds = activeHolds(records.get(change.unit)).map(describeHold);
    if (holds.length > 0) marked.set(change.unit, { ...change, waits: `it is ${holds.join("; and ")}` });
  }
  const held = [...marked.values()].filter(({ waits }) => waits);
  const graph = new Map([...records].map(([key, { metadata }]) => [key, metadata]));
  const needed = neededBy(
    held.map(({ unit }) => unit),
    graph,
  );
  const successor = held.find(({ action }) => action === "create" || action === "adopt");
  for (const change of removals.filter(({ unit }) => !marked.get(unit)?.waits)) {
    if (needed.has(change.unit))
      marked.set(change.unit, { ...change, waits: "a unit whose change waits still needs it" });
    else if (successor)
      marked.set(change.unit, { ...change, waits: `${describeKey(successor.unit)}, which may take its place, waits` });
  }
  return [...marked.values()];
}
