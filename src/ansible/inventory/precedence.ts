import { join } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { readBytes } from "../../core/files.ts";
import { compareText } from "../../jinja/values/text.ts";
import type { AnsibleConfig } from "../config.ts";
import { readVariables } from "../data-file.ts";
import { isVault } from "../vault/cipher.ts";
import type { Keyring } from "../vault/keyring.ts";
import { VarsFolder } from "./folders.ts";
import type { Group, Host, VariableLayer } from "./tree.ts";

/** The default of Ansible's `precedence` setting, the weakest first. */
const DEFAULT_ORDER = [
  "all_inventory",
  "groups_inventory",
  "all_plugins_inventory",
  "all_plugins_play",
  "groups_plugins_inventory",
  "groups_plugins_play",
];

type Place = "inventory" | "playbook";
type Kind = "group" | "host";

/** The `group_vars` and `host_vars` in one folder. Each file is parsed once, for all hosts. */
export class VarsRoot {
  private readonly folders: Readonly<Record<Kind, VarsFolder>>;
  private readonly loaded = { group: new Map<string, VariableLayer[]>(), host: new Map<string, VariableLayer[]>() };

  constructor(
    path: string,
    readonly place: Place,
    private readonly config: AnsibleConfig,
    private readonly keyring: Keyring,
  ) {
    this.folders = {
      group: new VarsFolder(join(path, "group_vars"), config),
      host: new VarsFolder(join(path, "host_vars"), config),
    };
  }

  layersOf(kind: Kind, name: string): VariableLayer[] {
    return this.loaded[kind].get(name) ?? this.load(kind, name, this.folders[kind].filesOf(name));
  }

  /** Loads plain files now. For encrypted ones it has other threads derive the keys. A fault is left for `layersOf`. */
  prepare(kind: Kind, name: string): Promise<void> | undefined {
    try {
      const files = this.folders[kind].filesOf(name);
      const contents = files.map((path) => readBytes(path));
      if (contents.some(isVault)) return this.keyring.deriveAhead(contents.filter(isVault).map(String));
      this.load(kind, name, files, contents);
    } catch (error) {
      if (!(error instanceof SpecwaveError)) throw error;
    }
    return undefined;
  }

  private load(kind: Kind, name: string, files: readonly string[], contents: readonly Buffer[] = []): VariableLayer[] {
    const { place, config, keyring } = this;
    const layers = files.map((path, index) => {
      return { kind, name, place, data: readVariables(config.root, path, { keyring, stored: contents[index] }) };
    });
    this.loaded[kind].set(name, layers);
    return layers;
  }
}

/** Among a host's groups, the deeper one wins, then the one of higher priority, then the later name. */
const byRank = (a: Group, b: Group): number =>
  a.depth - b.depth || a.priority - b.priority || compareText(a.name, b.name);

/** As `flatMap`, which is slow where most have none. */
function layersOfAll(groups: readonly Group[], layersOf: (group: Group) => readonly VariableLayer[]): VariableLayer[] {
  const all: VariableLayer[] = [];
  groups.forEach((group) => void all.push(...layersOf(group)));
  return all;
}

/** Puts the places that set a host's variables in Ansible's order. */
export class Precedence {
  private readonly order: readonly string[];

  constructor(
    private readonly all: Group,
    readonly roots: readonly VarsRoot[],
    config: AnsibleConfig,
  ) {
    const order = config.getList("defaults", "precedence", "ANSIBLE_PRECEDENCE") ?? DEFAULT_ORDER;
    this.order = order.filter((step) => DEFAULT_ORDER.includes(step));
  }

  /** The weakest first. Where maps merge, each stage is merged by itself before it meets the others. */
  stagesOf(host: Host, groups: readonly Group[]): (readonly VariableLayer[])[] {
    const ranked = groups.toSorted(byRank);
    const groupStages = this.order.flatMap((step) => {
      const members = step.startsWith("all_") ? [this.all] : ranked;
      if (!step.includes("_plugins_")) return [layersOfAll(members, (group) => group.layers)];
      const place = step.endsWith("_play") ? "playbook" : "inventory";
      return this.roots
        .filter((root) => root.place === place)
        .map((root) => layersOfAll(members, (group) => root.layersOf("group", group.name)));
    });
    const hostStages = this.roots.map((root) => root.layersOf("host", host.name));
    return [...groupStages, host.layers, ...hostStages].filter((stage) => stage.length > 0);
  }
}
