import { spawnSync } from "node:child_process";
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { baseName, dirName, joinPath } from "../../ansible/filters/paths.ts";
import { tryStat } from "../../ansible/glob.ts";
import type { Lookup } from "../../ansible/lookup.ts";
import { tryFindFile } from "../../ansible/lookups/search.ts";
import { textTerms } from "../../ansible/lookups/terms.ts";
import { fromPlain } from "../../core/data.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { octal } from "../module/file-stat.ts";

/** A folder's own entries come before those of the folders in it. A link is not followed. */
function pathsUnder(root: string, folder: string): string[] {
  const entries = readdirSync(join(root, folder), { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  const named = (isFolder: boolean): string[] =>
    entries.filter((entry) => entry.isDirectory() === isFolder).map(({ name }) => join(folder, name));
  return [...named(true), ...named(false), ...named(true).flatMap((inner) => pathsUnder(root, inner))];
}

/** Everything beneath some folders. Of two entries with one path, the first counts. */
export const filetree: Lookup = (context, terms) => {
  const names = new Map<string, string | number>();
  function nameOf(database: string, id: number): string | number {
    const known = names.get(database + id);
    const name =
      known ??
      (spawnSync("getent", [database, String(id)])
        .stdout?.toString()
        .split(":")[0] ||
        id);
    names.set(database + id, name);
    return name;
  }
  const found = new Map<string, object>();
  for (const term of textTerms(terms)) {
    const parent = tryFindFile(context, "files", dirName(term) || baseName(term));
    const root = parent !== undefined && (dirName(term) ? joinPath(parent, baseName(term)) : parent);
    if (!root || !tryStat(root)?.isDirectory()) continue;
    for (const path of pathsUnder(root, "").filter((each) => !found.has(each))) {
      const stat = lstatSync(join(root, path));
      const { uid, gid, size } = stat;
      const state = stat.isSymbolicLink() ? "link" : stat.isDirectory() ? "directory" : "file";
      const src = state === "link" ? readlinkSync(join(root, path)) : state === "file" ? join(root, path) : undefined;
      found.set(path, {
        ...{ root, path, state, src, uid, gid, owner: nameOf("passwd", uid), group: nameOf("group", gid) },
        ...{ mode: octal(stat.mode & 0o7777), size, mtime: stat.mtimeMs / 1000, ctime: stat.ctimeMs / 1000 },
      });
    }
  }
  return [...found.values()].map((entry) => fromData(fromPlain(entry)));
};
