// A service is read for the diff, and again just before its apply. In between, other services of the run are applied.
import { hasVersion } from "../../hosts/packages.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { Deployment } from "./deployment.ts";
import { hasContent, hasPermissions, type Observation } from "./inspect.ts";

const firstLooks = new Map<string, Observation>();

export const forgetFirstLooks = (): void => firstLooks.clear();

/**
 * Services may share a file, a directory, a package or an account. One that has become as planned since the diff is given as the
 * diff saw it, so that a service does not fail because its neighbour did a part of its work.
 */
export function withoutSharedWork(
  host: string,
  found: Observation,
  planned: Deployment | undefined,
  context: HandlerContext,
): Observation {
  const key = JSON.stringify([context.owner, host]);
  if (!context.options.fresh) firstLooks.set(key, found);
  const first = firstLooks.get(key);
  if (!planned || !first || first === found) return found;

  const files = new Map(found.files);
  for (const file of planned.files) {
    const [then, now] = [first.files.get(file.path), found.files.get(file.path)];
    if (!now?.isShared || !hasContent(file, now) || !hasPermissions(file, now)) continue;
    if (then) files.set(file.path, then);
    else files.delete(file.path);
  }
  for (const [path, then] of first.files) {
    // A shared file that this service drops stops being shared once the others have dropped it.
    const now = files.get(path);
    if (then.isShared && now?.bytes.equals(then.bytes)) files.set(path, { ...now, isShared: true });
  }
  const done = new Set(planned.packages.filter((wanted) => hasVersion(found.packages, wanted)).map(({ name }) => name));
  const versions = Object.fromEntries([
    ...Object.entries(found.packages.versions).filter(([name]) => !done.has(name)),
    ...Object.entries(first.packages.versions).filter(([name]) => done.has(name)),
  ]);
  const stillHeld = [...(found.packages.held ?? [])].filter((name) => first.packages.held?.has(name));
  const packages = { ...found.packages, versions, held: found.packages.held && new Set(stillHeld) };
  const directories = new Map(found.directories);
  for (const directory of planned.directories ?? []) {
    const then = first.directories.get(directory.path);
    if (!hasPermissions(directory, directories.get(directory.path))) continue;
    if (then) directories.set(directory.path, then);
    else directories.delete(directory.path);
  }
  return { ...found, files, directories, packages, hasAccount: found.hasAccount && first.hasAccount };
}
