// nelm's `secret-values.yaml`: a values file in a chart, each of whose scalars is encrypted with AES-CBC.
import { isUtf8 } from "node:buffer";
import { createDecipheriv } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isPlainObject } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { Json, JsonObject, MarkedJson, Path } from "../../core/secret.ts";
import { resolveScalar } from "../../gotemplate/formats/yaml-scalar.ts";
import { FormatError, parseYamlTree, type YamlNode } from "../../gotemplate/formats/yaml-tree.ts";

/** Two bytes for the length of the initialisation vector come first, and then that vector. */
const [IV_START, IV_END] = [2, 18];

function findKey(root: string, file: string): Buffer {
  const { NELM_SECRET_KEY, WERF_SECRET_KEY, WERF_HOME = join(homedir(), ".werf") } = process.env;
  const keyFile = [join(root, ".werf_secret_key"), join(WERF_HOME, "global_secret_key")].find(existsSync);
  const key = (NELM_SECRET_KEY || WERF_SECRET_KEY || (keyFile && readFileSync(keyFile, "utf8")) || "").trim();
  rememberSecret(key);
  if (/^([\da-f]{32}|[\da-f]{48}|[\da-f]{64})$/i.test(key)) return Buffer.from(key, "hex");
  throw new SpecwaveError({
    at: { file },
    message: key
      ? "the key to this file is not 32, 48 or 64 hexadecimal digits"
      : "this file is encrypted, and its key is not set",
    hint: "set NELM_SECRET_KEY as for nelm; or give the release each of the file's values",
  });
}

function tryDecrypt(hex: string, key: Buffer): string | undefined {
  if (!/^([\da-f]{2})+$/i.test(hex)) return undefined;
  const bytes = Buffer.from(hex, "hex");
  try {
    const decipher = createDecipheriv(`aes-${key.length * 8}-cbc`, key, bytes.subarray(IV_START, IV_END));
    const clear = Buffer.concat([decipher.update(bytes.subarray(IV_END)), decipher.final()]);
    // The format has no checksum, and a wrong key gives sound padding once in 256 times.
    return isUtf8(clear) ? clear.toString() : undefined;
  } catch {
    return undefined;
  }
}

const keyOf = (node: YamlNode): string => (node.kind === "scalar" ? node.text : "");

function decrypt(node: YamlNode, key: () => Buffer): Json {
  if (node.kind === "list") return node.items.map((item) => decrypt(item, key));
  if (node.kind === "map")
    return Object.fromEntries(node.entries.map(([name, value]) => [keyOf(name), decrypt(value, key)]));
  if (resolveScalar(node) === null) return null;
  if (node.text === "") return "";
  const clear = tryDecrypt(node.text, key());
  if (clear === undefined)
    throw new FormatError("this value does not decrypt: the key is another, or the value is not encrypted", node.line);
  rememberSecret(clear);
  return clear;
}

/**
 * As under nelm, the file's values lie over the chart's own and beneath all that the release gives. What the release
 * gives is not decrypted, so a plain file of this name that it lists among its values needs no key.
 */
export function withSecretValues(values: MarkedJson, bytes: Buffer, root: string, file: string): MarkedJson {
  const secrets: Path[] = [...values.secrets];
  const beneath = (low: YamlNode, high: Json | undefined, path: Path): Json => {
    if (high === undefined) {
      secrets.push(path);
      return decrypt(low, () => findKey(root, file));
    }
    if (low.kind !== "map" || !isPlainObject(high)) return high;
    const filled = low.entries.map(([name, item]) => {
      const key = keyOf(name);
      return [key, beneath(item, Object.hasOwn(high, key) ? high[key] : undefined, [...path, key])];
    });
    return { ...high, ...Object.fromEntries(filled) };
  };
  try {
    const [document] = parseYamlTree(decodeText(bytes, file));
    if (!document || (document.kind === "scalar" && resolveScalar(document) === null)) return values;
    if (document.kind !== "map") throw new FormatError("values must be a map", 1);
    // Users of sops give their files this name too.
    if (document.entries.some(([name]) => keyOf(name) === "sops")) return values;
    return { ...values, json: beneath(document, values.json, []) as JsonObject, secrets };
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    throw new SpecwaveError({ at: { file, line: error.line }, message: error.reason });
  }
}
