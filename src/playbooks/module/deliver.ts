// What `copy` and `template` share: putting one file at its destination.

import { posix } from "node:path";
import type { Result } from "./define.ts";
import { fail } from "./define.ts";
import { describeFile } from "./file-stat.ts";
import type { HostFile, ModuleHost, WriteOptions } from "./host.ts";
import { md5Of, sha1Of } from "./host.ts";

export interface Delivery extends WriteOptions {
  readonly dest: string;
  readonly force: boolean;
  /** The SHA-1 that the content must have. */
  readonly checksum?: string;
  readonly directory_mode?: string | number;
}

/** `name` is the file's name where `dest` is a folder. */
export async function deliver(
  host: ModuleHost,
  content: Buffer | HostFile,
  name: string | undefined,
  options: Delivery,
): Promise<Result> {
  const { follow, owner, group, directory_mode } = options;
  let { dest } = options;
  if (options.checksum && options.checksum !== (Buffer.isBuffer(content) ? sha1Of(content) : content.sha1))
    fail("Copied file does not match the expected checksum. Transfer failed.");
  const look = (): ReturnType<ModuleHost["look"]> => host.look(dest, { follow, read: "sha1" });
  let found = await look();
  const isFolder =
    found.stat?.type === "directory" ||
    (found.stat?.type === "link" && (await host.stat(dest, { follow: true }))?.type === "directory");
  if (name !== undefined && (isFolder || dest.endsWith("/"))) {
    if (!isFolder) await host.makeFolder(dest, { owner, group, mode: directory_mode });
    dest = posix.join(dest, name);
    found = await look();
  }
  // A link that leads nowhere gives way to the file.
  if (!found.stat && found.path !== dest) found = { path: dest };
  if (found.stat && !options.force) return { dest };
  const { sha1, stat, backup, changed } = await host.write(dest, content, options, found);
  const md5sum = changed && Buffer.isBuffer(content) ? md5Of(content) : undefined;
  return {
    dest: found.path,
    path: changed ? undefined : found.path,
    checksum: sha1,
    md5sum,
    backup_file: backup,
    ...describeFile(stat),
  };
}
