// Objects that a release wants, but that exist already. Those of a release that it replaces are taken over.
import { applyOrMerge } from "../../helm/apply-method.ts";
import { currentLife, lastGood, manifestOf, ownershipOf } from "../../helm/history.ts";
import { hasStatus } from "../../helm/kube/client.ts";
import { holderOf, liveMetadata, ownerOf, type Pair, tryObject, withHelmMarks } from "../../helm/kube/objects.ts";
import { type KubeObject, objectKey, valueAt } from "../../helm/manifest.ts";
import { openSite, type Site } from "../../helm/site.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { dropOldSecretKeys, touchedObjects } from "../../helm/upkeep.ts";
import type { HandlerContext } from "../handler.ts";
import { unitAt } from "./places.ts";
import { addressOf } from "./state.ts";
import { type Subject, wantedManifest } from "./wanted.ts";

/** Holds `namespace/name` until the takeover has succeeded, so that the run after a killed one can still undo it. */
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

async function readHolder({ release }: Subject, place: string): Promise<Holder> {
  const [namespace, name = ""] = place.split("/");
  const site = openSite({ ...addressOf(release), name, namespace });
  const records = await site.store
    .records()
    .catch((error) => (hasStatus(error, 400, 403) ? [] : Promise.reject(error)));
  return { site, records: currentLife(records), objects: touchedObjects(site, records) };
}

/** The objects that are new to the release and that Helm would refuse as they are, and those of a takeover under way. */
export async function findHeld(subject: Subject & { readonly site: Site }): Promise<Held[]> {
  const { site, records, context } = subject;
  const good = lastGood(records);
  const known = new Set((good ? manifestOf(good) : []).map((object) => objectKey(object, site.namespace)));
  const added = (await wantedManifest(subject)).filter((object) => !known.has(objectKey(object, site.namespace)));
  const holders = new Map<string, Holder>();
  const held: Held[] = [];
  for (const { written, live } of await liveMetadata(site, added)) {
    const isOurs = ownerOf(site, live) === "this";
    const place = isOurs ? live.metadata.annotations?.[TAKEN_FROM] : holderOf(live);
    if (!place) {
      const isLabelled = valueAt(live, "metadata", "labels", "app.kubernetes.io/managed-by") === "Helm";
      if (!isOurs || !isLabelled) held.push({ written, live, mayTake: isOurs });
      continue;
    }
    const holder = holders.get(place) ?? (await readHolder(subject, place));
    holders.set(place, holder);
    const former = holder.objects.find(({ kind, metadata }) => {
      const namespace = live.metadata.namespace && (metadata.namespace || holder.site.namespace);
      return kind === written.kind && metadata.name === live.metadata.name && namespace === live.metadata.namespace;
    });
    const isGivenUp = !former && ownershipOf(holder.records, context.owner) === "stack";
    held.push({ written, live, holder, former, mayTake: isOurs || isGivenUp || isLeaving(holder, context) });
  }
  return held;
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

export async function finishTakeover(site: Site, taken: readonly Held[]): Promise<void> {
  await Promise.all(taken.map((each) => mark(site, each, site, null)));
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
