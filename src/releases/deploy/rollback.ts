import { problemsOf, SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { helmRollback, type Policy, type Rollback } from "../../helm/commands.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import {
  announceRollback,
  currentLife,
  lastGood,
  manifestOf,
  ownershipOf,
  relabel,
  revisionLabels,
} from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { type KubeObject, objectsOfRelease } from "../../kube/manifest.ts";
import { type HandlerContext, PartialFailure, type Snapshot } from "../../model/handler.ts";
import { needsClientSide } from "./apply-method.ts";
import { findDataLoss } from "./data-loss.ts";
import { recordedSnapshot } from "./inspect.ts";
import { droppedObjects, touchedObjects } from "./prune.ts";
import { settledRecords } from "./recover.ts";
import { afterRevision, beforeRevision } from "./revise.ts";
import { recordedScrubber } from "./scrub.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";
import { describeAwaited, runStep, type Step } from "./steps.ts";
import { chartLabel } from "./wanted.ts";

/** The newest record, which the Helm command that just ended has written. */
export async function newestRecord({ connection }: Pick<Step, "connection">): Promise<ReleaseRecord> {
  const record = (await connection.store.records()).at(-1);
  if (!record) throw new SpecwaveError(`${connection.name} was uninstalled while we were deploying it`);
  return record;
}

interface Target extends Omit<Rollback, "clientSide"> {
  /** Objects that stay though the revision does not have them. */
  readonly spared?: readonly KubeObject[];
}

/** Makes a new revision with the very bytes of an earlier one. It needs no chart and renders nothing. */
export async function restore(step: Step, policy: Policy, to: Target): Promise<ReleaseRecord> {
  const { connection, context } = step;
  const records = await connection.store.records();
  const source = records.find(({ revision }) => revision === to.revision);
  const objects = source ? objectsOfRelease(decodeRecord(source)).map(({ body }) => body) : [];
  const clientSide = await needsClientSide(connection, objects, source);
  const [before, after] = [touchedObjects(connection, records), source ? manifestOf(source) : []];
  const revision = { before, after, spared: to.spared, policy, clientSide };
  await beforeRevision(step, records, revision);
  await announceRollback(connection.store, await newestRecord(step));
  await runStep(step, async (signal) => {
    await helmRollback(connection, policy, { ...to, clientSide }, signal);
    const made = await newestRecord(step);
    await relabel(connection.store, made, revisionLabels(made.revision, context.actor));
    await afterRevision(step, revision, to.wait ? signal : undefined);
    const awaited = to.wait ? describeAwaited(connection, made) : [];
    return [`revision ${made.revision}, a copy of ${to.revision}`, ...awaited].join(", ");
  });
  return newestRecord(step);
}

/** The last good revision before the newest. A repair is a copy, and going back to its original would undo nothing. */
function previousRevision(records: readonly ReleaseRecord[]): ReleaseRecord | undefined {
  const [latest, earlier] = [records.at(-1), records.slice(0, -1)];
  if (latest?.status !== "deployed") return lastGood(earlier);
  const { manifest } = decodeRecord(latest);
  return lastGood(earlier.filter((record) => decodeRecord(record).manifest !== manifest)) ?? lastGood(earlier);
}

function chooseRevision(name: string, records: readonly ReleaseRecord[], to: number | undefined): ReleaseRecord {
  const chosen = to === undefined ? previousRevision(records) : records.find(({ revision }) => revision === to);
  if (chosen) return chosen;
  const kept = records.map(({ revision }) => revision).join(", ");
  throw new SpecwaveError({
    message: to === undefined ? `${name} has no earlier revision to go back to` : `${name} has no revision ${to}`,
    hint: kept ? `its history holds: ${kept}` : undefined,
  });
}

async function refuseDataLoss(
  connection: ReleaseConnection,
  records: readonly ReleaseRecord[],
  target: ReleaseRecord,
): Promise<void> {
  const { doomed } = await droppedObjects(connection, {
    before: touchedObjects(connection, records),
    after: manifestOf(target),
  });
  const lost = await findDataLoss(connection, {
    action: "rollback",
    objects: objectsOfRelease(decodeRecord(target)),
    doomed,
  });
  if (lost.length === 0) return;
  throw new SpecwaveError({
    message: redact(`going back to revision ${target.revision} of ${connection.name} would delete ${lost.join(", ")}`),
    hint: "pass --prune to allow that; to keep an object, annotate it with helm.sh/resource-policy=keep",
  });
}

export async function rollback(
  state: ReleaseState,
  to: number | undefined,
  context: HandlerContext,
  applied: Snapshot = {},
): Promise<{ state: ReleaseState; snapshot: Snapshot }> {
  const connection = await reachRecorded(state, context.kube);
  const found = currentLife(await connection.store.records());
  const target = chooseRevision(state.name, found, to);
  const { revision } = target;
  if (ownershipOf(found, context.owner) === "another stack") {
    throw new SpecwaveError(`${state.name} now belongs to another stack`);
  }
  if (!context.options.prune) await refuseDataLoss(connection, found, target);
  const records = await settledRecords(connection, state.timeoutSeconds, context);
  const step: Step = { name: "rollback", connection, context, scrubber: () => recordedScrubber(state, records) };
  const made = await restore(step, state, { revision, hooks: true, wait: true }).catch((error: unknown) => {
    throw new PartialFailure(problemsOf(error), { ...state, inputs: undefined, owed: ["its rollback failed"] });
  });
  const owed = [`it was rolled back to revision ${revision}`];
  return {
    state: { ...state, revision: made.revision, chart: chartLabel(made), inputs: undefined, owed },
    snapshot: recordedSnapshot(state, made, applied, context),
  };
}
