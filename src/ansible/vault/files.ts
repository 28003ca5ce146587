import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { Gatherer, SpecwaveError } from "../../core/errors.ts";
import { causeOf, rewriteFiles } from "../../core/files.ts";
import { isVault } from "./cipher.ts";
import type { Keyring } from "./keyring.ts";

/** In place of a file's name: standard input or output. */
export const STANDARD = "-";
const PRIVATE = 0o600;

export interface Content {
  readonly file: string;
  readonly bytes: Buffer;
}

export type Conversion = (content: Content) => Buffer;

const originOf = (file: string): { file: string } => ({ file: file === STANDARD ? "standard input" : file });

export const encrypting =
  (keyring: Keyring, label: string | undefined): Conversion =>
  ({ file, bytes }) => {
    if (!isVault(bytes)) return Buffer.from(keyring.encrypt(bytes, label));
    throw new SpecwaveError({
      at: originOf(file),
      message: "this is already encrypted",
      hint: "to change its password, use rekey",
    });
  };

export const decrypting =
  (keyring: Keyring): Conversion =>
  ({ file, bytes }) =>
    keyring.decryptBytes(bytes.toString(), originOf(file));

/** Converts every file in memory, so that one fault leaves them all as they were. */
export async function convertFiles(files: readonly string[], convert: Conversion): Promise<Content[]> {
  const gatherer = new Gatherer();
  const results: Content[] = [];
  for (const file of new Set(files)) {
    const bytes = await gatherer.attemptAsync(async () => convert({ file, bytes: await readContent(file) }));
    if (bytes) results.push({ file, bytes });
  }
  gatherer.throwIfAny();
  return results;
}

export async function readContent(file: string): Promise<Buffer> {
  try {
    return file === STANDARD ? await buffer(process.stdin) : readFileSync(file);
  } catch (error) {
    throw new SpecwaveError(`cannot read ${file}: ${causeOf(error)}`);
  }
}

/** Where a file's bytes really are, once it is sure that they can be replaced. A link stays a link. */
export function writablePath(file: string): string {
  try {
    const path = existsSync(file) ? realpathSync(file) : file;
    if (existsSync(path) && !statSync(path).isFile()) throw new Error("it is not a regular file");
    accessSync(dirname(path), constants.W_OK);
    return path;
  } catch (error) {
    throw new SpecwaveError({
      message: `cannot write ${file}: ${causeOf(error)}`,
      hint: 'for standard output, write "--output -"',
    });
  }
}

/** Replaces each file whole. Plaintext is for its owner alone; a vault keeps the mode of the file that it replaces. */
export function writeContents(contents: readonly Content[]): void {
  const files = contents.filter(({ file }) => file !== STANDARD);
  rewriteFiles(
    files.map(({ file, bytes }) => ({
      path: writablePath(file),
      content: bytes,
      mode: PRIVATE,
      isPrivate: !isVault(bytes),
    })),
  );
  for (const { file, bytes } of contents) if (file === STANDARD) process.stdout.write(bytes);
}

/** A vault as a YAML value, laid out as `ansible-vault encrypt_string` does. */
export function inlineVault(ciphertext: string, name?: string): string {
  const key = name === undefined ? "" : `${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}: `;
  return `${key}!vault |\n${ciphertext.replace(/^(?=.)/gm, " ".repeat(10))}`;
}
