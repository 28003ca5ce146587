// Deletes an object whose immutable fields a revision changes, so that Helm makes it again.
import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { type Policy, secondsOf } from "../../helm/commands.ts";
import { type KubeObject, listAt, objectKey, valueAt } from "../../kube/manifest.ts";
import { livePairs, namespacePath, ownerOf, type Pair, type Scope, tryObject } from "../../kube/objects.ts";
import { findDataLoss } from "./data-loss.ts";
import { dryRun } from "./dry-run.ts";
import { hasKeepPolicy, NELM_POLICY, wordsIn } from "./keep.ts";
import type { Step } from "./steps.ts";

function isAskedFor(object: KubeObject, { recreate }: Policy): boolean {
  const byNelm = wordsIn(object, "werf.io/delete-policy").some((word) => word.startsWith("before-creation"));
  return recreate === true || byNelm || (object.kind === "Job" && object.apiVersion.startsWith("batch/"));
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
}

/** The objects that a revision cannot change, and may make again. */
export async function findRecreated(scope: Scope, revision: Omit<Recreation, "mayDeleteData">): Promise<Pair[]> {
  const { after, policy, clientSide } = revision;
  const candidates = after.filter((object) => isAskedFor(object, policy));
  const found = (await livePairs(scope, candidates)).map(async (pair) => {
    const { outcome } = await dryRun(scope, { object: pair.written, live: pair.live, clientSide });
    return outcome === "immutable" && !(await findObstacle(scope, pair, policy)) ? [pair] : [];
  });
  return (await Promise.all(found)).flat();
}

async function deleteAndWait({ connection, context }: Step, live: KubeObject, policy: Policy): Promise<void> {
  const { uid } = live.metadata;
  const key = redact(objectKey(live, connection.namespace));
  context.event({ step: "recreate", outcome: "started", detail: key });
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
  context.event({ step: "recreate", outcome: "ok", detail: key });
}

/** Gives the objects that it deleted, as the revision has them. Without consent it leaves data, and Helm then fails. */
export async function recreate(step: Step, revision: Recreation): Promise<KubeObject[]> {
  const deleted: KubeObject[] = [];
  for (const pair of await findRecreated(step.connection, revision)) {
    const lost = await findDataLoss(step.connection, { action: "upgrade", objects: [], doomed: [pair] });
    if (lost.length > 0 && !revision.mayDeleteData) continue;
    await deleteAndWait(step, pair.live, revision.policy);
    deleted.push(pair.written);
  }
  return deleted;
}
