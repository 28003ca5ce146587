// Looks at files that may be too large to hold in memory.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { causeOf, displayPath } from "../../core/files.ts";
import { sha256OfFile } from "../../core/hash.ts";
import type { Blob } from "../../model/service.ts";

export interface LocalBlob extends Blob {
  /** Its name in a plan and in messages. */
  readonly file: string;
  /** Its first bytes, which tell its format. */
  readonly head: Buffer;
}

const HEAD_BYTES = 512;

/** Many hosts and services ship one file, and it is read once. */
const known = new Map<string, Omit<LocalBlob, "file">>();

function headOf(path: string): Buffer {
  const head = Buffer.alloc(HEAD_BYTES);
  const file = openSync(path, "r");
  try {
    return head.subarray(0, readSync(file, head));
  } finally {
    closeSync(file);
  }
}

/** `path` is absolute, and `at` is where the spec names it. */
export function readBlob(root: string, path: string, at: Origin): LocalBlob {
  const file = displayPath(root, path);
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? "it is a folder" : "it is not a regular file");
    const key = [path, stats.size, stats.mtimeMs, stats.ctimeMs].join(" ");
    const blob = known.get(key) ?? { sha256: sha256OfFile(path), size: stats.size, head: headOf(path) };
    known.set(key, blob);
    return { ...blob, file };
  } catch (error) {
    throw new SpecwaveError({ at, message: `cannot read ${file}: ${causeOf(error)}` });
  }
}
