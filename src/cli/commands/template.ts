import type { CommandSpec } from "../command.ts";
import { INVENTORY_OPTIONS, type InventoryFlags } from "../inventory-options.ts";

export interface TemplateFlags extends InventoryFlags {
  readonly host?: string;
  readonly allowLookup: readonly string[];
}

export const command: CommandSpec<TemplateFlags> = {
  summary: "render one Jinja template as Ansible would, secrets in clear",
  arguments: [{ name: "<file>", description: "the template", complete: "file" }],
  options: [
    { flags: "--host <host>", description: "render with this host's variables from the inventory", flagOnly: true },
    {
      flags: "--allow-lookup <name>",
      description: "let pipe, lines or password run a command or write a file",
      repeatable: true,
      flagOnly: true,
    },
    ...INVENTORY_OPTIONS,
  ],
  examples: [
    "specwave template nginx.conf.j2 -e @vars.yml",
    "specwave template templates/app.env.j2 -i inventories/production --host web1 --ansible 2.16",
  ],
  run: async (options, args) => (await import("../offline/template.ts")).runTemplate(options, args),
};
