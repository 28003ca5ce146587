import { isDeepStrictEqual } from "node:util";
import type { VariableRead } from "../../ansible/scope.ts";
import { type Data, type DataMap, type EntryOrigin, originOf } from "../../core/data.ts";
import { isSecret, type Path } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import type { Estate } from "../../specs/estate.ts";
import type { Spec } from "../../specs/spec.ts";
import type { Cause } from "./result.ts";

/** One service on one host, on one side. */
export interface Viewpoint {
  readonly estate: Estate;
  readonly spec: Spec | undefined;
  readonly host: string;
}

/** A variable, or a part of one, as it was written. */
interface Definition {
  readonly data: Data;
  readonly origin?: EntryOrigin;
  /** It lies in an encrypted file, so the names inside it are not to be shown. */
  readonly isSealed: boolean;
}

function childOf(parent: Definition | undefined, step: Data): Definition | undefined {
  if (!parent || !(parent.data instanceof Map)) return undefined;
  const key = parent.data.has(step) ? step : [...parent.data.keys()].find((each) => String(each) === String(step));
  const data = key === undefined ? undefined : parent.data.get(key);
  if (key === undefined || data === undefined) return undefined;
  const origin = originOf(parent.data, key) ?? parent.origin;
  return isSecret(data) ? { data: data.reveal(), origin, isSealed: true } : { data, origin, isSealed: parent.isSealed };
}

function variableOf({ estate, spec, host }: Viewpoint, read: VariableRead): Definition | undefined {
  const [name = ""] = read.path;
  const other =
    read.host !== undefined && estate.inventory.groups.get("all")?.includes(read.host)
      ? estate.inventory.layers(read.host)
      : [];
  const layers: readonly DataMap[] =
    read.host === undefined ? estate.layersOf(spec, host) : [...other, estate.extraVars];
  const layer = layers.findLast((each) => each.has(name));
  return layer && childOf({ data: layer, isSealed: false }, name);
}

const unsealed = (data: Data | undefined): unknown => (isSecret(data) ? unsealed(data.reveal()) : data);

function causeAt(path: Path, before: Definition | undefined, after: Definition | undefined): Cause {
  return after
    ? { name: formatPath(path), at: after.origin?.key }
    : { name: formatPath(path), at: before?.origin?.key, removed: true };
}

/** The edits at or beneath a definition, following `rest` while both sides are maps. */
function editsIn(path: Path, rest: Path, before: Definition | undefined, after: Definition | undefined): Cause[] {
  if (before?.data === after?.data) return [];
  const maps = [before?.data, after?.data].filter((data) => data !== undefined);
  const [next, ...further] = rest;
  if (
    maps.every((data) => data instanceof Map) &&
    !before?.isSealed &&
    !after?.isSealed &&
    (next !== undefined || maps.length === 2)
  ) {
    const keys = next === undefined ? [...new Set(maps.flatMap((map) => [...map.keys()]))] : [next];
    return keys.flatMap((key) => editsIn([...path, String(key)], further, childOf(before, key), childOf(after, key)));
  }
  return isDeepStrictEqual(unsealed(before?.data), unsealed(after?.data)) ? [] : [causeAt(path, before, after)];
}

function membershipEdits(
  { path: [name, group], host: other }: VariableRead,
  base: Viewpoint,
  tree: Viewpoint,
): Cause[] {
  const [before, after] = [base.estate.inventory, tree.estate.inventory];
  if (name === "groups") {
    const names =
      group === undefined ? [...new Set([...before.groups.keys(), ...after.groups.keys()])] : [String(group)];
    const changed = names.filter((each) => !isDeepStrictEqual(before.groups.get(each), after.groups.get(each)));
    return changed.map((each) => ({ name: `the hosts of the group ${each}` }));
  }
  const host = other ?? tree.host;
  const isKnown = before.hosts.includes(host) && after.hosts.includes(host);
  return isKnown && !isDeepStrictEqual(before.groupNames(host), after.groupNames(host))
    ? [{ name: `the groups of ${host}` }]
    : [];
}

/** How what a read finds was written differently on the two sides. */
export function editsBehind(read: VariableRead, base: Viewpoint, tree: Viewpoint): Cause[] {
  const [name, ...rest] = read.path;
  if (name === undefined) return [];
  if (name === "groups" || name === "group_names") return membershipEdits(read, base, tree);
  return editsIn([name], rest, variableOf(base, read), variableOf(tree, read));
}

/** The edits to fields of the spec itself. */
export const specEdits = (path: Path, base: Viewpoint, tree: Viewpoint): Cause[] =>
  editsBehind({ path: ["service", ...path], defined: true }, base, tree);
