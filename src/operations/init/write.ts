import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { causeOf } from "../../core/files.ts";
import { packageRoot } from "../../core/install.ts";
import type { Files } from "./scaffold.ts";

/** Even a dangling link counts: writing there would follow it. */
export function isTaken(root: string, path: string): boolean {
  try {
    return lstatSync(join(root, path)) !== undefined;
  } catch {
    return false;
  }
}

/** The package may be installed in a folder above, as in a workspace. */
export function installedAt(root: string): string | undefined {
  for (let folder = root; ; folder = dirname(folder)) {
    const path = join(folder, "node_modules", "specwave");
    if (existsSync(path)) return path;
    if (folder === dirname(folder)) return undefined;
  }
}

/** What Pulumi's program needs, as links to the running specwave and its own packages. */
export function packageLinks(): Files {
  const { resolve } = createRequire(import.meta.url);
  const packages = ["@pulumi/pulumi", "tsx"].map((name) => [
    `node_modules/${name}`,
    dirname(resolve(`${name}/package.json`)),
  ]);
  return {
    "node_modules/specwave": packageRoot(),
    "node_modules/.bin/specwave": join(packageRoot(), "bin", "specwave.js"),
    ...Object.fromEntries(packages),
  };
}

/** Creates all of them or none, and never replaces anything. */
export function createAll(root: string, files: Files, links: Files): void {
  const created: string[] = [];
  const create = (path: string, make: (target: string) => void): void => {
    const target = join(root, path);
    try {
      const folder = mkdirSync(dirname(target), { recursive: true });
      if (folder) created.push(folder);
      make(target);
      created.push(target);
    } catch (error) {
      for (const each of created.toReversed()) rmSync(each, { recursive: true, force: true });
      throw new SpecwaveError({ message: `cannot write ${path}: ${causeOf(error)}`, notes: ["nothing was changed"] });
    }
  };
  for (const [path, text] of Object.entries(files))
    create(path, (target) => writeFileSync(target, text, { flag: "wx" }));
  for (const [path, to] of Object.entries(links)) create(path, (target) => symlinkSync(to, target));
}
