// Finds the environments of an Ansible repository. A file counts as an inventory by what it holds.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { loadConfig } from "../../ansible/config.ts";
import type { Data } from "../../core/data.ts";
import { displayPath } from "../../core/files.ts";
import { parseYaml } from "../../core/yaml/load.ts";

export interface Environment {
  readonly name: string;
  readonly sources: readonly string[];
}

const FOLDERS = ["inventories", "inventory", "environments", "envs"];
const ANY_NAME = ["hosts", "main", "ansible", ...FOLDERS];
const ENVIRONMENT = /^(production|staging|prod|stg|dev|development|testing)$/;
/** What `ansible -i` skips in a folder. */
const SKIPPED = /^(\..*|group_vars|host_vars|vars_plugins|.*\.(md|cfg|orig|retry|txt|rst|bak))$/;
const NEVER_WITHIN = /(^|\/)(group_vars|host_vars|vars|files|templates|molecule|tests?|examples?)\//;
const LARGEST = 16 * 1024 * 1024;

export const stem = (path: string): string => basename(path, extname(path));
const isWithin = (outer: string, inner: string): boolean => `${inner}/`.startsWith(`${outer}/`);

function isYamlInventory(text: string, file: string): boolean {
  let data: Data;
  try {
    data = parseYaml(text, { file });
  } catch {
    // A broken inventory is still one: the first build says what is wrong with it.
    return /^ +(hosts|children):\s*$/m.test(text);
  }
  if (!(data instanceof Map)) return false;
  const groups = [...data.values()].filter((group) => group !== null);
  const isGroup = (group: Data): boolean =>
    group instanceof Map &&
    [...group].every(([key, value]) => ["hosts", "children", "vars"].includes(String(key)) && !Array.isArray(value));
  return typeof data.get("plugin") === "string" || (groups.length > 0 && groups.every(isGroup));
}

/** Each line is a heading or a host, but for those under `:vars`. */
function isIniInventory(text: string): boolean {
  const hosts = text.replace(/^\s*\[.*:vars\][\s\S]*?(?=^\s*\[|(?![\s\S]))/gm, "");
  const lines = hosts.split("\n").map((line) => line.replace(/(^|\s)[#;].*/s, "").trim());
  return lines.every((line) => /^$|^[\w[\]:.%@-]+(?<!:)(\s+\w+=.*)?$/.test(line));
}

function isInventory(root: string, file: string): boolean {
  const name = basename(file);
  if (SKIPPED.test(name) || /^(README|LICENSE)/.test(name) || statSync(join(root, file)).size > LARGEST) return false;
  const text = readFileSync(join(root, file), "utf8").replace(/^\uFEFF/, "");
  if (text.startsWith("#!")) return text.includes("--list");
  // What an encrypted or an empty file is for, only its name can tell.
  if (text.startsWith("$ANSIBLE_VAULT") || !/^\s*(?!---)[^\s#;]/m.test(text))
    return /^(hosts|inventory)$/.test(stem(file));
  return (!/\.(ya?ml|json)$/.test(name) && isIniInventory(text)) || isYamlInventory(text, file);
}

/** A folder of inventory files is one environment, unless each is named for one. */
function sourcesIn(root: string, folder: string, files: readonly string[], all: readonly string[]): string[][] {
  const beneath = all.filter((file) => isWithin(folder, file));
  const isTop = FOLDERS.includes(basename(folder));
  const areEnvironments = files.every((file) => ENVIRONMENT.test(stem(file))) && (isTop || files.length > 1);
  if (areEnvironments || (isTop && beneath.length > files.length)) return files.map((file) => [file]);
  // Ansible 2.16 skips an .ini file in a folder, and reads one that is named.
  if (beneath.some((file) => file.endsWith(".ini"))) return [beneath];
  // Ansible would read any other file in the folder as an inventory too.
  const entries = readdirSync(join(root, folder)).filter((name) => !SKIPPED.test(name));
  return entries.every((name) => beneath.some((file) => isWithin(`${folder}/${name}`, file))) ? [[folder]] : [beneath];
}

function inInventoryFolders(root: string, files: readonly string[]): string[][] {
  const found = files.filter(
    (file) =>
      dirname(file)
        .split("/")
        .some((part) => FOLDERS.includes(part)) && isInventory(root, file),
  );
  const folders = [...new Set(found.map((file) => dirname(file)))];
  const isPart = (folder: string): boolean =>
    folders.some((outer) => outer !== folder && !FOLDERS.includes(basename(outer)) && isWithin(outer, folder));
  return folders
    .filter((folder) => !isPart(folder))
    .flatMap((folder) =>
      sourcesIn(
        root,
        folder,
        found.filter((file) => dirname(file) === folder),
        found,
      ),
    );
}

function looseFiles(root: string, files: readonly string[]): string[][] {
  const isNamed = (file: string): boolean =>
    /^(\.(ini|ya?ml))?$/.test(extname(file)) &&
    (/^(hosts|inventory)$/.test(stem(file)) || ENVIRONMENT.test(stem(file)));
  return files.filter((file) => isNamed(file) && isInventory(root, file)).map((file) => [file]);
}

function withConfigured(root: string, found: readonly string[][]): string[][] {
  const configured = existsSync(join(root, "ansible.cfg"))
    ? (loadConfig(root, {}).getList("defaults", "inventory") ?? [])
    : [];
  const sources = configured.map((path) => displayPath(root, path)).filter((path) => existsSync(join(root, path)));
  const isNew = sources.some(
    (source) => !found.flat().some((path) => isWithin(path, source) || isWithin(source, path)),
  );
  return [...found, ...(isNew ? [sources] : [])];
}

/** The steps of its path that say which environment it is. */
function wordsOf([first = "", second]: readonly string[]): string[] {
  const steps = [...dirname(first).split("/"), ...(second ? [] : [stem(first)])];
  return steps
    .filter((step) => !/^\.*$/.test(step) && !ANY_NAME.includes(step))
    .map((step) => step.replace(/[^\w.-]/g, "-"));
}

/** `files` are those of the repository. Each environment is named for its last step, or for all where that is not enough. */
export function findEnvironments(root: string, files: readonly string[]): Environment[] {
  const candidates = files.filter((file) => !NEVER_WITHIN.test(file));
  const inFolders = inInventoryFolders(root, candidates);
  const all = withConfigured(root, inFolders.length > 0 ? inFolders : looseFiles(root, candidates));
  const lasts = all.map((sources) => wordsOf(sources).at(-1));
  const areUnique = new Set(lasts).size === lasts.length;
  const names = all.map((sources, index) => (areUnique ? lasts[index] : wordsOf(sources).join("-")) || "main");
  return all.map((sources, index) => {
    const twins = names.slice(0, index).filter((name) => name === names[index]).length;
    return { name: `${names[index]}${twins > 0 ? `-${twins + 1}` : ""}`, sources };
  });
}
