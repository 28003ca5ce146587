import { join } from "node:path";
import { tryStat } from "../../ansible/glob.ts";
import { searchPathOf } from "../../ansible/search-paths.ts";
import type { Origin } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { AnyModule } from "../module/define.ts";
import { BUILT_IN, findBuiltIn } from "../modules/index.ts";
import { isForeignModule } from "./foreign-modules.ts";
import { loadOwnModule } from "./library.ts";
import { type Action, type Context, ENGINE_ACTIONS, type Play, Unplayable } from "./model.ts";
import type { Project } from "./project.ts";
import { ancestorsOf, dependenciesOf } from "./roles.ts";

interface Place {
  readonly play: Play;
  readonly context: Context;
  readonly at: Origin;
}

const OWN_EXTENSIONS = [".ts", ".mts", ".js", ".mjs"];
const FOREIGN_EXTENSIONS = [".py", ".ps1", ".sh", ""];

/** Says what a task's module name stands for. As in Ansible, a module in `library/` wins over a built-in one. */
export class ModuleFinder {
  readonly #configured: readonly string[];
  readonly #inFolder = new Map<string, string | undefined>();
  readonly #loaded = new Map<string, AnyModule>();
  /** A role's modules stay known once it has been loaded. */
  readonly #rolesSeen = new Set<string>();

  constructor(private readonly project: Project) {
    this.#configured = searchPathOf(project.config, "modules");
  }

  resolve(written: string, place: Place): Action {
    const { at, context } = place;
    const short = written.replace(/^ansible\.(builtin|legacy)\./, "");
    const engine = ENGINE_ACTIONS.find((name) => name === short);
    if (engine) return { type: engine };
    if (written.includes("{{")) return { type: "templated" };
    const file = written.startsWith("ansible.builtin.") ? undefined : this.#findFile(short, place);
    if (file && OWN_EXTENSIONS.some((extension) => file.endsWith(extension))) {
      const module = this.#loaded.get(file) ?? loadOwnModule(file, this.project);
      this.#loaded.set(file, module);
      return { type: "module", name: short, module };
    }
    const builtIn = file && !file.includes("/ansible_collections/") ? undefined : findBuiltIn(short);
    if (
      builtIn?.name === "set_stats" &&
      this.project.config.getBoolean("defaults", "show_custom_stats", "ANSIBLE_SHOW_CUSTOM_STATS")
    ) {
      const hint = "turn it off, as specwave prints no stats after the recap";
      return { type: "lacking", problem: { at, message: "specwave lacks show_custom_stats for set_stats", hint } };
    }
    if (builtIn) return { type: "module", ...builtIn };
    if (!file && !isForeignModule(short) && (short !== written || context.collections.length === 0)) {
      throw new Unplayable({
        at,
        message: `there is no module ${written}`,
        hint: didYouMean(short, Object.keys(BUILT_IN)),
      });
    }
    const message = file
      ? `the module ${written} is not in TypeScript: ${this.project.label(file)}`
      : `specwave lacks the module ${written}`;
    return { type: "lacking", problem: { at, message, hint: `write it as library/${short.split(".").at(-1)}.ts` } };
  }

  #findFile(name: string, { play, context: { role, collections } }: Place): string | undefined {
    const roles = [...play.roles, ...(role ? [...ancestorsOf(role), role] : [])];
    for (const each of roles.flatMap((used) => [...dependenciesOf(used), used])) this.#rolesSeen.add(each.path);
    const [, collection, short = name] = /^(\w+\.\w+)\.(.+)$/.exec(name) ?? [];
    const homes = [play.folder, ...this.#rolesSeen];
    const libraries = [...homes.map((home) => join(home, "library")), ...this.#configured];
    const first = (folders: readonly string[], extensions: readonly string[]): string | undefined =>
      folders.map((folder) => this.#lookIn(folder, short, extensions)).find(Boolean);
    const inCollections = (collection ? [collection] : collections)
      .flatMap((each) => this.project.findCollection(each, play.folder) ?? [])
      .flatMap((home) => [join(home, "plugins/modules"), join(home, "plugins/action")]);
    // A module in `library/` also stands in for a collection's of the same name, so the playbook need not change.
    const foreign = collection
      ? inCollections
      : [...libraries, ...homes.map((home) => join(home, "action_plugins")), ...inCollections];
    return first([...inCollections, ...libraries], OWN_EXTENSIONS) ?? first(foreign, FOREIGN_EXTENSIONS);
  }

  #lookIn(folder: string, name: string, extensions: readonly string[]): string | undefined {
    const stem = `${folder}/${name}`;
    const key = stem + extensions[0];
    if (!this.#inFolder.has(key)) {
      const candidates = tryStat(folder) ? extensions.map((extension) => stem + extension) : [];
      this.#inFolder.set(
        key,
        candidates.find((path) => tryStat(path)?.isFile()),
      );
    }
    return this.#inFolder.get(key);
  }
}
