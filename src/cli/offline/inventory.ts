import { toJson, toYaml } from "../../ansible/dump.ts";
import { Listing } from "../../ansible/inventory/listing.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import type { InventoryCommandFlags } from "../commands/inventory.ts";
import { oneHost, openAnsible } from "./ansible.ts";

function checkUsage(options: InventoryCommandFlags, group: string | undefined): void {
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

export async function runInventory(options: InventoryCommandFlags, [group]: readonly string[]): Promise<number> {
  checkUsage(options, group);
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
}
