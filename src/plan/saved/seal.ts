import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, SpecwaveError } from "../../core/errors.ts";
import { causeOf, configFolder } from "../../core/files.ts";

// A plan's secrets are one age file, which the `age` program opens too.

/** What the secrets were encrypted to. */
export type SealKind = "recipient" | "passphrase" | "user-key";

export interface SealOptions {
  /** age recipients: `age1…`. */
  readonly recipients?: readonly string[];
}

/** 64 MB and a few tenths of a second; age's own default takes over a second in JavaScript. */
const SCRYPT_WORK_FACTOR = 16;

const userKeyFile = (): string => join(configFolder(), "specwave", "plan-key.txt");

function readKeyFile(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new SpecwaveError(`cannot read ${path}: ${causeOf(error)}`);
  }
}

function tryPassphrase(): string | undefined {
  const { PULUMI_CONFIG_PASSPHRASE: passphrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
  return (passphrase ?? (file && readKeyFile(file).trim())) || undefined;
}

const identitiesIn = (text: string): string[] => text.match(/^AGE-SECRET-KEY-[\w-]+/gm) ?? [];

async function userIdentity(): Promise<string> {
  const file = userKeyFile();
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const { generateIdentity } = await import("age-encryption");
    writeFileSync(file, `${await generateIdentity()}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") {
      throw new SpecwaveError({
        message: `cannot write ${file}: ${causeOf(error)}`,
        hint: "set PULUMI_CONFIG_PASSPHRASE",
      });
    }
  }
  const [identity] = identitiesIn(readKeyFile(file));
  if (identity) return identity;
  throw new SpecwaveError({ message: `${file} holds no age key`, hint: "move it away, and a new key is made" });
}

export function describeSeal(kind: SealKind): string {
  const keys = {
    recipient: "the age recipients given",
    passphrase: "the stack's passphrase",
    "user-key": `the key in ${userKeyFile()}`,
  };
  return keys[kind];
}

/** The recipients if there are any, else the stack's passphrase, else a key of this user's. */
export function sealKind({ recipients = [] }: SealOptions): SealKind {
  if (recipients.length > 0) return "recipient";
  return tryPassphrase() ? "passphrase" : "user-key";
}

export async function seal(text: string, { recipients = [] }: SealOptions): Promise<Uint8Array> {
  const { Encrypter, identityToRecipient } = await import("age-encryption");
  const encrypter = new Encrypter();
  const passphrase = tryPassphrase();
  const kind = sealKind({ recipients });
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient);
    } catch {
      // Not quoted: it may be a private key, given by mistake.
      throw new SpecwaveError({
        message: "--recipient takes an age public key",
        hint: "it starts with age1; `age-keygen` makes one",
      });
    }
  }
  if (kind === "passphrase" && passphrase) {
    encrypter.setScryptWorkFactor(SCRYPT_WORK_FACTOR);
    encrypter.setPassphrase(passphrase);
  }
  if (kind === "user-key") encrypter.addRecipient(await identityToRecipient(await userIdentity()));
  return encrypter.encrypt(text);
}

function identityTexts(): string[] {
  const { SPECWAVE_IDENTITY: identity, SOPS_AGE_KEY: key = "", SOPS_AGE_KEY_FILE: keyFile = "" } = process.env;
  const usual = [keyFile, join(configFolder(), "sops", "age", "keys.txt"), userKeyFile()].filter(existsSync);
  return [key, ...[...(identity ? [identity] : []), ...usual].map(readKeyFile)];
}

const UNSEAL_HINTS: Readonly<Record<SealKind, string>> = {
  recipient: "name the recipient's key file in SPECWAVE_IDENTITY, or put it where sops finds age keys",
  passphrase: "set PULUMI_CONFIG_PASSPHRASE as it was when the plan was built",
  "user-key": "a plan that is applied elsewhere must be built with --recipient or PULUMI_CONFIG_PASSPHRASE",
};

export async function unseal(bytes: Uint8Array, kind: SealKind): Promise<string> {
  const { Decrypter } = await import("age-encryption");
  const passphrase = kind === "passphrase" && tryPassphrase();
  const identities = identityTexts().flatMap(identitiesIn);
  try {
    const decrypter = new Decrypter();
    if (passphrase) decrypter.addPassphrase(passphrase);
    for (const identity of identities) decrypter.addIdentity(identity);
    return await decrypter.decrypt(bytes, "text");
  } catch {
    const message = `cannot open the plan's secrets, which are sealed with ${describeSeal(kind)}`;
    throw new SpecwaveError({ message, hint: UNSEAL_HINTS[kind] });
  }
}
