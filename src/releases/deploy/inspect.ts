// Compares a deployed release with its cluster. It needs only the state: no chart, no render and no Helm process.
import { redact } from "../../core/redact.ts";
import { isOutOfReach, type ReleaseConnection } from "../../helm/connection.ts";
import { currentLife, isPending, lastGood, manifestOf } from "../../helm/history.ts";
import { decodeRecord, isClientSide, type ReleaseRecord } from "../../helm/storage/store.ts";
import { hasStatus } from "../../kube/client.ts";
import { type KubeObject, objectKey } from "../../kube/manifest.ts";
import { unlessForbidden } from "../../kube/objects.ts";
import { freshReader, listingReader } from "../../kube/reader.ts";
import { findUnready } from "../../kube/readiness.ts";
import type { HandlerContext, Live, Snapshot, UnitStatus } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { hasMaskedName } from "../preview/entries.ts";
import { mayHaveLookedUp } from "../preview/lookups.ts";
import { missingCrds } from "./crds.ts";
import { type Survey, survey } from "./drift.ts";
import { keysAddedByHand, removalOf } from "./manual-changes.ts";
import { hasMetadata, metadataIn, namespaceObject } from "./namespace.ts";
import { wasTouched } from "./places.ts";
import { crdKey, maskOptions, mayHoldLookedUp, recordedSnapshot, shownObjects } from "./recorded.ts";
import { recordedScrubber } from "./scrub.ts";
import { withDrift } from "./show-drift.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";
import { listSome } from "./summary.ts";
import { chartLabel, NAMESPACE_ENTRY, namespaceEntry } from "./wanted.ts";

interface Inspection {
  readonly connection: ReleaseConnection;
  readonly state: ReleaseState;
  readonly mayUseLists: boolean;
}

interface Findings {
  /** The objects that were compared. */
  readonly objects: readonly KubeObject[];
  readonly found: Survey;
  readonly lostCrds: readonly string[];
  /** The namespace's entry, if its labels or annotations were changed. */
  readonly namespace?: string;
  /** All of it in words. */
  readonly troubles: readonly string[];
  readonly notChecked: readonly string[];
}

function inspectionOf(connection: ReleaseConnection, state: ReleaseState, { options }: HandlerContext): Inspection {
  return { connection, state, mayUseLists: !options.fresh && !wasTouched(connection) };
}

async function recentRecords({ connection: { store }, mayUseLists }: Inspection): Promise<ReleaseRecord[]> {
  const settled = mayUseLists ? await store.tryListed?.() : undefined;
  return settled ? [settled] : currentLife(await store.records());
}

/** Gives the namespace's entry if its labels or annotations are not the release's. */
async function changedNamespace({ connection, state, mayUseLists }: Inspection): Promise<string | undefined> {
  const { namespace, namespaceMetadata: wanted } = state;
  if (!hasMetadata(wanted)) return undefined;
  const live = await (mayUseLists ? listingReader : freshReader)(connection)(namespaceObject(namespace, wanted));
  const entry = namespaceEntry(namespace, metadataIn(live, wanted));
  return entry === namespaceEntry(namespace, wanted) ? undefined : entry;
}

/** Without a `record`, the objects come from a snapshot. */
async function examine(at: Inspection, objects: readonly KubeObject[], record?: ReleaseRecord): Promise<Findings> {
  const { connection, state, mayUseLists } = at;
  const rules = { ...state, removal: removalOf(state), mayUseLists, isMasked: !record };
  const [found, lostCrds, namespace] = await Promise.all([
    survey(connection, objects, {
      ...rules,
      clientSide: record && isClientSide(record),
      isUnsettled: record && record.status !== "deployed",
    }),
    missingCrds(connection, Object.keys(state.crds)),
    changedNamespace(at).catch((error) => (hasStatus(error, 403) ? null : Promise.reject(error))),
  ]);
  const keyOf = (object: KubeObject): string => objectKey(object, state.namespace);
  const forbidden = [...found.forbidden.map(keyOf), ...(namespace === null ? [`Namespace/${state.namespace}`] : [])];
  const doubtful = found.doubtful.map(keyOf);
  const troubles = [
    ...[...found.deleted.map(keyOf), ...lostCrds.map(crdKey)].map((key) => `${key} was deleted by hand`),
    ...found.changed.map(({ written }) => `${keyOf(written)} was changed by hand`),
    ...(namespace ? [`Namespace/${state.namespace} was changed by hand`] : []),
  ];
  const notChecked = [
    ...(forbidden.length > 0 ? [`${listSome(forbidden)}: this account may not read it`] : []),
    ...(doubtful.length > 0
      ? [`the fields that ${listSome(doubtful)} lacks: this account may not make a dry run`]
      : []),
  ];
  return { objects, found, lostCrds, namespace: namespace ?? undefined, troubles: troubles.map(redact), notChecked };
}

async function examineRevision(at: Inspection, latest: ReleaseRecord, good?: ReleaseRecord): Promise<Findings> {
  const { revision, status } = latest;
  // After a failure the snapshot still shows the last good revision, so a hotfix is shown against that.
  const shown = status === "deployed" ? latest : good;
  const findings = await examine(at, shown ? manifestOf(shown) : [], latest);
  if (status === "deployed" && revision === at.state.revision) return findings;
  const trouble = `revision ${revision} is ${status === "deployed" ? "not the one last applied" : status}`;
  return { ...findings, troubles: [trouble, ...findings.troubles] };
}

