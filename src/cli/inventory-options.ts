import type { Inventory } from "../ansible/inventory/inventory.ts";
import { SpecwaveError } from "../core/errors.ts";
import { didYouMean } from "../core/suggest.ts";
import type { OptionSpec } from "./command.ts";
import { RENDER_OPTIONS, type RenderOptions } from "./options.ts";

// For the commands that work on an Ansible inventory with no stack.

export interface InventoryFlags extends RenderOptions {
  readonly inventory: readonly string[];
  readonly playbookDir?: string;
  readonly ansible: "2.16" | "2.20";
}

export const INVENTORY_OPTIONS: readonly OptionSpec[] = [
  {
    flags: "-i, --inventory <source>",
    description: "a file, a folder, an executable or hosts with commas (default: ansible.cfg's)",
    repeatable: true,
    complete: "file",
  },
  {
    flags: "--playbook-dir <dir>",
    description: "also read this folder's group_vars and host_vars",
    complete: "folder",
  },
  {
    flags: "--ansible <release>",
    description: "whose behaviour to reproduce",
    choices: ["2.16", "2.20"],
    default: "2.20",
  },
  ...RENDER_OPTIONS,
];

/** What the flags and the current folder's ansible.cfg say. The inventory is read only if it is asked for. */
export async function openAnsible(flags: InventoryFlags) {
  const { loadConfig } = await import("../ansible/config.ts");
  const { openKeyring } = await import("../ansible/vault/keyring.ts");
  const { parseExtraVars } = await import("../ansible/extra-vars.ts");
  const root = process.cwd();
  const config = loadConfig(root);
  const keyring = await openKeyring(config, flags);
  const playbookDir = flags.playbookDir ?? config.getPath("defaults", "playbook_dir", "ANSIBLE_PLAYBOOK_DIR");
  const extraVars = parseExtraVars(flags.extraVars, { root, config, keyring });

  async function openInventory(): Promise<Inventory> {
    const { loadInventory } = await import("../ansible/inventory/load.ts");
    const inventory = await loadInventory({
      root,
      sources: flags.inventory,
      release: flags.ansible,
      playbookDir,
      config,
      keyring,
    });
    return inventory.withExtraVars(extraVars);
  }
  return { config, keyring, playbookDir, extraVars, openInventory };
}

export function oneHost(inventory: Inventory, pattern: string): string {
  const [host, ...others] = inventory.match(pattern);
  if (host === undefined) {
    throw new SpecwaveError({
      message: `the inventory has no host "${pattern}"`,
      hint: didYouMean(pattern, inventory.hosts),
    });
  }
  if (others.length === 0) return host;
  throw new SpecwaveError({ message: `"${pattern}" matches ${others.length + 1} hosts`, hint: "--host takes one" });
}
