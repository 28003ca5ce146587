// What a playbook or a role may read. It is not run to find out: a file or a variable counts if its name is written in
// a file that counts, or in a variable that does.
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { freeze } from "../../ansible/frozen.ts";
import { tryStat, wildcardToRegex } from "../../ansible/glob.ts";
import { VarsRoot } from "../../ansible/inventory/precedence.ts";
import { searchPathOf } from "../../ansible/search-paths.ts";
import { type Data, type DataMap, tryOpenMap } from "../../core/data.ts";
import { readBytes } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { type MarkedText, plainText, secretText } from "../../core/secret.ts";
import type { PlayInputs } from "../../model/play.ts";
import type { ServiceCatalog } from "./catalog.ts";
import type { Spec } from "./spec.ts";

export interface PlaySubject {
  readonly roles?: readonly string[];
  /** An absolute path. */
  readonly playbook?: string;
  readonly spec?: Spec;
  readonly vars?: DataMap;
  readonly hosts: readonly string[];
}

/** Beside a playbook, where Ansible also looks for a file that a task names. */
const SEARCHED = ["files", "templates", "vars", "tasks", "handlers"];
/** At the top of a role, what no run reads. */
const UNREAD = /^(\..*|readme.*|licen[cs]e.*|changelog.*|.*\.md|molecule|tests?|docs)$/i;
/** Only the parts of these that are named count, as most edits to them concern other roles. */
const PARTED = /^(service|ports|groups)\.([\w-]+|\*)/;

const isFolder = (path: string): boolean => tryStat(path)?.isDirectory() ?? false;
const namesIn = (folder: string): string[] => (isFolder(folder) ? readdirSync(folder).sort() : []);
const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));

/** Links are followed, but not back into a folder `above`. */
function pathsUnder(path: string, above: readonly string[] = []): string[] {
  if (!isFolder(path)) return tryStat(path)?.isFile() ? [path] : [];
  const real = realpathSync(path);
  if (above.includes(real)) return [];
  const inside = pathsIn(path).filter((each) => !/\/(\.git|__pycache__|node_modules)$/.test(each));
  return [path, ...inside.flatMap((each) => pathsUnder(each, [...above, real]))];
}

