// Guards a state that is a file on this machine. On a full disk Pulumi cuts both the file and its backup short.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { displayPath, writeAtomically } from "../../core/files.ts";
import { log } from "../../core/log.ts";
import { stackPaths } from "../internals.ts";
import { type Deployment, markPending } from "./checkpoint.ts";
import { tryBackendFolder, type Workspace } from "./workspace.ts";

type Paths = ReturnType<typeof stackPaths>;

interface StateFile {
  readonly checkpoint: { readonly latest?: Deployment };
}

/** It gives nothing for any other backend, and for a stack that has no file yet. */
function tryPaths({ backendUrl, project, stack }: Workspace): Paths | undefined {
  const folder = tryBackendFolder(backendUrl);
  const paths = folder === undefined ? undefined : stackPaths(folder, project, stack);
  return paths && existsSync(paths.state) ? paths : undefined;
}

function tryReadJson<Content>(path: string): Content | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8")) ?? undefined;
  } catch (error) {
    if (error instanceof SyntaxError || !existsSync(path)) return undefined;
    throw error;
  }
}

function tryReadStateFile(path: string): StateFile | undefined {
  const file = tryReadJson<StateFile>(path);
  return file?.checkpoint ? file : undefined;
}

const filesIn = (folder: string, ending: string): string[] =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

/** Pulumi keeps a small file beside each one that it writes, and cannot read the first if the second is cut. */
const attributesOf = (path: string): string => `${path}.attrs`;
const lastGoodOf = ({ state }: Paths): string => `${state}.good`;

const isCut = ({ state }: Paths): boolean =>
  !tryReadStateFile(state) || (existsSync(attributesOf(state)) && !tryReadJson(attributesOf(state)));

export function statePath(workspace: Workspace): string | undefined {
  const paths = tryPaths(workspace);
  return paths && displayPath(workspace.root, paths.state);
}

export function isCutShort(workspace: Workspace): boolean {
  const paths = tryPaths(workspace);
  return paths !== undefined && isCut(paths);
}

export interface LocalLock {
  readonly path: string;
  readonly holder: string;
  readonly isWhole: boolean;
}

/** It gives nothing unless the state is a local file. */
export function readLocalLocks(workspace: Workspace): LocalLock[] | undefined {
  const paths = tryPaths(workspace);
  if (!paths) return undefined;
  return filesIn(paths.locks, ".json").map((path) => {
    const lock = tryReadJson<Record<string, string>>(path);
    if (!lock) return { path, holder: "a run that could not write its name", isWhole: false };
    const since = String(lock.timestamp).replace(/\.\d+/, "");
    return { path, holder: `${lock.username}@${lock.hostname} (pid ${lock.pid}, since ${since})`, isWhole: true };
  });
}

function writeMarked(path: string, file: StateFile, isChosen: (urn: string) => boolean): void {
  const latest = file.checkpoint.latest && markPending(file.checkpoint.latest, isChosen);
  writeAtomically(path, JSON.stringify({ ...file, checkpoint: { ...file.checkpoint, latest } }), 0o600);
}

/**
 * Copies the state before a run writes to it, with the units that the run may change marked as under way.
 * It gives a function that puts the copy back if the run has cut the state. That needs no free space.
 */
export function keepLastGood(workspace: Workspace, changing: ReadonlySet<string>): () => void {
  const paths = tryPaths(workspace);
  const file = paths && tryReadStateFile(paths.state);
  if (!paths || !file) return () => {};
  writeMarked(lastGoodOf(paths), file, (urn) => changing.has(urn));
  return () => {
    const locks = readLocalLocks(workspace) ?? [];
    if (locks.some(({ isWhole }) => isWhole)) return;
    for (const { path } of locks) rmSync(path, { force: true });
    if (!isCut(paths)) return;
    rmSync(attributesOf(paths.state), { force: true });
    if (tryReadStateFile(paths.state)) return;
    renameSync(lastGoodOf(paths), paths.state);
    log.warn("the state could not be written, so its last good copy is back; free some space, then run `up` again");
  };
}

/** The newest whole copy of a state that is cut short, from ours, Pulumi's backup and Pulumi's history. */
export function tryFindGoodCopy(workspace: Workspace): string | undefined {
  const paths = tryPaths(workspace);
  if (!paths) return undefined;
  const copies = [paths.state, lastGoodOf(paths), `${paths.state}.bak`, ...filesIn(paths.history, ".checkpoint.json")];
  const ages = new Map(copies.filter(existsSync).map((path) => [path, statSync(path).mtimeMs]));
  const newestFirst = [...ages.keys()].sort((a, b) => (ages.get(b) ?? 0) - (ages.get(a) ?? 0));
  return newestFirst.find(tryReadStateFile);
}

/**
 * Under the stack's lock, puts a copy in the place of a state that is cut short, or with no copy an empty state.
 * The cut file is kept beside it. It gives the other holders of the lock, and does nothing if there are any.
 */
export function restoreState(workspace: Workspace, copy: string | undefined): readonly string[] {
  const paths = tryPaths(workspace);
  if (!paths) return [];
  const lock = join(paths.locks, `${randomUUID()}.json`);
  const holder = { pid: process.pid, username: "specwave-repair", hostname: hostname(), timestamp: new Date() };
  writeAtomically(lock, JSON.stringify(holder));
  try {
    const others = (readLocalLocks(workspace) ?? []).filter(({ path }) => path !== lock);
    if (others.length > 0 || !isCut(paths)) return others.map((other) => other.holder);
    const empty = { version: 3, checkpoint: { stack: `organization/${workspace.project}/${workspace.stack}` } };
    const file = (copy !== undefined && tryReadStateFile(copy)) || (empty as StateFile);
    writeAtomically(`${paths.state}.damaged`, readFileSync(paths.state), 0o600);
    rmSync(attributesOf(paths.state), { force: true });
    // Nobody knows what was applied after the copy was made.
    writeMarked(paths.state, file, () => true);
    return [];
  } finally {
    rmSync(lock, { force: true });
  }
}
