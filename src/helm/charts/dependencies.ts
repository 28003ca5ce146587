// What `helm dependency build` does, in memory, so that nothing is written into the user's chart.
import { join } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { LocalChart, RemoteChart } from "../../model/release.ts";
import { type ChartFiles, unpackChart } from "./archive.ts";
import { type ChartDependency, type ChartFolder, identityOf } from "./folder.ts";
import { isInSync } from "./lock.ts";
import { pullChart } from "./pull.ts";
import { fits } from "./versions.ts";

type Repositories = LocalChart["repositories"];

/** A chart under `charts/`. */
interface Subchart {
  readonly name: string;
  readonly version: string;
  readonly isArchive: boolean;
  /** By path from the parent's folder. */
  readonly files: ChartFiles;
}

/** The chart whose dependencies are being resolved. */
interface Parent {
  readonly root: string;
  readonly repositories: Repositories;
  /** Its `Chart.yaml`, as errors name it. */
  readonly file: string;
  readonly lockName?: string;
  readonly vendored: readonly Subchart[];
}

const UPDATE_THE_LOCK = "run `helm dependency update`, and commit the lock file";

async function archivedChart(archive: Buffer, label: string): Promise<{ name: string; version: string }> {
  return identityOf((await unpackChart(archive, label)).get("Chart.yaml"), label);
}

async function vendoredCharts(files: ChartFiles): Promise<Subchart[]> {
  const found: Subchart[] = [];
  for (const [path, bytes] of files) {
    const [, folder, archive] = /^(?:(charts\/[^/_.][^/]*\/)Chart\.yaml|(charts\/[^/_.][^/]*\.tgz))$/.exec(path) ?? [];
    if (archive)
      found.push({ ...(await archivedChart(bytes, path)), isArchive: true, files: new Map([[path, bytes]]) });
    if (!folder) continue;
    const inner = new Map([...files].filter(([each]) => each.startsWith(folder)));
    found.push({ ...identityOf(bytes, path), isArchive: false, files: inner });
  }
  return found;
}

const addressOf = (url: string): string => `${url.replace(/^oci\+http:/, "oci:").replace(/\/+$/, "")}/`;