/** Names, paths, and each path with a template in it as a wildcard. */
function wordsOf(written: string): string[] {
  if (written.includes("\0")) return [];
  const text = written
    .replace(/^\s*#.*$/gm, (comment) => (comment.includes("{") ? comment : ""))
    .replace(/\[\\?["']([\w-]+)\\?["']\]/g, ".$1");
  const tags = text.match(/\{[{%].*?[}%]\}/gs) ?? [];
  const wholes = tags
    .flatMap((tag) => tag.match(/(?<![\w.'"])(service|ports|groups)\b(?!\.(?!get\b|items\b|keys\b|values\b))/g) ?? [])
    .map((name) => `${name}.*`);
  const wildcards = text.replace(/\{\{.*?\}\}/g, "*").match(/(?<![\w.*-])[\w.*-]*\*[\w*-]*\.\w+(\.\w+)*/g) ?? [];
  return [
    ...(text.match(/\w+/g) ?? []),
    ...(text.match(/[\w.-]+/g) ?? []),
    ...(text.match(/[\w.-]*(\/[\w.-]+)+/g) ?? []),
    ...wholes,
    ...wildcards,
  ];
}

export class PlayReads {
  /** The SHA-256 of each file, by its name. */
  readonly files = new Map<string, string>();
  readonly words = new Set<string>();
  readonly #folder: string;
  readonly #layers = new Map<string, readonly DataMap[]>();
  readonly #frozen = new Map<Data, MarkedText>();
  readonly #roles: string[] = [];

  constructor(
    private readonly catalog: ServiceCatalog,
    private readonly subject: PlaySubject,
  ) {
    const { root, ansibleConfig, keyring } = catalog;
    const { playbook, spec, vars = new Map(), hosts } = subject;
    this.#folder = playbook ? dirname(playbook) : root;
    const beside =
      this.#folder === root
        ? undefined
        : catalog.inventory.withPlaybookRoot(new VarsRoot(this.#folder, "playbook", ansibleConfig, keyring));
    for (const host of hosts)
      this.#layers.set(host, [...(beside?.layers(host) ?? []), ...catalog.layersOf(spec, host), vars]);
    this.#walk();
  }

  /** The digests of one host's variables that `words` name, as they are written. */
  variablesOf(host: string, words: Iterable<string> = this.words): Map<string, string> {
    const digests = new Map<string, string>();
    for (const word of words) {
      const [name = word, whole = word, part] = PARTED.exec(word) ?? [];
      if (part === undefined && /^(service|ports|groups)$/.test(word)) continue;
      const values = this.#valuesOf(this.#layers.get(host) ?? [], whole, part);
      if (values.length > 0)
        digests.set(name.replace(".*", ""), sha256(values.map((value) => this.#freeze(value).text).join()));
    }
    return digests;
  }

  inputs(): PlayInputs {
    const defined = new Set([...new Set([...this.#layers.values()].flat())].flatMap((layer) => [...layer.keys()]));
    const words = [...this.words].filter((word) => defined.has(word) || PARTED.test(word)).sort();
    const text = JSON.stringify(
      Object.fromEntries(this.subject.hosts.map((host) => [host, Object.fromEntries(this.variablesOf(host, words))])),
    );
    const isSecret = [...this.#frozen.values()].some(({ secrets }) => secrets.length > 0);
    return { files: Object.fromEntries([...this.files].sort()), variables: (isSecret ? secretText : plainText)(text) };
  }

  /** Those inside a role, and those of the project whose filters, tests or lookup are named. */
  pythonPlugins(): string[] {
    const { root, settings } = this.catalog;
    const pluginsOf = (home: string): string[] =>
      pathsIn(home)
        .filter((path) => /\/(filter|test|lookup|vars)_plugins$/.test(path))
        .flatMap(pathsIn)
        .filter((path) => path.endsWith(".py"));
    const isNamed = (path: string): boolean => {
      const kind = basename(dirname(path));
      const own =
        { lookup_plugins: settings.lookups, test_plugins: settings.tests }[kind] ??
        (kind === "filter_plugins" && settings.filters);
      // Only a file of the stack's own reaches a role, and so stands in for the Python.
      if (typeof own === "string") return false;
      if (kind === "lookup_plugins") return this.words.has(basename(path, ".py"));
      const exported = readFileSync(path, "utf8").split(/def (?:filters|tests)\b/)[1] ?? "";
      return [...exported.matchAll(/["'](\w+)["']\s*:/g)].some(([, name = ""]) => this.words.has(name));
    };
    return [...this.#roles.flatMap(pluginsOf), ...pluginsOf(root).filter(isNamed)].map((path) => this.#nameOf(path));
  }

  #freeze(data: Data): MarkedText {
    const frozen = this.#frozen.get(data) ?? freeze(data);
    this.#frozen.set(data, frozen);
    return frozen;
  }

  /** With `hash_behaviour = merge`, every layer counts. */
  #valuesOf(layers: readonly DataMap[], name: string, part: string | undefined): Data[] {
    const { inventory, ansibleConfig } = this.catalog;
    const found =
      name === "groups"
        ? [inventory.groups as DataMap]
        : layers.filter((layer) => layer.has(name)).map((layer) => layer.get(name) ?? null);
    const values = found.length > 1 && !ansibleConfig.mergesMaps ? found.slice(-1) : found;
    return part === undefined || part === "*"
      ? values
      : values.flatMap((value) => [tryOpenMap(value)?.get(part)].filter((each) => each !== undefined));
  }

  /** Where the checkout lies is no change, so a file outside it goes by the end of its path. */
  #nameOf(path: string): string {
    const { root } = this.catalog;
    const role = this.#roles.find((each) => path.startsWith(each + sep));
    return path.startsWith(root + sep) || !role ? relative(root, path) : `…/${relative(dirname(role), path)}`;
  }

  #rolesNamed(word: string, shelves: ReadonlySet<string>): string[] {
    const [, namespace, collection, role] = /^(\w+)\.(\w+)\.(\w+)$/.exec(word) ?? [];
    const homes = role
      ? [join(this.#folder, "collections"), ...searchPathOf(this.catalog.ansibleConfig, "collections")]
      : [];
    const inCollections = homes.map((home) =>
      join(home, "ansible_collections", namespace ?? "", collection ?? "", "roles", role ?? ""),
    );
    return [...[...shelves].map((shelf) => join(shelf, word)), ...inCollections].filter((path) =>
      ["tasks", "meta", "defaults", "vars", "handlers"].some((part) => isFolder(join(path, part))),
    );
  }

  #walk(): void {
    const { catalog, subject, words } = this;
    const { root } = catalog;
    const shelves = new Set(searchPathOf(catalog.ansibleConfig, "roles").filter(isFolder));
    const roleNames = new Set([...shelves].flatMap(namesIn));
    const layers = [...new Set([...this.#layers.values()].flat())];
    const folders = new Set<string>();
    const loose: string[] = [];
    const due = new Set<string>();

    const addShelf = (shelf: string): void => {
      shelves.add(shelf);
      for (const name of namesIn(shelf)) roleNames.add(name);
    };
    const addRole = (path: string): void => {
      if (this.#roles.includes(path)) return;
      this.#roles.push(path);
      if (dirname(path) !== this.#folder) addShelf(dirname(path));
      for (const each of pathsIn(path)) if (!UNREAD.test(basename(each))) due.add(each);
    };
    const addFolder = (folder: string): void => {
      if (folders.has(folder)) return;
      folders.add(folder);
      addShelf(join(folder, "roles"));
      loose.push(...SEARCHED.flatMap((name) => pathsUnder(join(folder, name)).slice(1)));
    };
    const follow = (word: string, from: string): void => {
      if (word.includes("*")) {
        const wildcard = wildcardToRegex(word);
        if (!PARTED.test(word)) for (const path of loose) if (wildcard.test(basename(path))) due.add(path);
        return;
      }
      for (const path of loose) if (path.endsWith(sep + word)) due.add(path);
      if (roleNames.has(word.split("/")[0] ?? "") || /^\w+\.\w+\.\w+$/.test(word))
        this.#rolesNamed(word, shelves).forEach(addRole);
      for (const folder of folders) {
        const modules = [".ts", ".js", ".mjs", ".py"].map((extension) => join(folder, "library", word + extension));
        if (/^\w+$/.test(word) && isFolder(join(folder, "library")) && modules.some((path) => tryStat(path)))
          due.add(join(folder, "library"));
      }
      // A path needs an ending, or any word would name a folder of the project.
      const paths = /\.\w+$/.test(word) ? [...new Set([from, ...folders])].map((folder) => join(folder, word)) : [];
      for (const path of paths.filter((each) => each.startsWith(root + sep) && tryStat(each)?.isFile())) {
        due.add(path);
        if (subject.playbook && /\.ya?ml$/.test(path) && /^- +hosts:|^ +hosts:/m.test(readFileSync(path, "utf8")))
          addFolder(dirname(path));
      }
    };
    const note = (text: string, from: string): void => {
      for (const word of wordsOf(text)) {
        if (words.has(word)) continue;
        words.add(word);
        follow(word, from);
        const [, name = word, part] = PARTED.exec(word) ?? [];
        if (part === undefined && /^(service|ports|groups)$/.test(word)) continue;
        const values = new Set(layers.flatMap((layer) => (layer.has(name) ? this.#valuesOf([layer], name, part) : [])));
        for (const value of values) note(this.#freeze(value).text, from);
      }
    };

    addFolder(this.#folder);
    if (subject.playbook) due.add(subject.playbook);
    for (const role of subject.roles ?? []) this.#rolesNamed(role, new Set([...shelves, root])).forEach(addRole);
    // The set grows while it is walked, by what the files read so far name.
    for (const start of due) {
      for (const path of pathsUnder(start).filter((each) => !isFolder(each) && !this.files.has(this.#nameOf(each)))) {
        // A saved plan keeps the hash of each file of the project that was read.
        const bytes = path.startsWith(root + sep) ? readBytes(path) : readFileSync(path);
        this.files.set(this.#nameOf(path), sha256(bytes));
        note(bytes.toString(), dirname(path));
      }
    }
  }
}
