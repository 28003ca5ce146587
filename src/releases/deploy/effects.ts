// What an apply does that the lines of its diff do not say.

import { isDeepStrictEqual } from "node:util";
import { redact } from "../../core/redact.ts";
import { lastGood, ownershipOf } from "../../helm/history.ts";
import { decodeRecord } from "../../helm/storage/store.ts";
import { fieldAt } from "../../kube/fields.ts";
import { objectKey } from "../../kube/manifest.ts";
import { livePairs, tryObject } from "../../kube/objects.ts";
import type { Effects, HandlerContext, Snapshot } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { NelmAnnotations } from "../nelm/annotations.ts";
import { fromEntries } from "../preview/entries.ts";
import { refuseClashes } from "./clashes.ts";
import { planCrds } from "./crds.ts";
import { findDataLoss, holdsData } from "./data-loss.ts";
import { lookAt, mayLackNeed, revisionInputs } from "./describe.ts";
import { hasDrift, type Survey, survey, surveyRevision } from "./drift.ts";
import { contains, hasKeepPolicy } from "./keep.ts";
import { hasKeys, keysAddedByHand, removalOf } from "./manual-changes.ts";
import { droppedObjects, touchedObjects } from "./prune.ts";
import { crdKey } from "./recorded.ts";
import { type Rehearsal, rehearse } from "./rehearse.ts";
import { fieldsToSpare, REPLICAS } from "./revise.ts";
import type { ReleaseState } from "./state.ts";
import { summarise } from "./summary.ts";
import { syncHookNotes } from "./sync-hooks.ts";
import { findHeld, type Held, isLeaving } from "./takeover.ts";
import {
  NAMESPACE_ENTRY,
  type ReachedInput,
  type ReleaseInput,
  wantedCrds,
  wantedManifest,
  wantedOf,
} from "./wanted.ts";

type Snapshots = { readonly before: Snapshot; readonly after: Snapshot };

const UNREHEARSED: Rehearsal = { recreated: [], notChecked: [] };

/** The entries whose objects outlive the release. Only its state tells a CRD of `crds/` from one among the templates. */
export function keptEntries(
  { [NAMESPACE_ENTRY]: _, ...snapshot }: Snapshot,
  state?: Pick<ReleaseState, "crds">,
): string[] {
  const objects = fromEntries(snapshot).filter(({ role }) => role !== "hook");
  const marked = objects.filter(({ body }) => hasKeepPolicy(body));
  const kept = objects.filter((object) => {
    const { body } = object;
    if (body.kind === "CustomResourceDefinition" && state?.crds[body.metadata.name]) return true;
    return marked.some((each) => each === object || contains(body, each.body, each.key.split("/").slice(1, -1)[0]));
  });
  return kept.map(({ key }) => key);
}

/** Without the cluster, the snapshots are all there is to go by. */
function offlineEffects({ before, after }: Snapshots, state: ReleaseState | undefined): Effects {
  const leaving = Object.fromEntries(
    Object.entries(before).filter(([key]) => !(key in after) && key !== NAMESPACE_ENTRY),
  );
  const kept = keptEntries(leaving, state);
  const lost = fromEntries(leaving).filter(
    ({ key, body, role }) => role !== "hook" && holdsData(body) && !kept.includes(key),
  );
  return { deletions: lost.map(({ key }) => key), kept, notes: [] };
}

async function makesRevision(
  { release, records, context }: ReleaseInput,
  state: ReleaseState | undefined,
  snapshots: Snapshots,
): Promise<boolean> {
  const latest = records.at(-1);
  if (latest?.status !== "deployed") return true;
  if (!state) return !isDeepStrictEqual(snapshots.before, snapshots.after);
  return (
    state.revision !== latest.revision || state.inputs !== context.fingerprint(await revisionInputs(release, context))
  );
}

async function crdNotes(input: ReachedInput, state: ReleaseState | undefined): Promise<string[]> {
  const { connection, records } = input;
  const steps = await planCrds(connection, await wantedCrds(input), { ...state, record: lastGood(records) });
  return steps.flatMap(({ crd, action }) => {
    const key = objectKey(crd, connection.namespace);
    if (action === "unreadable") return `${key} is left alone: it is in the cluster, and we have no right to read it`;
    if (action !== "leave") return [];
    return `${key} is left alone: the cluster's differs from the chart's, and someone else installed or changed it`;
  });
}

