import { join, resolve } from "node:path";
import { CORE_SCHEMA, dump, load } from "js-yaml";
import { isPlainObject } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { readBytes } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { runCache, writeScratch } from "../../core/scratch.ts";
import type { DownloadedChart, LocalChart, PlannedChart, PlannedRelease, RemoteChart } from "../../model/release.ts";
import type { Labels } from "../../model/unit.ts";
import { folderDigest } from "../chart-digest.ts";
import { secretIntegers } from "../values.ts";
import { type ChartFiles, expandSubcharts, packChart, unpackChart } from "./archive.ts";
import { withDependencies } from "./dependencies.ts";
import { isArchive, parseChartYaml, readChartFolder } from "./folder.ts";
import { pullChart } from "./pull.ts";
import { integersTemplate } from "./secret-integers.ts";

export interface ChartLocation {
  readonly root: string;
  /** The saved plan's folder, which holds the charts that `build` downloaded. */
  readonly planDir?: string;
}

/** A chart that Helm can use as it is, wherever it came from. */
export interface Chart {
  readonly name: string;
  readonly version: string;
  readonly appVersion?: string;
  readonly archive: Buffer;
  /** A private copy of `archive`, so that an edit during the run changes nothing. */
  readonly path: string;
  /** With the subcharts' files. */
  readonly files: ChartFiles;
  /** The actions of all its templates and default values: what to search for the functions that it calls. */
  readonly code: string;
  readonly hasCRDs: boolean;
}

const charts = runCache<Promise<Chart>>();
const adapted = runCache<Promise<string>>();

/** Every `{{ }}` in a text. Braces may occur in an action's strings, so each runs to the last `}}` before the next. */
export function actionsOf(text: string): string {
  return text
    .split("{{")
    .slice(1)
    .map((part) => (part.includes("}}") ? part.slice(0, part.lastIndexOf("}}")) : part))
    .join("\n");
}

async function openArchive(archive: Buffer, label: string): Promise<Chart> {
  const files = await expandSubcharts(await unpackChart(archive, label));
  if (!files.has("Chart.yaml")) throw new SpecwaveError(`${label} is not a chart: it has no Chart.yaml`);
  const { name, version, appVersion } = parseChartYaml(files.get("Chart.yaml"), `${label}/Chart.yaml`);
  const sources = [...files].filter(([path]) => !/(^|\/)(README\.md|NOTES\.txt)$/.test(path));
  return {
    name: String(name),
    version: String(version),
    appVersion: appVersion ? String(appVersion) : undefined,
    archive,
    path: writeScratch(".tgz", archive),
    files,
    code: sources.map(([, bytes]) => (bytes.includes("{{") ? actionsOf(bytes.toString()) : "")).join("\n"),
    hasCRDs: [...files.keys()].some((path) => /^(charts\/[^/]+\/)*crds\//.test(path)),
  };
}

function refuseChanged(label: string): never {
  throw new SpecwaveError({ message: `the chart ${label} has changed since the plan was built`, hint: "build again" });
}

async function localArchive(root: string, { path, digest, repositories }: LocalChart): Promise<Buffer> {
  if (isArchive(root, path)) {
    const archive = readBytes(resolve(root, path), { label: path });
    return sha256(archive) === digest ? archive : refuseChanged(path);
  }
  const folder = readChartFolder(root, path);
  if (folderDigest(folder) !== digest) refuseChanged(path);
  return packChart(await withDependencies(root, folder, repositories));
}

function downloadedArchive(planDir: string, { file, sha256: digest }: DownloadedChart): Buffer {
  const archive = readBytes(join(planDir, file), { label: `the plan's ${file}` });
  return sha256(archive) === digest ? archive : refuseChanged(file);
}

function checkLocked(archive: Buffer, { name, version, locked }: RemoteChart): Buffer {
  if (!locked || locked.sha256 === sha256(archive)) return archive;
  throw new SpecwaveError({
    message: `the chart ${name} ${version} is not the one that specwave.lock has: its bytes differ`,
    hint: "find out why it was published again; `specwave lock` then accepts it",
  });
}

/** Reads, pulls or assembles a chart, once per run. */
export function loadChart(chart: PlannedChart, { root, planDir }: ChartLocation): Promise<Chart> {
  return charts([chart, root, chart.downloaded && planDir], async () => {
    const { downloaded } = chart;
    if (downloaded && planDir) return openArchive(downloadedArchive(planDir, downloaded), downloaded.file);
    if (chart.source === "local") return openArchive(await localArchive(root, chart), chart.path);
    return openArchive(checkLocked(await pullChart(root, chart), chart), chart.name);
  });
}

/** Helm has no other place that keeps annotations with a revision through failure and rollback. */
function withAnnotations(chartYaml: Buffer | undefined, annotations: Labels): Buffer {
  const metadata = load(String(chartYaml), { schema: CORE_SCHEMA, json: true }) as object;
  const own = "annotations" in metadata && isPlainObject(metadata.annotations) ? metadata.annotations : {};
  return Buffer.from(dump({ ...metadata, annotations: { ...own, ...annotations } }));
}

/** The path of the archive that Helm gets for a release: the chart, with what only a chart can carry added to it. */
export async function archiveFor(chart: Chart, { annotations, values, integers }: PlannedRelease): Promise<string> {
  const hasAnnotations = Object.keys(annotations).length > 0;
  const hidden = secretIntegers(values, integers);
  if (!hasAnnotations && hidden.length === 0) return chart.path;
  return adapted([chart.path, annotations, hidden], async () => {
    const files = new Map(await unpackChart(chart.archive, chart.name));
    if (hasAnnotations) files.set("Chart.yaml", withAnnotations(files.get("Chart.yaml"), annotations));
    if (hidden.length > 0) files.set(...integersTemplate(chart.files, values.json, hidden));
    return writeScratch(".tgz", await packChart(files));
  });
}
