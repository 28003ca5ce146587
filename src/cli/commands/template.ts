import { resolve } from "node:path";
import type { CommandSpec } from "../command.ts";
import { INVENTORY_OPTIONS, type InventoryFlags, oneHost, openAnsible } from "../inventory-options.ts";

interface Options extends InventoryFlags {
  readonly host?: string;
  readonly allowLookup: readonly string[];
}

export const command: CommandSpec<Options> = {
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
  async run(options, [file = ""]) {
    const { createEngine } = await import("../../ansible/engine.ts");
    const { engineSettings } = await import("../../ansible/settings.ts");
    const { config, keyring, extraVars, playbookDir, openInventory } = await openAnsible(options);
    const inventory = options.host !== undefined || options.inventory.length > 0 ? await openInventory() : undefined;
    const host = inventory && options.host !== undefined ? oneHost(inventory, options.host) : undefined;
    const engine = createEngine({
      ansible: options.ansible,
      baseDir: playbookDir,
      inventory,
      decrypt: keyring.decrypt,
      allowLookups: options.allowLookup,
      ...engineSettings(config, options.ansible),
    });
    const scope = engine.scope({ host, layers: [extraVars], notes: host === undefined ? [] : [`for host ${host}`] });
    process.stdout.write(scope.renderFile(resolve(file)).text);
    return 0;
  },
};
