import { createCipheriv, createDecipheriv, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { deriveKeys } from "./keys.ts";

// A vault is a header line, then in hex: the salt, an HMAC and the AES-256-CTR ciphertext, each in hex on its own line.

const MAGIC = "$ANSIBLE_VAULT";
const CIPHER = "aes-256-ctr";
const BLOCK = 16;
export const DEFAULT_LABEL = "default";

export interface Envelope {
  /** The vault id of format 1.2. */
  readonly label?: string;
  readonly salt: Buffer;
  readonly mac: Buffer;
  readonly body: Buffer;
}

/** An editor may have put a byte-order mark before the header. It is a vault all the same, and never plain text. */
export function isVault(content: string | Buffer): boolean {
  const start =
    typeof content === "string" ? content : content.toString("utf8", 0, Buffer.byteLength(`\uFEFF${MAGIC}`));
  return start.startsWith(MAGIC) || start.startsWith(`\uFEFF${MAGIC}`);
}

function tryDecodeHex(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "hex");
  return bytes.length * 2 === text.length ? bytes : undefined;
}

export function parseEnvelope(text: string, at?: Origin): Envelope {
  if (!isVault(text)) {
    throw new SpecwaveError({ at, message: "this is not vault data", hint: `it must start with ${MAGIC}` });
  }
  const header = /^[^\r\n]*/.exec(text)?.[0] ?? "";
  const [, , cipher, label] = header.split(";").map((field) => field.trim());
  if (cipher !== "AES256") {
    const hint = `its first line must be ${MAGIC};1.1;AES256, with the data on the lines below`;
    throw new SpecwaveError({ at, message: "this vault's header names no known cipher", hint });
  }
  const parts =
    tryDecodeHex(text.slice(header.length).replace(/[\r\n]/g, ""))
      ?.toString("latin1")
      .split("\n") ?? [];
  const [salt, mac, body] = parts.map(tryDecodeHex);
  if (parts.length !== 3 || !salt || mac?.length !== 32 || !body || body.length % BLOCK !== 0) {
    const hint = "look for a lost line or a stray space, or restore it from version control";
    throw new SpecwaveError({ at, message: "this vault data is damaged", hint });
  }
  return { label, salt, mac, body };
}

/** `undefined` when the password does not fit, or the data was altered: the two cannot be told apart. */
export function tryDecrypt({ salt, mac, body }: Envelope, password: Buffer): Buffer | undefined {
  const { key, macKey, counter } = deriveKeys(password, salt);
  if (!timingSafeEqual(createHmac("sha256", macKey).update(body).digest(), mac)) return undefined;
  const padded = createDecipheriv(CIPHER, key, counter).update(body);
  const padding = padded.at(-1) ?? 0;
  return padding >= 1 && padding <= BLOCK ? padded.subarray(0, -padding) : undefined;
}

/** Encrypts as `ansible-vault` does: in format 1.2 with a `label`, else in 1.1. */
export function encryptVault(
  plaintext: string | Uint8Array,
  password: string | Uint8Array,
  label = DEFAULT_LABEL,
  salt: Buffer = randomBytes(32),
): string {
  if (/[;\r\n]|[^ -~]/.test(label)) throw new SpecwaveError('a vault id must be ASCII text without ";"');
  const { key, macKey, counter } = deriveKeys(Buffer.from(password), salt);
  const bytes = Buffer.from(plaintext);
  const padding = BLOCK - (bytes.length % BLOCK);
  const body = createCipheriv(CIPHER, key, counter).update(Buffer.concat([bytes, Buffer.alloc(padding, padding)]));
  const mac = createHmac("sha256", macKey).update(body).digest();
  const hex = Buffer.from([salt, mac, body].map((part) => part.toString("hex")).join("\n")).toString("hex");
  const header = label === DEFAULT_LABEL ? `${MAGIC};1.1;AES256` : `${MAGIC};1.2;AES256;${label}`;
  return `${header}\n${hex.replace(/.{1,80}/g, "$&\n")}`;
}
