import type { Inventory } from "../../ansible/inventory/inventory.ts";
import type { Group, VariableLayer } from "../../ansible/inventory/tree.ts";
import { type Data, type DataMap, originAt } from "../../core/data.ts";
import { formatPath } from "../../core/validate.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { placeOf } from "../text.ts";
import { descendsFrom, whyGroupWins } from "../variables/definitions.ts";
import { isSameData, leavesOf, rootEntry } from "../variables/paths.ts";
import type { Observation } from "./rules.ts";

interface Setting {
  readonly layer: VariableLayer;
  readonly path: readonly string[];
  readonly value: Data;
}

/** What a layer sets: its variables, or where maps merge its leaves. */
function settingsOf(layer: VariableLayer, mergesMaps: boolean): Setting[] {
  if (mergesMaps) return leavesOf(rootEntry(layer.data)).map(({ path, value }) => ({ layer, path, value }));
  return [...layer.data].map(([name, value]) => ({ layer, path: [String(name)], value }));
}

/** A child overriding its parent, and a higher priority, are what someone meant. */
function isAccidental(winner: Readonly<Group>, loser: Readonly<Group>): boolean {
  return !descendsFrom(winner, loser) && winner.priority <= loser.priority;
}

function conflictOf(inventory: Inventory, winner: Setting, loser: Setting): Observation | undefined {
  if (winner.layer.kind !== "group" || winner.layer.place !== loser.layer.place) return undefined;
  const [high, low] = [inventory.tryFindGroup(winner.layer.name), inventory.tryFindGroup(loser.layer.name)];
  const why = high && low && isAccidental(high, low) && whyGroupWins(high, low);
  if (!why || isSameData(winner.value, loser.value)) return undefined;
  return {
    rule: "group-conflict",
    at: originAt(winner.layer.data, winner.path)?.key,
    message: `${high.name} overrides ${formatPath(winner.path)} of an unrelated group, by name or depth alone`,
    notes: [`${low.name} sets it at ${placeOf(originAt(loser.layer.data, loser.path)?.key)}; ${why}`],
    hint:
      high.depth === low.depth
        ? "set it in one group only, or give the winner a higher ansible_group_priority in the inventory file"
        : "set it in one group only, or in a group that is a child of both",
  };
}

/** Variables that two of a host's groups set, where only a name or a depth settles which value it gets. */
export function* groupConflicts(catalog: ServiceCatalog): Generator<Observation> {
  const { inventory, ansibleConfig } = catalog;
  for (const host of inventory.hosts) {
    const above: DataMap[] = [catalog.varsOf(host), catalog.extraVars];
    const winners = new Map<string, Setting>();
    // Every group descends from `all`, so that one is never a rival.
    const layers = inventory.layersOf(host).filter(({ kind, name }) => kind !== "group" || name !== "all");
    for (const setting of layers.toReversed().flatMap((layer) => settingsOf(layer, ansibleConfig.mergesMaps))) {
      const key = setting.path.join("\0");
      const winner = winners.get(key);
      if (!winner) winners.set(key, setting);
      else if (!above.some((layer) => layer.has(setting.path[0] ?? ""))) {
        const conflict = conflictOf(inventory, winner, setting);
        if (conflict) yield { ...conflict, host };
      }
    }
  }
}