async function handKeyNotes(input: ReachedInput, held: readonly Held[]): Promise<string[]> {
  const { release, connection, records, context } = input;
  const wanted = new Map(
    (await wantedManifest(input)).map((object) => [objectKey(object, connection.namespace), object]),
  );
  const owned = touchedObjects(connection, records);
  const taken = held.map(({ written }) => written);
  const maps = [...owned, ...taken].filter(hasKeys);
  return (await livePairs(connection, maps)).flatMap(({ written, live }) => {
    const key = objectKey(written, connection.namespace);
    const next = wanted.get(key);
    const unwanted = keysAddedByHand({ written: next ?? written, live });
    const names = keysAddedByHand({ written, live })
      .filter((name) => unwanted.includes(name))
      .join(", ");
    if (!names) return [];
    if (!next) return `${key} leaves the release, and has keys that were added by hand: ${names}`;
    const isPruned = removalOf(release, context.options) === "fields and keys" && owned.includes(written);
    return `${key} ${isPruned ? "loses" : "keeps"} the keys that were added by hand: ${names}`;
  });
}

/** Names the objects whose lines change, but which a resource policy keeps from being written. */
async function skipNotes(input: ReachedInput, { before, after }: Snapshots): Promise<string[]> {
  const notes = (await wantedManifest(input)).map(async (object) => {
    const [nelm, key] = [new NelmAnnotations(object, input.release), objectKey(object, input.namespace)];
    if (before[key] === after[key] || nelm.list("resource-policy").length === 0) return [];
    const exists = (await tryObject(input.connection, object)) !== undefined;
    return nelm.skipsWrite(exists)
      ? `${key} is not ${exists ? "updated" : "created"}, as its resource policy asks`
      : [];
  });
  return (await Promise.all(notes)).flat();
}

/** The data that the releases which this one replaces take with them. */
async function leftBehind({ context }: ReleaseInput, held: readonly Held[]): Promise<string[]> {
  const holders = [...new Set(held.flatMap(({ holder }) => holder ?? []))].filter((each) => isLeaving(each, context));
  const after = held.flatMap(({ former }) => former ?? []);
  const lost = holders.map(async ({ connection, objects }) => {
    const { doomed } = await droppedObjects(connection, {
      before: objects,
      after: after.filter((each) => objects.includes(each)),
    });
    return findDataLoss(connection, { action: "install", objects: [], doomed });
  });
  return (await Promise.all(lost)).flat();
}

async function revisionEffects(input: ReachedInput, held: readonly Held[]): Promise<Omit<Effects, "notes">> {
  const { connection, records } = input;
  const [{ objects }, after, spared] = [await wantedOf(input), await wantedManifest(input), await wantedCrds(input)];
  const { doomed, kept } = await droppedObjects(connection, {
    before: touchedObjects(connection, records),
    after,
    spared,
  });
  const lost = await findDataLoss(connection, { action: lastGood(records) ? "upgrade" : "install", objects, doomed });
  return {
    deletions: [...lost, ...(await leftBehind(input, held))],
    kept: kept.map(({ written }) => objectKey(written, connection.namespace)),
  };
}

function ownerNotes(
  { records, context }: ReleaseInput,
  state: ReleaseState | undefined,
  held: readonly Held[],
): string[] {
  const isLost = state && ownershipOf(records, context.owner) === "another stack";
  const taken = held.flatMap(({ written, holder, mayTake }) => {
    if (!holder || !mayTake) return [];
    return `${written.kind} ${written.metadata.name} is taken over from ${holder.connection.name}@${holder.connection.namespace}`;
  });
  return isLost ? ["another stack has taken it over, so only --adopt deploys it", ...taken] : taken;
}

