import { readFileSync } from "node:fs";
import { resolveFrom } from "../../core/files.ts";
import { isTemplate, mayBeEncrypted } from "../../sources/open.ts";

/** Whether a source needs nothing but its own bytes. A template may read anything, and a URL names a server. */
export function isPlainFile(root: string, src: string): boolean {
  if (/^[a-z][\w+.-]*:/i.test(src) || src.endsWith(".sops") || isTemplate(src)) return false;
  try {
    return !mayBeEncrypted(readFileSync(resolveFrom(root, src)));
  } catch {
    return true;
  }
}
