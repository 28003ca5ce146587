import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { type Group, reachable, type VariableLayer } from "../../ansible/inventory/tree.ts";
import type { Data, DataMap } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { MASK } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { serviceVariable } from "../../specs/build/service-variable.ts";
import type { Spec } from "../../specs/build/spec.ts";
import { type Entry, follow, masked, revealed } from "./paths.ts";

/** A place that gives a host variables. */
type Layer = VariableLayer | { readonly kind: "defaults" | "vars" | "specs" | "extra"; readonly data: DataMap };

export interface Definition {
  readonly at?: Origin;
  /** Whose it is: `group web`, `vars file`. */
  readonly source: string;
  /** What it sets: the variable asked for, or one that holds it. */
  readonly variable: string;
  /** As written, with secrets masked. */
  readonly value: Data;
  readonly status: "wins" | "merged" | "overridden";
  /** Why the winner beats it. For the winner, why it beats the next. */
  readonly why: string;
}

/** The weakest first. */
function layersOf(catalog: ServiceCatalog, host: string, spec: Spec | undefined): Layer[] {
  const own: DataMap = new Map([["ports", catalog.ports]]);
  if (spec) own.set("service", serviceVariable(spec));
  return [
    ...catalog.defaultsFiles.map(({ data }): Layer => ({ kind: "defaults", data })),
    ...catalog.inventory.layersOf(host),
    ...catalog.varsFilesOf(host).map(({ data }): Layer => ({ kind: "vars", data })),
    { kind: "specs", data: own },
    { kind: "extra", data: catalog.extraVars },
  ];
}

const SOURCES = {
  defaults: "role defaults",
  vars: "vars file",
  specs: "spec",
  extra: "extra vars",
  facts: "cached fact",
} as const;
const sourceOf = (layer: Layer): string =>
  layer.kind === "group" || layer.kind === "host" ? `${layer.kind} ${layer.name}` : SOURCES[layer.kind];

export const descendsFrom = (group: Readonly<Group>, ancestor: Readonly<Group>): boolean =>
  reachable([group], "parents").has(ancestor);

/** Why one group's variable beats another's from the same kind of place; `undefined` if their rank is not why. */
export function whyGroupWins(winner: Readonly<Group>, loser: Readonly<Group>): string | undefined {
  const [high, low] = [winner.name, loser.name];
  if (descendsFrom(winner, loser)) return `${high} is inside ${low}, and a child beats its parent`;
  if (winner.depth !== loser.depth) {
    return winner.depth > loser.depth
      ? `${high} lies deeper than ${low}: level ${winner.depth} against ${loser.depth}`
      : undefined;
  }
  if (winner.priority !== loser.priority) {
    const priorities = `${winner.priority} against ${loser.priority}`;
    return winner.priority > loser.priority
      ? `${high} has a higher ansible_group_priority than ${low}: ${priorities}`
      : undefined;
  }
  return high > low ? `${high} and ${low} are equal in depth and priority, so the later name wins` : undefined;
}

const LATER = "it is read later";

function whyInventoryWins(inventory: Inventory, winner: VariableLayer, loser: VariableLayer): string {
  if (winner.kind === "facts") return "a cached fact beats the inventory";
  if (winner.kind !== loser.kind) return "a host's own variable beats its groups'";
  if (loser.place === "inline" && winner.place !== "inline")
    return `a ${winner.kind}_vars file beats the inventory file`;
  if (winner.place !== loser.place && loser.name !== "all")
    return `the project root's ${winner.kind}_vars beat the inventory's`;
  if (winner.name === loser.name)
    return winner.place === loser.place ? LATER : "the project root's group_vars beat the inventory's";
  const [high, low] = [inventory.tryFindGroup(winner.name), inventory.tryFindGroup(loser.name)];
  return (high && low && whyGroupWins(high, low)) ?? LATER;
}

function whyWins(inventory: Inventory, winner: Layer, loser: Layer): string {
  if ("place" in winner && "place" in loser) return whyInventoryWins(inventory, winner, loser);
  if (loser.kind === "defaults") return winner.kind === "defaults" ? LATER : "role defaults lie beneath all else";
  if (winner.kind === "extra") return "extra vars beat everything";
  if (winner.kind === "specs") return "ports and service beat the inventory and the vars files";
  return loser.kind === "vars" ? "it comes later in the stack's vars" : "the stack's vars files beat the inventory";
}

interface Found {
  readonly layer: Layer;
  readonly entry: Entry;
}

const isMap = ({ entry }: Found): boolean => revealed(entry.value) instanceof Map;

/** Every definition that bears on `path` for a host, the winner first. */
export function definitionsOf(
  catalog: ServiceCatalog,
  path: readonly string[],
  host: string,
  spec?: Spec,
): Definition[] {
  const all = layersOf(catalog, host, spec).map((layer): Found => ({ layer, entry: follow(layer.data, path) }));
  const found = all.filter(({ entry }) => entry.path.length > 0).reverse();
  const merges = (high: Layer, low: Layer): boolean =>
    (high.kind === "vars" && low.kind === "vars") ||
    ("place" in high && "place" in low && catalog.ansibleConfig.mergesMaps);
  const lacksKey = (each: Found): boolean => each.entry.path.length < path.length && isMap(each);

  // A map that lacks the key lets the next one through only where the two merge.
  const winner = found.find((each, index) => {
    const next = found[index + 1];
    return !lacksKey(each) || (next !== undefined && !merges(each.layer, next.layer));
  });
  if (!winner) return [];
  const losers = found.slice(found.indexOf(winner) + 1).filter((each) => !lacksKey(each));
  const firstReplaced = losers.findIndex((each) => !isMap(winner) || !isMap(each) || !merges(winner.layer, each.layer));
  const why = (loser: Found): string => {
    const whole = lacksKey(winner)
      ? `; its ${formatPath(path.slice(0, 1))} replaces the other whole, and lacks this key`
      : "";
    return whyWins(catalog.inventory, winner.layer, loser.layer) + whole;
  };
  return [
    describe(winner, "wins", losers[0] ? why(losers[0]) : "it is the only definition"),
    ...losers.map((each, index) =>
      describe(each, firstReplaced < 0 || index < firstReplaced ? "merged" : "overridden", why(each)),
    ),
  ];
}

function describe({ layer, entry }: Found, status: Definition["status"], why: string): Definition {
  const value = entry.withinSecret ? MASK : masked(entry.value);
  return { at: entry.at, source: sourceOf(layer), variable: formatPath(entry.path), value, status, why };
}
