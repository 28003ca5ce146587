// What a run in check mode found, in the words of a diff.
import { countOf, someOf } from "../core/prose.ts";
import type { EntryChange } from "../model/change.ts";
import type { Journal } from "./in-graph.ts";
import type { Report } from "./run/options.ts";
import type { RunState } from "./run/state.ts";

export interface Preview {
  readonly entries: readonly EntryChange[];
  /** Why the playbook must run. */
  readonly reasons: readonly string[];
  readonly notes: readonly string[];
  /** The tasks that check mode cannot predict. */
  readonly unpredicted: readonly string[];
  readonly notChecked: readonly string[];
  readonly hosts: readonly string[];
}

const HOSTS_NAMED = 4;

/** Things that are the same on several hosts are said once. */
function byHosts<T>(pairs: readonly (readonly [host: string, thing: T])[]): [hosts: string, thing: T][] {
  const groups = new Map<string, { hosts: Set<string>; thing: T }>();
  for (const [host, thing] of pairs) {
    const key = JSON.stringify(thing);
    groups.set(key, { thing, hosts: (groups.get(key)?.hosts ?? new Set<string>()).add(host) });
  }
  return [...groups.values()].map(({ hosts, thing }) => [someOf([...hosts].sort(), HOSTS_NAMED), thing]);
}

const tasksOf = (reports: readonly Report[]): string[] =>
  byHosts(reports.map(({ host, task }) => [host, task.title])).map(([hosts, title]) => `"${title}" on ${hosts}`);

export function previewOf(run: RunState, journal: Journal): Preview {
  const changed = journal.reports.filter(({ status }) => status === "changed");
  const failures = journal.failures(run);
  const stuck = failures.filter(({ status }) => status === "failed");
  const diffs = byHosts(changed.flatMap(({ host, diffs: own }) => own.map((diff) => [host, diff] as const)));
  const changing = tasksOf(changed);
  const stops = byHosts(
    stuck.map((report) => [report.host, `"${report.task.title}", which fails in check mode: ${report.message()}`]),
  );
  return {
    entries: diffs.map(([hosts, { subject, before, after }]) => ({ name: `${subject} on ${hosts}`, before, after })),
    reasons: [
      ...(changing.length > 0 ? [`${countOf(changing.length, "task")} would change something`] : []),
      ...(stuck.length > 0 ? ["a task fails in check mode"] : []),
    ],
    notes: changing.map((task) => `changes: ${task}`),
    unpredicted: [
      ...tasksOf(journal.reports.filter(({ isUnpredicted }) => isUnpredicted)).map((task) => `cannot predict: ${task}`),
      ...stops.map(([hosts, stop]) => `cannot predict on ${hosts} from ${stop}`),
    ],
    notChecked: failures
      .filter(({ status }) => status === "unreachable")
      .map(({ host }) => `host ${host}: it is unreachable`),
    hosts: [...new Set([...changed, ...stuck].map(({ host }) => host))].sort(),
  };
}
