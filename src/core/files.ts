import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { codeOf, messageOf, type Origin, SpecwaveError } from "./errors.ts";

type ReadListener = (path: string, bytes: Buffer) => void;
const listeners = new Set<ReadListener>();

/** Reports each file read through `readBytes`, until the returned function is called. A plan hashes its sources so. */
export function watchReads(listener: ReadListener): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "it does not exist",
  ENOTDIR: "a part of its path is not a folder",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
  ENOSPC: "the disk is full",
};

/** Why a file operation failed, in words. */
export const causeOf = (error: unknown): string => CAUSES[codeOf(error) ?? ""] ?? messageOf(error);

export interface ReadOptions {
  /** How to name the file in an error. */
  readonly label?: string;
  /** Where the user asked for it. */
  readonly at?: Origin;
}

/** Reads an input of the build. Every project file goes through here; passwords and keys do not. */
export function readBytes(path: string, { label = path, at }: ReadOptions = {}): Buffer {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new SpecwaveError({ at, message: `cannot read ${label}: ${causeOf(error)}` });
  }
  for (const listener of listeners) listener(resolveFrom(".", path), bytes);
  return bytes;
}

/** As `readBytes`, decoded. A BOM and CRLF are kept. Other encodings are refused, as they would change bytes. */
export function readText(path: string, options: ReadOptions = {}): string {
  return decodeText(readBytes(path, options), options.label ?? path);
}

export function decodeText(bytes: Buffer, file: string): string {
  const text = bytes.toString();
  if (!text.includes("\uFFFD") || Buffer.from(text).equals(bytes)) return text;
  const line = text.slice(0, text.indexOf("\uFFFD")).split("\n").length;
  throw new SpecwaveError({ at: { file, line }, message: "this file is not UTF-8", hint: "save it as UTF-8" });
}

/** An empty step, `.` or `..`, which `resolve` would tidy away. */
const UNTIDY = /\/\.{0,2}(?:\/|$)/;

/** As `resolve`, which walks a path one character at a time. Nearly all need none of that. */
export function resolveFrom(folder: string, path: string): string {
  const joined = path.startsWith("/") ? path : `${folder}/${path}`;
  return sep === "/" && joined.startsWith("/") && folder !== "" && !UNTIDY.test(joined)
    ? joined
    : resolve(folder, path);
}

/** How to name `path` to the user and in a plan: from `root` when it lies inside. */
export function displayPath(root: string, path: string): string {
  const absolute = resolveFrom(root, path);
  if (absolute.startsWith(`${root}/`) && root !== "") return absolute.slice(root.length + 1);
  const inner = relative(root, absolute);
  return inner === ".." || inner.startsWith(`..${sep}`) || isAbsolute(inner) ? path : inner || ".";
}

/** Writes beside `path`, lets `prepare` adjust that draft, and gives its path. */
function writeDraft(
  path: string,
  content: string | Uint8Array,
  mode: number,
  prepare?: (draft: string) => void,
): string {
  const draft = join(dirname(path), `.${basename(path)}.${process.pid}.tmp`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, content, { mode });
    prepare?.(draft);
    return draft;
  } catch (error) {
    throw discarded(draft, path, error);
  }
}

function discarded(draft: string, path: string, error: unknown): SpecwaveError {
  if (existsSync(draft)) rmSync(draft);
  return new SpecwaveError(`cannot write ${path}: ${causeOf(error)}`);
}

function moveIntoPlace(draft: string, path: string): void {
  try {
    renameSync(draft, path);
  } catch (error) {
    throw discarded(draft, path, error);
  }
}

/** Writes a file whole or not at all. */
export function writeAtomically(path: string, content: string | Uint8Array, mode = 0o644): void {
  moveIntoPlace(writeDraft(path, content, mode), path);
}

export interface Rewrite {
  readonly path: string;
  readonly content: string | Uint8Array;
  /** Its mode, if it is new or `isPrivate`. */
  readonly mode: number;
  /** It gets `mode` whatever it had before. */
  readonly isPrivate?: boolean;
}

function draftLike({ path, content, mode, isPrivate }: Rewrite): string {
  const old = statSync(path, { throwIfNoEntry: false });
  if (!old) return writeDraft(path, content, mode);
  return writeDraft(path, content, 0o600, (draft) => {
    try {
      chownSync(draft, old.uid, old.gid);
    } catch {
      throw new Error(`it belongs to ${old.uid}:${old.gid}, which only that user or root can keep`);
    }
    chmodSync(draft, isPrivate ? mode : old.mode & 0o7777);
  });
}

/** Replaces a user's files, and keeps their owners, groups and modes. If one cannot be written, none is replaced. */
export function rewriteFiles(files: readonly Rewrite[]): void {
  const drafts = new Map<string, string>();
  try {
    for (const file of files) drafts.set(file.path, draftLike(file));
    for (const [path, draft] of drafts) moveIntoPlace(draft, path);
  } finally {
    for (const draft of drafts.values()) rmSync(draft, { force: true });
  }
}

/** Has `fill` write a new folder beside `path`, then swaps it in. On failure `path` stays as it was. */
export async function replaceFolder(path: string, fill: (draft: string) => void | Promise<void>): Promise<void> {
  const target = resolve(path);
  mkdirSync(dirname(target), { recursive: true });
  const work = mkdtempSync(join(dirname(target), `.${basename(target)}-`));
  const [draft, old] = [join(work, "new"), join(work, "old")];
  try {
    mkdirSync(draft);
    await fill(draft);
    if (existsSync(target)) renameSync(target, old);
    renameSync(draft, target);
  } finally {
    if (existsSync(old) && !existsSync(target)) renameSync(old, target);
    rmSync(work, { recursive: true, force: true });
  }
}

/** A unit's or host's name as one file name. A kube context, for one, may hold "/". */
export function folderName(name: string): string {
  return name.replace(/[%/\\\0]|^\./g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
}

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Where the user's own settings and keys are kept. */
export const configFolder = (): string => process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