/** An account that may not read Secrets cannot read Helm's records, so its objects are compared with the snapshot. */
async function examineSnapshot(at: Inspection, applied: Snapshot): Promise<Findings> {
  const shown = shownObjects(applied).filter(
    ({ role, body }) => role === "object" && !at.state.crds[body.metadata.name],
  );
  const hidden = shown.filter(hasMaskedName);
  const named = shown.filter((each) => !hidden.includes(each)).map(({ body }) => body);
  const findings = await examine(at, named);
  const notChecked = [
    "Helm's history: this account may not read it",
    ...(hidden.length > 0 ? [`${listSome(hidden.map(({ key }) => key))}: only Helm's history has its name`] : []),
  ];
  return { ...findings, notChecked: [...notChecked, ...findings.notChecked] };
}

function handKeyNotes({ present }: Survey, namespace: string): string[] {
  return present.flatMap((pair) => {
    const names = keysAddedByHand(pair).join(", ");
    return names ? redact(`${objectKey(pair.written, namespace)} has keys that were added by hand: ${names}`) : [];
  });
}

async function readReached(
  at: Inspection,
  applied: Snapshot,
  context: HandlerContext,
): Promise<Omit<Live<ReleaseState>, "state"> & { state: Partial<ReleaseState> }> {
  const { state } = at;
  const records = await recentRecords(at).catch(unlessForbidden);
  const [latest, good] = [records?.at(-1), records && lastGood(records)];
  if (records && !latest) return { state: { owed: ["it is not installed"] }, live: {} };
  const findings = await (latest ? examineRevision(at, latest, good) : examineSnapshot(at, applied));
  const { found, lostCrds, namespace, troubles, notChecked } = findings;
  const isOther = good && good.revision !== state.revision;
  const revision = isOther ? recordedSnapshot(state, good, applied, context) : applied;
  const hadSecrets = state.hadSecrets || Boolean(isOther && mayHoldLookedUp(good));
  const options = maskOptions({ ...state, hadSecrets }, applied, context);
  const live = { ...withDrift(revision, { ...findings, namespace: state.namespace }, options) };
  for (const name of lostCrds) delete live[crdKey(name)];
  if (namespace) live[NAMESPACE_ENTRY] = namespace;
  // Only an apply can make good a failure or a rollback, however sound the cluster looks.
  const owed = troubles.length === 0 && (!state.inputs || !records) ? state.owed : troubles;
  const isCleared = !state.masking && good && !isOther && !mayHaveLookedUp(decodeRecord(good));
  return {
    state: { owed, ...(isCleared && { masking: "no lookups" }) },
    live: records && !good ? {} : live,
    notChecked: notChecked.map(redact),
    notes: handKeyNotes(found, state.namespace),
  };
}

export async function readLive(
  state: ReleaseState,
  applied: Snapshot,
  context: HandlerContext,
  unit?: PlannedRelease,
): Promise<Live<ReleaseState>> {
  // What counts as drift is for the stack to say, so an edit to these fields shows in the same diff.
  const rules = unit && { ignoreDrift: unit.ignoreDrift, removeManualChanges: unit.removeManualChanges };
  try {
    const connection = await reachRecorded(state, context.kube);
    const read = await readReached(inspectionOf(connection, { ...state, ...rules }, context), applied, context);
    return { ...read, state: { ...state, ...read.state } };
  } catch (error) {
    if (!isOutOfReach(error)) throw error;
    return { state, live: applied, notChecked: [`the cluster: ${error.problems[0]?.message}`] };
  }
}

export async function status(state: ReleaseState, context: HandlerContext): Promise<UnitStatus> {
  try {
    const connection = await reachRecorded(state, context.kube);
    const at = inspectionOf(connection, state, context);
    const latest = (await recentRecords(at)).at(-1);
    if (!latest) return { state: "drifted", detail: "it is not installed" };
    const { troubles, notChecked, found } = await examineRevision(at, latest);
    const forbidden = new Set(found.forbidden.map((object) => objectKey(object, state.namespace)));
    const readable = manifestOf(latest).filter((object) => !forbidden.has(objectKey(object, state.namespace)));
    const scrub = recordedScrubber(state, [latest]);
    const unready = (await findUnready(connection, readable)).map(scrub);
    const version = `${chartLabel(latest)}, revision ${latest.revision}`;
    const unchecked = notChecked.map((text) => redact(`not checked: ${text}`));
    const detail = [...(troubles.length > 0 ? troubles : state.owed), ...unready, ...unchecked].join("; ") || undefined;
    if (isPending(latest) || latest.status === "uninstalling") return { state: "pending", version, detail };
    if (latest.status !== "deployed") return { state: "failed", version, detail };
    return { state: troubles.length > 0 ? "drifted" : "deployed", version, detail };
  } catch (error) {
    if (!isOutOfReach(error)) throw error;
    return { state: "unreachable", version: `${state.chart}, revision ${state.revision}`, detail: error.message };
  }
}
