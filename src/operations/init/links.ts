import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";

/** Leaves out what a link to a folder only shows a second time. A link that leads out of the repository still counts. */
export function withoutAliases(root: string, files: readonly string[]): string[] {
  const realRoot = realpathSync(root);
  const all = new Set(files);
  return files.filter((file) => {
    const real = relative(realRoot, join(realpathSync.native(join(root, dirname(file))), basename(file)));
    return real === file || !all.has(real);
  });
}
