// Objects that a release wants, but that exist already. Those of a release that it replaces are taken over.

import type { ReleaseConnection } from "../../helm/connection.ts";
import { currentLife, lastGood, manifestOf, ownershipOf } from "../../helm/history.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { hasStatus } from "../../kube/client.ts";
import { type KubeObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { holderOf, liveMetadata, ownerOf, type Pair, tryObject, withHelmMarks } from "../../kube/objects.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { applyOrMerge } from "./apply-method.ts";
import { unitAt } from "./places.ts";
import { dropOldSecretKeys, touchedObjects } from "./prune.ts";
import { type ReachedInput, wantedManifest } from "./wanted.ts";

/** Holds `namespace/name`, so that a later run can give the object back while its former release lives. */
const TAKEN_FROM = "specwave/taken-from";

export interface Holder {
  readonly connection: ReleaseConnection;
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
export function isLeaving({ connection, records }: Holder, { owner, staying }: HandlerContext): boolean {
  if (!staying || ownershipOf(records, owner) !== "stack" || unitAt(connection)) return false;
  return !staying.some((each) => ownershipOf(records, each) === "unit");
}

const isStaying = (holder: Holder, context: HandlerContext): boolean =>
  Boolean(context.staying) && ownershipOf(holder.records, context.owner) === "stack" && !isLeaving(holder, context);

async function readHolder(near: ReleaseConnection, place: string): Promise<Holder> {
  const [namespace = "", name = ""] = place.split("/");
  const connection = { ...near, name, namespace, store: near.driver.open({ ...near, name, namespace }) };
  const records = await connection.store
    .records()
    .catch((error) => (hasStatus(error, 400, 403) ? [] : Promise.reject(error)));
  return { connection, records: currentLife(records), objects: touchedObjects(connection, records) };
}

/** Adds to each object the other release that holds it, or from which it was taken. */
async function withHolders(connection: ReleaseConnection, pairs: readonly Pair[]): Promise<Omit<Held, "mayTake">[]> {
  const holders = new Map<string, Promise<Holder>>();
  const held = pairs.map(async ({ written, live }) => {
    const place = ownerOf(connection, live) === "this" ? live.metadata.annotations?.[TAKEN_FROM] : holderOf(live);
    if (!place) return { written, live };
    const reading = holders.get(place) ?? readHolder(connection, place);
    holders.set(place, reading);
    const holder = await reading;
    const former = holder.objects.find(({ kind, metadata }) => {
      const namespace = live.metadata.namespace && (metadata.namespace || holder.connection.namespace);
      return kind === written.kind && metadata.name === live.metadata.name && namespace === live.metadata.namespace;
    });
    return { written, live, holder, former };
  });
  return Promise.all(held);
}

/** The wanted objects that Helm would refuse as they are, and those of a takeover that has yet to succeed. */
export async function findHeld(input: ReachedInput): Promise<Held[]> {
  const { connection, records, context } = input;
  const good = lastGood(records);
  const known = new Set((good ? manifestOf(good) : []).map((object) => objectKey(object, connection.namespace)));
  const doubtful = (await liveMetadata(connection, await wantedManifest(input))).filter(({ written, live }) => {
    const owner = ownerOf(connection, live);
    if (known.has(objectKey(written, connection.namespace))) return owner === "another";
    const isLabelled = valueAt(live, "metadata", "labels", "app.kubernetes.io/managed-by") === "Helm";
    return owner !== "this" || !isLabelled || live.metadata.annotations?.[TAKEN_FROM];
  });
  return (await withHolders(connection, doubtful)).map((each) => {
    const { live, holder, former } = each;
    const isGivenUp = holder && !former && ownershipOf(holder.records, context.owner) === "stack";
    const isFree = Boolean(holder && (isGivenUp || isLeaving(holder, context)));
    return { ...each, mayTake: isFree || ownerOf(connection, live) === "this" };
  });
}

/** When a rename is taken back before the old release was removed, that release still counts on its objects. */
export async function findBorrowed(
  connection: ReleaseConnection,
  records: readonly ReleaseRecord[],
  context: HandlerContext,
): Promise<Held[]> {
  const pairs = context.staying?.length ? await liveMetadata(connection, touchedObjects(connection, records)) : [];
  const held = await withHolders(
    connection,
    pairs.filter(({ live }) => ownerOf(connection, live) === "this"),
  );
  return held.flatMap((each) =>
    each.holder && each.former && isStaying(each.holder, context) ? { ...each, mayTake: false } : [],
  );
}

async function mark(
  connection: ReleaseConnection,
  { written }: Held,
  owner: ReleaseConnection,
  takenFrom: string | null,
): Promise<void> {
  const blank = { ...written, metadata: { name: written.metadata.name, annotations: {} } };
  const { labels, annotations } = withHelmMarks(owner, blank).metadata;
  const body = { metadata: { labels, annotations: { ...annotations, [TAKEN_FROM]: takenFrom } } };
  await tryObject(connection, written, { method: "PATCH", type: "merge", body });
}

export async function takeOver(connection: ReleaseConnection, taken: readonly Held[]): Promise<void> {
  for (const each of taken) {
    const from = each.holder?.connection;
    await mark(connection, each, connection, from ? `${from.namespace}/${from.name}` : null);
  }
}

/** Puts each object back as its former release deployed it. */
export async function giveBack(connection: ReleaseConnection, taken: readonly Held[]): Promise<void> {
  for (const each of taken) {
    const { holder, former, written, live } = each;
    if (!holder?.records.length) continue;
    await mark(connection, each, holder.connection, null);
    if (!former) continue;
    await applyOrMerge(holder.connection, withHelmMarks(holder.connection, former));
    await dropOldSecretKeys(holder.connection, { before: [{ ...written, metadata: live.metadata }], after: [former] });
  }
}
