// The view of what the stack asks for, and how what is deployed differs from it.
import { isDeepStrictEqual } from "node:util";
import { sessionCache } from "../../core/scratch.ts";
import { actionsOf, type Chart, loadChart } from "../../helm/charts/load.ts";
import type { Site } from "../../helm/connection.ts";
import { isPending, lastGood } from "../../helm/history.ts";
import { type RenderJob, render } from "../../helm/render.ts";
import { HelmError } from "../../helm/run.ts";
import { decodeRecord, type ReleaseRecord } from "../../helm/storage/store.ts";
import { valuesDocument } from "../../helm/values.ts";
import { type KubeObject, type ManifestObject, objectsOfRelease, valueAt } from "../../kube/manifest.ts";
import type { HandlerContext, View } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { entriesLike, entryText, toEntries } from "../preview/entries.ts";
import { VARIES } from "../preview/mask.ts";
import { hasSecrets, mayUse, type Preview, previewRelease } from "../preview/preview.ts";
import { madeOfPublicWords } from "../preview/words.ts";
import { planCrds } from "./crds.ts";
import { hasMetadata, namespaceObject } from "./namespace.ts";

/** The keys of a view's entries that are not the chart's objects. */
export const CHART_ENTRY = "(chart)";
export const NAMESPACE_ENTRY = "(namespace)";

/** A release as the stack has it, and as its cluster has it when that can be reached. */
export interface Subject {
  readonly release: PlannedRelease;
  readonly chart: Chart;
  readonly namespace: string;
  readonly site?: Site;
  readonly records: readonly ReleaseRecord[];
  readonly context: HandlerContext;
}

export interface Wanted extends Preview {
  /** The cluster lacks this kind for now, so the chart was rendered without it. */
  readonly missingKind?: string;
}

const previews = sessionCache<Promise<Wanted>>();

export const chartOf = (release: PlannedRelease, { root, planDir }: HandlerContext): Promise<Chart> =>
  loadChart(release.chart, { root, planDir });

export function chartLabel(record: ReleaseRecord): string {
  const { name, version } = decodeRecord(record).chart?.metadata ?? {};
  return `${name} ${version}`;
}

export function namespaceEntry(name: string, metadata: Parameters<typeof hasMetadata>[0]): string {
  return entryText(namespaceObject(name, metadata));
}

function jobOf({ release, chart, namespace, site, records, context }: Subject): RenderJob {
  const job = { release, chart, namespace, site, signal: context.signal };
  if (!site) return { ...job, mode: "offline" };
  const latest = records.at(-1);
  if (!latest || !lastGood(records)) return { ...job, mode: "install" };
  // Only a dry run of the upgrade knows the revision's number, but it leaves out crds/ and refuses a busy release.
  const needsNumber = mayUse(job, /\bRevision\b/) && !isPending(latest) && latest.status !== "uninstalling";
  return { ...job, mode: needsNumber ? "upgrade" : "any-upgrade" };
}

