import { existsSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { PlannedChart, PlannedRepository } from "../../model/release.ts";
import type { Repositories } from "./repositories.ts";

export interface ChartContext {
  readonly root: string;
  /** A local chart's digest. Reading charts is the Helm driver's job, which this layer cannot import. */
  digestOf(path: string, at: Origin): string;
}

const OCI = /^oci(\+http)?:\/\//i;

/** The registry with the longest address that `chart` lies under. The scheme is transport, so it does not count. */
function registryOf(chart: string, repositories: Repositories): PlannedRepository | undefined {
  const address = `${chart.replace(OCI, "")}/`;
  const bare = ({ url }: PlannedRepository): string => url.replace(OCI, "");
  return Object.values(repositories)
    .filter((repository) => OCI.test(repository.url) && address.startsWith(`${bare(repository)}/`))
    .sort((a, b) => bare(b).length - bare(a).length)[0];
}

export function planChart(
  { name, version, repositories }: { name: string; version?: string; repositories: Repositories },
  at: Origin,
  { root, digestOf }: ChartContext,
): PlannedChart {
  if (/^[\w+]+:\/\/[^/]*@/.test(name)) {
    const hint = "declare the registry under `repositories`, with username and password";
    throw new SpecwaveError({ at, message: "a chart's address cannot hold credentials", hint });
  }
  if (OCI.test(name))
    return { source: "oci", name, version: version || undefined, repository: registryOf(name, repositories) };

  const [, alias = "", chart = ""] = /^([^./][^/]*)\/(.+)$/.exec(name) ?? [];
  const repository = Object.hasOwn(repositories, alias) ? repositories[alias] : undefined;
  if (repository) {
    const remote = { version: version || undefined, repository };
    if (OCI.test(repository.url)) return { source: "oci", name: `${repository.url}/${chart}`, ...remote };
    return { source: "repository", name: chart, ...remote };
  }
  if (alias && !existsSync(resolve(root, name))) {
    throw new SpecwaveError({
      at,
      message: `chart "${name}" is no local path, and no repository is called "${alias}"`,
      hint: didYouMean(alias, Object.keys(repositories)) ?? "declare it under `repositories`, or give the chart's path",
    });
  }
  const path = isAbsolute(name) ? displayPath(root, name) : relative(root, resolve(root, name)) || ".";
  return { source: "local", path, digest: digestOf(path, at), repositories };
}
