import validVersion from "semver/functions/valid.js";
import { canonicalJson } from "../../core/data.ts";
import { sha256 } from "../../core/hash.ts";
import { runCache } from "../../core/scratch.ts";
import { isOutOfReach, openConnection, type ReleaseConnection, tryOpenConnection } from "../../helm/connection.ts";
import { currentLife, lastGood, manifestOf, ownershipOf } from "../../helm/history.ts";
import type { ReleaseRecord } from "../../helm/storage/store.ts";
import { mapLeaves } from "../../helm/values.ts";
import { hasStatus } from "../../kube/client.ts";
import { type KubeObject, type ManifestObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { livePairs, namespacePath } from "../../kube/objects.ts";
import type { Existing, HandlerContext, Snapshot } from "../../model/handler.ts";
import { HelmError } from "../../model/helm-error.ts";
import type { PlannedChart, PlannedRelease } from "../../model/release.ts";
import { fromEntries, pairObjects } from "../preview/entries.ts";
import { VARIES } from "../preview/mask.ts";
import { mayUse, previewRelease } from "../preview/preview.ts";
import { refuseSecretValues } from "../preview/secret-values.ts";
import { surveyRevision } from "./drift.ts";
import { hasManualChanges } from "./manual-changes.ts";
import { touchedObjects } from "./prune.ts";
import { withDrift } from "./show-drift.ts";
import { addressOf } from "./state.ts";
import {
  chartOf,
  checkWanted,
  type DesiredManifest,
  deployedEntries,
  deployedMasks,
  deployedSnapshot,
  type ReachedInput,
  type ReleaseInput,
  snapshotOf,
  wantedOf,
} from "./wanted.ts";

/** `1.2.3` names one chart. `1.x`, or no version, names whichever is newest. */
const isRange = (chart: PlannedChart): boolean => chart.source !== "local" && validVersion(chart.version) === null;

async function chartIdentity(release: PlannedRelease, context: HandlerContext): Promise<unknown> {
  const { chart } = release;
  if (chart.source === "local") return chart.digest;
  const origin = [chart.name, chart.source === "repository" ? chart.repository?.url : ""];
  // A range is looked up on every run. Once it is locked, the lock's digest is checked instead.
  if (chart.locked && validVersion(chart.locked.wanted) === null) await chartOf(release, context);
  if (!isRange(chart)) return [...origin, validVersion(chart.version)];
  const version = chart.downloaded?.version ?? (await chartOf(release, context)).version;
  return [...origin, validVersion(version) ?? version];
}

const postRendered = runCache<Promise<string>>();

/** A post-renderer may read any file, so only its output tells whether it has changed. */
function postRenderedDigest(release: PlannedRelease, context: HandlerContext): Promise<string> {
  return postRendered(release, async () => {
    const [chart, namespace] = [await chartOf(release, context), release.namespaceName ?? "default"];
    try {
      const { masked } = await previewRelease({ release, chart, namespace, root: context.root, mode: "offline" }, {});
      return sha256(canonicalJson(masked));
    } catch (error) {
      // The chart may need its cluster. If the fault is another, the diff's own render reports it.
      if (error instanceof HelmError) return "it does not render without the cluster";
      throw error;
    }
  });
}

/** What a revision is made from. A change to any other field needs no new one. */
export async function revisionInputs(release: PlannedRelease, context: HandlerContext): Promise<string> {
  const { values, annotations, installCRDs, historyLimit, removeManualChanges, forceAdoption } = release;
  const chart = await chartIdentity(release, context);
  const integers = release.integers.map(canonicalJson).sort();
  const policy = { installCRDs, historyLimit, removeManualChanges, forceAdoption };
  const patches = release.patches?.json;
  const postRenderer = release.postRenderer && [release.postRenderer, await postRenderedDigest(release, context)];
  return canonicalJson({ chart, values: values.json, integers, annotations, policy, patches, postRenderer });
}

export async function digestInputs(release: PlannedRelease, context: HandlerContext): Promise<unknown> {
  const { labels, namespace, timeoutSeconds, deletePropagation, driverURL, values, ignoreDrift, recreate } = release;
  const secrets = values.secrets.map(canonicalJson).sort();
  const others = { labels, namespace, timeoutSeconds, deletePropagation, driverURL: driverURL.text, secrets };
  const { wait, waitForJobs, failFast, werfAnnotations, localLabels } = release;
  const waiting = { wait, waitForJobs, failFast, werfAnnotations };
  const policy = { ignoreDrift, recreate, ...waiting, localLabels, secretPatches: release.patches?.secrets };
  return [await revisionInputs(release, context), canonicalJson({ ...others, ...policy })];
}

/** Kubernetes' `view` role reads all but Secrets, and so not Helm's history. An account with no rights is a mistake. */
function isViewer({ client, namespace }: ReleaseConnection): Promise<boolean> {
  return client.tryCall(`${namespacePath(namespace)}/configmaps/kube-root-ca.crt`).then(
    () => true,
    () => false,
  );
}

/** `offline` says why the cluster was not asked. */
export async function lookAt(
  release: PlannedRelease,
  context: HandlerContext,
): Promise<ReleaseInput & { offline?: string }> {
  const chart = await chartOf(release, context);
  const namespace =
    tryOpenConnection(addressOf(release), context.kube)?.namespace ?? release.namespaceName ?? "default";
  try {
    const connection = openConnection(addressOf(release), context.kube);
    // A database may answer with the history while the cluster is out of reach.
    const isElsewhere = !connection.driver.url.startsWith("kubernetes:");
    const [records] = await Promise.all([
      connection.store.records(),
      isElsewhere && connection.client.call("/version"),
    ]);
    return { release, chart, namespace, context, connection, records };
  } catch (error) {
    const unseen = { release, chart, namespace, context, records: [] };
    if (hasStatus(error, 403) && (await isViewer(openConnection(addressOf(release), context.kube))))
      return { ...unseen, offline: "this account may not read Helm's history" };
    if (!isOutOfReach(error)) throw error;
    return { ...unseen, offline: error.problems[0]?.message };
  }
}

async function noteManualChanges(
  { release, connection, records, namespace, context }: ReleaseInput,
  previous: Snapshot,
): Promise<void> {
  if (!connection || !release.removeManualChanges) return;
  const edited = (await livePairs(connection, touchedObjects(connection, records))).filter((pair) =>
    hasManualChanges(pair, "fields"),
  );
  // A name that the snapshot does not have in clear may be made from a secret.
  const keys = edited.map(({ live: object }) =>
    objectKey(object, namespace) in previous ? objectKey(object, namespace) : object.kind,
  );
  if (keys.length > 0) context.note(`an upgrade undoes what kubectl changed in ${keys.join(", ")}`);
}

/** A chart that makes up a password once, and from then on looks it up, has not changed it. */
function keepVarying(input: ReleaseInput, wanted: DesiredManifest, previous: Snapshot): readonly ManifestObject[] {
  const { masked } = wanted;
  const record = lastGood(input.records);
  if (!record || !mayUse(input, /\blookup\b/)) return masked;
  const earlier = pairObjects(masked, fromEntries(previous));
  const deployed = pairObjects(masked, fromEntries(deployedEntries(input, record, wanted)));
  return masked.map(({ role, body }, index) => {
    const kept = mapLeaves(body, (leaf, path) => {
      const isSettled = valueAt(deployed[index]?.body, ...path) === leaf;
      return isSettled && valueAt(earlier[index]?.body, ...path) === VARIES ? VARIES : leaf;
    });
    return { role, body: kept as KubeObject };
  });
}

/** Whether a first render may have failed only because what the chart looks up is still to be made. */
export function mayLackNeed(input: ReleaseInput, error: unknown): error is HelmError {
  const isWaiting = input.release.needs.length > 0 && !lastGood(input.records) && mayUse(input, /\blookup\b/);
  return isWaiting && error instanceof HelmError && /^execution error|nil pointer/.test(error.output);
}

export async function renderSnapshot(
  release: PlannedRelease,
  previous: Snapshot | undefined,
  context: HandlerContext,
): Promise<Snapshot> {
  const input = await lookAt(release, context);
  const { chart, offline } = input;
  if (release.chart.source !== "local" && isRange(release.chart)) {
    context.note(`chart ${chart.name} ${release.chart.version ?? "(newest)"} resolved to ${chart.version}`);
  }
  if (offline) context.note(`${offline}; rendered by helm template, without the cluster`);
  refuseSecretValues(release, chart);
  let wanted: DesiredManifest;
  try {
    wanted = await wantedOf(input);
  } catch (error) {
    if (!mayLackNeed(input, error)) throw error;
    context.note(`not previewed, as the chart may look up what a needed unit will create: ${error.message}`);
    return snapshotOf(input, []);
  }
  for (const note of await checkWanted(input)) context.note(note);
  if (wanted.missingKind) context.note(`the cluster has no kind ${wanted.missingKind} yet; rendered by helm template`);
  if (wanted.allMasked)
    context.note("the chart does not render with stand-ins for its secrets, so every value is masked");
  if (previous && context.options.stateOnly) await noteManualChanges(input, previous);
  return snapshotOf(input, previous ? keepVarying(input, wanted, previous) : wanted.masked);
}

/** The revision as it runs now, with what was changed by hand since. */
async function existingSnapshot(input: ReachedInput, good: ReleaseRecord): Promise<Snapshot> {
  const { namespace, records, context } = input;
  const snapshot = await deployedSnapshot(input, good);
  if (context.options.stateOnly || records.at(-1) !== good) return snapshot;
  const surveyed = { objects: manifestOf(good), found: await surveyRevision(input, good), namespace };
  return withDrift(snapshot, surveyed, deployedMasks(input, good, await wantedOf(input)));
}

export async function findExisting(release: PlannedRelease, context: HandlerContext): Promise<Existing | undefined> {
  const input = await lookAt(release, context);
  const { connection, records } = input;
  const latest = currentLife(records).at(-1);
  if (!connection || !latest) return undefined;
  const good = lastGood(records);
  const ownership = ownershipOf(records, context.owner);
  const ours = ownership === "unit" || ownership === "stack";
  if (!good && ours) return undefined;
  const snapshot = good ? await existingSnapshot({ ...input, connection }, good) : {};
  const trouble = latest.status !== "deployed" && { "(status)": `revision ${latest.revision} is ${latest.status}\n` };
  return { snapshot: { ...snapshot, ...trouble }, ours, ...(ownership === "another stack" && { foreign: true }) };
}
