import { existsSync, readFileSync, realpathSync, statSync, utimesSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { displayPath, watchReads } from "../../core/files.ts";
import { type Checkout, inCopy } from "./checkout.ts";

/** Ansible's settings that name files of the project, which CI often gives as absolute paths. */
const PATH_VARIABLES = ["ANSIBLE_CONFIG", "ANSIBLE_INVENTORY"];

/** The baseline took an input from the working tree, so a comparison would prove nothing. */
export class StrayReadError extends SpecwaveError {}

const isInside = (folder: string, path: string): boolean => `${path}${sep}`.startsWith(`${folder}${sep}`);

/** A path of the working tree as the baseline should see it. Any other stays as it is. */
export function mirrored(checkout: Checkout, path: string): string {
  if (!isAbsolute(path) || !isInside(checkout.top, path)) return path;
  const copy = inCopy(checkout, path);
  return existsSync(copy) ? copy : path;
}

function tryRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

function isStray(checkout: Checkout, path: string, bytes: Buffer): boolean {
  if (isInside(checkout.folder, path) || !isInside(checkout.top, path)) return false;
  const copy = inCopy(checkout, path);
  return !existsSync(copy) || !readFileSync(copy).equals(bytes);
}

/** `ansible_managed` may print a template's time, which a checkout would make differ. */
function keepTime({ top, folder }: Checkout, path: string, bytes: Buffer): void {
  if (!isInside(folder, path) || /\.ya?ml$/.test(path)) return;
  const own = join(top, relative(folder, path));
  const stats = statSync(own, { throwIfNoEntry: false });
  if (stats?.isFile() && readFileSync(own).equals(bytes)) utimesSync(path, stats.atime, stats.mtime);
}

/**
 * Runs `work` from inside the copy, so that a script's relative paths find the baseline's files.
 * `shared` holds the files of the working tree that both sides are meant to read.
 */
export async function inBaseline<T>(
  checkout: Checkout,
  shared: ReadonlySet<string>,
  work: () => Promise<T>,
): Promise<T> {
  const cwd = process.cwd();
  const variables = PATH_VARIABLES.flatMap((name) => (process.env[name] ? [[name, process.env[name]] as const] : []));
  const strays = new Set<string>();
  const stopWatching = watchReads((path, bytes) => {
    const real = tryRealPath(path) ?? path;
    keepTime(checkout, real, bytes);
    if (!shared.has(path) && isStray(checkout, real, bytes)) strays.add(displayPath(checkout.top, real));
  });
  process.chdir(mirrored(checkout, cwd));
  for (const [name, value] of variables)
    process.env[name] = value
      .split(",")
      .map((path) => mirrored(checkout, path))
      .join(",");
  const result = await work().finally(() => {
    stopWatching();
    process.chdir(cwd);
    Object.assign(process.env, Object.fromEntries(variables));
  });
  if (strays.size === 0) return result;
  throw new StrayReadError({
    message: `the baseline reads ${[...strays].join(", ")} from the working tree, where it has changed`,
    hint: "name it by a path relative to the project, not by an absolute path or link",
  });
}
