import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, join, relative, sep } from "node:path";
import { toJson } from "../../ansible/dump.ts";
import { sha256 } from "../../core/hash.ts";
import { plainText } from "../../core/secret.ts";
import type { PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import type { Difference } from "./compare.ts";

// A role is not run, so what it would do cannot be compared. What it is made from is: whatever it might read counts.

/** A digest for each file or variable, by its name. */
type Digests = ReadonlyMap<string, string>;

interface RoleFiles {
  readonly digests: Digests;
  /** All that could name another role, a file or a variable. */
  readonly words: ReadonlySet<string>;
}

/** In the project's root, what every playbook there uses. */
const ALWAYS_USED = /^(ansible\.cfg|requirements\.ya?ml|library|module_utils|\w+_plugins)$/;
/** In the project's root, where Ansible also looks for a file that a role names. */
const SEARCHED = ["files", "templates", "vars", "tasks"];

const tryStat = (path: string): ReturnType<typeof statSync> => statSync(path, { throwIfNoEntry: false });
const namesIn = (folder: string): string[] => (tryStat(folder)?.isDirectory() ? readdirSync(folder).sort() : []);
const wordsOf = (text: string): string[] => [...(text.match(/\w+/g) ?? []), ...(text.match(/[\w.-]+/g) ?? [])];

/** Links are followed, but not back into a folder `above`. */
function filesUnder(path: string, above: readonly string[] = []): string[] {
  const stats = tryStat(path);
  if (!stats?.isDirectory()) return stats?.isFile() ? [path] : [];
  const real = realpathSync(path);
  if (above.includes(real)) return [];
  const names = namesIn(path).filter((name) => name !== ".git" && name !== "__pycache__");
  return names.flatMap((name) => filesUnder(join(path, name), [...above, real]));
}

function searchPath({ ansibleConfig: config }: ServiceCatalog, key: string, variable: string): string[] {
  const paths = config.get("defaults", key, variable)?.split(delimiter) ?? [];
  return paths.map((path) => config.resolvePath(path));
}

/** Where a role may lie. One of a collection may use all the rest of it. */
function foldersOf(catalog: ServiceCatalog, shelves: readonly string[], role: string): string[] {
  const [, namespace, collection] = /^(\w+)\.(\w+)\.\w+$/.exec(role) ?? [];
  const collections = [
    join(catalog.root, "collections"),
    ...searchPath(catalog, "collections_path", "ANSIBLE_COLLECTIONS_PATH"),
  ];
  const inCollections =
    namespace && collection ? collections.map((path) => join(path, "ansible_collections", namespace, collection)) : [];
  return [...shelves.map((shelf) => join(shelf, role)), ...inCollections];
}

function readRoles(catalog: ServiceCatalog, roles: readonly string[]): RoleFiles {
  const { root } = catalog;
  const shelves = [join(root, "roles"), ...searchPath(catalog, "roles_path", "ANSIBLE_ROLES_PATH")];
  const others = [
    ...shelves.flatMap((shelf) => namesIn(shelf).map((name) => join(shelf, name))),
    ...SEARCHED.flatMap((name) => filesUnder(join(root, name))),
  ];
  const byName = new Map<string, string[]>();
  for (const path of others) byName.set(basename(path), [...(byName.get(basename(path)) ?? []), path]);

  const digests = new Map<string, string>();
  const words = new Set<string>();
  const read = (path: string): string => {
    const bytes = readFileSync(path);
    const name = path.startsWith(`${root}${sep}`) ? relative(root, path) : path;
    digests.set(name, sha256(bytes));
    return bytes.toString();
  };
  const shared = namesIn(root).filter((name) => ALWAYS_USED.test(name));
  for (const path of [...shared, "roles/requirements.yml"].flatMap((name) => filesUnder(join(root, name)))) read(path);
  // The set grows while it is walked, by what the files read so far name.
  const named = new Set(roles.flatMap((role) => foldersOf(catalog, [...shelves, root], role)));
  for (const path of named) {
    for (const word of filesUnder(path).flatMap((file) => wordsOf(read(file)))) {
      if (words.has(word)) continue;
      words.add(word);
      for (const other of [...(byName.get(word) ?? []), ...foldersOf(catalog, [], word)]) named.add(other);
    }
  }
  return { digests, words };
}

const known = new WeakMap<ServiceCatalog, Map<string, RoleFiles>>();

function roleFiles(catalog: ServiceCatalog, roles: readonly string[]): RoleFiles {
  const byRoles = known.get(catalog) ?? new Map<string, RoleFiles>();
  const files = byRoles.get(roles.join()) ?? readRoles(catalog, roles);
  known.set(catalog, byRoles.set(roles.join(), files));
  return files;
}

/** The host's variables that the roles name, and those that these name in turn, as written. */
function variablesOf({ inventory }: ServiceCatalog, host: string, { words }: RoleFiles): Digests {
  const variables = inventory.variables(host);
  const digests = new Map<string, string>();
  const names = new Set([...variables.keys()].map(String).filter((name) => words.has(name)));
  for (const name of names) {
    const written = toJson(variables.get(name) ?? null);
    digests.set(name, sha256(written));
    for (const word of wordsOf(written)) if (variables.has(word)) names.add(word);
  }
  return digests;
}

/** Only names are shown, since nothing says which of a role's values are secret. */
function compareDigests(part: string, before: Digests, after: Digests, host?: string): Difference[] {
  const changed = [...new Set([...after.keys(), ...before.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
  return changed.map((name) => {
    const lines = [plainText(`${name}\n`)];
    return { part, host, removed: before.has(name) ? lines : [], added: after.has(name) ? lines : [] };
  });
}

export interface ServiceOnSide {
  readonly catalog: ServiceCatalog;
  readonly service: PlannedService;
}

/** The edits to the roles that a service has on both sides, and to the variables that they name. */
export function compareRoles(base: ServiceOnSide, tree: ServiceOnSide): Difference[] {
  const roles = tree.service.roles?.names.filter((role) => base.service.roles?.names.includes(role)) ?? [];
  if (roles.length === 0) return [];
  const [before, after] = [roleFiles(base.catalog, roles), roleFiles(tree.catalog, roles)];
  const hosts = tree.service.hosts
    .filter(isMember)
    .filter(({ name }) => base.service.hosts.some((old) => old.name === name));
  // Both sides are asked for the same names, so a variable that only an edited file names does not pass for a new one.
  return [
    ...compareDigests("files of its roles", before.digests, after.digests),
    ...hosts.flatMap(({ name }) =>
      compareDigests(
        "variables of its roles",
        variablesOf(base.catalog, name, after),
        variablesOf(tree.catalog, name, after),
        name,
      ),
    ),
  ];
}
