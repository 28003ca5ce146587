// Names the objects that Helm would refuse because they belong to someone else, before anything is changed.
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { runCache } from "../../core/scratch.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { ownershipOf } from "../../helm/history.ts";
import { objectKey } from "../../kube/manifest.ts";
import { mayUse } from "../preview/preview.ts";
import { lookAt } from "./describe.ts";
import { unitAt } from "./places.ts";
import type { Held } from "./takeover.ts";
import { type ReachedInput, type ReleaseInput, wantedManifest } from "./wanted.ts";

/** For each object, the first release of this run that wants it. */
const claims = runCache<string>();

const nameOf = ({ name, namespace }: ReleaseConnection): string => `the release ${name}@${namespace}`;

/** Whether the holder is a release of this run that is about to drop the object. */
async function isMoving({ written, holder }: Held, { namespace }: ReleaseInput): Promise<boolean> {
  const unit = holder && unitAt(holder.connection);
  if (!unit) return false;
  const theirs = await lookAt(unit.release, unit.context);
  const key = objectKey(written, namespace);
  return !(await wantedManifest(theirs)).some((object) => objectKey(object, theirs.namespace) === key);
}

function describeHolder({ holder }: Held, { context }: ReleaseInput): string {
  if (!holder) return "no release";
  if (holder.records.length === 0) return `${nameOf(holder.connection)}, of which no history is to be seen`;
  const isForeign = ownershipOf(holder.records, context.owner) === "another stack";
  return nameOf(holder.connection) + (isForeign ? " of another stack" : "");
}

/** A chart that uses `lookup` may leave out an object once another release has made it. */
async function doubleClaims(input: ReachedInput): Promise<string[]> {
  const { connection } = input;
  if (mayUse(input, /\blookup\b/)) return [];
  return (await wantedManifest(input)).flatMap((object) => {
    const key = objectKey(object, connection.namespace);
    if (object.metadata.generateName || !unitAt(connection)) return [];
    const first = claims([connection.client.server, object.apiVersion, key], () => nameOf(connection));
    return first === nameOf(connection) ? [] : [`${key} is also in ${first}`];
  });
}

export async function refuseClashes(input: ReachedInput, held: readonly Held[]): Promise<void> {
  if (input.release.forceAdoption) return;
  const clashes: string[] = [];
  for (const each of held) {
    if (each.mayTake || (await isMoving(each, input))) continue;
    const key = objectKey(each.written, input.namespace);
    clashes.push(`${key} exists already, and belongs to ${describeHolder(each, input)}`);
  }
  if (clashes.length === 0) clashes.push(...(await doubleClaims(input)));
  const hint = "give the object another name, or set forceAdoption to take it over";
  if (clashes.length > 0) throw new SpecwaveError(clashes.map((clash) => ({ message: redact(clash), hint })));
}
