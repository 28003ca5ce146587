// Puts what the lifecycle found into the form that a diff shows.

import type { EntryChange, UnitChange } from "../model/change.ts";
import type { Effects } from "../model/handler.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import { type DeployedUnit, type DesiredUnit, describeMetadata, type PreparedUnit } from "./record.ts";
import { changedSettings } from "./settings.ts";
import { compareSnapshots, markKept } from "./snapshot.ts";

/** How a unit differs from what is deployed. */
export interface Difference {
  readonly entries: readonly EntryChange[];
  /** Its labels, needs or protection, which only the state holds. */
  readonly graph?: EntryChange;
  /** Why an apply is due, besides the entries. */
  readonly reasons: readonly string[];
  /** The parts of the unit that an apply removes. */
  readonly removals: readonly string[];
}

export const OTHER_SETTINGS = "its settings changed";
export const NOT_KNOWN_YET = "it depends on values that are not known until other resources are deployed";

export const needsApply = ({ entries, reasons }: Difference): boolean => entries.length + reasons.length > 0;

/** A change that has no lines to show. */
export const changeInWords = (unit: UnitKey, action: UnitChange["action"], ...reasons: string[]): UnitChange => ({
  unit,
  action,
  entries: [],
  reasons,
  removals: [],
});

export function differenceOf(
  deployed: DeployedUnit,
  desired: DesiredUnit,
  pendingWork: readonly string[],
  removals: readonly string[],
): Difference {
  const { snapshot, unfinished } = deployed;
  // After a run that did not finish, a difference may be that run's own doing.
  const applied = unfinished ? undefined : deployed.applied;
  const entries = compareSnapshots(snapshot, desired.snapshot).map((entry) =>
    applied && applied[entry.name] !== entry.before ? { ...entry, byHand: true } : entry,
  );
  const reasons = [unfinished ?? [], applied ? "it was changed by hand" : [], pendingWork].flat();
  // The stamp on what is deployed holds the unit's name.
  if (deployed.metadata.id !== desired.metadata.id) reasons.push(`it was called ${deployed.metadata.id}`);
  if (deployed.digest !== desired.digest && entries.length + reasons.length === 0) {
    const names = changedSettings(deployed.settings, desired.settings).join(", ");
    reasons.push(deployed.digest === "" ? "it was rolled back" : OTHER_SETTINGS + (names && `: ${names}`));
  }
  const [before, after] = [describeMetadata(deployed.metadata), describeMetadata(desired.metadata)];
  return { entries, reasons, removals, graph: before === after ? undefined : { name: "graph", before, after } };
}

export function creationOf(unit: UnitKey, { existing, snapshot }: PreparedUnit): UnitChange {
  const entries = compareSnapshots(existing?.snapshot ?? {}, snapshot);
  if (!existing) return { ...changeInWords(unit, "create"), entries };
  const deployed = existing.foreign ? "it is deployed already, by another stack" : "it is deployed already";
  const reason = entries.length === 0 ? `${deployed}, and stays as it is` : deployed;
  return { ...changeInWords(unit, "adopt", reason), entries };
}

export function updateOf(unit: UnitKey, { entries, graph, reasons, removals }: Difference): UnitChange {
  return { unit, action: "update", entries: graph ? [...entries, graph] : entries, reasons, removals };
}

export function removalOf(unit: UnitKey, { snapshot }: DeployedUnit, kept: readonly string[]): UnitChange {
  return { ...changeInWords(unit, "remove"), entries: markKept(compareSnapshots(snapshot, {}), kept) };
}

export const renameOf = (unit: UnitKey, to: UnitKey): UnitChange =>
  changeInWords(unit, "rename", `it is now ${describeKey(to)}, and stays`);

const unlessEmpty = (lists: Readonly<Record<string, readonly string[] | undefined>>): object =>
  Object.fromEntries(Object.entries(lists).filter(([, list]) => list?.length));

export function withEffects(change: UnitChange, effects: Partial<Effects> = {}): UnitChange {
  const { deletions, kept = [], notes, summary, recreated = [], hosts, notChecked } = effects;
  const entries = markKept(change.entries, kept).map((entry) =>
    recreated.includes(entry.name) ? { ...entry, recreated: true } : entry,
  );
  return {
    ...change,
    entries: [...entries, ...(effects.entries ?? [])],
    ...unlessEmpty({ deletions, notes, summary, hosts, notChecked }),
  };
}
