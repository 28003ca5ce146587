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
import { type KubeObject, objectKey, objectsOfRelease } from "../../kube/manifest.ts";
import { type HandlerContext, PartialFailure, type RollbackPreview, type Snapshot } from "../../model/handler.ts";
import { needsClientSide } from "./apply-method.ts";
import { findDataLoss } from "./data-loss.ts";
import { readLive } from "./inspect.ts";
import { removalOf } from "./manual-changes.ts";
import { markTouched } from "./places.ts";
import { droppedObjects, touchedObjects } from "./prune.ts";
import { maskOptions, mayHoldLookedUp, recordedSnapshot } from "./recorded.ts";
import { settledRecords } from "./recover.ts";
import { findRecreated } from "./recreate.ts";
import { revertedSecrets } from "./reverted-secrets.ts";
import { afterRevision, beforeRevision } from "./revise.ts";
import { recordedScrubber } from "./scrub.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";
import { describeAwaited, runStep, type Step } from "./steps.ts";
import { summarise } from "./summary.ts";
import { chartLabel } from "./wanted.ts";
import { watchHelm } from "./watch/rollout.ts";

/** The newest record, which the Helm command that just ended has written. */
export async function newestRecord({ connection }: Pick<Step, "connection">): Promise<ReleaseRecord> {
  const record = (await connection.store.records()).at(-1);
  if (!record) throw new SpecwaveError(`${connection.name} was uninstalled while we were deploying it`);
  return record;
}

interface Target extends Omit<Rollback, "clientSide"> {
  readonly wait: boolean;
  readonly mayDeleteData: boolean;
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
  // A repair never drops a key that was added by hand, since its diff calls that key no change.
  const removal = removalOf(policy, step.name === "repair" ? {} : context.options);
  const revision = { before, after, spared: to.spared, policy, clientSide, removal, mayDeleteData: to.mayDeleteData };
  const preparation = await beforeRevision(step, records, revision);
  const latest = await newestRecord(step);
  await announceRollback(connection.store, latest);
  const revising = { ...preparation, after: latest.revision, isHurried: !to.wait };

  await runStep(step, async (signal) => {
    await watchHelm(step, { policy, revising }, signal, (run) =>
      helmRollback(connection, policy, { ...to, clientSide }, run),
    );
    const made = await newestRecord(step);
    await relabel(connection.store, made, revisionLabels(made.revision, context.actor));
    await afterRevision(step, revision, to.wait ? signal : undefined);
    const awaited = to.wait ? describeAwaited(connection, made, policy) : [];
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

interface Course {
  readonly connection: ReleaseConnection;
  readonly records: readonly ReleaseRecord[];
  readonly target: ReleaseRecord;
}

async function findCourse(state: ReleaseState, to: number | undefined, context: HandlerContext): Promise<Course> {
  const connection = await reachRecorded(state, context.kube);
  const records = currentLife(await connection.store.records());
  const target = chooseRevision(state.name, records, to);
  if (ownershipOf(records, context.owner) === "another stack") {
    throw new SpecwaveError(`${state.name} now belongs to another stack`);
  }
  return { connection, records, target };
}

type Losses = Required<Pick<RollbackPreview, "deletions" | "kept" | "recreated">>;

async function findLosses({ connection, records, target }: Course, policy: Policy): Promise<Losses> {
  const [after, objects] = [manifestOf(target), objectsOfRelease(decodeRecord(target))];
  const { doomed, kept } = await droppedObjects(connection, { before: touchedObjects(connection, records), after });
  const clientSide = await needsClientSide(connection, after, target);
  const recreated = await findRecreated(connection, { after, policy, clientSide });
  const lost = await findDataLoss(connection, { action: "rollback", objects, doomed: [...doomed, ...recreated] });
  const keysOf = (pairs: typeof kept): string[] =>
    pairs.map(({ written }) => redact(objectKey(written, connection.namespace)));
  return { deletions: lost.map(redact), kept: keysOf(kept), recreated: keysOf(recreated) };
}

export async function previewRollback(
  state: ReleaseState,
  to: number | undefined,
  context: HandlerContext,
  applied: Snapshot,
): Promise<RollbackPreview> {
  const course = await findCourse(state, to, context);
  const { records, target } = course;
  const fresh = { ...context, options: { ...context.options, fresh: true } };
  const [losses, { live, notChecked }] = await Promise.all([
    findLosses(course, state),
    readLive(state, applied, fresh),
  ]);
  // After a failed upgrade, the cluster has that revision's objects, and those are what the rollback undoes.
  const latest = records.at(-1) ?? target;
  const before = latest.status === "deployed" ? live : recordedSnapshot(state, latest, applied, context);
  const after = recordedSnapshot(state, target, applied, context);
  const [from, versions] = [latest, target].map((record) => decodeRecord(record).chart?.metadata);
  const masks = maskOptions(state, applied, context);
  return {
    ...losses,
    revision: target.revision,
    before,
    after,
    secrets: revertedSecrets({ latest, target, applied, namespace: state.namespace }, masks),
    summary: summarise({ before, after, from, to: versions ?? {}, isRendered: false, recreated: losses.recreated }),
    notChecked,
  };
}

export async function rollback(
  state: ReleaseState,
  to: number | undefined,
  context: HandlerContext,
  applied: Snapshot = {},
): Promise<{ state: ReleaseState; snapshot: Snapshot }> {
  const course = await findCourse(state, to, context);
  const { connection, target } = course;
  const { revision } = target;
  const mayDeleteData = context.options.prune === true;
  const lost = mayDeleteData ? [] : (await findLosses(course, state)).deletions;
  if (lost.length > 0) {
    throw new SpecwaveError({
      message: `going back to revision ${revision} of ${connection.name} would delete ${lost.join(", ")}`,
      hint: "pass --prune to allow that; to keep an object, annotate it with helm.sh/resource-policy=keep",
    });
  }
  markTouched(connection);
  const records = await settledRecords(connection, state.timeoutSeconds, context);
  const known = { ...state, inputs: undefined, hadSecrets: state.hadSecrets || mayHoldLookedUp(target) };
  const step: Step = { name: "rollback", connection, context, scrubber: () => recordedScrubber(known, records) };
  const made = await restore(step, state, { revision, hooks: true, wait: true, mayDeleteData }).catch(
    (error: unknown) => {
      throw new PartialFailure(problemsOf(error), { ...known, owed: ["its rollback failed"] });
    },
  );
  const owed = [`it was rolled back to revision ${revision}`];
  return {
    state: { ...known, revision: made.revision, chart: chartLabel(made), owed },
    snapshot: recordedSnapshot(known, made, applied, context),
  };
}
