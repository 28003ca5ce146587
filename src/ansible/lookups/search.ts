import { resolve } from "node:path";
import { fail } from "../../jinja/errors.ts";
import { expandUser, joinPath } from "../filters/paths.ts";
import { tryStat } from "../glob.ts";
import type { LookupContext } from "../lookup.ts";

/** Looks along the search path, at each place first in `subfolder`. */
export function tryFindFile(context: LookupContext, subfolder: string, name: string): string | undefined {
  if (/^[~/]/.test(name)) return [resolve(context.baseDir, expandUser(name))].find((path) => tryStat(path));
  const subfolders = name.startsWith(`${subfolder}/`) ? [""] : [subfolder, ""];
  return [...context.searchPath, context.baseDir]
    .flatMap((folder) => subfolders.map((inner) => joinPath(folder, inner, name)))
    .find((path) => tryStat(path));
}

export function findFile(context: LookupContext, subfolder: string, name: string): string {
  const hint = `put it in ${subfolder}/, beside the template, or in the project's root`;
  const path = tryFindFile(context, subfolder, name) ?? fail(`cannot find the file '${name}'`, hint);
  // A device or a pipe might never end.
  return tryStat(path)?.isFile() ? path : fail(`'${name}' is not a regular file`);
}
