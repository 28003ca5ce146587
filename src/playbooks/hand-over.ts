// Gives a stack's variables to ansible-playbook, each at the precedence that it has on specwave's own runner.
import { loadConfig } from "../ansible/config.ts";
import { combineVariables } from "../ansible/data-file.ts";
import { toYaml } from "../ansible/dump.ts";
import { thaw } from "../ansible/frozen.ts";
import { type DataMap, fromPlain } from "../core/data.ts";
import { writeScratch } from "../core/scratch.ts";
import type { PlaySetting } from "../model/play.ts";
import { TaskSecrets } from "./run/secrets.ts";

/** The values lie in the run's private folder, and what Ansible prints of the secret ones is masked. */
function fileOf(variables: DataMap): string {
  new TaskSecrets().note(variables);
  return writeScratch("-vars.yml", toYaml(variables));
}

/** The flags of the command, and the keywords of each play. */
export function handOver(setting: PlaySetting, root: string): { flags: string[]; keywords: Record<string, unknown> } {
  const config = loadConfig(root);
  const { inventory, defaults = [], vars = [] } = setting;
  const sources =
    inventory.length > 0
      ? inventory
      : (config.getPaths("defaults", "inventory", "ANSIBLE_INVENTORY") ?? ["/etc/ansible/hosts"]);
  // The first source's variables for `all` are the weakest of an inventory.
  const lowest = fromPlain({ all: { vars: combineVariables(defaults.map(thaw), config.mergesMaps) } }) as DataMap;
  const files = vars.flatMap(({ hosts, data }) => {
    const file = fileOf(thaw(data));
    return hosts.map((host) => [host, file]);
  });
  const own = fileOf(thaw(setting.own));
  return {
    flags: [
      ...[...(defaults.length > 0 ? [fileOf(lowest)] : []), ...sources].map((source) => `--inventory=${source}`),
      `--extra-vars=@${fileOf(thaw(setting.extraVars))}`,
    ],
    keywords: {
      vars: { specwave_files: Object.fromEntries(files), specwave_own_file: own },
      vars_files: ["{{ specwave_files[inventory_hostname] | default(specwave_own_file) }}", own],
    },
  };
}
