// Deletes the releases and blobs that no rollback is meant to reach.
import { carryRelease, deleteRelease, homeIn, type Release, reportHome, sweepHome } from "../../hosts/releases.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import { isLinked } from "./artifact.ts";
import { change } from "./converge.ts";
import type { Deployment } from "./deployment.ts";
import { blobsFolder, entryOf, folderOf, type HostRecord, isGood, tryHomeOf } from "./record.ts";
import type { RecordKeeper } from "./record-keeper.ts";
import type { ServiceHost } from "./service-host.ts";

const KEPT_BY_DEFAULT = 3;

/** The latest versions that worked, of the artifact and of each blob, and those of the revision that is in place. */
function keptBy(record: HostRecord): Set<string> {
  const inPlace = [record.current, record.good].flatMap((number) => entryOf(record, number) ?? []);
  const count = inPlace[0]?.artifact?.keep ?? KEPT_BY_DEFAULT;
  const versions = new Map<string, Set<string>>();
  for (const entry of [...inPlace, ...record.revisions.filter(isGood).reverse()]) {
    for (const [name, sha256] of Object.entries({ ...entry.blobs, artifact: entry.artifact?.sha256 })) {
      const kept = versions.get(name) ?? new Set<string>();
      if (sha256 && (kept.size < count || inPlace.includes(entry))) versions.set(name, kept.add(sha256));
    }
  }
  return new Set([...versions.values()].flatMap((kept) => [...kept]));
}

const isTwin = (a: Release, b: Release): boolean => a !== b && a.sha256 === b.sha256 && a.layout === b.layout;

/** Those that are `kept` are gathered in `own`, which after a rename is not where they were unpacked. */
export async function tidyReleases(
  host: ServiceHost,
  homes: readonly string[],
  kept: ReadonlySet<string> = new Set(),
  own?: string,
): Promise<void> {
  if (homes.length === 0) return;
  const answers = parseReport(await host.run("look at its releases", sh`${homes.map((home) => reportHome(home))}`));
  const releases = homes.flatMap((home) => homeIn(answers, home).releases);
  const inUse = releases.filter((release) => isLinked(homeIn(answers, release.home), release));
  const scripts = releases.flatMap((release): Script | [] => {
    if (inUse.includes(release)) return [];
    if (!kept.has(release.sha256) || inUse.some((other) => isTwin(release, other))) return deleteRelease(release);
    return own && release.home !== own ? carryRelease(release, own, "move") : [];
  });
  await change(host, "delete old releases", ...scripts, ...homes.map(sweepHome));
}

async function tidyBlobs(host: ServiceHost, kept: ReadonlySet<string>): Promise<void> {
  const folder = blobsFolder(host.service);
  const listing = await host.run("list its blobs", report("blobs", sh`ls -A ${folder} 2>/dev/null || true`));
  const names = String(parseReport(listing).get("blobs")).match(/^(\.draft|[\da-f]{64}(\.\w+)?)$/gm) ?? [];
  const old = names.filter((name) => !kept.has(name.slice(0, 64))).map((name) => `${folder}/${name}`);
  const script = sh`rm -rf -- ${old}
    rmdir -- ${folder} ${folderOf(host.service)} 2>/dev/null || true`;
  await change(host, "delete old blobs", script);
}

/** `attempted` is what the rollout brought. Where the service stays, its bytes do too, so that a second try sends nothing. */
export async function tidy(keeper: RecordKeeper, attempted: Deployment): Promise<void> {
  const { host, record } = keeper;
  const brought = [attempted.artifact, ...attempted.files.map(({ blob }) => blob)].flatMap(
    (each) => each?.sha256 ?? [],
  );
  const kept = new Set(record ? [...keptBy(record), ...brought] : []);
  const own = entryOf(record, record?.current)?.artifact?.home;
  const homes = [...new Set([...(record?.homes ?? []), tryHomeOf(attempted)])].filter((home) => home !== undefined);
  const isNewHome = !own && !record?.homes?.length;
  await tidyReleases(host, homes, isNewHome ? undefined : kept, own);
  const hasBlobs = record?.revisions.some(({ blobs, artifact }) => blobs ?? (artifact && !artifact.home));
  if (hasBlobs || brought.length > (tryHomeOf(attempted) ? 1 : 0)) await tidyBlobs(host, kept);
  if (own && record?.current === record?.good && record?.homes?.length !== 1) await keeper.amend({ homes: [own] });
}
