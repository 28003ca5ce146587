import type { CommandSpec } from "../command.ts";
import { INVENTORY_OPTIONS, type InventoryFlags } from "../inventory-options.ts";

export interface InventoryCommandFlags extends InventoryFlags {
  readonly list?: boolean;
  readonly host?: string;
  readonly graph?: boolean;
  readonly limit?: string;
  readonly yaml?: boolean;
  readonly json?: boolean;
  readonly export?: boolean;
  readonly vars?: boolean;
}

export const command: CommandSpec<InventoryCommandFlags> = {
  summary: "show an Ansible inventory's hosts, groups and variables",
  arguments: [{ name: "[group]", description: "with --graph, the group to start from" }],
  options: [
    { flags: "--list", description: "print every group, and every host's variables", flagOnly: true },
    { flags: "--host <host>", description: "print one host's variables", flagOnly: true },
    { flags: "--graph", description: "print the groups as a tree", flagOnly: true },
    { flags: "--limit <pattern>", description: "only the hosts that match", flagOnly: true },
    { flags: "--json", description: "print JSON, as is the default", flagOnly: true },
    { flags: "-y, --yaml", description: "print YAML", flagOnly: true },
    { flags: "--export", description: "keep each variable with the group or host that sets it", flagOnly: true },
    { flags: "--vars", description: "with --graph, show variables too", flagOnly: true },
    ...INVENTORY_OPTIONS,
  ],
  examples: [
    "specwave inventory -i inventories/production --graph",
    "specwave inventory -i inventories/production --host web1 --yaml",
  ],
  run: async (options, args) => (await import("../offline/inventory.ts")).runInventory(options, args),
};
