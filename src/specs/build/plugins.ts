import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Engine } from "../../ansible/engine.ts";
import { type DataMap, isPlainObject, originAt } from "../../core/data.ts";
import { messageOf, type Origin, SpecwaveError } from "../../core/errors.ts";
import { readBytes } from "../../core/files.ts";
import type { Plugin } from "../../model/fields.ts";
import type { Settings } from "./settings.ts";

export type ModuleImporter = (path: string) => Promise<Record<string, unknown>>;

interface PluginSources {
  readonly root: string;
  readonly config: DataMap;
  readonly settings: Settings;
  readonly importModule?: ModuleImporter;
}

const REGISTER = { filters: "registerFilter", tests: "registerTest", lookups: "registerLookup" } as const;

const importNatively: ModuleImporter = (path) => import(pathToFileURL(path).href);

/** The functions that a module exports by name, or in its default export. */
async function importPlugins(
  sources: PluginSources,
  file: string,
  at: Origin | undefined,
): Promise<Record<string, Plugin>> {
  const path = resolve(sources.root, file);
  // A saved plan keeps the hash of each file that was read.
  readBytes(path, { label: file, at });
  const { default: main, ...named } = await (sources.importModule ?? importNatively)(path).catch((error: unknown) => {
    throw error instanceof SpecwaveError
      ? error
      : new SpecwaveError({ at, message: `cannot load ${file}: ${messageOf(error)}` });
  });
  const exported = Object.entries({ ...(isPlainObject(main) ? main : {}), ...named });
  const functions = exported.filter((entry): entry is [string, Plugin] => typeof entry[1] === "function");
  if (functions.length > 0) return Object.fromEntries(functions);
  throw new SpecwaveError({
    at,
    message: `${file} exports no function by name`,
    hint: "write `export function my_filter(value) { … }`",
  });
}

/** Gives the engine the stack's own filters, tests and lookups. As in Ansible, they win over built-in ones. */
export async function registerPlugins(engine: Engine, sources: PluginSources): Promise<void> {
  for (const kind of ["filters", "tests", "lookups"] as const) {
    const given = sources.settings[kind] ?? {};
    const plugins =
      typeof given === "string" ? await importPlugins(sources, given, originAt(sources.config, [kind])?.value) : given;
    for (const [name, plugin] of Object.entries(plugins)) engine[REGISTER[kind]](name, plugin, { replace: true });
  }
}
