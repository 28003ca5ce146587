import { isUtf8 } from "node:buffer";
import { createHmac, randomBytes } from "node:crypto";
import { sha256 } from "../../core/hash.ts";
import { type MarkedText, plainText } from "../../core/secret.ts";
import { type ChartFolder, isArchive, readChartFolder } from "../../helm/charts/folder.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { renderOffline } from "../../releases/preview/offline.ts";
import { compareParts, type Difference } from "./compare.ts";
import { INTEGERS, type Parts } from "./parts.ts";
import type { Side } from "./side.ts";

/** New for each run, so that a fingerprint tells only whether a secret changed. */
const KEY = randomBytes(32);
const fingerprint = (secret: string): string => createHmac("sha256", KEY).update(secret).digest("hex").slice(0, 16);

/** What `helm template` gives, an object to a part, with secrets masked. */
export async function manifestsOf(side: Side, release: PlannedRelease): Promise<Parts> {
  const objects = await renderOffline(release, { root: side.open.stack.target.root, fingerprint });
  return new Map(Object.entries(objects).map(([name, text]) => [name, plainText(text)]));
}

const asText = (bytes: Buffer): MarkedText =>
  plainText(isUtf8(bytes) ? bytes.toString() : `binary, sha256 ${sha256(bytes)}\n`);

function filesOf({ files, linked }: ChartFolder, prefix: string): (readonly [string, MarkedText])[] {
  return [
    ...[...files].map(([file, bytes]) => [prefix + file, asText(bytes)] as const),
    ...[...linked].flatMap(([name, dependency]) => filesOf(dependency, `${prefix}dependency ${name}'s `)),
  ];
}

function chartFiles({ open }: Side, { chart }: PlannedRelease): Parts | undefined {
  const { root } = open.stack.target;
  if (chart.source !== "local" || isArchive(root, chart.path)) return undefined;
  return new Map(filesOf(readChartFolder(root, chart.path), "chart's "));
}

export interface ReleaseOnSide {
  readonly side: Side;
  readonly release: PlannedRelease;
}

const isAboutDigest = ({ part, removed, added }: Difference): boolean =>
  part === "chart" && [...removed, ...added].every(({ text }) => text.startsWith("digest: "));

/** Whether a local chart renders the same for both. If Helm cannot say, it does not. */
async function rendersTheSame(base: ReleaseOnSide, tree: ReleaseOnSide): Promise<boolean> {
  if (tree.release.chart.source !== "local") return false;
  try {
    const [before, after] = await Promise.all([
      manifestsOf(base.side, base.release),
      manifestsOf(tree.side, tree.release),
    ]);
    return compareParts(before, after).length === 0;
  } catch {
    return false;
  }
}

/** Puts a chart's edited lines in place of its digest, and drops a change of number type that the chart cannot see. */
export async function refineRelease(
  found: readonly Difference[],
  base: ReleaseOnSide,
  tree: ReleaseOnSide,
): Promise<readonly Difference[]> {
  const others = found.filter(({ part }) => part !== INTEGERS);
  if (others.length === 0) return found.length === 0 || (await rendersTheSame(base, tree)) ? [] : found;
  if (!others.some(isAboutDigest)) return others;
  const [before, after] = [chartFiles(base.side, base.release), chartFiles(tree.side, tree.release)];
  const edits = before && after ? compareParts(before, after) : [];
  return edits.length > 0 ? [...others.filter((each) => !isAboutDigest(each)), ...edits] : others;
}
