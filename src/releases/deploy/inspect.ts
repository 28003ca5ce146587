// Looks at a deployed release with nothing but its state.
import { redact } from "../../core/redact.ts";
import { isOutOfReach, type ReleaseConnection } from "../../helm/connection.ts";
import { actorOf, currentLife, isPending, lastGood, manifestOf } from "../../helm/history.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { objectKey, objectsOfRelease } from "../../kube/manifest.ts";
import { livePairs } from "../../kube/objects.ts";
import { findUnready } from "../../kube/readiness.ts";
import type { HandlerContext, Revision, Snapshot, UnitStatus } from "../../model/handler.ts";
import { entriesLike, entryText, fromEntries, hasMaskedName, pairObjects } from "../preview/entries.ts";
import type { LikeOptions } from "../preview/mask.ts";
import { madeOfWordsIn } from "../preview/words.ts";
import { missingCrds } from "./crds.ts";
import { type Drift, findDrift, showDrift } from "./drift.ts";
import { hasKeys, keysAddedByHand, removalOf } from "./manual-changes.ts";
import { hasMetadata, metadataIn, tryReadNamespace } from "./namespace.ts";
import { recordedScrubber } from "./scrub.ts";
import { type ReleaseState, reachRecorded } from "./state.ts";
import { CHART_ENTRY, chartLabel, NAMESPACE_ENTRY, namespaceEntry } from "./wanted.ts";

interface Findings {
  readonly latest?: ReleaseRecord;
  /** The revision that the cluster should be running. */
  readonly good?: ReleaseRecord;
  readonly drifts: readonly Drift[];
  readonly lostCrds: readonly string[];
  /** The namespace's entry, if its labels or annotations were changed. */
  readonly namespace?: string;
  /** All of it in words. */
  readonly troubles: readonly string[];
}

const crdKey = (name: string): string => `CustomResourceDefinition/${name}`;

function maskOptions(
  { hadSecrets, name, namespace }: ReleaseState,
  applied: Snapshot,
  context: HandlerContext,
): LikeOptions {
  const isPublic = madeOfWordsIn(() => [name, namespace, ...Object.values(applied)]);
  return { hide: context.standIn, isPublic, guarded: hadSecrets };
}

const shownObjects = ({ [NAMESPACE_ENTRY]: _, ...applied }: Snapshot): ReturnType<typeof fromEntries> =>
  fromEntries(applied);

/** A revision as a snapshot, masked the way that `applied` is. What no revision holds is kept from `applied`. */
export function recordedSnapshot(
  state: ReleaseState,
  record: ReleaseRecord,
  applied: Snapshot,
  context: HandlerContext,
): Snapshot {
  const outside = [NAMESPACE_ENTRY, ...Object.keys(state.crds).map(crdKey)];
  const objects = objectsOfRelease(decodeRecord(record));
  return {
    ...(CHART_ENTRY in applied && { [CHART_ENTRY]: `${chartLabel(record)}\n` }),
    ...Object.fromEntries(Object.entries(applied).filter(([key]) => outside.includes(key))),
    ...entriesLike(objects, shownObjects(applied), state.namespace, maskOptions(state, applied, context)),
  };
}

async function changedNamespace(
  connection: ReleaseConnection,
  { namespaceMetadata: wanted }: ReleaseState,
): Promise<string | undefined> {
  if (!hasMetadata(wanted)) return undefined;
  const entry = namespaceEntry(connection.namespace, metadataIn(await tryReadNamespace(connection), wanted));
  return entry === namespaceEntry(connection.namespace, wanted) ? undefined : entry;
}

async function examine(
  connection: ReleaseConnection,
  state: ReleaseState,
  options?: HandlerContext["options"],
): Promise<Findings> {
  const records = currentLife(await connection.store.records());
  const [latest, good] = [records.at(-1), lastGood(records)];
  if (!latest) return { drifts: [], lostCrds: [], troubles: ["it is not installed"] };
  // A failed revision leaves objects that nobody changed by hand.
  const isSettled = latest.status === "deployed";
  const [drifts, lostCrds, namespace] = await Promise.all([
    findDrift(connection, isSettled ? manifestOf(latest) : [], removalOf(state, options)),
    missingCrds(connection, Object.keys(state.crds)),
    changedNamespace(connection, state),
  ]);
  const troubles = [
    ...(isSettled ? [] : [`revision ${latest.revision} is ${latest.status}`]),
    ...(isSettled && latest.revision !== state.revision
      ? [`revision ${latest.revision} is not the one last applied`]
      : []),
    ...drifts.map(
      ({ object, live }) => `${objectKey(object, connection.namespace)} was ${live ? "changed" : "deleted"} by hand`,
    ),
    ...lostCrds.map((name) => `${crdKey(name)} was deleted by hand`),
    ...(namespace ? [`Namespace/${connection.namespace} was changed by hand`] : []),
  ];
  return { latest, good, drifts, lostCrds, namespace, troubles: troubles.map(redact) };
}

