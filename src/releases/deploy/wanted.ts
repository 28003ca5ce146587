// The snapshot of what the stack asks for, and how what is deployed differs from it.

import { isDeepStrictEqual } from "node:util";
import { runCache } from "../../core/scratch.ts";
import { type Chart, loadChart } from "../../helm/charts/load.ts";
import type { ReleaseConnection } from "../../helm/connection.ts";
import { isPending, lastGood } from "../../helm/history.ts";
import { type RenderJob, render } from "../../helm/render.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { valuesDocument } from "../../helm/values.ts";
import { type KubeObject, type ManifestObject, objectsOfRelease, valueAt } from "../../kube/manifest.ts";
import { pathOf } from "../../kube/objects.ts";
import type { HandlerContext, Snapshot } from "../../model/handler.ts";
import { HelmError } from "../../model/helm-error.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { checkAnnotations } from "../nelm/check.ts";
import { entriesLike, entryText, toEntries } from "../preview/entries.ts";
import { mayHaveLookedUp } from "../preview/lookups.ts";
import { type LikeOptions, VARIES } from "../preview/mask.ts";
import { hasSecrets, mayUse, type Preview, previewRelease } from "../preview/preview.ts";
import { refuseSecretValues } from "../preview/secret-values.ts";
import { madeOfPublicWords } from "../preview/words.ts";
import { planCrds } from "./crds.ts";
import { holdsData } from "./data-loss.ts";
import { hasMetadata, namespaceObject } from "./namespace.ts";

/** The keys of a snapshot's entries that are not the chart's objects. */
export const CHART_ENTRY = "(chart)";
export const NAMESPACE_ENTRY = "(namespace)";

/** A release as the stack has it, and as its cluster has it when that can be reached. */
export interface ReleaseInput {
  readonly release: PlannedRelease;
  readonly chart: Chart;
  readonly namespace: string;
  readonly connection?: ReleaseConnection;
  readonly records: readonly ReleaseRecord[];
  readonly context: HandlerContext;
}

export type ReachedInput = ReleaseInput & { readonly connection: ReleaseConnection };

export interface DesiredManifest extends Preview {
  /** The cluster lacks this kind for now, so the chart was rendered without it. */
  readonly missingKind?: string;
}

const previews = runCache<Promise<DesiredManifest>>();

export const chartOf = (release: PlannedRelease, { root, planDir }: HandlerContext): Promise<Chart> =>
  loadChart(release.chart, { root, planDir });

export function chartLabel(record: ReleaseRecord): string {
  const { name, version } = decodeRecord(record).chart?.metadata ?? {};
  return `${name} ${version}`;
}

export function namespaceEntry(name: string, metadata: Parameters<typeof hasMetadata>[0]): string {
  return entryText(namespaceObject(name, metadata));
}

/** Whether a render can tell one cluster from another. `tpl` may run a template that is put together as it goes. */
function mayAskCluster(job: Pick<RenderJob, "chart" | "release">): boolean {
  const hasConstraint = String(job.chart.files.get("Chart.yaml")).includes("kubeVersion");
  return hasConstraint || mayUse(job, /\b(lookup|tpl|Capabilities)\b/);
}

function jobOf({ release, chart, namespace, connection, records, context }: ReleaseInput): RenderJob {
  const job = { release, chart, namespace, connection, root: context.root, signal: context.signal };
  if (!connection) return { ...job, mode: "offline" };
  const latest = records.at(-1);
  const templated = mayAskCluster(job) ? job : { ...job, connection: undefined };
  if (!latest || !lastGood(records)) return { ...templated, mode: "install" };
  // Only a dry run of the upgrade knows the revision's number, but it leaves out crds/ and refuses a busy release.
  const needsNumber = mayUse(job, /\bRevision\b/) && !isPending(latest) && latest.status !== "uninstalling";
  return needsNumber ? { ...job, mode: "upgrade" } : { ...templated, mode: "any-upgrade" };
}

