import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { FAILSAFE_SCHEMA, loadAll, type Schema, YAML11_SCHEMA, YAMLException } from "js-yaml";
import { isPlainObject } from "../../core/data.ts";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { displayPath, readBytes } from "../../core/files.ts";
import { RENDERED_LIST, readRenderedList } from "../../core/rendered-list.ts";
import { parseHelmignore } from "./helmignore.ts";
import { isOwnOutput } from "./own-output.ts";

/** An entry of `dependencies`, in `Chart.yaml` or in its lock. A field that is not written is empty. */
export interface ChartDependency {
  readonly name: string;
  readonly version: string;
  readonly repository: string;
  readonly condition: string;
  readonly tags: readonly string[];
  readonly enabled: boolean;
  readonly importValues: readonly unknown[];
  readonly alias: string;
  /** The chart that a `file://` repository names. */
  readonly folder?: ChartFolder;
}

export interface ChartLock {
  /** The file's name. */
  readonly name: string;
  readonly digest: string;
  readonly dependencies: readonly ChartDependency[];
}

/** A chart's folder as Helm would load it. */
export interface ChartFolder {
  readonly path: string;
  /** By path from the folder, in a fixed order. */
  readonly files: ReadonlyMap<string, Buffer>;
  readonly name: string;
  readonly version: string;
  /** `undefined` when the chart has no such field, which to Helm is not the same as an empty list. */
  readonly dependencies?: readonly ChartDependency[];
  readonly lock?: ChartLock;
  /** The `file://` dependencies by name. A second folder of one name goes by its `repository`. */
  readonly linked: ReadonlyMap<string, ChartFolder>;
}

function readFiles(root: string, chart: string): Map<string, Buffer> {
  const read = (path: string): Buffer => readBytes(path, { label: displayPath(root, path) });
  const ignoreFile = join(chart, ".helmignore");
  const isIgnored = parseHelmignore(existsSync(ignoreFile) ? read(ignoreFile).toString() : "");
  const files = new Map<string, Buffer>();
  const rendered = new Set<string>();
  const walk = (prefix: string, ancestors: readonly string[]): void => {
    const folder = realpathSync(join(chart, prefix));
    if (ancestors.includes(folder)) {
      throw new SpecwaveError(`${displayPath(root, join(chart, prefix))} is a link to a folder that holds it`);
    }
    for (const path of [RENDERED_LIST, ...readRenderedList(folder)]) rendered.add(prefix + path);
    for (const name of readdirSync(folder).sort()) {
      const path = prefix + name;
      const isFolder = statSync(join(chart, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
      if (rendered.has(path) || isIgnored(path, isFolder) || isOwnOutput(root, join(chart, path), isFolder)) continue;
      if (isFolder) walk(`${path}/`, [...ancestors, folder]);
      else files.set(path, read(join(chart, path)));
    }
  };
  walk("", []);
  return files;
}

function parseMap(bytes: Buffer | undefined, file: string, schema: Schema): Record<string, unknown> {
  if (!bytes) return {};
  try {
    const [parsed] = loadAll(bytes.toString(), { schema, json: true });
    return isPlainObject(parsed) ? parsed : {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new SpecwaveError({ at: { file, line: error.mark && error.mark.line + 1 }, message: error.reason });
  }
}

/** `Chart.yaml` with every scalar as it is written. */
export const parseChartYaml = (bytes: Buffer | undefined, file: string): Record<string, unknown> =>
  parseMap(bytes, file, FAILSAFE_SCHEMA);

/** Helm types a scalar before it makes text of it, so to Helm a bare `version: 1.10` is 1.1. */
const asText = (value: unknown): string => String(value ?? "");
const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A chart's name and version, as Helm reads them from its `Chart.yaml`. */
export function identityOf(bytes: Buffer | undefined, file: string): { name: string; version: string } {
  const { name, version } = parseMap(bytes, file, YAML11_SCHEMA);
  return { name: asText(name), version: asText(version) };
}

function dependenciesOf({ dependencies }: Record<string, unknown>): ChartDependency[] | undefined {
  if (!Array.isArray(dependencies)) return undefined;
  return dependencies.filter(isPlainObject).map((each) => ({
    name: asText(each.name),
    version: asText(each.version),
    repository: asText(each.repository),
    condition: asText(each.condition),
    tags: asList(each.tags).map(asText),
    enabled: each.enabled === true,
    importValues: asList(each["import-values"]),
    alias: asText(each.alias),
  }));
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
  const parse = (name: string): Record<string, unknown> => parseMap(files.get(name), join(label, name), YAML11_SCHEMA);
  const linked = new Map<string, ChartFolder>();
  const dependencies = dependenciesOf({ ...parse("Chart.yaml"), ...parse("requirements.yaml") })?.map((dependency) => {
    const { name, repository } = dependency;
    if (!repository.startsWith("file://")) return dependency;
    const target = resolve(path, repository.slice("file://".length));
    const folder = readFolder(root, target, { file }, [...parents, realpathSync(path)]);
    linked.set((linked.get(name)?.path ?? target) === target ? name : repository, folder);
    return { ...dependency, folder };
  });
  const [lock] = ["requirements.lock", "Chart.lock"]
    .filter((name) => files.has(name))
    .map((name) => ({ name, digest: asText(parse(name).digest), dependencies: dependenciesOf(parse(name)) ?? [] }));
  return { path, files, ...identityOf(files.get("Chart.yaml"), file), dependencies, lock, linked };
}

/** Reads the chart at `path`, from `root`. `at` is where the user named it. */
export function readChartFolder(root: string, path: string, at?: Origin): ChartFolder {
  return readFolder(root, resolve(root, path), at, []);
}

export function isArchive(root: string, path: string): boolean {
  return statSync(resolve(root, path), { throwIfNoEntry: false })?.isFile() ?? false;
}
