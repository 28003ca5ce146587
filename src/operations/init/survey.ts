import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join, normalize } from "node:path";
import { globSync } from "tinyglobby";
import { loadConfig } from "../../ansible/config.ts";
import { displayPath, isFolder } from "../../core/files.ts";
import { parseYaml } from "../../core/yaml/load.ts";
import { MANIFESTS } from "../../plan/target.ts";

/** One environment of an Ansible repository. */
export interface FoundInventory {
  readonly name: string;
  readonly sources: readonly string[];
  readonly vars: readonly string[];
}

/** What a repository already holds. Paths are relative to it. */
export interface Survey {
  readonly inventories: readonly FoundInventory[];
  /** Globs, or files where a glob would take in too much. */
  readonly specs: readonly string[];
  readonly templates: Readonly<Record<string, string>>;
  readonly manifest?: string;
}

const INVENTORY_FOLDERS = ["inventories", "inventory", "environments", "envs"];
const INVENTORY_FILES = "{hosts,inventory,production,staging,prod,stg,dev,development,testing}{,.ini,.yml,.yaml}";
const NOT_INVENTORY = /^(group_vars|host_vars|README.*|.*\.(md|cfg|orig|retry|txt))$/;
const NOT_SPECS = ["**/{node_modules,roles,collections,charts,group_vars,host_vars,vars,defaults,values,.*}/**"];

const stem = (path: string): string => basename(path, extname(path));

function find(root: string, patterns: string | readonly string[], onlyFiles = true): string[] {
  const paths = globSync(patterns, { cwd: root, onlyFiles, expandDirectories: false });
  return paths.map((path) => path.replace(/\/$/, "")).sort();
}

/** A playbook can be called production.yml too, but it is a list. */
function isInventoryFile(path: string): boolean {
  return !/\.ya?ml$/.test(path) || !/^- /m.test(readFileSync(path, "utf8"));
}

/** A folder holds an environment in each subfolder or file, or is one inventory itself. */
function environmentsIn(root: string, folder: string): string[] {
  const entries = find(root, `${folder}/*`, false).filter((path) => !NOT_INVENTORY.test(basename(path)));
  const folders = entries.filter((path) => isFolder(join(root, path)));
  if (folders.length > 0) return folders;
  const named = find(root, `${folder}/${INVENTORY_FILES}`).filter((path) => !/^(hosts|inventory)$/.test(stem(path)));
  return named.length > 0 && named.length === entries.length ? named : entries.length > 0 ? [folder] : [];
}

function inventorySources(root: string): string[][] {
  const inFolders = INVENTORY_FOLDERS.flatMap((folder) => environmentsIn(root, folder));
  const found =
    inFolders.length > 0 ? inFolders : find(root, INVENTORY_FILES).filter((file) => isInventoryFile(join(root, file)));
  const configured = existsSync(join(root, "ansible.cfg"))
    ? (loadConfig(root, {}).getList("defaults", "inventory") ?? [])
    : [];
  const sources = configured.map((path) => displayPath(root, path)).filter((path) => existsSync(join(root, path)));
  const covers = (outer: string, inner: string): boolean => `${inner}/`.startsWith(`${outer}/`);
  const isNew = sources.some((source) => !found.some((path) => covers(path, source) || covers(source, path)));
  return [...found.map((path) => [path]), ...(isNew ? [sources] : [])];
}

function findInventories(root: string): FoundInventory[] {
  const all = inventorySources(root).map((sources) => {
    const name = stem(sources[0] ?? "").replace(/[^\w.-]/g, "-");
    return { sources, name: ["hosts", ...INVENTORY_FOLDERS].includes(name) ? "main" : name };
  });
  const isOverlay = (file: string): boolean => all.some(({ name }) => name === stem(file));
  const shared = find(root, "vars/*.{yml,yaml}").filter((file) => !isOverlay(file));
  return all
    .filter(({ name }, index) => all.findIndex((other) => other.name === name) === index)
    .map((each) => ({ ...each, vars: [...shared, ...find(root, `vars/${each.name}{,/*}.{yml,yaml}`)] }));
}

/** The fragments that a file imports, or `undefined` if it is not a spec. */
function tryImportsOf(root: string, file: string): string[] | undefined {
  const text = readFileSync(join(root, file), "utf8");
  if (!/^\uFEFF?service:/m.test(text)) return undefined;
  try {
    const data = parseYaml(text, { file, strict: true });
    const service = data instanceof Map ? data.get("service") : undefined;
    if (!(data instanceof Map && service instanceof Map)) return undefined;
    // Chart values often have a `service:` too, among other keys.
    if ([...data.keys()].some((key) => key !== "service" && !String(key).startsWith("x-"))) return undefined;
    return [service.get("spec_import") ?? []].flat().map((path) => normalize(join(dirname(file), String(path))));
  } catch {
    // A broken spec is still a spec: the first build says what is wrong with it.
    return [];
  }
}

function findSpecs(root: string): string[] {
  const files = globSync("**/*.{yml,yaml}", { cwd: root, ignore: NOT_SPECS, deep: 4 }).sort();
  const imports = new Map(files.map((file) => [file, tryImportsOf(root, file)]));
  const fragments = new Set([...imports.values()].flatMap((each) => each ?? []));
  const specs = files.filter((file) => imports.get(file) && !fragments.has(file) && !/(^|\/)fragments\//.test(file));
  const globOf = (file: string): string => join(dirname(file), `*${extname(file)}`);
  const isWhole = (glob: string): boolean => files.every((file) => globOf(file) !== glob || specs.includes(file));
  return [...new Set(specs.map((file) => (isWhole(globOf(file)) ? globOf(file) : file)))];
}

export function survey(root: string): Survey {
  const templates = ["environment", "secrets", "unit"].map((kind) => [kind, `templates/${kind}.j2`] as const);
  return {
    inventories: findInventories(root),
    specs: findSpecs(root),
    templates: Object.fromEntries(templates.filter(([, path]) => existsSync(join(root, path)))),
    manifest: MANIFESTS.find((name) => existsSync(join(root, name))),
  };
}
