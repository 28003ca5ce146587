// What a diff says besides the changes themselves: what waits, what was not checked, and what `up` would refuse.
import type { Problem } from "../core/errors.ts";
import { type Commit, latestOf, olderCommit } from "../lifecycle/commits.ts";
import { type Diff, diffUnits } from "../lifecycle/diff.ts";
import { activeHolds, markWaiting, neededBy } from "../lifecycle/holds.ts";
import type { Remark, UnitChange } from "../model/change.ts";
import { describeHold } from "../model/hold.ts";
import { keyOf, type Unit } from "../model/unit.ts";
import { readRunEnvironments, type StackState } from "../pulumi/engine/state.ts";
import type { Run } from "./run.ts";
import type { Start } from "./start.ts";

/** Gives the changes with those marked that wait for a hold, which may be on a need that the selection leaves out. */
export async function withHolds(run: Run, { plan, state }: Start, found: Diff): Promise<readonly UnitChange[]> {
  const records = new Map([...state.units].map(([unit, { deployed }]) => [unit, deployed]));
  if (![...records.values()].some(({ holds }) => holds)) return found.changes;
  const planned = new Map(plan?.units.map((unit) => [keyOf(unit), unit]));
  const needs = [...neededBy([...found.prepared.keys()], planned)];
  const units = needs.flatMap(
    (unit) => (!found.prepared.has(unit) && records.get(unit)?.holds && planned.get(unit)) || [],
  );
  const unselected = await diffUnits(run.lifecycle, { ...run.workspace, units, leaving: [], records: state.units });
  // Pulumi reports the units of a user's own program each after its needs, too.
  const standalone = [...found.prepared].flatMap(([unit, prepared]): Unit | [] => {
    if (planned.has(unit)) return [];
    // Holds go by the Pulumi name, which the metadata has. Only the unit itself says what it is renamed from.
    return prepared ? { ...prepared.unit, ...prepared.metadata } : (records.get(unit)?.metadata ?? []);
  });
  const marked = markWaiting({
    changes: [...found.changes, ...unselected.changes],
    staying: [...planned.values(), ...standalone],
    records,
    digestOf: (unit) => (found.prepared.get(unit) ?? unselected.prepared.get(unit))?.digest,
  });
  return marked.filter(({ unit }) => !unselected.prepared.has(unit));
}

const subjectOf = (note: string): string => /^\S+\/\S+/.exec(note)?.[0] ?? note;

/** A note goes beneath its unit's change where there is one, and otherwise into the report's own list. */
export async function findNotes(
  run: Run,
  state: StackState,
  { changes, prepared }: Diff,
): Promise<{ changes: UnitChange[]; notChecked: Remark[]; notes: Remark[] }> {
  const noted = new Map(changes.map((change) => [change.unit, change]));
  const [notChecked, notes]: [Remark[], Remark[]] = [[], []];
  for (const [unit, desired] of [...prepared].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const [stored, change] = [state.units.get(unit)?.deployed, noted.get(unit)];
    const seen = stored && desired && (await run.lifecycle.observe(run.address(unit), stored, desired.unit));
    const unchecked = new Set([...(seen?.notChecked ?? []), ...(change?.notChecked ?? [])]);
    notChecked.push(...[...unchecked].map((text) => ({ unit, text })));
    const holds = change ? [] : activeHolds(stored, desired?.digest).map((hold) => `it is ${describeHold(hold)}`);
    // A note starts with the object that it is about. The change's own says what becomes of that object.
    const subjects = change?.notes?.map(subjectOf) ?? [];
    const others = seen?.notes?.filter((note) => !subjects.includes(subjectOf(note))) ?? [];
    const texts = [...holds, ...(change?.notes ?? []), ...others];
    if (!change) notes.push(...texts.map((text) => ({ unit, text })));
    else noted.set(unit, { ...change, notChecked: undefined, notes: texts.length > 0 ? texts : undefined });
  }
  return { changes: [...noted.values()], notChecked, notes };
}

/** The latest commit that was deployed, and those of the units that would change. */
async function deployedCommits(
  run: Run,
  state: StackState,
  changes: readonly UnitChange[],
): Promise<(Commit | undefined)[]> {
  const latest = latestOf([...state.units.values()].map(({ deployed }) => deployed.commit));
  if (latest) return [latest, ...changes.map(({ unit }) => state.units.get(unit)?.deployed.commit)];
  // Where no record names a commit, Pulumi's own history may.
  const id = state.units.size > 0 ? (await readRunEnvironments(run.workspace))[0]?.["git.head"] : undefined;
  return id === undefined ? [] : [{ id }];
}

/** Why `up` would stop before any change, besides what it removes. */
export async function findRefusals(run: Run, state: StackState, { changes, prepared }: Diff): Promise<Problem[]> {
  const { lifecycle, workspace } = run;
  const due = changes.filter(({ waits }) => !waits);
  const adoptions = due.flatMap(({ unit }) => prepared.get(unit) ?? []).map((unit) => lifecycle.adoptionProblem(unit));
  const isChecked = due.length > 0 && !lifecycle.settings.allowOlder && (await lifecycle.provenance(undefined)).commit;
  const older = isChecked ? await olderCommit(workspace.root, await deployedCommits(run, state, due)) : undefined;
  return [older, ...adoptions].filter((problem) => problem !== undefined);
}
