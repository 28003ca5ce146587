import { SpecwaveError } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { INVENTORY_OPTIONS, type InventoryFlags, oneHost, openAnsible } from "../inventory-options.ts";

interface Options extends InventoryFlags {
  readonly list?: boolean;
  readonly host?: string;
  readonly graph?: boolean;
  readonly limit?: string;
  readonly yaml?: boolean;
  readonly json?: boolean;
  readonly export?: boolean;
  readonly vars?: boolean;
}

function checkUsage(options: Options, group: string | undefined): void {
  const faults = [
    [options.list, options.host, options.graph].filter(Boolean).length !== 1 &&
      "choose one of --list, --host and --graph",
    !options.graph && group !== undefined && "a group's name goes with --graph",
    !options.graph && options.vars && "--vars goes with --graph",
    [options.graph, options.yaml, options.json].filter(Boolean).length > 1 &&
      "choose one of --graph, --yaml and --json",
  ];
  const fault = faults.find(Boolean);
  if (fault) throw new SpecwaveError(fault);
}

export const command: CommandSpec<Options> = {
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
  async run(options, [group]) {
    checkUsage(options, group);
    const { Listing } = await import("../../ansible/inventory/listing.ts");
    const { toJson, toYaml } = await import("../../ansible/dump.ts");
    const { openInventory } = await openAnsible(options);
    const inventory = await openInventory();
    const hosts = new Set(options.limit === undefined ? inventory.hosts : inventory.match(options.limit));
    const listing = new Listing(inventory, { hosts, keepOwners: options.export ?? false });
    if (options.graph) {
      print(listing.graph(group ?? "all", { variables: options.vars ?? false }).join("\n"));
      return 0;
    }
    const host = options.host && oneHost(inventory, options.host);
    const data = host ? listing.hostVariables(host) : listing[options.yaml ? "nested" : "flat"]();
    process.stdout.write(options.yaml ? toYaml(data) : `${toJson(data, { indent: 4 })}\n`);
    return 0;
  },
};
