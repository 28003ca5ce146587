// What `helm dependency build` does, in memory, so that nothing is written into the user's chart.
import { join } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { SpecwaveError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { LocalChart, RemoteChart } from "../../model/release.ts";
import { type ChartFiles, unpackChart } from "./archive.ts";
import { type ChartDependency, type ChartFolder, dependenciesOf, parseChartYaml } from "./folder.ts";
import { pullChart } from "./pull.ts";

type Repositories = LocalChart["repositories"];

/** A chart under `charts/`, and the files that make it up. */
interface Vendored {
  readonly name: string;
  readonly version: string;
  readonly paths: readonly string[];
}

/** A range that only Helm can read is left for Helm to judge. */
function fits(version: string | undefined, range = ""): boolean {
  const parsed = validRange(range.replaceAll(",", " "), { loose: true });
  return version !== undefined && (parsed === null || satisfies(version, parsed, { loose: true }));
}

async function vendoredCharts(files: ChartFiles): Promise<Vendored[]> {
  const found: Vendored[] = [];
  for (const [path, bytes] of files) {
    const [, folder, archive] = /^(?:(charts\/[^/]+\/)Chart\.yaml|(charts\/[^/]+\.tgz))$/.exec(path) ?? [];
    if (!folder && !archive) continue;
    const metadata = parseChartYaml(archive ? (await unpackChart(bytes, path)).get("Chart.yaml") : bytes, path);
    const paths = folder ? [...files.keys()].filter((each) => each.startsWith(folder)) : [path];
    found.push({ name: String(metadata.name), version: String(metadata.version), paths });
  }
  return found;
}

/** The version in the lock file, unless `Chart.yaml` has moved on since. */
function wantedVersion({ files }: ChartFolder, { name, version }: ChartDependency): string | undefined {
  const lock = parseChartYaml(files.get("Chart.lock") ?? files.get("requirements.lock"), "Chart.lock");
  return dependenciesOf(lock).find((each) => each.name === name && fits(each.version, version))?.version ?? version;
}

const addressOf = (url: string): string => `${url.replace(/^oci\+http:/, "oci:").replace(/\/+$/, "")}/`;

function remoteChart(dependency: ChartDependency, repositories: Repositories, file: string): RemoteChart {
  const { name, version, repository: written = "" } = dependency;
  const alias = /^(?:@|alias:)(.*)/.exec(written)?.[1];
  const url = alias === undefined ? written : repositories[alias]?.url;
  if (url === undefined) {
    const message = `the dependency ${name} comes from "${alias}", which is not one of the stack's repositories`;
    throw new SpecwaveError({ at: { file }, message, hint: didYouMean(alias ?? "", Object.keys(repositories)) });
  }
  const declared = Object.values(repositories).sort((a, b) => addressOf(b.url).length - addressOf(a.url).length);
  if (/^oci(\+http)?:/.test(url)) {
    const address = `${url.replace(/\/+$/, "")}/${name}`;
    const repository = declared.find((each) => addressOf(address).startsWith(addressOf(each.url)));
    return { source: "oci", name: address, version, repository };
  }
  const repository = repositories[alias ?? ""] ?? declared.find((each) => addressOf(each.url) === addressOf(url));
  return { source: "repository", name, version, repository: repository ?? { url } };
}

/** A chart's files with every dependency under `charts/`. A copy that is there already is kept if its version fits. */
export async function withDependencies(
  root: string,
  folder: ChartFolder,
  repositories: Repositories,
): Promise<ChartFiles> {
  const file = displayPath(root, join(folder.path, "Chart.yaml"));
  const files = new Map(folder.files);
  const vendored = await vendoredCharts(files);
  const replaced = new Set<Vendored>();
  const kept = new Set<Vendored>();
  const added = new Map<string, Buffer>();
  for (const dependency of folder.dependencies) {
    const { name, repository } = dependency;
    const version = wantedVersion(folder, dependency);
    const copies = vendored.filter((each) => each.name === name);
    const linked = folder.linked.get(name);
    const usable = linked ? undefined : copies.find((each) => !repository || fits(each.version, version));
    if (usable) {
      kept.add(usable);
      continue;
    }
    for (const copy of copies) replaced.add(copy);
    if (linked) {
      const inner = await withDependencies(root, linked, repositories);
      for (const [path, bytes] of inner) added.set(`charts/${name}/${path}`, bytes);
    } else if (repository) {
      const remote = remoteChart({ ...dependency, version }, repositories, file);
      const archive = await pullChart(root, remote, { isDependency: true });
      const pulled = parseChartYaml((await unpackChart(archive, name)).get("Chart.yaml"), name);
      added.set(`charts/${name}-${pulled.version}.tgz`, archive);
    } else {
      throw new SpecwaveError({
        at: { file },
        message: `the dependency ${name} has no repository and is not in charts/`,
      });
    }
  }
  for (const copy of replaced) {
    if (!kept.has(copy)) for (const path of copy.paths) files.delete(path);
  }
  return new Map([...files, ...added]);
}
