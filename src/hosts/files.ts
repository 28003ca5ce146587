import { createHash } from "node:crypto";
import { posix } from "node:path";
import { bytesOf, type HostFile } from "../specs/deploy/deployment.ts";
import { isClaimedByAnother, ownersIn, reportClaimants } from "../specs/deploy/record.ts";
import { printBytes, report, type Script, sh } from "./script.ts";

/** A file as it is on a host. */
export interface FoundFile {
  readonly bytes: Buffer;
  readonly mode: string;
  readonly owner: string;
  readonly group: string;
  /** Whether another service on the host looks after it. */
  readonly isShared: boolean;
  /** The stamps of those services. */
  readonly sharedWith: readonly string[];
}

export function reportFiles(service: string, files: readonly HostFile[]): Script {
  const reports = files.map(({ path, owner, group }, index) => {
    const format = `%04a ${isNumber(owner) ? "%u" : "%U"} ${isNumber(group) ? "%g" : "%G"}`;
    return sh`if [ -f ${path} ]; then
      printf '\n@content:%s ' ${index}; base64 -w 0 <${path}
      ${report(`stat:${index}`, sh`stat -L -c ${format} -- ${path}`)}
      ${reportClaimants(`shared:${index}`, service, `file:${path}`)}
    fi`;
  });
  return sh`${reports}`;
}

const isNumber = (text: string): boolean => /^\d+$/.test(text);

export function filesIn(answers: ReadonlyMap<string, Buffer>, files: readonly HostFile[]): Map<string, FoundFile> {
  const found = new Map<string, FoundFile>();
  for (const [index, { path }] of files.entries()) {
    const bytes = answers.get(`content:${index}`);
    const [mode = "", owner = "", group = ""] = String(answers.get(`stat:${index}`))
      .trim()
      .split(" ");
    const records = answers.get(`shared:${index}`);
    const sharing = { isShared: records !== undefined, sharedWith: ownersIn(records) };
    if (bytes) found.set(path, { bytes, mode, owner, group, ...sharing });
  }
  return found;
}

/** Beside the file, so that a rename is atomic; hidden and with another ending, so that no `*.conf` matches it. */
const draftOf = (path: string): string => posix.join(posix.dirname(path), `.${posix.basename(path)}.specwave`);

/** Writes every file whole and checks it before the first is renamed, so a full disk changes none of them. */
export function writeFiles(files: readonly HostFile[]): Script {
  if (files.length === 0) return sh`true`;
  const drafts = files.map(({ path }) => draftOf(path));
  const sum = createHash("sha256")
    .update(Buffer.concat(files.map(bytesOf)))
    .digest("hex");
  const write = (file: HostFile): Script =>
    sh`${printBytes(bytesOf(file))} | install -D -T -m ${file.mode} -o ${file.owner} -g ${file.group} -- /dev/stdin ${draftOf(file.path)}`;
  return sh`trap ${sh`rm -f -- ${drafts}`.code} EXIT
    ${files.map(write)}
    [ "$(cat -- ${drafts} | sha256sum)" = ${`${sum}  -`} ] || { echo 'what was written is not what was sent'; exit 1; }
    sync -- ${drafts}
    ${files.map(({ path }) => sh`mv -f -T -- ${draftOf(path)} ${path}`)}
    trap - EXIT`;
}

export function setPermissions({ path, mode, owner, group }: HostFile): Script {
  return sh`chown -- ${`${owner}:${group}`} ${path}
    chmod -- ${mode} ${path}`;
}

/** Spares the files that another service has claimed. */
export function deleteFiles(service: string, paths: readonly string[]): Script {
  const remove = (path: string): Script =>
    sh`${isClaimedByAnother(service, `file:${path}`)} || rm -f -- ${path} ${draftOf(path)}`;
  return sh`${paths.map(remove)}`;
}
