// Deletes an object whose immutable fields a revision changes, so that Helm makes it again.

import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { type Policy, secondsOf } from "../../helm/commands.ts";
import { type KubeObject, listAt, objectKey, valueAt } from "../../kube/manifest.ts";
import { livePairs, namespacePath, ownerOf, type Pair, type Scope, tryObject } from "../../kube/objects.ts";
import { NelmAnnotations } from "../nelm/annotations.ts";
import { findDataLoss } from "./data-loss.ts";
import { dryRun } from "./dry-run.ts";
import { hasKeepPolicy, NELM_POLICY, wordsIn } from "./keep.ts";
import type { Step } from "./steps.ts";

/** Whether every new revision makes the object again, changed or not. */
export const isAlwaysRecreated = (object: KubeObject, policy: Policy): boolean =>
  new NelmAnnotations(object, policy).deletes("before-creation");

function isAskedFor(object: KubeObject, policy: Policy): boolean {
  const nelm = new NelmAnnotations(object, policy);
  if (nelm.skipsWrite(true)) return false;
  const byNelm = nelm.deletes("before-creation") || nelm.deletes("before-creation-if-immutable");
  return policy.recreate === true || byNelm || (object.kind === "Job" && object.apiVersion.startsWith("batch/"));
}

/** Kubernetes holds back the deletion of a claim for as long as a pod uses it, so the wait would never end. */
async function isClaimInUse({ client }: Scope, { kind, metadata }: KubeObject): Promise<boolean> {
  if (kind !== "PersistentVolumeClaim") return false;
  const { items } = await client.call<{ items: KubeObject[] }>(`${namespacePath(metadata.namespace ?? "")}/pods`);
  const volumes = items.flatMap((pod) => listAt(pod, "spec", "volumes"));
  return volumes.some((volume) => valueAt(volume, "persistentVolumeClaim", "claimName") === metadata.name);
}

/** Says what the user can do about an object that may not be recreated. It gives nothing for one that may. */
export async function findObstacle(scope: Scope, { written, live }: Pair, policy: Policy): Promise<string | undefined> {
  if (ownerOf(scope, live) !== "this")
    return "it is not this release's to recreate: delete it, or give the new one another name";
  if (!isAskedFor(written, policy))
    return "undo that change, or set recreate: true on the release to delete the object and make it again";
  if ([written, live].some((each) => hasKeepPolicy(each) || wordsIn(each, NELM_POLICY).includes("skip-recreate")))
    return "its resource policy keeps it from being recreated: undo that change, or take the policy off";
  if (await isClaimInUse(scope, live)) return "a pod uses it, so it cannot be recreated: stop that pod first";
  return undefined;
}

interface Recreation {
  readonly after: readonly KubeObject[];
  readonly policy: Policy;
  readonly clientSide: boolean;
  readonly mayDeleteData: boolean;
  /** It only puts back what has drifted. */
  readonly isRepair?: boolean;
}

/** The objects that a revision cannot change, and may make again. */
export async function findRecreated(scope: Scope, revision: Omit<Recreation, "mayDeleteData">): Promise<Pair[]> {
  const { after, policy, clientSide } = revision;
  const candidates = after.filter((object) => isAskedFor(object, policy));
  const found = (await livePairs(scope, candidates)).map(async (pair) => {
    const isDue =
      (isAlwaysRecreated(pair.written, policy) && !revision.isRepair) ||
      (await dryRun(scope, { object: pair.written, live: pair.live, clientSide })).outcome === "immutable";
    return isDue && !(await findObstacle(scope, pair, policy)) ? [pair] : [];
  });
  return (await Promise.all(found)).flat();
}

export async function deleteAndWait(
  { connection, context }: Step,
  live: KubeObject,
  policy: Policy,
  step = "recreate",
): Promise<void> {
  const { uid } = live.metadata;
  const key = redact(objectKey(live, connection.namespace));
  context.event({ step, outcome: "started", detail: key });
  const body = { propagationPolicy: policy.deletePropagation, preconditions: { uid } };
  await tryObject(connection, live, { method: "DELETE", body });
  const deadline = Date.now() + secondsOf(policy) * 1000;
  while ((await tryObject(connection, live))?.metadata.uid === uid) {
    if (context.signal.aborted || Date.now() > deadline)
      throw new SpecwaveError({
        message: `${key} is still being deleted`,
        hint: "run the command again once it is gone",
      });
    await sleep(250);
  }
  context.event({ step, outcome: "ok", detail: key });
}

/** The objects to delete before they are applied. Without consent it leaves data, and Helm then fails. */
export async function chooseRecreated(scope: Scope, revision: Recreation): Promise<Pair[]> {
  const chosen: Pair[] = [];
  for (const pair of await findRecreated(scope, revision)) {
    const lost = await findDataLoss(scope, { action: "upgrade", objects: [], doomed: [pair] });
    if (lost.length === 0 || revision.mayDeleteData) chosen.push(pair);
  }
  return chosen;
}
