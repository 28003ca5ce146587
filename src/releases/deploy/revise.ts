// What goes with every new revision, whether it is rendered or a copy of an earlier one.
import { isDeepStrictEqual } from "node:util";
import type { Policy } from "../../helm/commands.ts";
import { sparing } from "../../helm/spare.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { type FieldPath, fieldAt } from "../../kube/fields.ts";
import { type KubeObject, objectKey } from "../../kube/manifest.ts";
import type { Scope } from "../../kube/objects.ts";
import { isAwaited } from "../../kube/readiness.ts";
import { NelmAnnotations } from "../nelm/annotations.ts";
import { applyOrMerge } from "./apply-method.ts";
import { scales } from "./autoscaler.ts";
import { type Compared, survey } from "./drift.ts";
import { dropManualFields, handFieldsToHelm, type Removal } from "./manual-changes.ts";
import { type Change, deleteLeftovers, disownTaken, dropOldSecretKeys, shieldFromPruning } from "./prune.ts";
import { chooseRecreated, deleteAndWait } from "./recreate.ts";
import type { Step } from "./steps.ts";
import type { Preparation } from "./watch/objects.ts";
import { awaitReady } from "./watch/watcher.ts";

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

/** Readies the release's objects for Helm, and gives what is to be done as Helm writes them. */
export async function beforeRevision(
  step: Step,
  records: readonly ReleaseRecord[],
  revision: Revision,
): Promise<Preparation> {
  const { connection } = step;
  const { policy, clientSide, removal, before } = revision;
  await disownTaken(connection, records);
  const recreated = await chooseRecreated(connection, { ...revision, isRepair: step.name === "repair" });
  const remade = recreated.map(({ written }) => written);
  // On the client's side Helm patches what it found, so there the object must be gone before Helm looks.
  if (clientSide) for (const { live } of recreated) await deleteAndWait(step, live, policy);
  const { present } = await survey(connection, before, { ...policy, removal });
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
  const sparedFields = (await Promise.all(spared)).flat();
  await shieldFromPruning(connection, revision, policy);
  const prune = (after: readonly KubeObject[]): Promise<void> =>
    deleteLeftovers(connection, { ...revision, after }, policy);
  return { sparedFields, recreated: clientSide ? [] : recreated, prune };
}

/** A client-side apply drops no field that was added by hand, and changes the first of two items with one name. */
async function mend(scope: Scope, { after, removal, policy }: Revision): Promise<KubeObject[]> {
  const rules = { ...policy, removal, clientSide: true, byValue: true };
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
  const { policy, after } = revision;
  await deleteLeftovers(connection, revision, policy);
  const updated = after.filter((object) => !new NelmAnnotations(object, policy).skipsWrite(true));
  await dropOldSecretKeys(connection, { ...revision, after: updated });
  if (!revision.clientSide) return;
  const mended = await mend(connection, revision);
  const awaited = mended.filter((object) => isAwaited(object) && new NelmAnnotations(object, policy).isBlocking);
  if (signal && policy.wait !== false) await awaitReady(step, awaited, policy, signal);
}
