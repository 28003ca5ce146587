import { isPlainObject } from "../../core/data.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { Environment } from "../../gotemplate/environment.ts";
import { isCollection, type Tree } from "../../gotemplate/formats/yaml-emit.ts";
import { FormatError } from "../../gotemplate/formats/yaml-tree.ts";
import { bufferOf, decode } from "../../gotemplate/go/bytes.ts";
import { parseSopsFile, type SopsFile, type SopsFormat, writeCleartext } from "./document.ts";
import { type AgeIdentities, findAgeIdentities, thresholdOf, tryOpenDataKey } from "./keys.ts";
import { hasOtherKeys, keyGroupsOf, type Metadata, parseMetadata } from "./metadata.ts";
import { decryptWithProgram } from "./program.ts";
import { decryptDocuments } from "./values.ts";

/** The format that a name gives, less its `.sops`. A template is always binary: sops would reshape it as YAML. */
export function formatOfName(name: string): SopsFormat {
  if (/\.ya?ml$/.test(name)) return "yaml";
  if (name.endsWith(".json")) return "json";
  return name.endsWith(".env") ? "dotenv" : "binary";
}

/** The format of a file that carries sops metadata, whatever its name; `undefined` if it carries none. */
export function tryDetectFormat(bytes: Buffer, name: string): SopsFormat | "ini" | undefined {
  const text = bytes.toString("latin1");
  if (/^sops_(mac|lastmodified)=/m.test(text)) return "dotenv";
  if (/^\[sops\]\s*$/m.test(text)) return "ini";
  let file: SopsFile;
  try {
    file = parseSopsFile(text, "yaml");
  } catch {
    return /^sops:\s*$/m.test(text) ? "yaml" : undefined;
  }
  if (!isPlainObject(file.metadata) || !("mac" in file.metadata || "lastmodified" in file.metadata)) return undefined;
  if (!/^\s*\{/.test(text)) return "yaml";
  const keys = file.documents[0]?.entries.map((entry) => "key" in entry && entry.key);
  return String(keys) === "data" && !name.endsWith(".json") ? "binary" : "json";
}

/** What `sops decrypt` prints. Age is done in process, and anything else by that program. */
export async function decryptSops(ciphertext: Buffer, format: SopsFormat | "ini", env: Environment): Promise<Buffer> {
  if (format === "ini") return decryptWithProgram(ciphertext, format, env);
  const file = parseOrExplain(ciphertext, format);
  const metadata = parseMetadata(file.metadata);
  const found = findAgeIdentities(env);
  const key = await tryOpenDataKey(metadata, found.identities);
  if (key) return bufferOf(writeCleartext(await decryptDocuments(file.documents, metadata, key), format));
  if (!found.hasOthers && !keyGroupsOf(metadata).some(hasOtherKeys)) throw noKeyError(metadata, found);
  const cleartext = await decryptWithProgram(ciphertext, format, env);
  if (format === "binary") rememberSecret(cleartext.toString());
  else parseOrExplain(cleartext, format).documents.forEach(rememberStrings);
  return cleartext;
}

function parseOrExplain(bytes: Buffer, format: SopsFormat): SopsFile {
  try {
    return parseSopsFile(bytes.toString("latin1"), format);
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    // The reason may quote a file that was never encrypted.
    throw new Error(
      `line ${error.line ?? 1} is not as sops writes it; encrypt the file with --input-type ${format} --output-type ${format}`,
    );
  }
}

function rememberStrings(tree: Tree): void {
  if (typeof tree === "string") rememberSecret(decode(tree));
  if (isCollection(tree)) for (const entry of tree.entries) if ("value" in entry) rememberStrings(entry.value);
}

function noKeyError(metadata: Metadata, { identities, unreadable }: AgeIdentities): Error {
  const groups = keyGroupsOf(metadata).map(({ age }) => age?.map(({ recipient }) => recipient).join(" or "));
  const needed = groups.length > 1 ? `keys from ${thresholdOf(metadata)} of these groups` : "the key of";
  const cause = identities.length === 0 ? "no age key was found" : "the age keys that were found do not open it";
  return new Error(
    `${[cause, ...unreadable].join("; ")}; set SOPS_AGE_KEY_FILE or SOPS_AGE_KEY to ${needed}: ${groups.join("; ")}`,
  );
}
