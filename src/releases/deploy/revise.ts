// What goes with every new revision, whether it is rendered or a copy of an earlier one.
import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../../core/errors.ts";
import { type Policy, secondsOf } from "../../helm/commands.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import type { KubeObject } from "../../kube/manifest.ts";
import { findUnready } from "../../kube/readiness.ts";
import { mendDrift } from "./drift.ts";
import { removalOf } from "./manual-changes.ts";
import { type Change, deleteLeftovers, dropOldSecretKeys, prepareObjects, shieldFromPruning } from "./prune.ts";
import type { Step } from "./steps.ts";

export interface Revision extends Change {
  readonly policy: Policy;
  readonly clientSide: boolean;
}

export async function beforeRevision(
  { connection, context }: Step,
  records: readonly ReleaseRecord[],
  revision: Revision,
): Promise<void> {
  const { policy, clientSide } = revision;
  await prepareObjects(connection, records, clientSide ? "nothing" : removalOf(policy, context.options));
  await shieldFromPruning(connection, revision, policy);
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

/** With a `signal`, it waits for the objects that it has to change. */
export async function afterRevision(step: Step, revision: Revision, signal?: AbortSignal): Promise<void> {
  const { connection, context } = step;
  const { policy, clientSide, after } = revision;
  await deleteLeftovers(connection, revision, policy);
  await dropOldSecretKeys(connection, revision);
  if (!clientSide) return;
  // A client-side apply drops no field that was added by hand, and changes the first of two items with one name.
  const mended = await mendDrift(connection, after, removalOf(policy, context.options));
  if (signal) await awaitReady(step, mended, policy, signal);
}
