import { isUtf8 } from "node:buffer";
import { type Data, VaultText } from "../../core/data.ts";
import { messageOf, type Origin, SpecwaveError } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { AnsibleConfig } from "../config.ts";
import { DEFAULT_LABEL, type Envelope, encryptVault, parseEnvelope, tryDecrypt } from "./cipher.ts";
import { VaultPasswordError } from "./errors.ts";
import { deriveKeysAhead, type KeySource } from "./keys.ts";
import { findIdentities, type PasswordOptions, type VaultIdentity } from "./passwords.ts";

const HOW_TO_GIVE_ONE =
  "pass --vault-password-file, --vault-id or --ask-vault-pass, or set ANSIBLE_VAULT_PASSWORD_FILE or ansible.cfg's vault_password_file";

const hasByteOrderMark = (password: Buffer): boolean => password.includes("\uFEFF");

const byteOrderMarkNote = ({ source, label }: VaultIdentity): string =>
  `${source ?? label} holds a byte-order mark, which Ansible takes as a part of the password; save it without one`;

/** The vault passwords of one run. Each is read when it is first needed. */
export class Keyring {
  /** A password, or why it could not be had. */
  private readonly passwords = new Map<VaultIdentity, Buffer | { readonly failure: string }>();
  private readonly plaintexts = new Map<string, string>();

  /** With `matchLabels`, as with Ansible's `vault_id_match`, only the password of a vault's own id is tried. */
  constructor(
    readonly identities: readonly VaultIdentity[] = [],
    private readonly matchLabels = false,
  ) {}

  /** The text of an inline `!vault` value. Logs mask it from then on. */
  readonly decrypt = (ciphertext: string, at?: Origin): string => {
    let text = this.plaintexts.get(ciphertext);
    if (text === undefined) {
      const bytes = this.decryptBytes(ciphertext, at);
      if (!isUtf8(bytes)) {
        throw new SpecwaveError({ at, message: "this vault value is not UTF-8 text", hint: "encrypt its base64" });
      }
      text = bytes.toString();
      rememberSecret(text);
      this.plaintexts.set(ciphertext, text);
    }
    return text;
  };

  decryptBytes(ciphertext: string, at?: Origin): Buffer {
    return this.open(ciphertext, at).plaintext;
  }

  /** Decrypts a vault. `seal` encrypts another text with the same password and the same id. */
  open(ciphertext: string, at?: Origin): { plaintext: Buffer; seal(text: Uint8Array): string } {
    const envelope = parseEnvelope(ciphertext, at);
    const [tried, failures]: [string[], string[]] = [[], []];
    for (const identity of this.candidatesFor(envelope)) {
      const password = this.passwordOf(identity);
      if (!Buffer.isBuffer(password)) {
        failures.push(password.failure);
        continue;
      }
      const plaintext = tryDecrypt(envelope, password);
      if (plaintext) return { plaintext, seal: (text) => encryptVault(text, password, envelope.label) };
      tried.push(identity.source ?? identity.label);
      if (hasByteOrderMark(password)) failures.push(byteOrderMarkNote(identity));
    }
    const password = envelope.label ? `vault password "${envelope.label}"` : "vault password";
    if (tried.length === 0) {
      const message = `this is encrypted, and there is no ${password}`;
      throw new VaultPasswordError({ at, message, notes: failures, hint: HOW_TO_GIVE_ONE });
    }
    const notes = [`tried: ${tried.join(", ")}`, ...failures];
    const hint = "check the password; if it is right, the encrypted text has been altered";
    throw new VaultPasswordError({ at, message: `cannot decrypt: wrong ${password}`, notes, hint });
  }

  /** Encrypts with the password of `label`, which may be left out when there is only one. */
  encrypt(plaintext: string | Uint8Array, label?: string): string {
    const identity = this.identityToEncryptWith(label);
    const password = this.passwordOf(identity);
    if (!Buffer.isBuffer(password)) throw new VaultPasswordError(password.failure);
    if (hasByteOrderMark(password)) log.warn(byteOrderMarkNote(identity));
    return encryptVault(plaintext, password, identity.label);
  }

  /** What each of these vaults' keys would first be derived from. A fault is left for `decrypt` to report. */
  private keySources(ciphertexts: readonly string[]): KeySource[] {
    return ciphertexts.flatMap((ciphertext) => {
      try {
        const envelope = parseEnvelope(ciphertext);
        const [identity] = this.candidatesFor(envelope);
        const password = identity && this.passwordOf(identity);
        return Buffer.isBuffer(password) ? { password, salt: envelope.salt } : [];
      } catch {
        return [];
      }
    });
  }

  /** Derives these vaults' keys off the main thread. */
  async deriveAhead(ciphertexts: Iterable<string>): Promise<void> {
    await Promise.allSettled(this.keySources([...ciphertexts]).map(deriveKeysAhead));
  }

  private identityToEncryptWith(label: string | undefined): VaultIdentity {
    const labels = this.identities.map((identity) => identity.label).join(", ");
    const matching = this.identities.filter((identity) => label === undefined || identity.label === label);
    const [first] = matching;
    if (!first) {
      const message = `there is no vault password${label === undefined ? "" : ` "${label}"`}`;
      throw new VaultPasswordError({ message, hint: labels ? `choose from: ${labels}` : HOW_TO_GIVE_ONE });
    }
    if (
      label === undefined &&
      matching.some((identity) => identity.label !== first.label || identity.source !== first.source)
    ) {
      const message = `there are several vault passwords: ${labels}`;
      throw new SpecwaveError({ message, hint: "choose one with --encrypt-vault-id" });
    }
    return first;
  }

  private candidatesFor({ label = DEFAULT_LABEL }: Envelope): VaultIdentity[] {
    const own = this.identities.filter((identity) => identity.label === label);
    return this.matchLabels ? own : [...new Set([...own, ...this.identities])];
  }

  /** An identity's password, or why it cannot be had. */
  passwordOf(identity: VaultIdentity): Buffer | { readonly failure: string } {
    const password = this.passwords.get(identity) ?? readOnce(identity);
    this.passwords.set(identity, password);
    return password;
  }
}

function readOnce(identity: VaultIdentity): Buffer | { readonly failure: string } {
  try {
    const password = Buffer.from(identity.read());
    return password.length > 0
      ? password
      : { failure: `the vault password from ${identity.source ?? identity.label} is empty` };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

/** Gathers the passwords that the options, the environment and ansible.cfg name. */
export async function openKeyring(config: AnsibleConfig, options: PasswordOptions = {}): Promise<Keyring> {
  // Ansible takes any text here as true, even "false".
  const matchLabels = Boolean(config.get("defaults", "vault_id_match", "ANSIBLE_VAULT_ID_MATCH"));
  return new Keyring(await findIdentities(config, options), matchLabels);
}

/** The ciphertext of each inline vault value in `data`. */
export function vaultTextsIn(data: Data, found: string[] = []): string[] {
  if (data instanceof VaultText) found.push(data.ciphertext);
  else if (data instanceof Map || Array.isArray(data)) data.forEach((item: Data) => void vaultTextsIn(item, found));
  return found;
}
