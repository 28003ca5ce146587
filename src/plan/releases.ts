// Builds a stack's releases, with what needs more than the release itself: git, the lock, the chart's files and `--set`.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import validVersion from "semver/functions/valid.js";
import { type Origin, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { readBytes } from "../core/files.ts";
import { chartDigest } from "../helm/chart-digest.ts";
import { unpackChart } from "../helm/charts/archive.ts";
import { isArchive } from "../helm/charts/folder.ts";
import { type LocalChart, type PlannedChart, SECRET_VALUES } from "../model/release.ts";
import { buildRelease } from "../releases/build/build.ts";
import { planChart } from "../releases/build/chart.ts";
import type { BuiltRelease, DeclaredRelease } from "../releases/build/declare.ts";
import { checkEngine } from "../releases/build/engine.ts";
import { withSets } from "../releases/build/helm-sets.ts";
import { withSecretValues } from "../releases/build/secret-values.ts";
import { SourceCache } from "../sources/cache.ts";
import { fetchGitChart, tryGitChart } from "./git-chart.ts";
import { findEntry, LOCKFILE, type LockEntry, refuseUnlocked, tryReadLock, wantedOf } from "./lockfile.ts";
import type { Override } from "./overrides.ts";
import type { Stack } from "./stack.ts";

export type ChartUse = Pick<DeclaredRelease, "repositories" | "fetchedFrom" | "locate"> & {
  readonly settings: Pick<DeclaredRelease["settings"], "chart">;
};

export class ReleaseBuilder {
  private readonly root: string;
  private readonly cache = new SourceCache();
  private readonly digests = new Map<string, string>();
  private readonly lock: readonly LockEntry[] | undefined;

  constructor(
    private readonly stack: Pick<Stack, "secretKeys"> & { readonly target: Pick<Stack["target"], "root"> },
    private readonly overrides: readonly Override[],
    ignoresLock = false,
  ) {
    this.root = stack.target.root;
    this.lock = ignoresLock ? undefined : tryReadLock(this.root);
  }

  private readonly digestOf = (path: string, at: Origin): string => {
    const digest = this.digests.get(path) ?? chartDigest(this.root, path, at);
    this.digests.set(path, digest);
    return digest;
  };

  /** While there is a lock, it must have each chart from git. */
  private entryFor(chart: string, at: Origin): LockEntry | undefined {
    return this.lock && (findEntry(this.lock, { chart }) ?? refuseUnlocked({ chart }, at));
  }

  private checkCopy(path: string, entry: LockEntry | undefined, at: Origin): void {
    if (!entry || entry.digest === `sha256:${this.digestOf(path, at)}`) return;
    throw new SpecwaveError({
      at,
      message: `the chart ${entry.chart} is not the one that ${LOCKFILE} has`,
      hint: "see what has changed in it; `specwave lock` then accepts it",
    });
  }

  /** A chart in git is fetched into the project, and from then on is a local one. */
  private async withLocalChart<Use extends ChartUse>(release: Use, at: Origin): Promise<Use> {
    const { settings, fetchedFrom } = release;
    if (fetchedFrom) this.checkCopy(settings.chart?.name ?? "", this.entryFor(fetchedFrom, at), at);
    const inGit = tryGitChart(settings.chart, at);
    if (!inGit) return release;
    const entry = this.entryFor(inGit.label, at);
    const { path } = await fetchGitChart(this.root, inGit, this.cache, entry?.version);
    this.checkCopy(path, entry, at);
    return { ...release, settings: { ...settings, chart: { name: `./${path}` } } };
  }

  /** An exact version needs no entry, but is held to one that it has. */
  private locked(chart: PlannedChart, at: Origin): PlannedChart {
    if (!this.lock || chart.source === "local") return chart;
    const entry = findEntry(this.lock, wantedOf(chart));
    if (!entry)
      return validVersion(chart.version) || chart.name.includes("@sha256:")
        ? chart
        : refuseUnlocked(wantedOf(chart), at);
    return {
      ...chart,
      version: entry.version,
      locked: { sha256: entry.digest.slice("sha256:".length), wanted: chart.version },
    };
  }

  /** Where a release's chart is, with none of its values read. */
  async chartOf(declared: ChartUse): Promise<PlannedChart> {
    const at = declared.locate(["chart", "name"]);
    const { settings, repositories } = await this.withLocalChart(declared, at);
    const { name = "", version } = settings.chart ?? {};
    return this.locked(
      planChart({ name, version, repositories }, at, { root: this.root, digestOf: this.digestOf }),
      at,
    );
  }

  private async trySecretValues({ path }: LocalChart): Promise<Buffer | undefined> {
    const place = resolve(this.root, path);
    if (isArchive(this.root, path)) return (await unpackChart(readBytes(place), path)).get(SECRET_VALUES);
    return existsSync(join(place, SECRET_VALUES)) ? readBytes(join(place, SECRET_VALUES)) : undefined;
  }

  private async withChartSecrets(built: BuiltRelease): Promise<BuiltRelease> {
    const { chart, values } = built;
    if (chart.source !== "local") return built;
    const bytes = await this.cache.once(`secret values ${chart.path}`, () => this.trySecretValues(chart));
    if (!bytes) return built;
    return { ...built, values: withSecretValues(values, bytes, this.root, join(chart.path, SECRET_VALUES)) };
  }

  async build(declared: DeclaredRelease): Promise<BuiltRelease> {
    const { root, cache, digestOf } = this;
    const at = declared.locate(["chart", "name"]);
    const release = await this.withLocalChart(declared, at);
    const plain = await buildRelease(release, { root, cache, digestOf, secretKeys: this.stack.secretKeys });
    const built = release.finish?.(plain) ?? plain;
    const sets = this.overrides.filter(({ id }) => id === release.id).map(({ path, value }) => [path, value] as const);
    const overridden = { ...built, ...withSets(built, sets, { file: "--set" }), chart: this.locked(built.chart, at) };
    if (sets.length > 0)
      throwIfAny(
        checkEngine(
          overridden,
          (field) => release.data.has(field),
          () => ({ file: "--set" }),
        ),
      );
    // A helmfile's release gets the values that helmfile gives it, and no others.
    return release.finish ? overridden : this.withChartSecrets(overridden);
  }
}
