import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { causeOf, folderName } from "../core/files.ts";
import { addToRenderedList } from "../core/rendered-list.ts";
import type { PlannedUnit } from "../model/plan.ts";
import type { PlannedFile, PlannedHost } from "../model/service.ts";

/** What to write, or the file to copy. */
type Content = string | Buffer | { readonly copyOf: string };

/** By their paths in the output folder. */
export type RenderedFiles = ReadonlyMap<string, Content>;

function placeOf({ role, path, instance }: PlannedFile): string {
  if (role === "file") return `files${path}`;
  return role === "unit" ? path.replace("/etc/systemd/system/", "") : join(instance ?? "", role);
}

function contentOf({ content, blob, encoding }: PlannedFile, { sources }: PlannedHost, root: string): Content {
  const source = blob && sources?.[blob.sha256];
  if (source && "file" in source) return { copyOf: resolve(root, source.file) };
  return encoding ? Buffer.from(content.text, encoding) : content.text;
}

function filesOf(unit: PlannedUnit, root: string): (readonly [path: string, content: Content])[] {
  const folder = folderName(unit.id);
  if (unit.kind === "task") return [];
  if (unit.kind === "service") {
    return unit.hosts.flatMap((host) =>
      host.files.map((file) => [`${folder}/${host.name}/${placeOf(file)}`, contentOf(file, host, root)] as const),
    );
  }
  return [
    ...unit.valueFiles.map(({ name, content }) => [`${folder}/values/${name}`, content.text] as const),
    ...unit.stores.map(({ name, content }) => [`${folder}/stores/${name}`, content.text] as const),
  ];
}

/** Each service's files on each host, and each release's sources. */
export function renderedFiles(units: readonly PlannedUnit[], root: string): RenderedFiles {
  const files = new Map<string, Content>();
  for (const [path, content] of units.flatMap((unit) => filesOf(unit, root))) {
    if (files.has(path))
      throw new SpecwaveError({ message: `two units both render ${path}`, hint: "render them one at a time" });
    files.set(path, content);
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

function writeDraft(path: string, content: Content): void {
  if (typeof content === "object" && "copyOf" in content) {
    copyFileSync(content.copyOf, path);
    chmodSync(path, 0o600);
  } else writeFileSync(path, content, { mode: 0o600 });
}

function writeAll(out: string, files: RenderedFiles, folders: Iterable<string>): void {
  mkdirSync(out, { recursive: true, mode: 0o700 });
  addToRenderedList(out, files.keys());
  const drafts = mkdtempSync(join(out, ".render-"));
  try {
    // All is written before anything moves, so a full disk leaves the last render whole.
    for (const [index, content] of [...files.values()].entries()) writeDraft(join(drafts, String(index)), content);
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
