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
