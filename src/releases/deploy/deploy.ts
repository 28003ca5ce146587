// Makes a new revision, and undoes it if it fails and `autoRollback` is set.

import { type Problem, problemsOf, SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { helmDeploy } from "../../helm/commands.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { lastGood, latestIsOurs, manifestOf, ownerLabels, relabel, revisionLabels } from "../../helm/history.ts";
import { HELM_LABELS, type LabelChanges } from "../../helm/storage/store.ts";
import type { KubeObject } from "../../kube/manifest.ts";
import { liveObjects } from "../../kube/objects.ts";
import { PartialFailure } from "../../model/handler.ts";
import { withHelmHookRules } from "../nelm/hooks.ts";
import { needsClientSide } from "./apply-method.ts";
import { applyCrds, crdDigests, planCrds } from "./crds.ts";
import { holdsData } from "./data-loss.ts";
import { removalOf } from "./manual-changes.ts";
import { touchedObjects } from "./prune.ts";
import { uninstall } from "./remove.ts";
import { afterRevision, beforeRevision } from "./revise.ts";
import { newestRecord, restore } from "./rollback.ts";
import { scrubberOf } from "./scrub.ts";
import type { ReleaseState } from "./state.ts";
import { describeAwaited, runStep, type Step } from "./steps.ts";
import { findHeld, giveBack, type Held, takeOver } from "./takeover.ts";
import { chartLabel, checkWanted, type ReleaseInput, wantedCrds, wantedManifest, wantedOf } from "./wanted.ts";
import { needsGate, watchHelm } from "./watch/rollout.ts";

export interface ReleaseUpdate extends ReleaseInput {
  readonly connection: ReleaseConnection;
  readonly previous?: ReleaseState;
  /** The state to come, but for the revision and the CRDs. */
  readonly next: ReleaseState;
}

/** The release's labels for its storage object, with `null` for those that it no longer has. */
export function storageLabels({ release, previous }: ReleaseUpdate): LabelChanges {
  const dropped = Object.fromEntries((previous?.labels ?? []).map((key) => [key, null]));
  const all = Object.entries({ ...dropped, ...(!release.localLabels && release.labels) });
  return Object.fromEntries(all.filter(([key]) => !HELM_LABELS.includes(key)));
}

export async function installCrds(update: ReleaseUpdate): Promise<Pick<ReleaseState, "crds" | "liveCrds">> {
  const { connection, records, previous } = update;
  const crds = await wantedCrds(update);
  const steps = await planCrds(connection, crds, { ...previous, record: lastGood(records) });
  return { crds: crdDigests(crds), liveCrds: await applyCrds(connection, steps, previous?.liveCrds) };
}

/** A rollout whose CRDs are in place. */
interface Attempt extends ReleaseUpdate {
  readonly taken: readonly Held[];
  /** The data that was there before. Nobody is asked before a revision is undone, so that never deletes it. */
  readonly data: readonly KubeObject[];
}

async function makeRevision(update: Attempt, step: Step): Promise<ReleaseState> {
  const { release, chart, connection, records, next, taken, context } = update;
  const isFirst = step.name === "install";
  const revision = (records.at(-1)?.revision ?? 0) + 1;
  const wantedLabels = storageLabels(update);
  const own = Object.entries(wantedLabels).flatMap(([key, value]) => (value === null ? [] : [[key, value]]));
  const labels = {
    ...Object.fromEntries(own),
    ...ownerLabels(context.owner),
    ...revisionLabels(revision, context.actor),
  };
  const objects = (await wantedOf(update)).objects.filter(({ role }) => role !== "crd").map(({ body }) => body);
  const clientSide = await needsClientSide(connection, objects, lastGood(records));
  // A CRD that moves from the templates to crds/ leaves the manifest, and must not be deleted for that.
  const change = {
    before: touchedObjects(connection, records),
    spared: await wantedCrds(update),
    policy: release,
    clientSide,
    removal: removalOf(release, context.options),
    // Without the dry run, the diff did not say what would be recreated.
    mayDeleteData: !context.options.stateOnly,
  };
  const preparation = await beforeRevision(step, records, { ...change, after: await wantedManifest(update) });
  await takeOver(connection, taken);
  const edit = (all: readonly KubeObject[]): KubeObject[] => withHelmHookRules(all, connection.namespace, release);
  const isEdited = edit(objects).some((object, index) => object !== objects[index]);
  const deployment = { release, chart, labels, isFirst, clientSide, root: context.root, ...(isEdited && { edit }) };
  const isDirect = !objects.some(needsGate) && preparation.sparedFields.length + preparation.recreated.length === 0;
  const command = { policy: release, revising: { ...preparation, after: revision - 1 }, isDirect };
  let state = next;
  await runStep(step, async (signal) => {
    await watchHelm(step, command, signal, (run) => helmDeploy(connection, deployment, run));
    const made = await newestRecord(step);
    await relabel(connection.store, made, wantedLabels);
    await afterRevision(step, { ...change, after: manifestOf(made) }, signal);
    state = { ...next, revision: made.revision };
    return [`revision ${made.revision}`, ...describeAwaited(connection, made, release)].join(", ");
  });
  return state;
}

/** What came of undoing a failed revision. Without a `state`, nothing is left of the release. */
interface Undone {
  readonly note: string;
  readonly state?: ReleaseState;
}

async function undo(update: Attempt, step: Step, failed: ReleaseState): Promise<Undone> {
  const { release, records, previous, data: spared, context } = update;
  // After Ctrl-C the old revision is still put back, but nobody waits for it.
  const unstoppable = { ...step, context: { ...context, signal: new AbortController().signal } };
  const isInterrupted = context.signal.aborted;
  const quiet = isInterrupted ? unstoppable : step;
  const good = lastGood(records);
  if (good) {
    const to = { revision: good.revision, hooks: !isInterrupted, wait: !isInterrupted, spared, mayDeleteData: false };
    const made = await restore({ ...quiet, name: "rollback" }, release, to);
    const inputs = previous?.revision === good.revision ? previous.inputs : undefined;
    const state = { ...failed, revision: made.revision, chart: chartLabel(made), inputs };
    return { note: `rolled back to revision ${good.revision}`, state };
  }
  if (release.forceAdoption)
    return { note: "not uninstalled, as that would delete the objects it adopted", state: failed };
  await uninstall(quiet, release, spared);
  return { note: "uninstalled again, as there is no revision to go back to", state: previous && failed };
}

async function failure(update: Attempt, step: Step, problems: readonly Problem[]): Promise<SpecwaveError> {
  const { release, connection, records, previous, next } = update;
  const now = await connection.store.records().catch(() => undefined);
  const latest = now?.at(-1);
  const isNew = now && latestIsOurs(now) && latest?.revision !== records.at(-1)?.revision;
  if (now && !isNew) return new SpecwaveError(problems);
  const failed: ReleaseState = {
    ...next,
    revision: latest?.revision ?? previous?.revision ?? 0,
    inputs: undefined,
    labels: [...new Set([...(previous?.labels ?? []), ...next.labels])],
    crds: previous?.crds ?? {},
    masking: previous ? previous.masking : next.masking,
    owed: [`its last ${step.name} failed`],
  };
  if (!release.autoRollback || latest?.status !== "failed") return new PartialFailure(problems, failed);
  try {
    const { note, state } = await undo(update, step, failed);
    const noted = problems.map((problem) => ({ ...problem, notes: [...(problem.notes ?? []), note] }));
    return state ? new PartialFailure(noted, state) : new SpecwaveError(noted);
  } catch (error) {
    return new PartialFailure([...problems, ...problemsOf(error)], failed);
  }
}

export async function deploy(update: ReleaseUpdate): Promise<ReleaseState> {
  const { connection, records, context } = update;
  const name = lastGood(records) ? "upgrade" : "install";
  const step: Step = { name, connection, context, scrubber: () => scrubberOf(update) };
  await checkWanted(update);
  const taken = (await findHeld(update)).filter(({ mayTake }) => mayTake);
  const objects = [...touchedObjects(connection, records), ...(await wantedManifest(update))];
  const data = await liveObjects(connection, objects.filter(holdsData));
  const attempt = { ...update, next: { ...update.next, ...(await installCrds(update)) }, taken, data };
  try {
    return await makeRevision(attempt, step);
  } catch (error) {
    const stuck = await giveBack(connection, taken).then(() => [], problemsOf);
    // Undoing the revision would delete the objects that could not be given back.
    const release = { ...update.release, autoRollback: update.release.autoRollback && stuck.length === 0 };
    const notes = stuck.map(({ message }) => `objects that it took over were not given back: ${redact(message)}`);
    const problems = problemsOf(error).map((each) => ({ ...each, notes: [...(each.notes ?? []), ...notes] }));
    throw await failure({ ...attempt, release }, step, problems);
  }
}
