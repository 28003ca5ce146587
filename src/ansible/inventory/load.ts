import { dirname, resolve } from "node:path";
import type { DataMap } from "../../core/data.ts";
import { type Origin, type Problem, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { type AnsibleConfig, loadConfig } from "../config.ts";
import { tryStat } from "../glob.ts";
import { VaultPasswordError } from "../vault/errors.ts";
import { type Keyring, openKeyring } from "../vault/keyring.ts";
import { FactCache } from "./facts.ts";
import { Inventory } from "./inventory.ts";
import { Precedence, VarsRoot } from "./precedence.ts";
import { inventoryFiles, readHostList, readInventoryFile, type SourceContext } from "./sources.ts";
import { HostTree, reachable } from "./tree.ts";
import { readYamlInventory } from "./yaml.ts";

export interface InventoryOptions {
  /** The folder that relative paths start from, and that ansible.cfg is looked for in. */
  readonly root: string;
  /** Files, folders, executables or comma-separated hosts, as `ansible -i` takes them. @default ansible.cfg's */
  readonly sources?: readonly string[];
  /** A YAML inventory that is loaded already. It comes after `sources`, and takes the place of ansible.cfg's. */
  readonly inline?: DataMap;
  /** Whose behaviour to reproduce. @default "2.20" */
  readonly release?: "2.16" | "2.20";
  /** A folder whose `group_vars` and `host_vars` count too, above the inventory's. */
  readonly playbookDir?: string;
  readonly config?: AnsibleConfig;
  /** @default the passwords that the environment and ansible.cfg name */
  readonly keyring?: Keyring;
  /** Where the user named the sources. */
  readonly at?: Origin;
}

/** Loads an inventory. Ansible only warns of a source that it cannot read; here lost hosts would become removals. */
export async function loadInventory(options: InventoryOptions): Promise<Inventory> {
  const { root, release = "2.20", playbookDir, config = loadConfig(root), at } = options;
  const keyring = options.keyring ?? (await openKeyring(config));
  const tree = new HostTree(renamesGroups(config));
  const sources = options.sources?.length || options.inline ? (options.sources ?? []) : configuredSources(config, at);
  const folders = await readSources(sources, { tree, config, keyring, release, at });
  if (options.inline) readYamlInventory(tree, options.inline);
  tree.finish();

  const roots = folders.map((folder) => new VarsRoot(folder, "inventory", config, keyring));
  if (playbookDir !== undefined) roots.push(new VarsRoot(resolve(root, playbookDir), "playbook", config, keyring));
  await readVariableFiles(tree, roots);
  const precedence = new Precedence(tree.all, roots, config);
  return new Inventory({ tree, config, precedence, facts: FactCache.tryOpen(config, release) });
}

function renamesGroups(config: AnsibleConfig): boolean {
  const setting = config.get("defaults", "force_valid_group_names", "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS");
  return setting === "always" || setting === "silently";
}

function configuredSources(config: AnsibleConfig, at: Origin | undefined): string[] {
  const sources = config.getPaths("defaults", "inventory", "ANSIBLE_INVENTORY");
  if (sources?.length) return sources;
  throw new SpecwaveError({ at, message: "no inventory is named", hint: "pass -i, or set inventory in ansible.cfg" });
}

/** What to report of a failure, so that loading can go on and find the others. */
function problemsToGather(error: unknown): readonly Problem[] {
  if (error instanceof VaultPasswordError || !(error instanceof SpecwaveError)) throw error;
  return error.problems;
}

/** Gives the folders that may hold `group_vars` and `host_vars`. One named twice counts at its last place. */
async function readSources(sources: readonly string[], context: SourceContext): Promise<string[]> {
  const folders = new Set<string>();
  const problems: Problem[] = [];
  const gather = (error: unknown): void => void problems.push(...problemsToGather(error));
  for (const source of sources) {
    const path = context.config.resolvePath(source);
    const stats = tryStat(path);
    if (!stats && source.includes(",")) {
      readHostList(source, context.tree);
      continue;
    }
    try {
      for (const file of inventoryFiles(path, context)) await readInventoryFile(file, context).catch(gather);
    } catch (error) {
      gather(error);
    }
    const folder = stats?.isDirectory() ? path : dirname(path);
    folders.delete(folder);
    folders.add(folder);
  }
  throwIfAny(problems);
  return [...folders];
}

/** Reads now what any host will need, so that a broken file stops the run rather than one render. */
async function readVariableFiles(tree: HostTree, roots: readonly VarsRoot[]): Promise<void> {
  const populated = [...tree.groups.values()].filter((group) => group.hosts.size > 0);
  const owners = [
    ...[...reachable(populated, "parents")].map(({ name }) => ["group", name] as const),
    ...[...tree.hosts.keys()].map((name) => ["host", name] as const),
  ];
  await Promise.all(roots.flatMap((root) => owners.flatMap(([kind, name]) => root.prepare(kind, name) ?? [])));
  const problems: Problem[] = [];
  for (const root of roots) {
    for (const [kind, name] of owners) {
      try {
        root.layersOf(kind, name);
      } catch (error) {
        problems.push(...problemsToGather(error));
      }
    }
  }
  throwIfAny(problems);
}
