import { concatText, type MarkedText, plainText } from "../../core/secret.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import type { PlannedFile, PlannedHost } from "../../model/service.ts";
import { diffText } from "./hunks.ts";
import type { Hunk } from "./lines.ts";
import { describe, type Parts, partOfFile, partsOfHost, partsOfUnit, rolloutOf, routeOf } from "./parts.ts";
import { isSame } from "./same.ts";

/** Changed lines, still with their secrets. */
export interface Difference extends Hunk {
  readonly part: string;
  readonly host?: string;
}

export interface Comparison {
  readonly differences: readonly Difference[];
  readonly addedHosts: readonly string[];
  readonly removedHosts: readonly string[];
  readonly notes: readonly Difference[];
  readonly restarts: number;
}

export function compareText(
  part: string,
  before: MarkedText | undefined,
  after: MarkedText | undefined,
  host?: string,
): Difference[] {
  if (before?.text === after?.text) return [];
  const hunks = diffText(before ?? plainText(""), after ?? plainText(""));
  if (hunks.length > 0) return hunks.map((hunk) => ({ part, host, ...hunk }));
  const empty = [plainText("(an empty file)\n")];
  return [{ part, host, removed: before ? empty : [], added: after ? empty : [] }];
}

export function compareParts(before: Parts, after: Parts, host?: string): Difference[] {
  const names = new Set([...after.keys(), ...before.keys()]);
  return [...names].flatMap((part) => compareText(part, before.get(part), after.get(part), host));
}

const hostsOf = (unit: PlannedUnit): Map<string, PlannedHost> =>
  new Map(unit.kind === "service" ? unit.hosts.map((host) => [host.name, host]) : []);

/** A probe or a `before_restart` by itself restarts nothing, and nor does a package that is no longer listed. */
function causesRestart({ part, added }: Difference, old: PlannedHost, host: PlannedHost): boolean {
  const fileOf = ({ files }: PlannedHost, name: string): PlannedFile | undefined =>
    files.find((file) => partOfFile(file) === name);
  const isQuiet = (name: string): boolean => (fileOf(host, name) ?? fileOf(old, name))?.onChange !== undefined;
  if (part === "settings" || isQuiet(part)) return false;
  if (part !== "permissions") return part !== "packages" || added.length > 0;
  // A file that comes or goes has a line here too.
  const others = (side: PlannedHost): MarkedText | undefined =>
    partsOfHost({ ...side, files: side.files.filter((file) => !isQuiet(partOfFile(file))) }).get(part);
  return others(old)?.text !== others(host)?.text;
}

const runsUnit = ({ unit, instances, job, stopped }: PlannedHost): boolean =>
  Boolean(unit ?? instances) && !job && !stopped;

/** A checkout seldom has what CI builds. Unless both sides have the artifact, its file's name stands for its bytes. */
function comparable(host: PlannedHost, other: PlannedHost): PlannedHost {
  const { artifact, sources } = host;
  const source = artifact && sources?.[artifact.sha256];
  if (!source || !("file" in source) || (artifact.size && other.artifact?.size)) return host;
  const isDeclared = artifact.sha256 !== "" && other.artifact?.sha256 !== "";
  return {
    ...host,
    artifact: { ...artifact, size: undefined, sha256: isDeclared ? artifact.sha256 : `that of ${source.file}` },
  };
}

const sourcesOf = ({ sources = {} }: PlannedHost): MarkedText => concatText(Object.values(sources).map(describe));

const rolesOf = (unit: PlannedUnit): readonly string[] => (unit.kind === "service" && unit.roles?.names) || [];

/** The hosts that both sides have, in one side's order. */
const orderOf = (hosts: ReadonlyMap<string, PlannedHost>, others: ReadonlyMap<string, PlannedHost>): MarkedText =>
  plainText([...hosts.keys()].flatMap((name) => (others.has(name) ? `${name}\n` : [])).join(""));

export function compareUnits(before: PlannedUnit, after: PlannedUnit): Comparison {
  const [oldHosts, newHosts] = [hostsOf(before), hostsOf(after)];
  const differences = compareParts(partsOfUnit(before), partsOfUnit(after));
  const notes = compareText("rollout", rolloutOf(before), rolloutOf(after));
  notes.push(...compareText("order of hosts", orderOf(oldHosts, newHosts), orderOf(newHosts, oldHosts)));
  if (before.kind === "task" && after.kind === "task" && before.host && after.host)
    notes.push(...compareText("connection", routeOf(before.host.connection), routeOf(after.host.connection)));
  const gainsRole = rolesOf(after).some((role) => !rolesOf(before).includes(role));
  let restarts = 0;
  for (const [name, host] of newHosts) {
    const old = oldHosts.get(name);
    if (!old || (!gainsRole && isSame(old, host))) continue;
    const found = compareParts(partsOfHost(comparable(old, host)), partsOfHost(comparable(host, old)), name);
    differences.push(...found);
    notes.push(...compareText("connection", routeOf(old.connection), routeOf(host.connection), name));
    notes.push(...compareText("sources", sourcesOf(old), sourcesOf(host), name));
    if (runsUnit(host) && (gainsRole || found.some((each) => causesRestart(each, old, host)))) restarts++;
  }
  const addedHosts = [...newHosts.keys()].filter((name) => !oldHosts.has(name));
  const removedHosts = [...oldHosts.keys()].filter((name) => !newHosts.has(name));
  return { differences, addedHosts, removedHosts, notes, restarts };
}
