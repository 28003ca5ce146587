import { readdirSync } from "node:fs";
import { extname, join, sep } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { causeOf, displayPath } from "../../core/files.ts";
import { compareText } from "../../jinja/values/text.ts";
import type { AnsibleConfig } from "../config.ts";
import { tryStat } from "../glob.ts";

/** A folder's names in Ansible's order. */
export function listFolder(root: string, path: string): string[] {
  try {
    return readdirSync(path).sort(compareText);
  } catch (error) {
    throw new SpecwaveError(`cannot read ${displayPath(root, path)}: ${causeOf(error)}`);
  }
}

export function yamlExtensions(config: AnsibleConfig): string[] {
  return config.getList("defaults", "yaml_valid_extensions", "ANSIBLE_YAML_FILENAME_EXT") ?? [".yml", ".yaml", ".json"];
}

/** A `group_vars` or `host_vars` folder. It is listed once, however many names are looked up. */
export class VarsFolder {
  private readonly names: ReadonlySet<string>;
  private readonly extensions: readonly string[];

  constructor(
    private readonly path: string,
    private readonly config: AnsibleConfig,
  ) {
    this.names = new Set(tryStat(path)?.isDirectory() ? listFolder(config.root, path) : []);
    this.extensions = ["", ...yamlExtensions(config)];
  }

  /** The files for a group or a host. Of `web`, `web.yml`, `web.yaml` and `web.json`, only the first found counts. */
  filesOf(name: string): string[] {
    const nested = name.indexOf("/") > 0;
    if (!nested && this.names.size === 0) return [];
    for (const extension of this.extensions) {
      if (!nested && !this.names.has(name + extension)) continue;
      const path = nested ? join(this.path, name + extension) : this.path + sep + name + extension;
      const stats = tryStat(path);
      if (stats) return stats.isDirectory() ? this.filesIn(path) : [path];
    }
    return [];
  }

  /** The files of variables in a folder, and in those beneath it. */
  filesIn(folder: string): string[] {
    return listFolder(this.config.root, folder).flatMap((name) => {
      if (name.startsWith(".") || name.endsWith("~")) return [];
      const path = join(folder, name);
      const stats = tryStat(path);
      if (stats?.isDirectory()) return extname(name) === "" ? this.filesIn(path) : [];
      return stats?.isFile() && this.extensions.includes(extname(name)) ? [path] : [];
    });
  }
}