/** Says where the apply does something other than the lines suggest. */
async function surveyNotes(input: ReachedInput, found: Survey): Promise<string[]> {
  const { connection, records, namespace } = input;
  const change = { before: touchedObjects(connection, records), after: await wantedManifest(input) };
  const staying = new Map(change.after.map((object) => [objectKey(object, namespace), object]));
  const scaled = found.present.flatMap((compared) => {
    const key = objectKey(compared.written, namespace);
    const [old, now, wanted] = [compared.written, compared.live, staying.get(key)].map((each) =>
      fieldAt(each, REPLICAS),
    );
    if (!compared.autoscaling || wanted === undefined || wanted === now) return [];
    const isSpared = fieldsToSpare(connection, change, compared).some((path) => isDeepStrictEqual(path, REPLICAS));
    if (!isSpared) return `${key} goes from the ${now} replicas that an autoscaler set to ${wanted}`;
    return wanted === old ? [] : `${key} stays at the ${now} replicas that its autoscaler set`;
  });
  const again = found.expired.map((job) => objectKey(job, namespace)).filter((key) => staying.has(key));
  return [...scaled, ...again.map((key) => `${key} has finished and was removed, and runs again`)];
}

/** What has become of the objects that the release may have in the cluster. */
function surveyDeployed(input: ReachedInput): Promise<Survey> {
  const { connection, records, release } = input;
  const latest = records.at(-1);
  if (latest?.status === "deployed") return surveyRevision(input, latest);
  return survey(connection, touchedObjects(connection, records), { ...release, removal: removalOf(release) });
}

async function liveEffects(
  input: ReachedInput,
  state: ReleaseState | undefined,
  snapshots: Snapshots,
): Promise<Effects> {
  const { connection, context, records, chart } = input;
  const isRevised = await makesRevision(input, state, snapshots);
  const [held, found] = await Promise.all([isRevised ? findHeld(input) : [], surveyDeployed(input)]);
  if (isRevised) await refuseClashes(input, held);
  const [{ deletions, kept }, rehearsal, ...notes] = await Promise.all([
    isRevised ? revisionEffects(input, held) : { deletions: [], kept: [] },
    context.options.stateOnly ? UNREHEARSED : rehearse(input, found, isRevised),
    ownerNotes(input, state, held),
    crdNotes(input, state),
    isRevised ? handKeyNotes(input, held) : [],
    isRevised ? skipNotes(input, snapshots) : [],
    isRevised ? syncHookNotes(input.release) : [],
    isRevised || hasDrift(found) ? surveyNotes(input, found) : [],
  ]);
  const remade = await findDataLoss(connection, { action: "upgrade", objects: [], doomed: rehearsal.recreated });
  const recreated = rehearsal.recreated.map(({ written }) => redact(objectKey(written, connection.namespace)));
  const shipped = Object.keys(state?.crds ?? {}).map(crdKey);
  const good = lastGood(records);
  const from = good && decodeRecord(good).chart?.metadata;
  return {
    deletions: [...deletions, ...remade].map(redact),
    kept: [...kept, ...shipped].filter((key) => key in snapshots.before && !(key in snapshots.after)),
    notes: notes.flat().map(redact),
    summary: summarise({ ...snapshots, from, to: chart, isRendered: isRevised, recreated }),
    recreated,
    notChecked: rehearsal.notChecked,
  };
}

export async function effects(
  release: PlannedRelease,
  state: ReleaseState | undefined,
  snapshots: Snapshots,
  context: HandlerContext,
): Promise<Effects> {
  const { connection, offline, ...rest } = await lookAt(release, context);
  if (!connection) {
    const from = state && { version: state.chart.split(" ").at(-1), appVersion: rest.chart.appVersion };
    const summary = summarise({ ...snapshots, from, to: rest.chart, isRendered: false, recreated: [] });
    const notChecked = context.options.stateOnly ? [] : [`the dry run: ${offline}`];
    return { ...offlineEffects(snapshots, state), summary, notChecked };
  }
  const input = { ...rest, connection };
  try {
    await wantedOf(input);
  } catch (error) {
    if (mayLackNeed(input, error)) return { deletions: [], kept: [], notes: [] };
    throw error;
  }
  return liveEffects(input, state, snapshots);
}
