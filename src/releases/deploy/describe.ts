import validVersion from "semver/functions/valid.js";
import { isOutOfReach, openSite, tryOpenSite } from "../../helm/connection.ts";
import { currentLife, lastGood, ownershipOf } from "../../helm/history.ts";
import { HelmError } from "../../helm/run.ts";
import { mapLeaves } from "../../helm/values.ts";
import { type KubeObject, type ManifestObject, objectKey, valueAt } from "../../kube/manifest.ts";
import { livePairs } from "../../kube/objects.ts";
import type { Existing, HandlerContext, View } from "../../model/handler.ts";
import type { PlannedChart, PlannedRelease } from "../../model/release.ts";
import { fromEntries, pairObjects } from "../preview/entries.ts";
import { VARIES } from "../preview/mask.ts";
import { mayUse } from "../preview/preview.ts";
import { hasManualChanges } from "./manual-changes.ts";
import { touchedObjects } from "./prune.ts";
import { addressOf } from "./state.ts";
import { chartOf, deployedEntries, deployedView, type Subject, viewOf, type Wanted, wantedOf } from "./wanted.ts";

/** `1.2.3` names one chart. `1.x`, or no version, names whichever is newest. */
const isRange = (chart: PlannedChart): boolean => chart.source !== "local" && validVersion(chart.version) === null;

async function chartIdentity(release: PlannedRelease, context: HandlerContext): Promise<unknown> {
  const { chart } = release;
  if (chart.source === "local") return chart.digest;
  const origin = [chart.name, chart.source === "repository" ? chart.repository?.url : ""];
  if (!isRange(chart)) return [...origin, validVersion(chart.version)];
  const version = chart.downloaded?.version ?? (await chartOf(release, context)).version;
  return [...origin, validVersion(version) ?? version];
}

/** JSON that does not depend on the order of keys. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_, node: unknown) => {
    if (typeof node !== "object" || node === null || Array.isArray(node)) return node;
    return Object.fromEntries(Object.entries(node).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** What a revision is made from. A change to any other field needs no new one. */
export async function revisionInputs(release: PlannedRelease, context: HandlerContext): Promise<string> {
  const { values, annotations, installCRDs, historyLimit, removeManualChanges, forceAdoption } = release;
  const chart = await chartIdentity(release, context);
  const integers = release.integers.map(canonical).sort();
  const policy = { installCRDs, historyLimit, removeManualChanges, forceAdoption };
  return canonical({ chart, values: values.json, integers, annotations, policy });
}

export async function essence(release: PlannedRelease, context: HandlerContext): Promise<unknown> {
  const { labels, namespace, timeoutSeconds, deletePropagation, driverURL, values } = release;
  const secrets = values.secrets.map(canonical).sort();
  const others = { labels, namespace, timeoutSeconds, deletePropagation, driverURL: driverURL.text, secrets };
  return [await revisionInputs(release, context), canonical(others)];
}

/** `offline` says why the cluster was not asked. */
export async function lookAt(
  release: PlannedRelease,
  context: HandlerContext,
): Promise<Subject & { offline?: string }> {
  const chart = await chartOf(release, context);
  const namespace = tryOpenSite(addressOf(release))?.namespace ?? release.namespaceName ?? "default";
  try {
    const site = openSite(addressOf(release));
    const [records] = await Promise.all([site.store.records(), site.client.call("/version")]);
    return { release, chart, namespace, context, site, records };
  } catch (error) {
    if (!isOutOfReach(error)) throw error;
    return { release, chart, namespace, context, records: [], offline: error.problems[0]?.message };
  }
}

async function noteManualChanges(
  { release, site, records, namespace, context }: Subject,
  previous: View,
): Promise<void> {
  if (!site || !release.removeManualChanges) return;
  const edited = (await livePairs(site, touchedObjects(site, records))).filter((pair) =>
    hasManualChanges(pair, "fields"),
  );
  // A name that the view does not have in clear may be made from a secret.
  const keys = edited.map(({ live: object }) =>
    objectKey(object, namespace) in previous ? objectKey(object, namespace) : object.kind,
  );
  if (keys.length > 0) context.note(`an upgrade undoes what kubectl changed in ${keys.join(", ")}`);
}

/** A chart that makes up a password once, and from then on looks it up, has not changed it. */
function keepVarying(subject: Subject, wanted: Wanted, previous: View): readonly ManifestObject[] {
  const { masked } = wanted;
  const record = lastGood(subject.records);
  if (!record || !mayUse(subject, /\blookup\b/)) return masked;
  const earlier = pairObjects(masked, fromEntries(previous));
  const deployed = pairObjects(masked, fromEntries(deployedEntries(subject, record, wanted)));
  return masked.map(({ role, body }, index) => {
    const kept = mapLeaves(body, (leaf, path) => {
      const isSettled = valueAt(deployed[index]?.body, ...path) === leaf;
      return isSettled && valueAt(earlier[index]?.body, ...path) === VARIES ? VARIES : leaf;
    });
    return { role, body: kept as KubeObject };
  });
}

/** Whether a first render may have failed only because what the chart looks up is still to be made. */
export function mayLackNeed(subject: Subject, error: unknown): error is HelmError {
  const isWaiting = subject.release.needs.length > 0 && !lastGood(subject.records) && mayUse(subject, /\blookup\b/);
  return isWaiting && error instanceof HelmError && /^execution error|nil pointer/.test(error.output);
}

export async function describe(
  release: PlannedRelease,
  previous: View | undefined,
  context: HandlerContext,
): Promise<View> {
  const subject = await lookAt(release, context);
  const { chart, offline } = subject;
  if (release.chart.source !== "local" && isRange(release.chart)) {
    context.note(`chart ${chart.name} ${release.chart.version ?? "(newest)"} resolved to ${chart.version}`);
  }
  if (offline) context.note(`${offline}; rendered by helm template, without the cluster`);
  let wanted: Wanted;
  try {
    wanted = await wantedOf(subject);
  } catch (error) {
    if (!mayLackNeed(subject, error)) throw error;
    context.note(`not previewed, as the chart may look up what a needed unit will create: ${error.message}`);
    return viewOf(subject, []);
  }
  if (wanted.missingKind) context.note(`the cluster has no kind ${wanted.missingKind} yet; rendered by helm template`);
  if (wanted.allMasked)
    context.note("the chart does not render with stand-ins for its secrets, so every value is masked");
  if (previous) await noteManualChanges(subject, previous);
  return viewOf(subject, previous ? keepVarying(subject, wanted, previous) : wanted.masked);
}

export async function discover(release: PlannedRelease, context: HandlerContext): Promise<Existing | undefined> {
  const subject = await lookAt(release, context);
  const { site, records } = subject;
  const latest = currentLife(records).at(-1);
  if (!site || !latest) return undefined;
  const good = lastGood(records);
  const ownership = ownershipOf(records, context.owner);
  const ours = ownership === "unit" || ownership === "stack";
  if (!good && ours) return undefined;
  const view = good ? await deployedView({ ...subject, site }, good) : {};
  const trouble = latest.status !== "deployed" && { "(status)": `revision ${latest.revision} is ${latest.status}\n` };
  return { view: { ...view, ...trouble }, ours, ...(ownership === "another stack" && { foreign: true }) };
}
