import { type DataMap, mapAt } from "../../core/data.ts";
import { formatOrigin, Gatherer, problemsOf, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { MarkedText, Span } from "../../core/secret.ts";
import { parseIdentity } from "../../graph/identity.ts";
import type { PlannedRelease } from "../../model/release.ts";
import type { SourceCache } from "../../sources/cache.ts";
import { type ChartContext, planChart } from "./chart.ts";
import type { DeclaredRelease } from "./declare.ts";
import { checkEngine } from "./engine.ts";
import { inlineValuesText } from "./inline-values.ts";
import { planPatches } from "./patches.ts";
import { resolveSources, type SourceRef } from "./resolve.ts";
import { applySets } from "./sets.ts";

export interface ReleaseContext extends ChartContext {
  readonly cache: SourceCache;
  /** The keys that are secret where `sets` has them. */
  readonly secretKeys?: readonly string[];
}

const DEFAULT_HISTORY = 10;
const URL_PASSWORDS = /^[^/]*\/\/[^:/]*:(.+)@|[?&](?:ssl)?password=([^&]+)/dgs;

/** Marks a password in the address, so that it is sealed and masked. */
function markDriverURL({ id, settings: { driverURL }, locate }: DeclaredRelease): MarkedText {
  const secrets = [...driverURL.text.matchAll(URL_PASSWORDS)].flatMap((match): Span[] => {
    const span = match.indices?.[1] ?? match.indices?.[2];
    return span ? [span] : [];
  });
  for (const [start, end] of secrets) rememberSecret(driverURL.text.slice(start, end));
  if (secrets.length > 0) {
    log.warn(
      `${formatOrigin(locate(["driverURL"]))}: release ${id} has a password in driverURL; set PGPASSWORD instead`,
    );
  }
  return driverURL.secrets.length > 0 ? driverURL : { text: driverURL.text, secrets };
}

function sourceRefs({ id, settings, data, locate }: DeclaredRelease, field: "stores" | "values"): SourceRef[] {
  return settings[field].map((source, index) => {
    const at = locate([field, index]);
    if (typeof source === "string") return { src: source, at };
    if ("src" in source) return { ...source, at };
    try {
      const written = (data.get(field) as DataMap[])[index]?.get("values") ?? new Map();
      return { src: "inline.json", inline: inlineValuesText(written), at };
    } catch (error) {
      const name = (message: string): string => `${id}: values[${index}].values: ${message}`;
      throw new SpecwaveError(problemsOf(error).map((each) => ({ ...each, at, message: name(each.message) })));
    }
  });
}

function chartOf(
  { id, settings, repositories, locate }: DeclaredRelease,
  context: ChartContext,
): PlannedRelease["chart"] {
  const { name, version } = settings.chart ?? {};
  const at = locate(["chart", "name"]);
  if (name) return planChart({ name, version, repositories }, at, context);
  throw new SpecwaveError({ at, message: `release ${id} has no chart`, hint: "add chart: { name: ./charts/… }" });
}

/** Reads a release's sources and its local chart. It contacts no chart repository. */
export async function buildRelease(
  release: DeclaredRelease,
  context: ReleaseContext,
): Promise<Omit<PlannedRelease, "needs">> {
  const { id, settings, locate } = release;
  const { root, cache } = context;
  const gatherer = new Gatherer();
  const chart = gatherer.attempt(() => chartOf(release, context));
  const sources = await gatherer.attemptAsync(() =>
    resolveSources({
      root,
      cache,
      release: id,
      stores: sourceRefs(release, "stores"),
      values: sourceRefs(release, "values"),
    }),
  );
  const merged = gatherer.attempt(() =>
    applySets(
      sources?.values ?? { json: {}, secrets: [] },
      { merged: mapAt(release.data, "sets"), own: release.ownSets, secretKeys: context.secretKeys },
      (key) => locate(["sets", key]),
    ),
  );
  const written = (release.data.get("patches") ?? []) as DataMap[];
  const patches = gatherer.attempt(() => planPatches(written, (index) => locate(["patches", index])));
  if (!chart || !sources || !merged) throw gatherer.toError();
  gatherer.throwIfAny();

  const { name, namespace: namespaceName, context: kubeContext } = parseIdentity(id);
  const planned = {
    kind: "release" as const,
    id,
    name,
    namespaceName,
    context: kubeContext,
    chart,
    labels: settings.labels,
    annotations: settings.annotations,
    stores: sources.stores,
    valueFiles: sources.valueFiles,
    ...merged,
    namespace: settings.namespace,
    timeoutSeconds: settings.timeout || undefined,
    autoRollback: settings.autoRollback,
    forceAdoption: settings.forceAdoption,
    removeManualChanges: settings.removeManualChanges,
    ...(settings.ignoreDrift.length > 0 && { ignoreDrift: settings.ignoreDrift }),
    ...(settings.recreate && { recreate: true as const }),
    ...(!settings.wait && { wait: false as const }),
    ...(!settings.waitForJobs && { waitForJobs: false as const }),
    ...(!settings.failFast && { failFast: false as const }),
    ...(!settings.werfAnnotations && { werfAnnotations: false as const }),
    ...(patches && { patches }),
    ...(settings.postRenderer && { postRenderer: [settings.postRenderer].flat() }),
    installCRDs: settings.installCRDs,
    deletePropagation: settings.deletePropagation,
    // To Helm 0 is "no limit", and to nelmwave "the default".
    historyLimit: settings.historyLimit || DEFAULT_HISTORY,
    driverURL: markDriverURL(release),
    protect: settings.protect,
    adopt: settings.adopt,
    engine: settings.engine,
  };
  throwIfAny(checkEngine(planned, (field) => release.data.has(field), locate));
  return planned;
}
