import { closeSync, openSync, readSync, statSync } from "node:fs";

/** How a script, an ELF file and the Mach-O kinds begin. */
const PROGRAM_START = /^(?:2321|7f454c46|c[ef]faedfe|cafebabe)/;

/**
 * Whether a file is a program to run rather than data to read. The mode is not enough: some file systems mark
 * every file executable, and Node would hand such a file's lines to a shell.
 */
export function isProgram(path: string): boolean {
  const stats = statSync(path);
  if (!stats.isFile() || (stats.mode & 0o111) === 0) return false;
  const start = Buffer.alloc(4);
  const descriptor = openSync(path, "r");
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return PROGRAM_START.test(start.toString("hex"));
}
