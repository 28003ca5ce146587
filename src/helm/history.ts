// What a release's records say: who owns it, which revision is live, and what each one holds.
import { sha256 } from "../core/hash.ts";
import { type KubeObject, parseObjects } from "../kube/manifest.ts";
import type { Labels } from "../model/unit.ts";
import { decodeRecord, type LabelChanges, type ReleaseRecord, type ReleaseStore } from "./storage/store.ts";

const STACK = "specwave/stack";
const UNIT = "specwave/unit";
/** The revision that we made. Helm copies labels to later revisions, whose numbers then give them away. */
const REVISION = "specwave/revision";
/** On the revision before a rollback of ours, since a rollback takes no labels. */
const NEXT = "specwave/next";
const USER = "specwave/user";
const COMMIT = "specwave/commit";
/** It is on every revision of ours, or Helm would copy that of the one before. */
const DIRTY = "specwave/dirty";

export interface Actor {
  readonly user: string;
  readonly commit?: string;
  readonly dirty?: boolean;
}

export const isPending = ({ status }: ReleaseRecord): boolean => status.startsWith("pending-");

/** The records since the release was last uninstalled with its history kept. */
export function currentLife(records: readonly ReleaseRecord[]): ReleaseRecord[] {
  return records.slice(records.findLastIndex(({ status }) => status === "uninstalled") + 1);
}

/** The newest revision that went through. */
export function lastGood(records: readonly ReleaseRecord[]): ReleaseRecord | undefined {
  return currentLife(records).findLast(({ status }) => status === "deployed" || status === "superseded");
}

export const manifestOf = (record: ReleaseRecord): KubeObject[] => parseObjects(decodeRecord(record).manifest ?? "");

/** `owner` is `<project>/<stack>/<kind>:<id>`, which no label could hold. */
export function ownerLabels(owner: string): Labels {
  const stack = owner.slice(0, owner.indexOf("/release:"));
  return { [STACK]: sha256(stack).slice(0, 24), [UNIT]: sha256(owner).slice(0, 24) };
}

export type Ownership = "unit" | "stack" | "another stack" | "nobody";

export function ownershipOf(records: readonly ReleaseRecord[], owner: string): Ownership {
  const stamp = currentLife(records).findLast(({ labels }) => labels[UNIT])?.labels;
  if (!stamp) return "nobody";
  const ours = ownerLabels(owner);
  if (stamp[UNIT] === ours[UNIT]) return "unit";
  return stamp[STACK] === ours[STACK] ? "stack" : "another stack";
}

/** Changes the labels that are not already so. */
export async function relabel(store: ReleaseStore, record: ReleaseRecord, wanted: LabelChanges): Promise<void> {
  const changes = Object.entries(wanted).filter(([key, value]) => (record.labels[key] ?? null) !== value);
  if (changes.length > 0) await store.label(record, Object.fromEntries(changes));
}

/** Stamps every revision, since a rollback brings back an old one's labels. `undefined` removes the stamp. */
export async function stampOwner(
  store: ReleaseStore,
  records: readonly ReleaseRecord[],
  owner: string | undefined,
): Promise<void> {
  const labels = owner === undefined ? { [STACK]: null, [UNIT]: null } : ownerLabels(owner);
  await Promise.all(records.map((record) => relabel(store, record, labels)));
}

/** A label value has at most 63 letters, digits and a few marks, so any other byte is written as `_` and its hex. */
function encodeUser(user: string): string {
  const characters = [...user].map((character, index, all) => {
    const isInner = index > 0 && index < all.length - 1;
    if (/[A-Za-z0-9]/.test(character) || (isInner && /[.-]/.test(character))) return character;
    return Buffer.from(character).toString("hex").replace(/../g, "_$&");
  });
  while (characters.join("").length > 62) characters.pop();
  return `u${characters.join("")}`.replace(/[.-]+$/, "");
}

export function revisionLabels(revision: number, { user, commit = "", dirty = false }: Actor): Labels {
  const hash = commit.replace(/[^\w.-]/g, "-").slice(0, 63);
  return {
    [REVISION]: String(revision),
    [USER]: encodeUser(user),
    [DIRTY]: String(dirty),
    [COMMIT]: hash.replace(/^[_.-]+|[_.-]+$/g, ""),
  };
}

export function actorOf({ revision, labels }: ReleaseRecord): Actor | undefined {
  if (labels[REVISION] !== String(revision)) return undefined;
  const bytes = (labels[USER] ?? "").slice(1);
  const user = bytes.replace(/(_[\da-f]{2})+/g, (hex) => Buffer.from(hex.replaceAll("_", ""), "hex").toString());
  return { user, commit: labels[COMMIT] || undefined, ...(labels[DIRTY] === "true" && { dirty: true }) };
}

export const announceRollback = (store: ReleaseStore, latest: ReleaseRecord): Promise<void> =>
  store.label(latest, { [NEXT]: String(latest.revision + 1) });

/** Whether specwave began the newest revision. */
export function latestIsOurs(records: readonly ReleaseRecord[]): boolean {
  const latest = records.at(-1);
  return latest !== undefined && [latest.labels[REVISION], records.at(-2)?.labels[NEXT]].includes(`${latest.revision}`);
}
