// Objects that a release wants, but that exist already. Those of a release that it replaces are taken over.

import type { Site } from "../../helm/connection.ts";
import { currentLife, lastGood, manifestOf, ownershipOf } from "../../helm/history.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { hasStatus } from "../../kube/client.ts";
import { type KubeObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { holderOf, liveMetadata, ownerOf, type Pair, tryObject, withHelmMarks } from "../../kube/objects.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { applyOrMerge } from "./apply-method.ts";
import { unitAt } from "./places.ts";
import { dropOldSecretKeys, touchedObjects } from "./prune.ts";
import { type Subject, wantedManifest } from "./wanted.ts";

/** Holds `namespace/name`, so that a later run can give the object back while its former release lives. */
const TAKEN_FROM = "specwave/taken-from";

export interface Holder {
  readonly site: Site;
  readonly records: readonly ReleaseRecord[];
  readonly objects: readonly KubeObject[];
}

export interface Held extends Pair {
  readonly holder?: Holder;
  /** The object as its holder has it, unless the holder has given it up. */
  readonly former?: KubeObject;
  readonly mayTake: boolean;
}

/** Whether this stack stamped the release, and is about to remove it. */
export function isLeaving({ site, records }: Holder, { owner, staying }: HandlerContext): boolean {
  if (!staying || ownershipOf(records, owner) !== "stack" || unitAt(site)) return false;
  return !staying.some((each) => ownershipOf(records, each) === "unit");
}

const isStaying = (holder: Holder, context: HandlerContext): boolean =>
  Boolean(context.staying) && ownershipOf(holder.records, context.owner) === "stack" && !isLeaving(holder, context);

async function readHolder(near: Site, place: string): Promise<Holder> {
  const [namespace = "", name = ""] = place.split("/");
  const site = { ...near, name, namespace, store: near.driver.open({ ...near, name, namespace }) };
  const records = await site.store
    .records()
    .catch((error) => (hasStatus(error, 400, 403) ? [] : Promise.reject(error)));
  return { site, records: currentLife(records), objects: touchedObjects(site, records) };
}

/** Adds to each object the other release that holds it, or from which it was taken. */
async function withHolders(site: Site, pairs: readonly Pair[]): Promise<Omit<Held, "mayTake">[]> {
  const holders = new Map<string, Promise<Holder>>();
  const held = pairs.map(async ({ written, live }) => {
    const place = ownerOf(site, live) === "this" ? live.metadata.annotations?.[TAKEN_FROM] : holderOf(live);
    if (!place) return { written, live };
    const reading = holders.get(place) ?? readHolder(site, place);
    holders.set(place, reading);
    const holder = await reading;
    const former = holder.objects.find(({ kind, metadata }) => {
      const namespace = live.metadata.namespace && (metadata.namespace || holder.site.namespace);
      return kind === written.kind && metadata.name === live.metadata.name && namespace === live.metadata.namespace;
    });
    return { written, live, holder, former };
  });
  return Promise.all(held);
}

/** The wanted objects that Helm would refuse as they are, and those of a takeover that has yet to succeed. */
export async function findHeld(subject: Subject & { readonly site: Site }): Promise<Held[]> {
  const { site, records, context } = subject;
  const good = lastGood(records);
  const known = new Set((good ? manifestOf(good) : []).map((object) => objectKey(object, site.namespace)));
  const doubtful = (await liveMetadata(site, await wantedManifest(subject))).filter(({ written, live }) => {
    const owner = ownerOf(site, live);
    if (known.has(objectKey(written, site.namespace))) return owner === "another";
    const isLabelled = valueAt(live, "metadata", "labels", "app.kubernetes.io/managed-by") === "Helm";
    return owner !== "this" || !isLabelled || live.metadata.annotations?.[TAKEN_FROM];
  });
  return (await withHolders(site, doubtful)).map((each) => {
    const { live, holder, former } = each;
    const isGivenUp = holder && !former && ownershipOf(holder.records, context.owner) === "stack";
    const isFree = Boolean(holder && (isGivenUp || isLeaving(holder, context)));
    return { ...each, mayTake: isFree || ownerOf(site, live) === "this" };
  });
}

/** When a rename is taken back before the old release was removed, that release still counts on its objects. */
export async function findBorrowed(
  site: Site,
  records: readonly ReleaseRecord[],
  context: HandlerContext,
): Promise<Held[]> {
  const pairs = context.staying?.length ? await liveMetadata(site, touchedObjects(site, records)) : [];
  const held = await withHolders(
    site,
    pairs.filter(({ live }) => ownerOf(site, live) === "this"),
  );
  return held.flatMap((each) =>
    each.holder && each.former && isStaying(each.holder, context) ? { ...each, mayTake: false } : [],
  );
}

async function mark(site: Site, { written }: Held, owner: Site, takenFrom: string | null): Promise<void> {
  const blank = { ...written, metadata: { name: written.metadata.name, annotations: {} } };
  const { labels, annotations } = withHelmMarks(owner, blank).metadata;
  const body = { metadata: { labels, annotations: { ...annotations, [TAKEN_FROM]: takenFrom } } };
  await tryObject(site, written, { method: "PATCH", type: "merge", body });
}

export async function takeOver(site: Site, taken: readonly Held[]): Promise<void> {
  for (const each of taken) {
    const from = each.holder?.site;
    await mark(site, each, site, from ? `${from.namespace}/${from.name}` : null);
  }
}

/** Puts each object back as its former release deployed it. */
export async function giveBack(site: Site, taken: readonly Held[]): Promise<void> {
  for (const each of taken) {
    const { holder, former, written, live } = each;
    if (!holder?.records.length) continue;
    await mark(site, each, holder.site, null);
    if (!former) continue;
    await applyOrMerge(holder.site, withHelmMarks(holder.site, former));
    await dropOldSecretKeys(holder.site, { before: [{ ...written, metadata: live.metadata }], after: [former] });
  }
}
