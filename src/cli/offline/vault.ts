import type { AnsibleConfig } from "../../ansible/config.ts";
import { loadConfig } from "../../ansible/config.ts";
import { editVault } from "../../ansible/vault/edit.ts";
import {
  convertFiles,
  decrypting,
  encrypting,
  inlineVault,
  readContent,
  STANDARD,
  writeContents,
} from "../../ansible/vault/files.ts";
import { Keyring, openKeyring } from "../../ansible/vault/keyring.ts";
import { openIdentity } from "../../ansible/vault/passwords.ts";
import { askHidden } from "../../ansible/vault/prompt.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import type { VaultCommandFlags } from "../commands/vault.ts";
import type { VaultOptions } from "../options.ts";

function checkUsage(action: string, options: VaultCommandFlags, operands: readonly string[]): void {
  const restricted: [flag: string, value: unknown, ...actions: string[]][] = [
    ["--output", options.output, "encrypt", "decrypt", "encrypt-string"],
    ["--encrypt-vault-id", options.encryptVaultId, "encrypt", "encrypt-string", "rekey", "edit"],
    ["--name", options.name[0], "encrypt-string"],
    ["--stdin-name", options.stdinName, "encrypt-string"],
    ["--prompt", options.prompt, "encrypt-string"],
    ["--new-vault-password-file", options.newVaultPasswordFile, "rekey"],
    ["--new-vault-id", options.newVaultId, "rekey"],
  ];
  for (const [flag, value, ...actions] of restricted) {
    if (value !== undefined && !actions.includes(action)) throw new SpecwaveError(`${flag} does not go with ${action}`);
  }
  if (action === "rekey" && operands.length === 0) throw new SpecwaveError("name the files to rekey");
  if (action === "edit" && (operands.length === 0 || operands.includes(STANDARD)))
    throw new SpecwaveError("name the file to edit");
  if (options.newVaultId && options.newVaultPasswordFile) {
    throw new SpecwaveError("choose one of --new-vault-id and --new-vault-password-file");
  }
  if (action !== "encrypt-string" && options.output !== undefined && operands.length > 1) {
    throw new SpecwaveError("--output takes the result of one file only");
  }
}

/** With no password named, a terminal is asked for one. */
async function openPasswords(config: AnsibleConfig, options: VaultOptions, confirm: boolean): Promise<Keyring> {
  const keyring = await openKeyring(config, { ...options, confirm });
  if (keyring.identities.length > 0 || !process.stdin.isTTY) return keyring;
  return openKeyring(config, { askVaultPass: true, confirm });
}

/** The password to rekey to: a new one, or with `--encrypt-vault-id` alone one of those already known. */
async function openNewPassword(config: AnsibleConfig, options: VaultCommandFlags, known: Keyring): Promise<Keyring> {
  const { newVaultId, newVaultPasswordFile, encryptVaultId } = options;
  const id = newVaultId ?? (newVaultPasswordFile && `${encryptVaultId ?? ""}@${newVaultPasswordFile}`);
  if (!id && encryptVaultId) return known;
  return new Keyring([await openIdentity(id || "prompt", config, { confirm: true })]);
}

async function encryptStrings(
  texts: readonly string[],
  options: VaultCommandFlags,
  encrypt: (text: Buffer) => string,
): Promise<Buffer> {
  const values: Buffer[] = texts.filter((text) => text !== STANDARD).map((text) => Buffer.from(text));
  const names: (string | undefined)[] = [...options.name];
  if (options.prompt) values.push(Buffer.from(await askHidden("Text to encrypt: ")));
  if (values.length === 0 || texts.includes(STANDARD) || options.stdinName !== undefined) {
    if (process.stdin.isTTY)
      process.stderr.write("Type the text, then Ctrl-D. A final line break becomes part of it.\n");
    names[values.length] = options.stdinName ?? names[values.length];
    values.push(await readContent(STANDARD));
  }
  if (names.length > values.length) throw new SpecwaveError("there are more names than texts");
  if (values.some((value) => value.length === 0)) throw new SpecwaveError("the text to encrypt is empty");
  return Buffer.from(values.map((value, index) => inlineVault(encrypt(value), names[index])).join(""));
}

export async function runVault(
  options: VaultCommandFlags,
  [written = "", ...operands]: readonly string[],
): Promise<number> {
  const action = written.replace("_", "-");
  checkUsage(action, options, operands);
  const config = loadConfig(process.cwd());
  const keyring = await openPasswords(config, options, action.startsWith("encrypt"));
  const label =
    options.encryptVaultId ?? config.get("defaults", "vault_encrypt_identity", "ANSIBLE_VAULT_ENCRYPT_IDENTITY");
  if (action === "encrypt-string") {
    const bytes = await encryptStrings(operands, options, (text) => keyring.encrypt(text, label));
    writeContents([{ file: options.output ?? STANDARD, bytes }]);
    return 0;
  }

  if (action === "edit") {
    const editor = process.env.ANSIBLE_EDITOR || process.env.EDITOR || "vi";
    for (const file of operands)
      log.info(
        (await editVault(file, keyring, editor, options.encryptVaultId)) ? `edited ${file}` : `${file} is unchanged`,
      );
    return 0;
  }

  let convert = action === "encrypt" ? encrypting(keyring, label) : decrypting(keyring);
  if (action === "rekey") {
    const newKeyring = await openNewPassword(config, options, keyring);
    convert = (content) => Buffer.from(newKeyring.encrypt(decrypting(keyring)(content), options.encryptVaultId));
  }
  const output = action === "view" ? STANDARD : options.output;
  const results = await convertFiles(operands.length > 0 ? operands : [STANDARD], convert);
  const contents = results.map(({ file, bytes }) => ({ file: output ?? file, bytes }));
  writeContents(contents);
  for (const { file } of contents) if (file !== STANDARD) log.info(`${action}ed ${file}`);
  return 0;
}
