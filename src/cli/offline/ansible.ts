import { loadConfig } from "../../ansible/config.ts";
import { parseExtraVars } from "../../ansible/extra-vars.ts";
import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { openKeyring } from "../../ansible/vault/keyring.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { InventoryFlags } from "../inventory-options.ts";

/** What the flags and the current folder's ansible.cfg say. The inventory is read only if it is asked for. */
export async function openAnsible(flags: InventoryFlags) {
  const root = process.cwd();
  const config = loadConfig(root);
  const keyring = await openKeyring(config, flags);
  const playbookDir = flags.playbookDir ?? config.getPath("defaults", "playbook_dir", "ANSIBLE_PLAYBOOK_DIR");
  const extraVars = parseExtraVars(flags.extraVars, { root, config, keyring });

  async function openInventory(): Promise<Inventory> {
    const { loadInventory } = await import("../../ansible/inventory/load.ts");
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
