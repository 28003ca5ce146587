// `specwave render` writes secrets in clear. Inside a chart it lists those files, so that they are never packed with it.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const RENDERED_LIST = ".specwave-rendered";

/** The files that were rendered into a folder, by path from it. */
export function readRenderedList(folder: string): string[] {
  const file = join(folder, RENDERED_LIST);
  return existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean) : [];
}

function isInChart(folder: string): boolean {
  return existsSync(join(folder, "Chart.yaml")) || (dirname(folder) !== folder && isInChart(dirname(folder)));
}

/** The files of earlier renders stay on the list, as they stay in the folder. */
export function addToRenderedList(folder: string, paths: Iterable<string>): void {
  if (!isInChart(realpathSync(folder))) return;
  const known = new Set(readRenderedList(folder));
  const lines = [...paths].filter((path) => !known.has(path)).map((path) => `${path}\n`);
  writeFileSync(join(folder, RENDERED_LIST), lines.join(""), { flag: "a", mode: 0o600 });
}
