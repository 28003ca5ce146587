import type { EntryChange } from "../model/change.ts";
import type { Snapshot } from "../model/handler.ts";

/** The entries that differ, sorted by name. */
export function compareSnapshots(before: Snapshot, after: Snapshot): EntryChange[] {
  const [old, desired] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...desired.keys()])]
    .sort()
    .map((name) => ({ name, before: old.get(name), after: desired.get(name) }))
    .filter((change) => change.before !== change.after);
}

export const markKept = (entries: readonly EntryChange[], kept: readonly string[]): EntryChange[] =>
  entries.map((entry) => (entry.after === undefined && kept.includes(entry.name) ? { ...entry, kept: true } : entry));

/** Half of a surrogate pair would not survive being stored, and would then differ on every run. */
export const wellFormed = (snapshot: Snapshot): Snapshot =>
  Object.fromEntries(Object.entries(snapshot).map(([name, text]) => [name, Buffer.from(text).toString()]));
