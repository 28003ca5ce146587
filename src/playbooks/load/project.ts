import { join } from "node:path";
import type { AnsibleConfig } from "../../ansible/config.ts";
import { combineVariables, readSource, readVariables } from "../../ansible/data-file.ts";
import { tryStat } from "../../ansible/glob.ts";
import { VarsFolder } from "../../ansible/inventory/folders.ts";
import { searchPathOf } from "../../ansible/search-paths.ts";
import type { Keyring } from "../../ansible/vault/keyring.ts";
import type { DataMap } from "../../core/data.ts";
import { type Origin, problemsOf } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { parseYaml } from "../../core/yaml/load.ts";
import { Unplayable, type Written } from "./model.ts";
import { ModuleFinder } from "./module-finder.ts";

const EXTENSIONS = [".yml", ".yaml", ".json", ""];

/** The files that playbooks are made of, and where ansible.cfg says to look for them. */
export class Project {
  readonly rolesPath: readonly string[];
  readonly hasPrivateRoleVars: boolean;
  readonly mergesMaps: boolean;
  readonly modules: ModuleFinder;
  readonly #collectionsPath: readonly string[];

  constructor(
    readonly config: AnsibleConfig,
    readonly keyring: Keyring,
  ) {
    this.rolesPath = searchPathOf(config, "roles");
    this.#collectionsPath = searchPathOf(config, "collections");
    this.hasPrivateRoleVars = config.getBoolean("defaults", "private_role_vars", "ANSIBLE_PRIVATE_ROLE_VARS") ?? false;
    this.mergesMaps = config.mergesMaps;
    this.modules = new ModuleFinder(this);
  }

  readonly label = (path: string): string => displayPath(this.config.root, path);

  findCollection(name: string, playbookDir: string): string | undefined {
    return [join(playbookDir, "collections"), ...this.#collectionsPath]
      .map((shelf) => join(shelf.replace(/\/ansible_collections$/, ""), "ansible_collections", ...name.split(".")))
      .find((path) => tryStat(path)?.isDirectory());
  }

  /** A file whose extension may be left out. Variables may also be a folder of files. */
  findYaml(stem: string, mayBeFolder: boolean): string[] {
    const file = EXTENSIONS.map((extension) => stem + extension).find((path) => tryStat(path)?.isFile());
    if (file !== undefined) return [file];
    return mayBeFolder && tryStat(stem) ? new VarsFolder(stem, this.config).filesIn(stem) : [];
  }

  readYaml(path: string, at?: Origin): { written: Written; encrypted: boolean } {
    const { file, text, encrypted } = readSource(this.config.root, path, { keyring: this.keyring, at });
    try {
      return { written: { data: parseYaml(text, { file }), at: { file, line: 1 } }, encrypted };
    } catch (error) {
      throw new Unplayable(problemsOf(error));
    }
  }

  readVariables(path: string, at?: Origin): DataMap {
    return readVariables(this.config.root, path, { keyring: this.keyring, at });
  }

  combine(layers: readonly DataMap[]): DataMap {
    return layers.length === 1 && layers[0] ? layers[0] : combineVariables(layers, this.mergesMaps);
  }
}
