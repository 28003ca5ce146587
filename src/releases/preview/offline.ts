import { MASK } from "../../core/secret.ts";
import { type ChartLocation, loadChart } from "../../helm/charts/load.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { type Entries, toEntries } from "./entries.ts";
import { previewRelease } from "./preview.ts";

export interface OfflineOptions extends ChartLocation {
  /** A keyed digest, with which a changed secret shows as a changed mask. */
  readonly fingerprint?: (secret: string) => string;
}

/** A release's objects by `helm template`, masked, with no cluster and no kubeconfig. */
export async function renderOffline(release: PlannedRelease, options: OfflineOptions): Promise<Entries> {
  const { fingerprint } = options;
  const chart = await loadChart(release.chart, options);
  const namespace = release.namespaceName ?? "default";
  const standIn = (secret: string): string => (fingerprint ? `[secret ${fingerprint(secret).slice(0, 8)}]` : MASK);
  const { masked } = await previewRelease(
    { release, chart, namespace, root: options.root, mode: "offline" },
    { standIn },
  );
  return toEntries(masked, namespace);
}
