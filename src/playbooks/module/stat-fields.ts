import { sh } from "../../hosts/script.ts";
import { type FileStat, octal } from "./file-stat.ts";
import type { ModuleHost } from "./host.ts";
import * as p from "./parameters.ts";

export const ALGORITHM = p.fallback(p.choice(["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]), "sha1");

const BITS = ["xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr"];
const KINDS = {
  isdir: "directory",
  ischr: "character",
  isblk: "block",
  isreg: "file",
  isfifo: "fifo",
  islnk: "link",
  issock: "socket",
};

/** What `stat` and `find` say of a file. */
export function statFields(path: string, stat: FileStat): Record<string, unknown> {
  const { mode, uid, gid, size, inode, dev, nlink, atime, mtime, ctime } = stat;
  return {
    ...{ path, mode: octal(mode), uid, gid, size, inode, dev, nlink, atime, mtime, ctime },
    ...Object.fromEntries(Object.entries(KINDS).map(([name, type]) => [name, stat.type === type])),
    ...Object.fromEntries(BITS.map((name, bit) => [name, Boolean(mode & (1 << bit))])),
    isuid: Boolean(mode & 0o4000),
    isgid: Boolean(mode & 0o2000),
    pw_name: stat.owner === String(uid) ? undefined : stat.owner,
    gr_name: stat.group === String(gid) ? undefined : stat.group,
  };
}

/** `undefined` if the file cannot be read. */
export async function checksumOf(host: ModuleHost, path: string, algorithm: string): Promise<string | undefined> {
  return /^\w+/.exec((await host.script(sh`exec ${`${algorithm}sum`} <${path}`)).stdout)?.[0];
}
