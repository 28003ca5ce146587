import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { runCache } from "../../core/scratch.ts";
import { helmUninstall, type Policy } from "../../helm/commands.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { currentLife, ownershipOf, stampOwner } from "../../helm/history.ts";
import { type KubeObject, objectKey } from "../../kube/manifest.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { deleteNamespace } from "./namespace.ts";
import { markTouched } from "./places.ts";
import { deleteLeftovers, disown, disownTaken, droppedObjects, touchedObjects } from "./prune.ts";
import { settledRecords } from "./recover.ts";
import { recordedScrubber } from "./scrub.ts";
import { acceptState, type ReleaseState, reachRecorded } from "./state.ts";
import { runStep, type Step } from "./steps.ts";
import { findBorrowed, giveBack } from "./takeover.ts";
import { watchHelm } from "./watch/rollout.ts";

/** A namespace that one release wants deleted goes when the last release in it does. */
const doomed = runCache<{ wanted?: boolean; readonly kept: KubeObject[] }>();

/** Gives the objects that stay: the `spared` ones, and those that a resource policy keeps. */
export async function uninstall(
  step: Omit<Step, "name">,
  policy: Policy,
  spared: readonly KubeObject[] = [],
): Promise<KubeObject[]> {
  const { connection, context } = step;
  const records = await connection.store.records();
  const before = touchedObjects(connection, records);
  const taken = await disownTaken(connection, records);
  const keys = taken.map((object) => redact(objectKey(object, connection.namespace)));
  if (keys.length > 0) context.note(`left alone, as other releases have adopted them: ${keys.join(", ")}`);
  const { kept } = await droppedObjects(connection, { before, after: [], spared });
  const staying = kept.map(({ written }) => written);
  // An uninstall heeds only Helm's own annotation, and only in the manifest.
  if (kept.length > 0) await disown(connection, staying);
  const uninstalling: Step = { ...step, name: "uninstall" };
  await runStep(uninstalling, async (signal) => {
    // First, since the uninstall takes with it the records that list them.
    await deleteLeftovers(
      connection,
      { before, after: touchedObjects(connection, records.slice(-1)), spared: staying },
      policy,
    );
    await watchHelm(uninstalling, { policy, objects: before }, signal, (run) =>
      helmUninstall(connection, policy, before, run),
    );
    return undefined;
  });
  return kept.map(({ live }) => live);
}

async function removeNamespace(
  connection: ReleaseConnection,
  state: ReleaseState,
  kept: readonly KubeObject[],
  context: HandlerContext,
): Promise<void> {
  const mark = doomed([connection.client.server, connection.namespace], () => ({ kept: [] }));
  mark.kept.push(...kept);
  mark.wanted ||= state.deleteNamespace;
  if (!mark.wanted) return;
  const reason = await deleteNamespace(connection, mark.kept, context.signal);
  if (!reason)
    context.note(`deleted the namespace ${connection.namespace} with everything in it, as namespace.delete asks`);
  else if (state.deleteNamespace)
    context.note(`the namespace ${connection.namespace} stays for now: ${redact(reason)}`);
}

export async function remove(state: ReleaseState, context: HandlerContext): Promise<void> {
  const connection = await reachRecorded(state, context.kube);
  markTouched(connection);
  const found = currentLife(await connection.store.records());
  let kept: KubeObject[] = [];
  if (found.length > 0) {
    const ownership = ownershipOf(found, context.owner);
    if (ownership !== "unit") {
      const owner = { stack: "another unit of this stack", nobody: "someone else", "another stack": "another stack" };
      context.note(`${state.name} is not uninstalled: it now belongs to ${owner[ownership]}`);
      return;
    }
    const records = await settledRecords(connection, state.timeoutSeconds, context);
    await giveBack(connection, await findBorrowed(connection, records, context));
    kept = await uninstall({ connection, context, scrubber: () => recordedScrubber(state, records) }, state);
  }
  await removeNamespace(connection, state, kept, context);
}

/** A cluster that is gone is the usual reason to forget a release, so not reaching it is no error. */
export async function forget(
  state: ReleaseState,
  host: string | undefined,
  context: HandlerContext,
): Promise<ReleaseState | undefined> {
  acceptState(state);
  if (host !== undefined) return state;
  try {
    const { store } = await reachRecorded(state, context.kube);
    const records = await store.records();
    if (ownershipOf(records, context.owner) === "unit") await stampOwner(store, records, undefined);
  } catch (error) {
    if (!(error instanceof SpecwaveError)) throw error;
    context.note(`the ownership stamp stays on ${state.name}: ${error.problems[0]?.message}`);
  }
  return undefined;
}
