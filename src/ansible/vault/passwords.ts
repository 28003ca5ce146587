import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parse } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { causeOf, displayPath } from "../../core/files.ts";
import type { AnsibleConfig } from "../config.ts";
import { isProgram } from "../programs.ts";
import { DEFAULT_LABEL } from "./cipher.ts";
import { VaultPasswordError } from "./errors.ts";

/** One vault password, and its id. */
export interface VaultIdentity {
  readonly label: string;
  /** Where the password comes from, for messages. */
  readonly source?: string;
  /** Called at most once, and only if something is to be decrypted. */
  read(): Uint8Array | string;
}

export interface PasswordOptions {
  readonly vaultPasswordFile?: readonly string[];
  /** `label@file`, `label@prompt`, or a file alone. */
  readonly vaultId?: readonly string[];
  readonly askVaultPass?: boolean;
  /** Where the relative paths above start. @default the project root */
  readonly cwd?: string;
  /** Asks twice, for a password that is being chosen. */
  readonly confirm?: boolean;
}

const PROMPT = "prompt";

/** The passwords that this process has asked for. A playbook that runs later in it need not ask again. */
export const TYPED_IDENTITIES: VaultIdentity[] = [];

/** Every password that the flags, the environment and ansible.cfg name, in Ansible's order. Prompts come at once. */
export async function findIdentities(config: AnsibleConfig, options: PasswordOptions): Promise<VaultIdentity[]> {
  const listed = config.getList("defaults", "vault_identity_list", "ANSIBLE_VAULT_IDENTITY_LIST") ?? [];
  const configured = config.getPath("defaults", "vault_password_file", "ANSIBLE_VAULT_PASSWORD_FILE");
  const ask = options.askVaultPass || config.getBoolean("defaults", "ask_vault_pass", "ANSIBLE_ASK_VAULT_PASS");
  const files = [...(options.vaultPasswordFile ?? []), ...(configured ? [configured] : [])];
  const flagged = [...(options.vaultId ?? []), ...files.map((file) => `@${file}`), ...(ask ? [PROMPT] : [])];

  const identities: VaultIdentity[] = [];
  for (const id of listed) identities.push(await openIdentity(id, config, { confirm: options.confirm }));
  for (const id of flagged) identities.push(await openIdentity(id, config, options));
  return identities;
}

/** The identity that one `--vault-id` names. */
export async function openIdentity(
  id: string,
  config: AnsibleConfig,
  { cwd, confirm = false }: Pick<PasswordOptions, "cwd" | "confirm">,
): Promise<VaultIdentity> {
  const separator = id.indexOf("@");
  const named = id.slice(0, Math.max(0, separator));
  const label = named || config.get("defaults", "vault_identity", "ANSIBLE_VAULT_IDENTITY") || DEFAULT_LABEL;
  const source = id.slice(separator + 1);
  if (source === PROMPT) {
    const password = await askPassword(label, confirm);
    const identity = { label, source: "the prompt", read: () => password };
    TYPED_IDENTITIES.push(identity);
    return identity;
  }
  const path = config.resolvePath(source, cwd);
  return { label, source: displayPath(config.root, path), read: () => readPassword(path, label, config) };
}

async function askPassword(label: string, confirm: boolean): Promise<string> {
  const { askHidden } = await import("./prompt.ts");
  const suffix = label === DEFAULT_LABEL ? ": " : ` (${label}): `;
  const password = await askHidden(`${confirm ? "New vault" : "Vault"} password${suffix}`);
  if (confirm && password !== (await askHidden(`Confirm new vault password${suffix}`))) {
    throw new VaultPasswordError("the two passwords differ");
  }
  return strip(Buffer.from(password), BLANKS).toString();
}

const BLANKS = Buffer.from(" \t\n\r\v\f");
const LINE_BREAKS = Buffer.from("\r\n");

function strip(bytes: Buffer, unwanted: Buffer): Buffer {
  const wanted = (byte: number): boolean => !unwanted.includes(byte);
  return bytes.subarray(Math.max(0, bytes.findIndex(wanted)), bytes.findLastIndex(wanted) + 1);
}

/** Reads a file, or runs it if it is a program. */
export function readPassword(path: string, label: string, config: AnsibleConfig, kind = "vault"): Buffer {
  const name = displayPath(config.root, path);
  try {
    if (!isProgram(path)) return strip(readFileSync(path), BLANKS);
  } catch (error) {
    throw new SpecwaveError(`cannot read the ${kind} password file ${name}: ${causeOf(error)}`);
  }
  // A script named *-client serves several ids, and is told which one is wanted.
  const args = parse(path).name.endsWith("-client") ? ["--vault-id", label] : [];
  const run = spawnSync(path, args, { cwd: config.root, env: config.env, stdio: ["inherit", "pipe", "inherit"] });
  if (run.error) throw new SpecwaveError(`cannot run the ${kind} password script ${name}: ${causeOf(run.error)}`);
  if (run.status !== 0) {
    throw new SpecwaveError(`the ${kind} password script ${name} ended with ${run.signal ?? `status ${run.status}`}`);
  }
  return strip(run.stdout, LINE_BREAKS);
}
