import { resolve } from "node:path";
import type { Origin } from "../core/errors.ts";
import { readBytes } from "../core/files.ts";
import { sha256 } from "../core/hash.ts";
import { type ChartFolder, isArchive, readChartFolder } from "./charts/folder.ts";

export function folderDigest({ files, linked }: ChartFolder): string {
  const own = [...files].map(([file, bytes]) => [file, sha256(bytes)]);
  return sha256(JSON.stringify([own, [...linked.values()].map(folderDigest)]));
}

/**
 * A digest of a local chart, folder or archive: of the files that Helm would load, `file://` dependencies included.
 * It does not depend on where the project lies. `at` is where the user named the chart.
 */
export function chartDigest(root: string, path: string, at?: Origin): string {
  if (isArchive(root, path)) return sha256(readBytes(resolve(root, path), { label: path, at }));
  return folderDigest(readChartFolder(root, path, at));
}
