import type { CommandSpec } from "../command.ts";
import { VAULT_OPTIONS, type VaultOptions } from "../options.ts";

export interface VaultCommandFlags extends VaultOptions {
  readonly output?: string;
  readonly encryptVaultId?: string;
  readonly name: readonly string[];
  readonly stdinName?: string;
  readonly prompt?: boolean;
  readonly newVaultPasswordFile?: string;
  readonly newVaultId?: string;
}

const ACTIONS = ["encrypt", "decrypt", "view", "edit", "encrypt-string", "encrypt_string", "rekey"];

export const command: CommandSpec<VaultCommandFlags> = {
  summary: "encrypt, decrypt, edit and rekey Ansible vault files and values",
  arguments: [
    { name: "<action>", description: "what to do", choices: ACTIONS },
    {
      name: "[files...]",
      description: "files, or for encrypt-string texts (default: standard input)",
      complete: "file",
    },
  ],
  options: [
    ...VAULT_OPTIONS,
    {
      flags: "--output <file>",
      description: "write here instead of in place; - is standard output",
      complete: "file",
      flagOnly: true,
    },
    { flags: "--encrypt-vault-id <label>", description: "of several passwords, the one to encrypt with" },
    {
      flags: "-n, --name <name>",
      description: "the variable's name, for each text in turn",
      repeatable: true,
      flagOnly: true,
    },
    { flags: "--stdin-name <name>", description: "the variable's name, for a text on standard input", flagOnly: true },
    { flags: "-p, --prompt", description: "ask for the text, without showing it", flagOnly: true },
    {
      flags: "--new-vault-password-file <file>",
      description: "the password to rekey to",
      complete: "file",
      flagOnly: true,
    },
    { flags: "--new-vault-id <id>", description: "the identity to rekey to, as label@file", flagOnly: true },
  ],
  examples: [
    "specwave vault encrypt group_vars/all/vault.yml --vault-password-file .vault-password",
    "specwave vault edit group_vars/all/vault.yml",
    "specwave vault encrypt-string --prompt --name db_password >>group_vars/db.yml",
    "specwave vault rekey group_vars/*/vault.yml --vault-id old.txt --new-vault-id prod@new.txt",
  ],
  run: async (options, args) => (await import("../offline/vault.ts")).runVault(options, args),
};
