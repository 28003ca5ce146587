// `specwave lock`: looks up each chart anew. It reads no values, so it needs no key.
import { Gatherer } from "../core/errors.ts";
import { sha256 } from "../core/hash.ts";
import { endRun } from "../core/scratch.ts";
import { chartDigest } from "../helm/chart-digest.ts";
import { loadChart } from "../helm/charts/load.ts";
import { planChart } from "../releases/build/chart.ts";
import type { DeclaredRelease } from "../releases/build/declare.ts";
import { SourceCache } from "../sources/cache.ts";
import { declareStack } from "./declare.ts";
import { fetchGitChart, tryGitChart } from "./git-chart.ts";
import { loadStack } from "./load.ts";
import { describeWanted, findEntry, type LockEntry, tryReadLock, wantedOf, writeLock } from "./lockfile.ts";
import type { Target } from "./target.ts";

export interface Locked extends LockEntry {
  /** The entry that it replaces, if that was another. */
  readonly was?: Pick<LockEntry, "version" | "digest">;
}

export async function tryResolve(
  root: string,
  release: DeclaredRelease,
  cache: SourceCache,
): Promise<LockEntry | undefined> {
  const { settings, repositories, fetchedFrom, locate } = release;
  const [{ name, version } = {}, at] = [settings.chart, locate(["chart", "name"])];
  const inGit = tryGitChart(settings.chart, at);
  if (inGit) {
    const { path, commit } = await fetchGitChart(root, inGit, cache);
    return { chart: inGit.label, version: commit, digest: `sha256:${chartDigest(root, path)}` };
  }
  if (fetchedFrom && name) {
    const digest = chartDigest(root, name);
    return { chart: fetchedFrom, version: digest.slice(0, 12), digest: `sha256:${digest}` };
  }
  const chart = name ? planChart({ name, version, repositories }, at, { root, digestOf: () => "" }) : undefined;
  if (!chart || chart.source === "local") return undefined;
  const found = await loadChart(chart, { root });
  return { ...wantedOf(chart), version: found.version, digest: `sha256:${sha256(found.archive)}` };
}

/** With `keepsOthers`, the entries that these stacks do not use stay. Nothing is written unless every chart is found. */
export async function lockCharts(
  root: string,
  targets: readonly Target[],
  keepsOthers: boolean,
  ofProgram: readonly LockEntry[] = [],
): Promise<Locked[]> {
  const [gatherer, cache] = [new Gatherer(), new SourceCache()];
  // A file that is replaced whole need not be readable, as after a merge that conflicted.
  const old = (keepsOthers ? tryReadLock(root) : new Gatherer().attempt(() => tryReadLock(root))) ?? [];
  try {
    const releases: DeclaredRelease[] = [];
    for (const target of targets) {
      const declarations = await gatherer.attemptAsync(async () => declareStack(await loadStack(target)));
      releases.push(...(declarations?.releases ?? []));
    }
    const found = await Promise.all(releases.map((each) => gatherer.attemptAsync(() => tryResolve(root, each, cache))));
    gatherer.throwIfAny();
    const entries = [
      ...new Map([...ofProgram, ...found].flatMap((entry) => (entry ? [[describeWanted(entry), entry]] : []))).values(),
    ];
    writeLock(root, [...entries, ...old.filter((entry) => keepsOthers && !findEntry(entries, entry))]);
    return entries.map((entry) => {
      const was = findEntry(old, entry);
      return was && was.digest !== entry.digest
        ? { ...entry, was: { version: was.version, digest: was.digest } }
        : entry;
    });
  } finally {
    await endRun();
  }
}
