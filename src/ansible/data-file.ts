import { isDeepStrictEqual } from "node:util";
import { type Data, type DataMap, deepMerge, originOf, setOrigins } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { decodeText, displayPath, readBytes, resolveFrom } from "../core/files.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { toSecret } from "../core/yaml/tags.ts";
import { markPasswords } from "./passwords.ts";
import { isVault } from "./vault/cipher.ts";
import { Keyring } from "./vault/keyring.ts";

export interface DataFileOptions {
  readonly keyring?: Keyring;
  /** Where the user asked for the file. */
  readonly at?: Origin;
  /** What the file holds, if it has been read already. */
  readonly stored?: Buffer;
}

export interface SourceFile {
  /** The file's name in messages. */
  readonly file: string;
  readonly bytes: Buffer;
  readonly encrypted: boolean;
}

/** Reads a file, and decrypts it if it is a vault. */
export function readDecrypted(
  root: string,
  path: string,
  { keyring = new Keyring(), at, stored: known }: DataFileOptions = {},
): SourceFile {
  const file = displayPath(root, path);
  const stored = known ?? readBytes(resolveFrom(root, path), { label: file, at });
  const encrypted = isVault(stored);
  return { file, bytes: encrypted ? keyring.decryptBytes(stored.toString(), { file }) : stored, encrypted };
}

/** As `readDecrypted`, with the content as text. */
export function readSource(
  root: string,
  path: string,
  options?: DataFileOptions,
): SourceFile & { readonly text: string } {
  const { file, bytes, encrypted } = readDecrypted(root, path, options);
  return { file, bytes, encrypted, text: decodeText(bytes, file) };
}

/** Reads a YAML or JSON file of variables. Those of an encrypted file are secret. */
export function readVariables(root: string, path: string, options?: DataFileOptions): DataMap {
  const { file, text, encrypted } = readSource(root, path, options);
  const variables = asVariables(parseYaml(text, { file }), { file, line: 1 });
  return encrypted ? markSecret(variables) : markPasswords(variables);
}

/** Whether Python takes the value as false. */
export function isEmpty(data: Data | undefined): boolean {
  if (data instanceof Map) return data.size === 0;
  return Array.isArray(data) ? data.length === 0 : !data;
}

export function asVariables(data: Data, at: Origin | undefined): DataMap {
  if (data instanceof Map) return data;
  if (isEmpty(data)) return new Map();
  const found = Array.isArray(data) ? "a list" : "a single value";
  throw new SpecwaveError({
    at,
    message: `expected a mapping of variables, not ${found}`,
    hint: 'write "name: value"',
  });
}

const marked = new WeakMap<DataMap, DataMap>();

/** A copy in which each value is secret. */
export function markSecret(variables: DataMap): DataMap {
  let copy = marked.get(variables);
  if (!copy) {
    copy = new Map([...variables].map(([name, value]) => [name, toSecret(value)]));
    setOrigins(copy, (name) => originOf(variables, name));
    marked.set(variables, copy);
  }
  return copy;
}

/** Lays sets of variables over one another, the last on top. With `mergeMaps`, as under `hash_behaviour = merge`. */
export function combineVariables(layers: readonly DataMap[], mergeMaps: boolean): DataMap {
  if (mergeMaps) return layers.reduce((low, high) => deepMerge(adoptEqualMaps(low, high), high), new Map());
  const combined: DataMap = new Map();
  for (const layer of layers) {
    for (const [name, value] of layer) combined.set(name, value);
  }
  setOrigins(combined, (name) => {
    const winner = layers.findLast((layer) => layer.has(name));
    return winner && originOf(winner, name);
  });
  return combined;
}

/** Of two equal maps Ansible takes the upper one whole, and so in its order. */
function adoptEqualMaps(low: DataMap, high: DataMap): DataMap {
  if (isDeepStrictEqual(low, high)) return high;
  const adopted: DataMap = new Map(low);
  for (const [key, value] of high) {
    const under = low.get(key);
    if (under instanceof Map && value instanceof Map) adopted.set(key, adoptEqualMaps(under, value));
  }
  setOrigins(adopted, (key) => originOf(low, key));
  return adopted;
}