async function offlineJob(job: RenderJob, { client }: ReleaseConnection): Promise<RenderJob> {
  type Groups = { groups: { versions: { groupVersion: string }[] }[] };
  const [{ gitVersion }, { groups }] = await Promise.all([
    client.call<{ gitVersion: string }>("/version"),
    client.call<Groups>("/apis"),
  ]);
  const versions = groups.flatMap((group) => group.versions.map((each) => `--api-versions=${each.groupVersion}`));
  return { ...job, mode: "offline", capabilities: [`--kube-version=${gitVersion}`, ...versions] };
}

const maskOf = ({ options, standIn }: HandlerContext): HandlerContext["standIn"] | undefined =>
  options.reveal ? undefined : standIn;

async function findMissingKind(connection: ReleaseConnection, { objects }: Preview): Promise<string | undefined> {
  for (const { body, role } of objects) {
    if (role === "object" && body.metadata.name && !(await pathOf(connection, body))) return body.kind;
  }
  return undefined;
}

async function renderWanted(input: ReleaseInput): Promise<DesiredManifest> {
  const { connection, chart, context } = input;
  const [job, options] = [jobOf(input), { standIn: maskOf(context) }];
  try {
    const preview = await previewRelease(job, options);
    if (connection && !job.connection) return { ...preview, missingKind: await findMissingKind(connection, preview) };
    if (job.mode !== "upgrade" || !chart.hasCRDs) return preview;
    const crds = (await render({ ...job, mode: "any-upgrade" })).filter(({ role }) => role === "crd");
    return { ...preview, objects: [...crds, ...preview.objects], masked: [...crds, ...preview.masked] };
  } catch (error) {
    const missingKind = error instanceof HelmError && /no matches for kind "(.*?)"/.exec(error.output)?.[1];
    if (!connection || !missingKind) throw error;
    return { ...(await previewRelease(await offlineJob(job, connection), options)), missingKind };
  }
}

/**
 * Rendered once per run and `occasion`, however many steps ask. A failure is not kept, as a needed release may cure it.
 */
export function wantedOf(input: ReleaseInput, occasion: "preview" | "report" = "preview"): Promise<DesiredManifest> {
  const { release, chart, connection, records, context } = input;
  const revision = records.at(-1)?.revision;
  const key = [release, chart.path, connection?.client.server, revision, context.standIn(context.owner), occasion];
  return previews(key, () => renderWanted(input)).catch((error: unknown) => {
    previews.forget(key);
    throw error;
  });
}

/** Refuses what the chart asks of nelm and would not get. It gives notes on what is only doubtful. */
export async function checkWanted(input: ReleaseInput): Promise<string[]> {
  const { release, chart, namespace } = input;
  refuseSecretValues(release, chart);
  return checkAnnotations({ objects: (await wantedOf(input)).objects, namespace, holdsData }, release);
}

export function snapshotOf({ release, chart, namespace }: ReleaseInput, masked: readonly ManifestObject[]): Snapshot {
  return {
    ...(release.chart.source !== "local" && { [CHART_ENTRY]: `${chart.name} ${chart.version}\n` }),
    ...(hasMetadata(release.namespace) && { [NAMESPACE_ENTRY]: namespaceEntry(namespace, release.namespace) }),
    ...toEntries(masked, namespace),
  };
}

/** The objects that Helm keeps in a revision's manifest: no hooks, and nothing of `crds/`. */
export async function wantedManifest(input: ReleaseInput): Promise<KubeObject[]> {
  return (await wantedOf(input)).objects.filter(({ role }) => role === "object").map(({ body }) => body);
}

export async function wantedCrds(input: ReleaseInput): Promise<KubeObject[]> {
  if (!input.chart.hasCRDs || !input.release.installCRDs) return [];
  return (await wantedOf(input)).objects.filter(({ role }) => role === "crd").map(({ body }) => body);
}

/** A published chart of the same version is the one whose render we watched, so only its values can differ. */
function mayHoldLookedUp(input: ReleaseInput, record: ReleaseRecord): boolean {
  const { release, chart } = input;
  const stored = decodeRecord(record);
  const isSameChart = release.chart.source !== "local" && chartLabel(record) === `${chart.name} ${chart.version}`;
  if (!isSameChart) return mayHaveLookedUp(stored);
  return mayUse(input, /\blookup\b/) || mayHaveLookedUp({ info: stored.info, config: stored.config });
}

