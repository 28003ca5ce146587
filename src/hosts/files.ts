import { createHash } from "node:crypto";
import { posix } from "node:path";
import { printBytes, type Script, sh } from "./script.ts";

export interface Permissions {
  /** Four octal digits. */
  readonly mode: string;
  readonly owner: string;
  readonly group: string;
}

export interface FileToWrite extends Permissions {
  readonly path: string;
  readonly bytes: Buffer;
}

/** A draft lies beside its file, so that the rename is atomic. Its name matches no pattern such as `*.conf`. */
const draftOf = (path: string): string => posix.join(posix.dirname(path), `.${posix.basename(path)}.specwave`);

/** Writes every file whole and checks it before the first is renamed, so a full disk changes none of them. */
export function writeFiles(files: readonly FileToWrite[]): Script {
  if (files.length === 0) return sh`true`;
  const drafts = files.map(({ path }) => draftOf(path));
  const sum = createHash("sha256")
    .update(Buffer.concat(files.map(({ bytes }) => bytes)))
    .digest("hex");
  const write = (file: FileToWrite): Script =>
    sh`${printBytes(file.bytes)} | install -D -T -m ${file.mode} -o ${file.owner} -g ${file.group} -- /dev/stdin ${draftOf(file.path)}`;
  return sh`trap ${sh`rm -f -- ${drafts}`.code} EXIT
    ${files.map(write)}
    [ "$(cat -- ${drafts} | sha256sum)" = ${`${sum}  -`} ] || { echo 'what was written is not what was sent'; exit 1; }
    sync -- ${drafts}
    ${files.map(({ path }) => sh`mv -f -T -- ${draftOf(path)} ${path}`)}
    trap - EXIT`;
}

export function setPermissions(path: string, { mode, owner, group }: Permissions): Script {
  return sh`chown -- ${`${owner}:${group}`} ${path}
    chmod -- ${mode} ${path}`;
}

export const deleteFile = (path: string): Script => sh`rm -f -- ${path} ${draftOf(path)}`;
