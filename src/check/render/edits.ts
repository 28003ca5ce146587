import { isDeepStrictEqual } from "node:util";
import type { VariableRead } from "../../ansible/scope.ts";
import { type Data, type DataMap, type EntryOrigin, originOf } from "../../core/data.ts";
import { isSecret, type Path } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import type { Spec } from "../../specs/build/spec.ts";
import type { Cause } from "./result.ts";

/** One service on one host, on one side. */
export interface Viewpoint {
  readonly catalog: ServiceCatalog;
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

const layersOfHost = ({ inventory }: ServiceCatalog, host: string): readonly DataMap[] =>
  inventory.hosts.includes(host) ? inventory.layers(host) : [];

function variableOf({ catalog, spec, host }: Viewpoint, read: VariableRead): Definition | undefined {
  const [name = ""] = read.path;
  const layers =
    read.host === undefined ? catalog.layersOf(spec, host) : [...layersOfHost(catalog, read.host), catalog.extraVars];
  const layer = layers.findLast((each) => each.has(name));
  return layer && childOf({ data: layer, isSealed: false }, name);
}

const unsealed = (data: Data | undefined): unknown => (isSecret(data) ? unsealed(data.reveal()) : data);

/** A path's definition on each side. */
interface Pair {
  readonly path: Path;
  readonly before: Definition | undefined;
  readonly after: Definition | undefined;
}

const isEqual = (a: Definition | undefined, b: Definition | undefined): boolean =>
  isDeepStrictEqual(unsealed(a?.data), unsealed(b?.data));

/** The definitions that differ at or beneath a path, following `rest` while both sides are maps. */
function editsIn(pair: Pair, rest: Path): Pair[] {
  const { path, before, after } = pair;
  if (before?.data === after?.data) return [];
  const maps = [before?.data, after?.data].filter((data) => data !== undefined);
  const [next, ...further] = rest;
  const canDescend = !before?.isSealed && !after?.isSealed && (next !== undefined || maps.length === 2);
  if (!canDescend || !maps.every((data) => data instanceof Map)) return isEqual(before, after) ? [] : [pair];
  const keys = next === undefined ? [...new Set(maps.flatMap((map) => [...map.keys()]))] : [next];
  return keys.flatMap((key) =>
    editsIn({ path: [...path, String(key)], before: childOf(before, key), after: childOf(after, key) }, further),
  );
}

/** Whether the baseline had this very definition, beneath one that won. The edit is then that the winner has gone. */
function wasOutranked({ path, after }: Pair, { catalog, host }: Viewpoint, other: string = host): boolean {
  const files = [...catalog.defaultsFiles, ...catalog.varsFilesOf(host)];
  const layers = [...layersOfHost(catalog, other), ...files.map(({ data }) => data)];
  return layers.some((data) => {
    const found = path.reduce<Definition | undefined>(childOf, { data, isSealed: false });
    return found?.origin?.key.file === after?.origin?.key.file && isEqual(found, after);
  });
}

function toCause(pair: Pair, base: Viewpoint, other: string | undefined): Cause {
  const { path, before, after } = pair;
  const name = formatPath(path);
  if (after && !(before && wasOutranked(pair, base, other))) return { name, at: after.origin?.key };
  return { name, at: before?.origin?.key, removed: true };
}

function membershipEdits(
  { path: [name, group], host: other }: VariableRead,
  base: Viewpoint,
  tree: Viewpoint,
): Cause[] {
  const [before, after] = [base.catalog.inventory, tree.catalog.inventory];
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
  const edits = editsIn({ path: [name], before: variableOf(base, read), after: variableOf(tree, read) }, rest);
  return edits.map((pair) => toCause(pair, base, read.host));
}

/** The edits to fields of the spec itself. */
export const specEdits = (path: Path, base: Viewpoint, tree: Viewpoint): Cause[] =>
  editsBehind({ path: ["service", ...path], defined: true }, base, tree);
