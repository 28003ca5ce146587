import { createHash } from "node:crypto";
import { posix } from "node:path";
import { type Blob, describeBlob } from "../model/service.ts";
import { printBytes, report, type Script, sh } from "./script.ts";

export interface Permissions {
  /** Four octal digits. */
  readonly mode: string;
  readonly owner: string;
  readonly group: string;
}

export interface FileContent extends Permissions {
  readonly path: string;
  /** For a blob, only the line that describes it. */
  readonly bytes: Buffer;
  readonly blob?: Blob;
}

const sumOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

/** Reports on any number of files with a few processes. A file's content is sent only if it is not as expected. */
export function reportFiles(expected: readonly FileContent[]): Script {
  if (expected.length === 0) return sh`true`;
  const reportOther = ({ path, blob }: FileContent, index: number): Script =>
    blob
      ? report(`blob:${index}`, sh`stat -L -c %s -- ${path}; sha256sum <${path}`)
      : report(`content:${index}`, sh`cat -- ${path}`);
  const reportContent = (file: FileContent, index: number): Script => sh`case $sums in
      *${`${file.blob?.sha256 ?? sumOf(file.bytes)}  ${file.path}\n`}*) printf '\n@same:%s \n' ${index} ;;
      *) if [ -f ${file.path} ]; then ${reportOther(file, index)}; fi ;;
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

function contentIn(answers: ReadonlyMap<string, Buffer>, file: FileContent, index: number): Partial<FileContent> {
  if (answers.has(`same:${index}`)) return file;
  const [size, sha256] = answers.get(`blob:${index}`)?.toString().split(/\s/) ?? [];
  if (!sha256) return { bytes: answers.get(`content:${index}`) };
  const blob = { sha256, size: Number(size) };
  return { bytes: Buffer.from(describeBlob(blob)), blob };
}

/** Gives each file that exists, in the order of `expected`. An owner is a number where the expected one is. */
export function filesIn(
  answers: ReadonlyMap<string, Buffer>,
  expected: readonly FileContent[],
): (FileContent | undefined)[] {
  const rows = String(answers.get("permissions") ?? "").split("\0");
  const fieldsByPath = new Map(rows.map((row) => row.split(":")).map((fields) => [fields.slice(5).join(":"), fields]));
  return expected.map((file, index) => {
    const { bytes, blob } = contentIn(answers, file, index);
    const [mode, uid = "", user = "", gid = "", group = ""] = fieldsByPath.get(file.path) ?? [];
    if (!bytes || !mode) return undefined;
    const ownership = { owner: isNumber(file.owner) ? uid : user, group: isNumber(file.group) ? gid : group };
    return { path: file.path, bytes, ...(blob && { blob }), mode, ...ownership };
  });
}

/** A draft lies beside its file, so that the rename is atomic. Its name matches no pattern such as `*.conf`. */
const draftOf = (path: string): string => posix.join(posix.dirname(path), `.${posix.basename(path)}.specwave`);

/**
 * Writes every file whole and checks it before the first is renamed, so a full disk changes none of them.
 * A blob is copied from the folder `blobs` on the host, where its name is its SHA-256.
 */
export function writeFiles(files: readonly FileContent[], blobs = ""): Script {
  if (files.length === 0) return sh`true`;
  const drafts = files.map(({ path }) => draftOf(path));
  const sums = files.map(({ bytes, blob }) => blob?.sha256 ?? sumOf(bytes));
  const write = ({ path, bytes, blob, mode, owner, group }: FileContent): Script => {
    const install = sh`install -D -T -m ${mode} -o ${owner} -g ${group} --`;
    if (blob) return sh`${install} ${`${blobs}/${blob.sha256}`} ${draftOf(path)}`;
    return sh`${printBytes(bytes)} | ${install} /dev/stdin ${draftOf(path)}`;
  };
  return sh`trap ${sh`rm -f -- ${drafts}`.code} EXIT
    ${files.map(write)}
    [ "$(sha256sum -- ${drafts} | tr -d '\\' | cut -c 1-64)" = ${sums.join("\n")} ] ||
      { echo 'what was written is not what was sent'; exit 1; }
    sync -- ${drafts}
    ${files.map(({ path }) => sh`mv -f -T -- ${draftOf(path)} ${path}`)}
    trap - EXIT`;
}

/** Points a link somewhere else in one step. */
export function moveLink(path: string, target: string): Script {
  return sh`ln -s -f -T -- ${target} ${draftOf(path)}
    mv -f -T -- ${draftOf(path)} ${path}`;
}

export function setPermissions(path: string, { mode, owner, group }: Permissions): Script {
  return sh`chown -- ${`${owner}:${group}`} ${path}
    chmod -- ${mode} ${path}`;
}

export const deleteFile = (path: string): Script => sh`rm -f -- ${path} ${draftOf(path)}`;
