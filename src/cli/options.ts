import { LOG_LEVELS } from "../core/log.ts";
import type { ArgumentSpec, OptionSpec } from "./command.ts";

// Options that several commands share, each group with the type that it parses to.

export const LOG_OPTIONS: readonly OptionSpec[] = [
  { flags: "--log-level <level>", description: "the least level to log", choices: LOG_LEVELS, default: "info" },
  {
    flags: "--log-format <format>",
    description: "auto is console on a terminal, else JSON",
    choices: ["auto", "console", "json"],
    default: "auto",
  },
];

export interface StackOptions {
  readonly stack?: string;
  readonly file?: string;
}
export const STACK_OPTIONS: readonly OptionSpec[] = [
  { flags: "-s, --stack <name>", description: "a stack in stacks/", complete: "stack" },
  { flags: "-f, --file <manifest>", description: "a nelmwave manifest, or a stack file", complete: "file" },
];

export interface SelectOptions {
  readonly selector?: string;
}
export const SELECTOR_OPTION: OptionSpec = {
  flags: "-l, --selector <selector>",
  description: "only the units that match a Kubernetes label selector",
  joinedBy: ",",
  complete: "selector",
};
export const UNITS_ARGUMENT: ArgumentSpec = { name: "[units...]", description: "only these units", complete: "unit" };

export interface VaultOptions {
  readonly vaultPasswordFile: readonly string[];
  readonly vaultId: readonly string[];
  readonly askVaultPass?: boolean;
}
export const VAULT_OPTIONS: readonly OptionSpec[] = [
  {
    flags: "--vault-password-file <file>",
    description: "a file or script that gives an Ansible vault password",
    repeatable: true,
    complete: "file",
  },
  { flags: "--vault-id <id>", description: "a vault identity, as label@file or label@prompt", repeatable: true },
  { flags: "-J, --ask-vault-pass", description: "ask for the vault password" },
];

export interface RenderOptions extends VaultOptions {
  readonly extraVars: readonly string[];
}
export const RENDER_OPTIONS: readonly OptionSpec[] = [
  { flags: "-e, --extra-vars <vars>", description: "key=value, YAML or @file, over all variables", repeatable: true },
  ...VAULT_OPTIONS,
];

export interface SetOptions {
  readonly set: readonly string[];
}
export const SET_OPTION: OptionSpec = {
  flags: "--set <unit:path=value>",
  description: "give a release one value, over all others",
  repeatable: true,
};

export const JSON_OPTION: OptionSpec = { flags: "--json", description: "print the result as JSON" };

export interface SavePlanOptions {
  readonly output?: string;
  readonly downloadCharts?: boolean;
  readonly recipient: readonly string[];
}
export const SAVE_OPTIONS: readonly OptionSpec[] = [
  { flags: "--output <dir>", description: "the plan's folder (default: .specwave/plan)", complete: "folder" },
  { flags: "--download-charts", description: "put the charts in the plan, so that applying needs no repository" },
  { flags: "--recipient <key>", description: "seal the plan's secrets to this age public key", repeatable: true },
];