function remoteChart(dependency: ChartDependency, repositories: Repositories, file: string): RemoteChart {
  const { name, version, repository: written } = dependency;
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

function misfit({ name, version: wanted }: ChartDependency, found: string, file: string, lock?: string): SpecwaveError {
  return new SpecwaveError({
    at: { file },
    message: `the dependency ${name} is at version ${found}, which does not fit "${wanted}"${lock ? ` in ${lock}` : ""}`,
    hint: lock ? UPDATE_THE_LOCK : "change the dependency's version; a pre-release fits only a range that names one",
  });
}

/** Without a repository, the chart must be in `charts/` already. */
async function fromChartsFolder(dependency: ChartDependency, { file, vendored }: Parent): Promise<Subchart> {
  const copies = vendored.filter(({ name }) => name === dependency.name);
  for (const copy of copies) {
    if (dependency.version === "" || (await fits(copy.version, dependency.version))) return copy;
  }
  if (copies[0]) throw misfit(dependency, copies[0].version, file);
  const message = `the dependency ${dependency.name} has no repository and is not in charts/`;
  throw new SpecwaveError({ at: { file }, message });
}

async function fromLink(dependency: ChartDependency, folder: ChartFolder, parent: Parent): Promise<Subchart> {
  const { name, version } = folder;
  if (!(await fits(version, dependency.version))) throw misfit(dependency, version, parent.file, parent.lockName);
  const inner = await withDependencies(parent.root, folder, parent.repositories);
  const files = new Map([...inner].map(([path, bytes]) => [`charts/${name}-${version}/${path}`, bytes]));
  return { name, version, isArchive: false, files };
}

/** An archive in `charts/` spares the download only if it is the very version. Helm never replaces a folder. */
async function fromRepository(dependency: ChartDependency, parent: Parent): Promise<Subchart> {
  const { root, repositories, file, vendored } = parent;
  for (const copy of vendored.filter(({ name }) => name === dependency.name)) {
    if (copy.isArchive ? copy.version === dependency.version : await fits(copy.version, dependency.version))
      return copy;
  }
  const archive = await pullChart(root, remoteChart(dependency, repositories, file), { isDependency: true });
  const { name, version } = await archivedChart(archive, dependency.name);
  return { name, version, isArchive: true, files: new Map([[`charts/${name}-${version}.tgz`, archive]]) };
}

async function resolveDependency(written: ChartDependency, version: string, parent: Parent): Promise<Subchart> {
  const { name, repository, alias, folder } = written;
  const at = { file: parent.file };
  // Helm would not match such a dependency with its chart, and so would drop the alias.
  if (written.version === "" && (repository || alias)) {
    throw new SpecwaveError({ at, message: `the dependency ${name} has no version`, hint: 'give it one, or "*"' });
  }
  if (!repository) return fromChartsFolder(written, parent);
  // A lock without a digest says nothing of the range that it was made for.
  if (!(await fits(version, written.version))) {
    const message = `${parent.lockName} has ${name} ${version}, which does not fit "${written.version}"`;
    throw new SpecwaveError({ at, message, hint: UPDATE_THE_LOCK });
  }
  const locked = { ...written, version };
  return folder ? fromLink(locked, folder, parent) : fromRepository(locked, parent);
}

/** Of two charts that fit one dependency, Helm takes either by chance, anew on every run. */
async function refuseAmbiguous({ name, version }: ChartDependency, chosen: Subchart[], file: string): Promise<void> {
  const found = chosen.filter((each) => each.name === name).map((each) => each.version);
  if (found.length < 2) return;
  const answers = await Promise.all(found.map((each) => fits(each, version)));
  const fitting = found.filter((_, index) => answers[index]);
  if (fitting.length < 2) return;
  throw new SpecwaveError({
    at: { file },
    message: `${name} ${fitting.join(" and ")} fit "${version}", and Helm would take one of them by chance`,
    hint: `give the dependencies on ${name} ranges that do not overlap`,
  });
}

/** A chart's files with every dependency under `charts/`, and without the leftovers of earlier builds. */
export async function withDependencies(
  root: string,
  folder: ChartFolder,
  repositories: Repositories,
): Promise<ChartFiles> {
  const { dependencies, lock } = folder;
  const file = displayPath(root, join(folder.path, "Chart.yaml"));
  if (lock && !isInSync(dependencies ?? [], lock)) {
    const message = `${lock.name} is out of sync with this chart's dependencies`;
    throw new SpecwaveError({ at: { file }, message, hint: UPDATE_THE_LOCK });
  }
  if (!dependencies) return folder.files;
  const vendored = await vendoredCharts(folder.files);
  const parent = { root, repositories, file, lockName: lock?.name, vendored };
  const chosen = new Map<string, Subchart>();
  for (const [index, dependency] of dependencies.entries()) {
    const subchart = await resolveDependency(dependency, (lock?.dependencies[index] ?? dependency).version, parent);
    chosen.set(`${subchart.name} ${subchart.version}`, subchart);
  }
  for (const dependency of dependencies) await refuseAmbiguous(dependency, [...chosen.values()], file);
  // A folder that no dependency names is a subchart in its own right. Any other copy is a leftover, or is added again.
  const copies = vendored.filter(({ name, isArchive }) => isArchive || dependencies.some((each) => each.name === name));
  const dropped = new Set(copies.flatMap(({ files }) => [...files.keys()]));
  const kept = [...folder.files].filter(([path]) => !dropped.has(path));
  return new Map([...kept, ...[...chosen.values()].flatMap(({ files }) => [...files])]);
}
