import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { CommandSpec } from "../command.ts";
import { RENDER_OPTIONS, type RenderOptions } from "../options.ts";

interface Options extends RenderOptions {
  readonly inventory: readonly string[];
  readonly playbookDir?: string;
  readonly ansible: "2.16" | "2.20";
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

async function openInventory(options: Options): Promise<Inventory> {
  const { loadConfig } = await import("../../ansible/config.ts");
  const { openKeyring } = await import("../../ansible/vault/keyring.ts");
  const { loadInventory } = await import("../../ansible/inventory/load.ts");
  const { parseExtraVars } = await import("../../ansible/extra-vars.ts");
  const root = process.cwd();
  const config = loadConfig(root);
  const keyring = await openKeyring(config, options);
  const playbookDir = options.playbookDir ?? config.getPath("defaults", "playbook_dir", "ANSIBLE_PLAYBOOK_DIR");
  const inventory = await loadInventory({
    root,
    sources: options.inventory,
    release: options.ansible,
    playbookDir,
    config,
    keyring,
  });
  return inventory.withExtraVars(parseExtraVars(options.extraVars, { root, config, keyring }));
}

function oneHost(inventory: Inventory, pattern: string): string {
  const [host, ...others] = inventory.match(pattern);
  if (host === undefined) {
    throw new SpecwaveError({
      message: `the inventory has no host "${pattern}"`,
      hint: didYouMean(pattern, inventory.hosts),
    });
  }
  if (others.length === 0) return host;
  throw new SpecwaveError({
    message: `"${pattern}" matches ${others.length + 1} hosts`,
    hint: "--host takes one; for several, use --list --limit",
  });
}

export const command: CommandSpec<Options> = {
  summary: "show an Ansible inventory's hosts, groups and variables",
  arguments: [{ name: "[group]", description: "with --graph, the group to start from" }],
  options: [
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
    { flags: "--list", description: "print every group, and every host's variables", flagOnly: true },
    { flags: "--host <host>", description: "print one host's variables", flagOnly: true },
    { flags: "--graph", description: "print the groups as a tree", flagOnly: true },
    { flags: "--limit <pattern>", description: "only the hosts that match", flagOnly: true },
    { flags: "--json", description: "print JSON, as is the default", flagOnly: true },
    { flags: "-y, --yaml", description: "print YAML", flagOnly: true },
    { flags: "--export", description: "keep each variable with the group or host that sets it", flagOnly: true },
    { flags: "--vars", description: "with --graph, show variables too", flagOnly: true },
    {
      flags: "--ansible <release>",
      description: "whose behaviour to reproduce",
      choices: ["2.16", "2.20"],
      default: "2.20",
    },
    ...RENDER_OPTIONS,
  ],
  examples: [
    "specwave inventory -i inventories/production --graph",
    "specwave inventory -i inventories/production --host web1 --yaml",
  ],
  async run(options, [group]) {
    checkUsage(options, group);
    const { Listing } = await import("../../ansible/inventory/listing.ts");
    const { toJson, toYaml } = await import("../../ansible/dump.ts");
    const inventory = await openInventory(options);
    const hosts = new Set(options.limit === undefined ? inventory.hosts : inventory.match(options.limit));
    const listing = new Listing(inventory, { hosts, keepOwners: options.export ?? false });
    if (options.graph) {
      console.log(listing.graph(group ?? "all", { variables: options.vars ?? false }).join("\n"));
      return 0;
    }
    const whole = (): ReturnType<typeof listing.flat> => (options.yaml ? listing.nested() : listing.flat());
    const data = options.host ? listing.hostVariables(oneHost(inventory, options.host)) : whole();
    process.stdout.write(options.yaml ? toYaml(data) : `${toJson(data, { indent: 4 })}\n`);
    return 0;
  },
};
