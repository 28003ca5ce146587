// Names the objects that Helm would refuse because they belong to someone else, before anything is changed.
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { sessionCache } from "../../core/scratch.ts";
import type { Site } from "../../helm/connection.ts";
import { ownershipOf } from "../../helm/history.ts";
import { objectKey } from "../../kube/manifest.ts";
import { mayUse } from "../preview/preview.ts";
import { lookAt } from "./describe.ts";
import { unitAt } from "./places.ts";
import type { Held } from "./takeover.ts";
import { type Subject, wantedManifest } from "./wanted.ts";

/** For each object, the first release of this run that wants it. */
const claims = sessionCache<string>();

const nameOf = ({ name, namespace }: Site): string => `the release ${name}@${namespace}`;

/** Whether the holder is a release of this run that is about to drop the object. */
async function isMoving({ written, holder }: Held, { namespace }: Subject): Promise<boolean> {
  const unit = holder && unitAt(holder.site);
  if (!unit) return false;
  const theirs = await lookAt(unit.release, unit.context);
  const key = objectKey(written, namespace);
  return !(await wantedManifest(theirs)).some((object) => objectKey(object, theirs.namespace) === key);
}

function describeHolder({ holder }: Held, { context }: Subject): string {
  if (!holder) return "no release";
  if (holder.records.length === 0) return `${nameOf(holder.site)}, of which no history is to be seen`;
  const isForeign = ownershipOf(holder.records, context.owner) === "another stack";
  return nameOf(holder.site) + (isForeign ? " of another stack" : "");
}

/** A chart that uses `lookup` may leave out an object once another release has made it. */
async function doubleClaims(subject: Subject & { readonly site: Site }): Promise<string[]> {
  const { site } = subject;
  if (mayUse(subject, /\blookup\b/)) return [];
  return (await wantedManifest(subject)).flatMap((object) => {
    const key = objectKey(object, site.namespace);
    if (object.metadata.generateName || !unitAt(site)) return [];
    const first = claims([site.client.server, object.apiVersion, key], () => nameOf(site));
    return first === nameOf(site) ? [] : [`${key} is also in ${first}`];
  });
}

export async function refuseClashes(subject: Subject & { readonly site: Site }, held: readonly Held[]): Promise<void> {
  if (subject.release.forceAdoption) return;
  const clashes: string[] = [];
  for (const each of held) {
    if (each.mayTake || (await isMoving(each, subject))) continue;
    const key = objectKey(each.written, subject.namespace);
    clashes.push(`${key} exists already, and belongs to ${describeHolder(each, subject)}`);
  }
  if (clashes.length === 0) clashes.push(...(await doubleClaims(subject)));
  const hint = "give the object another name, or set forceAdoption to take it over";
  if (clashes.length > 0) throw new SpecwaveError(clashes.map((clash) => ({ message: redact(clash), hint })));
}
