import { report, type Script, sh } from "../../hosts/script.ts";
import type { HostFile } from "./deployment.ts";
import { ownersIn, reportClaimants } from "./record.ts";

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
