import { isUtf8 } from "node:buffer";
import { extname, join } from "node:path";
import type { Data } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { decodeText, displayPath } from "../../core/files.ts";
import { log } from "../../core/log.ts";
import { parseYaml } from "../../core/yaml/load.ts";
import type { AnsibleConfig } from "../config.ts";
import { readDecrypted, type SourceFile } from "../data-file.ts";
import { tryStat } from "../glob.ts";
import { isProgram } from "../programs.ts";
import type { Keyring } from "../vault/keyring.ts";
import { tryParseAddress } from "./address.ts";
import { listFolder, yamlExtensions } from "./folders.ts";
import { readIni } from "./ini.ts";
import { compilePattern } from "./patterns.ts";
import type { HostTree } from "./tree.ts";
import { readYamlInventory } from "./yaml.ts";

export interface SourceContext {
  readonly tree: HostTree;
  readonly config: AnsibleConfig;
  readonly keyring: Keyring;
  readonly release: "2.16" | "2.20";
  readonly at?: Origin;
}

const NOT_INVENTORIES = /^\.|^(?:host_vars|group_vars|vars_plugins)$/;
const IGNORED_ENDINGS = [".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];

/** The inventory files of a source: itself, or what its folder holds, to any depth. */
export function inventoryFiles(path: string, context: SourceContext): string[] {
  const { config, at } = context;
  if (!tryStat(path)?.isDirectory()) return [path];
  const files = listFolder(config.root, path)
    .filter((name) => !isIgnored(join(path, name), name, context))
    .flatMap((name) => inventoryFiles(join(path, name), context));
  if (files.length > 0) return files;
  const message = `the folder ${displayPath(config.root, path)} holds no inventory`;
  throw new SpecwaveError({ at, message, hint: "put a file named hosts or hosts.yml in it" });
}

function isIgnored(path: string, name: string, { config, release }: SourceContext): boolean {
  const setting = (key: string, variable: string): string[] | undefined =>
    config.getList("inventory", key, variable) ?? config.getList("defaults", `inventory_${key}`);
  const patterns = setting("ignore_patterns", "ANSIBLE_INVENTORY_IGNORE_REGEX") ?? [];
  if (NOT_INVENTORIES.test(name) || patterns.some((pattern) => compilePattern(`.*?(?:${pattern})`)(name))) return true;
  const endings = setting("ignore_extensions", "ANSIBLE_INVENTORY_IGNORE");
  if (endings === undefined && release === "2.16" && name.endsWith(".ini")) {
    log.warn(`${displayPath(config.root, path)} is skipped: Ansible 2.16 ignores .ini files in an inventory folder`);
    return true;
  }
  return (endings ?? IGNORED_ENDINGS).some((ending) => name.endsWith(ending));
}

/** Adds the hosts of a source such as `a.example.com,b.example.com:2222`. */
export function readHostList(list: string, tree: HostTree): void {
  tree.source = {};
  for (const item of list.split(",").map((each) => each.trim())) {
    const address = tryParseAddress(item);
    const { host, port } = address && !address.host.includes("[") ? address : { host: item, port: undefined };
    if (host !== "" && !tree.hosts.has(host)) tree.addHost(host, tree.ungrouped, port);
  }
}

/** Adds one file, of whichever format it proves to be. */
export async function readInventoryFile(path: string, context: SourceContext): Promise<void> {
  const { tree, config, keyring, release, at } = context;
  const plugins = config.getList("inventory", "enable_plugins", "ANSIBLE_INVENTORY_ENABLED");
  const enabled = (plugin: string): boolean => plugins?.some((name) => name.split(".").at(-1) === plugin) ?? true;
  if (enabled("script") && tryStat(path) && isProgram(path)) {
    tree.source = { path };
    const { readScriptInventory } = await import("./script.ts");
    return readScriptInventory(tree, { path, file: displayPath(config.root, path), config, release });
  }
  const source = readDecrypted(config.root, path, { keyring, at });
  tree.source = { path, encrypted: source.encrypted };
  if (extname(path) === ".toml") {
    const hint = "convert it: ansible-inventory -i THIS_FILE --list --export --yaml";
    throw new SpecwaveError({ at: { file: source.file }, message: "TOML inventories are not supported", hint });
  }
  const mayBeYaml = enabled("yaml") && ["", ...yamlExtensions(config)].includes(extname(path));
  // As YAML, a text that opens with a bracket is no mapping. That is worth finding out only to word an error.
  const opensSection = /^(?:#.*\n|\n)*\[/.test(source.bytes.toString("latin1", 0, 4096));
  const document = mayBeYaml && !opensSection ? loadYaml(source) : undefined;
  if (document instanceof Map && document.size > 0) return readYamlInventory(tree, document);
  try {
    readIni(tree, decodeIni(source), { file: source.file, tuples: release === "2.16" });
  } catch (error) {
    throw bestError(source, mayBeYaml && opensSection ? loadYaml(source) : document, error);
  }
}

function loadYaml({ bytes, file }: SourceFile): Data | SpecwaveError {
  try {
    return parseYaml(decodeText(bytes, file), { file });
  } catch (error) {
    if (error instanceof SpecwaveError) return error;
    throw error;
  }
}

/** Ansible lets an INI file's comments be in any encoding. */
function decodeIni({ bytes, file }: SourceFile): string {
  if (isUtf8(bytes)) return bytes.toString();
  return decodeText(Buffer.from(bytes.toString("latin1").replace(/^[#;].*/gm, ""), "latin1"), file);
}

/** The file is neither YAML nor INI. Its author needs the error for the format that they meant. */
function bestError(
  { bytes, file }: SourceFile,
  document: Data | SpecwaveError | undefined,
  iniError: unknown,
): unknown {
  const text = bytes.toString();
  if (text.startsWith("#!")) {
    return new SpecwaveError({
      at: { file },
      message: "this inventory script is not executable",
      hint: `run: chmod +x ${file}`,
    });
  }
  const looksLikeIni = /^\ufeff?\[[^\s"]+\]\s*$/m.test(text);
  const looksLikeYaml = extname(file) !== "" || /^(?:---|\{|\S+:\s*$)/m.test(text);
  if (document === undefined || looksLikeIni || !looksLikeYaml) return iniError;
  if (document instanceof SpecwaveError) return document;
  const hint = "start it with a group, such as all:";
  return new SpecwaveError({ at: { file, line: 1 }, message: "a YAML inventory must be a mapping of groups", hint });
}