/** How to mask what is deployed, whose values we do not have. */
export function deployedMasks(input: ReleaseInput, record: ReleaseRecord, { readsSecrets }: Preview): LikeOptions {
  const { release, chart, namespace, context } = input;
  const mayHoldSecrets = hasSecrets(input) || readsSecrets || mayHoldLookedUp(input, record);
  return {
    hide: context.standIn,
    isPublic: madeOfPublicWords(release, chart, namespace),
    guarded: mayHoldSecrets && !context.options.reveal,
  };
}

/** A revision's objects, masked the way that the preview's are. */
export function deployedEntries(input: ReleaseInput, record: ReleaseRecord, preview: Preview): Snapshot {
  const objects = objectsOfRelease(decodeRecord(record));
  return entriesLike(objects, preview.masked, input.namespace, deployedMasks(input, record, preview));
}

function matches(input: ReleaseInput, record: ReleaseRecord, preview: Preview): boolean {
  const objects = preview.masked.filter(({ role }) => role !== "crd");
  return isDeepStrictEqual(
    deployedEntries(input, record, { ...preview, masked: objects }),
    toEntries(objects, input.namespace),
  );
}

/** Whether the revision holds the wanted objects, but for what tells one revision from the next. */
async function holdsWanted(input: ReleaseInput, record: ReleaseRecord, wanted: DesiredManifest): Promise<boolean> {
  if (matches(input, record, wanted)) return true;
  const job = jobOf(input);
  if (wanted.missingKind || !mayUse(job, /\b(Revision|IsInstall|IsUpgrade)\b/)) return false;
  const standIn = maskOf(input.context);
  const asItWas =
    record.revision === 1
      ? previewRelease({ ...job, mode: "install" }, { standIn })
      : previewRelease(job, { standIn, against: { ...job, mode: "any-upgrade" } });
  return matches(input, record, await asItWas);
}

/** A CRD that is left alone is shown as the chart has it, since deploying changes nothing in it. */
async function deployedCrds(
  connection: ReleaseConnection,
  record: ReleaseRecord,
  { masked }: Preview,
): Promise<ManifestObject[]> {
  const crds = masked.filter(({ role }) => role === "crd").map(({ body }) => body);
  return (await planCrds(connection, crds, { record })).flatMap(({ crd, live, action }) => {
    if (action === "create") return [];
    const versions = valueAt(live, "spec", "versions") ?? [];
    return { role: "crd", body: action === "update" ? { ...crd, spec: { ...(crd.spec as object), versions } } : crd };
  });
}

/** A revision as a snapshot. It is the wanted snapshot exactly when deploying would change nothing. */
export async function deployedSnapshot(input: ReachedInput, record: ReleaseRecord): Promise<Snapshot> {
  const { release, namespace, connection } = input;
  const wanted = await wantedOf(input);
  const snapshot = snapshotOf(input, wanted.masked);
  const objects = (await holdsWanted(input, record, wanted))
    ? toEntries(
        wanted.masked.filter(({ role }) => role !== "crd"),
        namespace,
      )
    : deployedEntries(input, record, wanted);
  // A password's salted hash differs on every render, so only the values can show that the password has changed.
  const hasVarying = Object.values(snapshot).some((text) => text.includes(VARIES));
  const hasOtherValues = !isDeepStrictEqual(
    decodeRecord(record).config ?? {},
    valuesDocument(release.values, release.integers),
  );
  return {
    ...(CHART_ENTRY in snapshot && { [CHART_ENTRY]: `${chartLabel(record)}\n` }),
    ...(NAMESPACE_ENTRY in snapshot && { [NAMESPACE_ENTRY]: namespaceEntry(namespace, release.namespace) }),
    ...toEntries(await deployedCrds(connection, record, wanted), namespace),
    ...objects,
    ...(hasVarying && hasOtherValues && { "(values)": "deployed with other values\n" }),
  };
}
