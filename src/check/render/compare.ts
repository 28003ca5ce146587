import { type MarkedText, plainText } from "../../core/secret.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import type { PlannedHost } from "../../model/service.ts";
import { diffText } from "./hunks.ts";
import type { Hunk } from "./lines.ts";
import { type Parts, partsOfHost, partsOfUnit, rolloutOf, routeOf } from "./parts.ts";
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
const causesRestart = ({ part, added }: Difference): boolean =>
  part !== "settings" && (part !== "packages" || added.length > 0);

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
    const found = compareParts(partsOfHost(old), partsOfHost(host), name);
    differences.push(...found);
    notes.push(...compareText("connection", routeOf(old.connection), routeOf(host.connection), name));
    if (host.unit && (gainsRole || found.some(causesRestart))) restarts++;
  }
  const addedHosts = [...newHosts.keys()].filter((name) => !oldHosts.has(name));
  const removedHosts = [...oldHosts.keys()].filter((name) => !newHosts.has(name));
  return { differences, addedHosts, removedHosts, notes, restarts };
}
