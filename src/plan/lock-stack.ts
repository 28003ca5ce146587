import { SourceCache } from "../sources/cache.ts";
import { declareStack } from "./declare.ts";
import { tryResolve } from "./lock.ts";
import type { LockEntry } from "./lockfile.ts";
import type { Stack } from "./stack.ts";

/** The entries for the lock file of a stack that a program holds. */
export async function chartsOf(stack: Stack): Promise<LockEntry[]> {
  const [{ releases }, cache] = [await declareStack(stack), new SourceCache()];
  const found = await Promise.all(releases.map((release) => tryResolve(stack.target.root, release, cache)));
  return found.flatMap((entry) => entry ?? []);
}