async function offlineJob(job: RenderJob, { client }: Site): Promise<RenderJob> {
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

async function renderWanted(subject: Subject): Promise<Wanted> {
  const { site, chart, context } = subject;
  const [job, options] = [jobOf(subject), { standIn: maskOf(context) }];
  try {
    const preview = await previewRelease(job, options);
    if (job.mode !== "upgrade" || !chart.hasCRDs) return preview;
    const crds = (await render({ ...job, mode: "any-upgrade" })).filter(({ role }) => role === "crd");
    return { ...preview, objects: [...crds, ...preview.objects], masked: [...crds, ...preview.masked] };
  } catch (error) {
    const missingKind = error instanceof HelmError && /no matches for kind "(.*?)"/.exec(error.output)?.[1];
    if (!site || !missingKind) throw error;
    return { ...(await previewRelease(await offlineJob(job, site), options)), missingKind };
  }
}

/**
 * Rendered once per run and `occasion`, however many steps ask. A failure is not kept, as a needed release may cure it.
 */
export function wantedOf(subject: Subject, occasion: "preview" | "report" = "preview"): Promise<Wanted> {
  const { release, chart, site, records, context } = subject;
  const revision = records.at(-1)?.revision;
  const key = [release, chart.path, site?.client.server, revision, context.standIn(context.owner), occasion];
  return previews(key, () => renderWanted(subject)).catch((error: unknown) => {
    previews.forget(key);
    throw error;
  });
}

export function viewOf({ release, chart, namespace }: Subject, masked: readonly ManifestObject[]): View {
  return {
    ...(release.chart.source !== "local" && { [CHART_ENTRY]: `${chart.name} ${chart.version}\n` }),
    ...(hasMetadata(release.namespace) && { [NAMESPACE_ENTRY]: namespaceEntry(namespace, release.namespace) }),
    ...toEntries(masked, namespace),
  };
}

/** The objects that Helm keeps in a revision's manifest: no hooks, and nothing of `crds/`. */
export async function wantedManifest(subject: Subject): Promise<KubeObject[]> {
  return (await wantedOf(subject)).objects.filter(({ role }) => role === "object").map(({ body }) => body);
}

export async function wantedCrds(subject: Subject): Promise<KubeObject[]> {
  if (!subject.chart.hasCRDs || !subject.release.installCRDs) return [];
  return (await wantedOf(subject)).objects.filter(({ role }) => role === "crd").map(({ body }) => body);
}

/** Nobody watched an earlier chart render, so a `lookup` that the present one no longer has is a reason to mask too. */
function mayHaveLookedUp(subject: Subject, record: ReleaseRecord): boolean {
  const texts = (decodeRecord(record).chart?.templates ?? []).map(({ data }) => Buffer.from(data ?? "", "base64"));
  const present = new Set([...subject.chart.files.values()].map(String));
  return texts.map(String).some((text) => /\blookup\b/.test(actionsOf(text)) && !present.has(text));
}

/** A revision's objects, masked the way that the preview's are. */
export function deployedEntries(subject: Subject, record: ReleaseRecord, { masked, readsSecrets }: Preview): View {
  const { release, chart, namespace, context } = subject;
  const mayHoldSecrets = hasSecrets(subject) || readsSecrets || mayHaveLookedUp(subject, record);
  return entriesLike(objectsOfRelease(decodeRecord(record)), masked, namespace, {
    hide: context.standIn,
    isPublic: madeOfPublicWords(release, chart, namespace),
    guarded: mayHoldSecrets && !context.options.reveal,
  });
}

function matches(subject: Subject, record: ReleaseRecord, preview: Preview): boolean {
  const objects = preview.masked.filter(({ role }) => role !== "crd");
  return isDeepStrictEqual(
    deployedEntries(subject, record, { ...preview, masked: objects }),
    toEntries(objects, subject.namespace),
  );
}

/** Whether the revision holds the wanted objects, but for what tells one revision from the next. */
async function holdsWanted(subject: Subject, record: ReleaseRecord, wanted: Wanted): Promise<boolean> {
  if (matches(subject, record, wanted)) return true;
  const job = jobOf(subject);
  if (wanted.missingKind || !mayUse(job, /\b(Revision|IsInstall|IsUpgrade)\b/)) return false;
  const standIn = maskOf(subject.context);
  const asItWas =
    record.revision === 1
      ? previewRelease({ ...job, mode: "install" }, { standIn })
      : previewRelease(job, { standIn, against: { ...job, mode: "any-upgrade" } });
  return matches(subject, record, await asItWas);
}

/** A CRD that is left alone is shown as the chart has it, since deploying changes nothing in it. */
async function deployedCrds(site: Site, record: ReleaseRecord, { masked }: Preview): Promise<ManifestObject[]> {
  const crds = masked.filter(({ role }) => role === "crd").map(({ body }) => body);
  return (await planCrds(site, crds, { record })).flatMap(({ crd, live, action }) => {
    if (action === "create") return [];
    const versions = valueAt(live, "spec", "versions") ?? [];
    return { role: "crd", body: action === "update" ? { ...crd, spec: { ...(crd.spec as object), versions } } : crd };
  });
}

/** A revision as a view. It is the wanted view exactly when deploying would change nothing. */
export async function deployedView(subject: Subject & { readonly site: Site }, record: ReleaseRecord): Promise<View> {
  const { release, namespace, site } = subject;
  const wanted = await wantedOf(subject);
  const view = viewOf(subject, wanted.masked);
  const objects = (await holdsWanted(subject, record, wanted))
    ? toEntries(
        wanted.masked.filter(({ role }) => role !== "crd"),
        namespace,
      )
    : deployedEntries(subject, record, wanted);
  // A password's salted hash differs on every render, so only the values can show that the password has changed.
  const hasVarying = Object.values(view).some((text) => text.includes(VARIES));
  const hasOtherValues = !isDeepStrictEqual(
    decodeRecord(record).config ?? {},
    valuesDocument(release.values, release.integers),
  );
  return {
    ...(CHART_ENTRY in view && { [CHART_ENTRY]: `${chartLabel(record)}\n` }),
    ...(NAMESPACE_ENTRY in view && { [NAMESPACE_ENTRY]: namespaceEntry(namespace, release.namespace) }),
    ...toEntries(await deployedCrds(site, record, wanted), namespace),
    ...objects,
    ...(hasVarying && hasOtherValues && { "(values)": "deployed with other values\n" }),
  };
}
