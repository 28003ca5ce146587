import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { FAILSAFE_SCHEMA, loadAll, YAMLException } from "js-yaml";
import { isPlainObject } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { displayPath, readBytes } from "../../core/files.ts";
import { parseHelmignore } from "./helmignore.ts";

export interface ChartDependency {
  readonly name: string;
  readonly version?: string;
  readonly repository?: string;
}

/** A chart's folder as Helm would load it. */
export interface ChartFolder {
  readonly path: string;
  /** By path from the folder, in a fixed order. */
  readonly files: ReadonlyMap<string, Buffer>;
  readonly name: string;
  readonly version: string;
  readonly dependencies: readonly ChartDependency[];
  /** The `file://` dependencies, by name. */
  readonly linked: ReadonlyMap<string, ChartFolder>;
}

function readFiles(root: string, chart: string): Map<string, Buffer> {
  const read = (path: string): Buffer => readBytes(path, { label: displayPath(root, path) });
  const ignoreFile = join(chart, ".helmignore");
  const isIgnored = parseHelmignore(existsSync(ignoreFile) ? read(ignoreFile).toString() : "");
  const files = new Map<string, Buffer>();
  const walk = (prefix: string, ancestors: readonly string[]): void => {
    const folder = realpathSync(join(chart, prefix));
    if (ancestors.includes(folder)) {
      throw new SpecwaveError(`${displayPath(root, join(chart, prefix))} is a link to a folder that holds it`);
    }
    for (const name of readdirSync(folder).sort()) {
      const path = prefix + name;
      const isFolder = statSync(join(chart, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
      if (isIgnored(path, isFolder)) continue;
      if (isFolder) walk(`${path}/`, [...ancestors, folder]);
      else files.set(path, read(join(chart, path)));
    }
  };
  walk("", []);
  return files;
}

/** `Chart.yaml` or `Chart.lock`, with every scalar as text: `version: 1.10` is not 1.1. */
export function parseChartYaml(bytes: Buffer | undefined, file: string): Record<string, unknown> {
  if (!bytes) return {};
  try {
    const [parsed] = loadAll(bytes.toString(), { schema: FAILSAFE_SCHEMA, json: true });
    return isPlainObject(parsed) ? parsed : {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new SpecwaveError({ at: { file, line: error.mark && error.mark.line + 1 }, message: error.reason });
  }
}

export function dependenciesOf({ dependencies }: Record<string, unknown>): ChartDependency[] {
  return (Array.isArray(dependencies) ? dependencies : []).filter((each) => typeof each?.name === "string");
}

function readFolder(root: string, path: string, at: Origin | undefined, parents: readonly string[]): ChartFolder {
  const label = displayPath(root, path);
  if (!existsSync(join(path, "Chart.yaml"))) {
    const cause = existsSync(path) ? "it has no Chart.yaml" : "it does not exist";
    throw new SpecwaveError({ at, message: `${label} is not a chart: ${cause}` });
  }
  if (parents.includes(realpathSync(path))) throw new SpecwaveError({ at, message: `${label} depends on itself` });
  const files = readFiles(root, path);
  const file = join(label, "Chart.yaml");
  const metadata = parseChartYaml(files.get("Chart.yaml"), file);
  const requirements = parseChartYaml(files.get("requirements.yaml"), join(label, "requirements.yaml"));
  const dependencies = dependenciesOf({ ...metadata, ...requirements });
  const linked = new Map<string, ChartFolder>();
  for (const { name, repository } of dependencies) {
    if (!repository?.startsWith("file://")) continue;
    const target = resolve(path, repository.slice("file://".length));
    linked.set(name, readFolder(root, target, { file }, [...parents, realpathSync(path)]));
  }
  return { path, files, name: String(metadata.name), version: String(metadata.version), dependencies, linked };
}

/** Reads the chart at `path`, from `root`. `at` is where the user named it. */
export function readChartFolder(root: string, path: string, at?: Origin): ChartFolder {
  return readFolder(root, resolve(root, path), at, []);
}

export function isArchive(root: string, path: string): boolean {
  return statSync(resolve(root, path), { throwIfNoEntry: false })?.isFile() ?? false;
}
