// Brings a chart that was fetched to a temporary folder into the project's working folder, where it is a local chart.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { type Origin, SpecwaveError } from "../../core/errors.ts";
import { replaceFolder, writeAtomically } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { type ChartFolder, isArchive, readChartFolder } from "./folder.ts";

export const VENDORED = ".specwave/charts";

const withLinked = (folder: ChartFolder): ChartFolder[] => [folder, ...[...folder.linked.values()].flatMap(withLinked)];
const isInside = (folder: string, path: string): boolean => `${path}${sep}`.startsWith(`${folder}${sep}`);

export interface Fetched {
  /** All that was fetched. No file of the chart may be a link that leads out of it. */
  readonly checkout: string;
  readonly path: string;
  /** How to name the chart in an error, and where the user did. */
  readonly label: string;
  readonly at: Origin;
}

function vendorArchive(root: string, bytes: Buffer): string {
  const copy = join(VENDORED, `${sha256(bytes).slice(0, 16)}.tgz`);
  writeAtomically(join(root, copy), bytes);
  return copy;
}

/** Gives the copy's path from `root`, which depends on nothing but the chart's files. */
export async function vendorChart(root: string, { checkout, path, label, at }: Fetched): Promise<string> {
  const isPacked = isArchive(checkout, path) && isInside(realpathSync(checkout), realpathSync(path));
  if (!isPacked && !existsSync(join(path, "Chart.yaml")))
    throw new SpecwaveError({ at, message: `${label} is not a chart: it has no Chart.yaml` });
  writeAtomically(join(root, VENDORED, ".gitignore"), "*\n");
  if (isPacked) return vendorArchive(root, readFileSync(path));
  const folders = withLinked(readChartFolder(checkout, path, at));
  let top = path;
  while (!folders.every((folder) => isInside(top, folder.path))) top = dirname(top);
  const files = folders.flatMap((folder) =>
    [...folder.files]
      .filter(([name]) => !/^\.git(\/|$)/.test(name))
      .map(([name, bytes]) => [join(folder.path, name), bytes] as const),
  );
  const escaping = files.find(([file]) => !isInside(realpathSync(checkout), realpathSync(file)));
  if (escaping)
    throw new SpecwaveError({
      at,
      message: `${label}: ${relative(checkout, escaping[0])} leads out of the repository`,
    });

  const digest = sha256(JSON.stringify(files.map(([file, bytes]) => [relative(top, file), sha256(bytes)])));
  const copy = join(VENDORED, digest.slice(0, 16));
  const isIntact = (): boolean => {
    try {
      const found = withLinked(readChartFolder(root, join(copy, relative(top, path)))).flatMap((each) => [
        ...each.files.values(),
      ]);
      return found.length === files.length && found.every((bytes, index) => files[index]?.[1].equals(bytes));
    } catch {
      return false;
    }
  };
  if (!isIntact()) {
    await replaceFolder(join(root, copy), (draft) => {
      for (const [file, bytes] of files) writeAtomically(join(draft, relative(top, file)), bytes);
    });
  }
  return join(copy, relative(top, path));
}
