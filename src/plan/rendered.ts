import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { causeOf, folderName } from "../core/files.ts";
import { addToRenderedList } from "../core/rendered-list.ts";
import type { PlannedUnit } from "../model/plan.ts";
import type { PlannedFile } from "../model/service.ts";

/** Text by its path in the output folder. */
export type RenderedFiles = ReadonlyMap<string, string>;

const placeOf = ({ role, path }: PlannedFile): string =>
  role === "file" ? `files${path}` : path.slice(path.lastIndexOf("/") + 1);

function filesOf(unit: PlannedUnit): (readonly [path: string, text: string])[] {
  const folder = folderName(unit.id);
  if (unit.kind === "task") return [];
  if (unit.kind === "service") {
    return unit.hosts.flatMap((host) =>
      host.files.map((file) => [`${folder}/${host.name}/${placeOf(file)}`, file.content.text] as const),
    );
  }
  return [
    ...unit.valueFiles.map(({ name, content }) => [`${folder}/values/${name}`, content.text] as const),
    ...unit.stores.map(({ name, content }) => [`${folder}/stores/${name}`, content.text] as const),
  ];
}

/** Each service's files on each host, and each release's sources. */
export function renderedFiles(units: readonly PlannedUnit[]): RenderedFiles {
  const files = new Map<string, string>();
  for (const [path, text] of units.flatMap(filesOf)) {
    if (files.has(path))
      throw new SpecwaveError({ message: `two units both render ${path}`, hint: "render them one at a time" });
    files.set(path, text);
  }
  return files;
}

function foldersOf(files: RenderedFiles): Set<string> {
  const folders = new Set<string>();
  for (const path of files.keys()) {
    for (let folder = dirname(path); folder !== "." && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  }
  return folders;
}

function refuseObstacles(out: string, files: RenderedFiles, folders: Iterable<string>): void {
  const isFolder = (path: string): boolean | undefined =>
    existsSync(join(out, path)) ? statSync(join(out, path)).isDirectory() : undefined;
  const obstacle =
    [".", ...folders].find((path) => isFolder(path) === false) ?? [...files.keys()].find((path) => isFolder(path));
  if (obstacle !== undefined) {
    throw new SpecwaveError({
      message: `${join(out, obstacle)} is in the way`,
      hint: "remove it, or give --out another folder",
    });
  }
}

function writeAll(out: string, files: RenderedFiles, folders: Iterable<string>): void {
  mkdirSync(out, { recursive: true, mode: 0o700 });
  addToRenderedList(out, files.keys());
  const drafts = mkdtempSync(join(out, ".render-"));
  try {
    // All is written before anything moves, so a full disk leaves the last render whole.
    for (const [index, text] of [...files.values()].entries())
      writeFileSync(join(drafts, String(index)), text, { mode: 0o600 });
    for (const folder of folders) mkdirSync(join(out, folder), { recursive: true, mode: 0o700 });
    for (const [index, path] of [...files.keys()].entries()) renameSync(join(drafts, String(index)), join(out, path));
  } finally {
    rmSync(drafts, { recursive: true, force: true });
  }
}

/** Writes the files for their owner alone. It removes nothing: `out` may hold anything else. */
export function writeRendered(out: string, files: RenderedFiles): void {
  const folders = foldersOf(files);
  refuseObstacles(out, files, folders);
  try {
    writeAll(out, files, folders);
  } catch (error) {
    throw new SpecwaveError(`cannot write to ${out}: ${causeOf(error)}`);
  }
}

/** What else lies beside the files, such as those of an earlier render. `everyUnit` also looks at the top of `out`. */
export function leftovers(out: string, files: RenderedFiles, everyUnit: boolean): string[] {
  const folders = foldersOf(files);
  return [...(everyUnit ? [""] : []), ...folders]
    .flatMap((folder) => readdirSync(join(out, folder)).map((name) => join(folder, name)))
    .filter((path) => !path.startsWith(".") && !files.has(path) && !folders.has(path))
    .sort();
}
