import { createHash } from "node:crypto";
import { posix } from "node:path";
import { printBytes, report, type Script, sh } from "./script.ts";

export interface Permissions {
  /** Four octal digits. */
  readonly mode: string;
  readonly owner: string;
  readonly group: string;
}

export interface FileContent extends Permissions {
  readonly path: string;
  readonly bytes: Buffer;
}

const sumOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

/** Reports on any number of files with a few processes. A file's content is sent only if it is not as expected. */
export function reportFiles(expected: readonly FileContent[]): Script {
  if (expected.length === 0) return sh`true`;
  const reportContent = ({ path, bytes }: FileContent, index: number): Script => sh`case $sums in
      *${`${sumOf(bytes)}  ${path}\n`}*) printf '\n@same:%s \n' ${index} ;;
      *) if [ -f ${path} ]; then ${report(`content:${index}`, sh`cat -- ${path}`)}; fi ;;
    esac`;
  return sh`set --
    for path in ${expected.map(({ path }) => path)}; do [ ! -f "$path" ] || set -- "$@" "$path"; done
    if [ $# -gt 0 ]; then
      sums=$(sha256sum -- "$@" || true; echo .)
      ${report("permissions", sh`stat -L --printf '%04a:%u:%U:%g:%G:%n\0' -- "$@"`)}
      ${expected.map(reportContent)}
    fi`;
}

const isNumber = (text: string): boolean => /^\d+$/.test(text);

/** Gives each file that exists, in the order of `expected`. An owner is a number where the expected one is. */
export function filesIn(
  answers: ReadonlyMap<string, Buffer>,
  expected: readonly FileContent[],
): (FileContent | undefined)[] {
  const rows = String(answers.get("permissions") ?? "").split("\0");
  const fieldsByPath = new Map(rows.map((row) => row.split(":")).map((fields) => [fields.slice(5).join(":"), fields]));
  return expected.map((file, index) => {
    const bytes = answers.has(`same:${index}`) ? file.bytes : answers.get(`content:${index}`);
    const [mode, uid = "", user = "", gid = "", group = ""] = fieldsByPath.get(file.path) ?? [];
    if (!bytes || !mode) return undefined;
    const ownership = { owner: isNumber(file.owner) ? uid : user, group: isNumber(file.group) ? gid : group };
    return { path: file.path, bytes, mode, ...ownership };
  });
}

/** A draft lies beside its file, so that the rename is atomic. Its name matches no pattern such as `*.conf`. */
const draftOf = (path: string): string => posix.join(posix.dirname(path), `.${posix.basename(path)}.specwave`);

/** Writes every file whole and checks it before the first is renamed, so a full disk changes none of them. */
export function writeFiles(files: readonly FileContent[]): Script {
  if (files.length === 0) return sh`true`;
  const drafts = files.map(({ path }) => draftOf(path));
  const sum = sumOf(Buffer.concat(files.map(({ bytes }) => bytes)));
  const write = (file: FileContent): Script =>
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