function liveSnapshot(state: ReleaseState, findings: Findings, applied: Snapshot, context: HandlerContext): Snapshot {
  const { good, drifts, lostCrds, namespace } = findings;
  if (!good) return {};
  const live = { ...(good.revision === state.revision ? applied : recordedSnapshot(state, good, applied, context)) };
  const objects = manifestOf(good).map((body) => ({ body, role: "object" as const }));
  const twins = pairObjects(objects, shownObjects(live), hasMaskedName);
  for (const drift of drifts) {
    const key = objectKey(drift.object, state.namespace);
    const twin = twins[objects.findIndex(({ body }) => objectKey(body, state.namespace) === key)];
    if (!twin) continue;
    if (!drift.live) {
      delete live[twin.key];
      continue;
    }
    const text = entryText(showDrift(drift, twin.body, maskOptions(state, applied, context)));
    live[twin.key] = text === live[twin.key] ? `${text}changedByHand: true\n` : text;
  }
  for (const name of lostCrds) delete live[crdKey(name)];
  return namespace ? { ...live, [NAMESPACE_ENTRY]: namespace } : live;
}

/** They are no drift, since only `--prune` drops them. */
async function noteKeysAddedByHand(
  connection: ReleaseConnection,
  { good }: Findings,
  context: HandlerContext,
): Promise<void> {
  for (const pair of await livePairs(connection, good ? manifestOf(good).filter(hasKeys) : [])) {
    const [key, names] = [objectKey(pair.written, connection.namespace), keysAddedByHand(pair).join(", ")];
    if (names) context.note(redact(`${key} has keys that were added by hand: ${names}`));
  }
}

export async function readLive(
  state: ReleaseState,
  applied: Snapshot,
  context: HandlerContext,
): Promise<{ state: ReleaseState; live: Snapshot }> {
  let findings: Findings;
  try {
    const connection = await reachRecorded(state, context.kube);
    findings = await examine(connection, state, context.options);
    await noteKeysAddedByHand(connection, findings, context);
  } catch (error) {
    if (!isOutOfReach(error)) throw error;
    context.note(`${error.problems[0]?.message}; drift was not looked for`);
    return { state, live: applied };
  }
  // Only an apply can make good a failure or a rollback, however sound the cluster looks.
  const owed = findings.troubles.length === 0 && !state.inputs ? state.owed : findings.troubles;
  return { state: { ...state, owed }, live: liveSnapshot(state, findings, applied, context) };
}

export async function status(state: ReleaseState, context: HandlerContext): Promise<UnitStatus> {
  try {
    const connection = await reachRecorded(state, context.kube);
    const { latest, troubles } = await examine(connection, state);
    if (!latest) return { state: "drifted", detail: troubles.join("; ") };
    const scrub = recordedScrubber(state, [latest]);
    const unready = (await findUnready(connection, manifestOf(latest))).map(({ text }) => scrub(text));
    const version = `${chartLabel(latest)}, revision ${latest.revision}`;
    const detail = [...(troubles.length > 0 ? troubles : state.owed), ...unready].join("; ") || undefined;
    if (isPending(latest) || latest.status === "uninstalling") return { state: "pending", version, detail };
    if (latest.status !== "deployed") return { state: "failed", version, detail };
    return { state: troubles.length > 0 ? "drifted" : "deployed", version, detail };
  } catch (error) {
    if (!isOutOfReach(error)) throw error;
    return { state: "unreachable", version: `${state.chart}, revision ${state.revision}`, detail: error.message };
  }
}

export async function history(state: ReleaseState, context: HandlerContext): Promise<Revision[]> {
  const { store } = await reachRecorded(state, context.kube);
  return (await store.records()).map((record) => {
    const { last_deployed: time, description = "" } = decodeRecord(record).info;
    // Any other description may quote the values that a failure was about.
    const source = /^Rollback to (\d+)$/.exec(description)?.[1];
    const outcome = source ? `${record.status} (rollback to ${source})` : record.status;
    return { number: record.revision, time: new Date(time ?? 0).toISOString(), ...actorOf(record), outcome };
  });
}
