import { settingOf } from "../../../check/render/lines.ts";
import type { Cause, Change, Result, Verdict } from "../../../check/render/result.ts";
import { formatOrigin, type Problem } from "../../../core/errors.ts";

/** Who has a change or a failure: for each stack, its units and their hosts. */
export type Audience = Map<string, { readonly units: Set<string>; readonly hosts: Set<string> }>;

/** One edit, wherever it shows. */
export interface ChangeGroup {
  readonly example: Change;
  /** The different lines that have it. */
  readonly lines: Map<string, Change>;
  count: number;
}

/** All that comes of the same edited variables. */
export interface Section {
  readonly causes: readonly Cause[];
  readonly groups: Map<string, ChangeGroup>;
  readonly audience: Audience;
}

export interface FailureGroup {
  readonly verdict: Verdict;
  readonly problem: Problem;
  readonly unchecked?: string;
  readonly audience: Audience;
}

export function join(audience: Audience, { stack, unit }: Result, hosts: readonly string[] = []): Audience {
  const members = audience.get(stack) ?? { units: new Set(), hosts: new Set() };
  members.units.add(unit);
  for (const host of hosts) members.hosts.add(host);
  return audience.set(stack, members);
}

const wordsOf = (line: string): string[] => line.match(/[\p{L}\p{N}]+|./gsu) ?? [];

/** The words that were replaced, so that `a.old.net` and `b.old.net` becoming `*.new.net` count as one edit. */
function editOf({ removed, added }: Change): readonly unknown[] {
  const [before, after] = [removed[0], added[0]];
  // One new line of a template may read differently on each host.
  if (removed.length + added.length === 1) return [removed.length, settingOf(before ?? after ?? "") ?? before ?? after];
  if (before === undefined || after === undefined || removed.length + added.length > 2 || before === after)
    return [removed, added];
  const [old, now] = [wordsOf(before), wordsOf(after)];
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  while (old.length > same && now.length > same && old.at(-1) === now.at(-1)) [old.pop(), now.pop()];
  return [old.slice(same).join(""), now.slice(same).join("")];
}

/** Changes under their causes. One with no known cause stands by itself, with the units that have exactly it. */
export function groupChanges(
  results: readonly Result[],
  changesOf: (result: Result) => readonly Change[] | undefined,
): Section[] {
  const sections = new Map<string, Section>();
  for (const result of results) {
    for (const change of changesOf(result) ?? []) {
      const { causes, part, removed, added, hosts } = change;
      const lines = JSON.stringify([part, removed, added]);
      const key = causes.length > 0 ? JSON.stringify(causes) : lines;
      const section = sections.get(key) ?? { causes, groups: new Map(), audience: new Map() };
      const edit = JSON.stringify([part, editOf(change)]);
      const group: ChangeGroup = section.groups.get(edit) ?? { example: change, lines: new Map(), count: 0 };
      group.lines.set(lines, change);
      group.count += Math.max(1, hosts.length);
      section.groups.set(edit, group);
      join(section.audience, result, hosts);
      sections.set(key, section);
    }
  }
  return mergeNeighbours([...sections.values()]);
}

const keyOfAudience = (audience: Audience): string =>
  JSON.stringify([...audience].map(([stack, { units, hosts }]) => [stack, [...units], [...hosts]]));

/** Changes with no known cause read better as one list for the units that share them. */
function mergeNeighbours(sections: readonly Section[]): Section[] {
  const merged = new Map<string | Section, Section>();
  for (const section of sections) {
    const key = section.causes.length > 0 ? section : keyOfAudience(section.audience);
    const groups = merged.get(key)?.groups;
    if (groups) for (const group of section.groups.values()) groups.set([...group.lines.keys()].join(), group);
    else merged.set(key, section);
  }
  return [...merged.values()];
}

export function groupFailures(results: readonly Result[]): FailureGroup[] {
  const groups = new Map<string, FailureGroup>();
  for (const result of results) {
    for (const problem of result.treeProblems ?? result.baseProblems ?? []) {
      const key = `${result.verdict} ${problem.at && formatOrigin(problem.at)} ${problem.message} ${result.unchecked}`;
      const group = groups.get(key) ?? {
        verdict: result.verdict,
        problem,
        unchecked: result.unchecked,
        audience: new Map(),
      };
      join(group.audience, result);
      groups.set(key, group);
    }
  }
  return [...groups.values()];
}
