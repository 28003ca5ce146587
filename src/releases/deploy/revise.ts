// What goes with every new revision, whether it is rendered or a copy of an earlier one.
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { SpecwaveError } from "../../core/errors.ts";
import { type Policy, secondsOf } from "../../helm/commands.ts";
import { type SparedFields, sparing } from "../../helm/spare.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { type FieldPath, fieldAt } from "../../kube/fields.ts";
import { type KubeObject, objectKey } from "../../kube/manifest.ts";
import type { Scope } from "../../kube/objects.ts";
import { findUnready } from "../../kube/readiness.ts";
import { applyOrMerge } from "./apply-method.ts";
import { scales } from "./autoscaler.ts";
import { type Compared, survey } from "./drift.ts";
import { dropManualFields, handFieldsToHelm, type Removal } from "./manual-changes.ts";
import { type Change, deleteLeftovers, disownTaken, dropOldSecretKeys, shieldFromPruning } from "./prune.ts";
import { recreate } from "./recreate.ts";
import type { Step } from "./steps.ts";

export interface Revision extends Change {
  readonly policy: Policy;
  readonly clientSide: boolean;
  readonly removal: Removal;
  /** Someone has agreed to what its preview said it would delete. */
  readonly mayDeleteData: boolean;
}

export const REPLICAS = ["f:spec", "f:replicas"];

function successorOf({ namespace }: Scope, { after }: Change, object: KubeObject): KubeObject | undefined {
  return after.findLast((each) => objectKey(each, namespace) === objectKey(object, namespace));
}

/** A field that is not drift stays as it is, unless the revision itself changes it. */
export function fieldsToSpare(scope: Scope, change: Change, compared: Compared): readonly FieldPath[] {
  const { written, tolerated, autoscaling } = compared;
  const next = successorOf(scope, change, written);
  const hasAutoscaler = (objects: readonly KubeObject[]): boolean => objects.some((each) => scales(each, written));
  return tolerated.filter((path) => {
    const value = fieldAt(next, path);
    if (autoscaling && isDeepStrictEqual(path, REPLICAS)) {
      if (hasAutoscaler(change.before) && !hasAutoscaler(change.after)) return false;
      if (autoscaling === "seen" && value) return true;
    }
    return value !== undefined && isDeepStrictEqual(value, fieldAt(written, path));
  });
}

/** Readies the release's objects for Helm, and gives the fields that Helm must leave alone. */
export async function beforeRevision(
  step: Step,
  records: readonly ReleaseRecord[],
  revision: Revision,
): Promise<SparedFields[]> {
  const { connection } = step;
  const { policy, clientSide, removal, before } = revision;
  await disownTaken(connection, records);
  const remade = await recreate(step, revision);
  const { present } = await survey(connection, before, { removal, ignoreDrift: policy.ignoreDrift });
  const spared = present.map(async (compared) => {
    const { written, live, drifted, rivals, tolerated } = compared;
    const next = successorOf(connection, revision, written);
    if (!next || remade.includes(next)) return [];
    // Helm takes back by force what the chart sets. Were that handed over now, a failure would hide the drift.
    const forced = drifted.filter((path) => fieldAt(next, path) !== undefined && !rivals.includes(path));
    if (!clientSide)
      await handFieldsToHelm(connection, compared, removal, { spared: [...tolerated, ...forced], rivals });
    const fields = fieldsToSpare(connection, revision, compared);
    return fields.length > 0 ? [{ live, fields }] : [];
  });
  const all = (await Promise.all(spared)).flat();
  await shieldFromPruning(connection, revision, policy);
  return all;
}

async function awaitReady(
  step: Step,
  objects: readonly KubeObject[],
  policy: Policy,
  signal: AbortSignal,
): Promise<void> {
  for (const deadline = Date.now() + secondsOf(policy) * 1000; ; await sleep(500)) {
    const [unready] = await findUnready(step.connection, objects);
    if (!unready) return;
    if (signal.aborted || Date.now() > deadline) {
      throw new SpecwaveError(`the ${step.name} failed: ${(await step.scrubber())(unready.text)} (timed out)`);
    }
  }
}

/** A client-side apply drops no field that was added by hand, and changes the first of two items with one name. */
async function mend(scope: Scope, { after, removal, policy }: Revision): Promise<KubeObject[]> {
  const rules = { removal, ignoreDrift: policy.ignoreDrift, clientSide: true, byValue: true };
  const { changed } = await survey(scope, after, rules);
  for (const { written, live: found, tolerated } of changed) {
    const live = await applyOrMerge(scope, sparing(written, { live: found, fields: tolerated }, false) as KubeObject);
    if (live) await dropManualFields(scope, { written, live }, removal, { spared: tolerated });
  }
  return changed.map(({ written }) => written);
}

/** With a `signal`, it waits for the objects that it has to change. */
export async function afterRevision(step: Step, revision: Revision, signal?: AbortSignal): Promise<void> {
  const { connection } = step;
  await deleteLeftovers(connection, revision, revision.policy);
  await dropOldSecretKeys(connection, revision);
  if (!revision.clientSide) return;
  const mended = await mend(connection, revision);
  if (signal) await awaitReady(step, mended, revision.policy, signal);
}
