// `specwave manifests`: the objects that a stack's releases would apply, rendered without a cluster.
import { dump } from "js-yaml";
import { Gatherer, problemsOf, SpecwaveError } from "../core/errors.ts";
import { endRun } from "../core/scratch.ts";
import { MASK } from "../core/secret.ts";
import { selectUnits } from "../graph/select.ts";
import { loadChart } from "../helm/charts/load.ts";
import { helmFlags } from "../helm/run.ts";
import type { PlannedRelease } from "../model/release.ts";
import { buildUnits, type OpenUnits } from "../plan/build.ts";
import { previewRelease } from "../releases/preview/preview.ts";
import { refuseSecretValues } from "../releases/preview/secret-values.ts";

export interface ManifestsRequest {
  readonly names: readonly string[];
  readonly selector?: string;
  readonly showSecrets?: boolean;
  /** What the charts are told of the cluster. */
  readonly kubeVersion?: string;
  readonly apiVersions: readonly string[];
}

async function documentsOf(release: PlannedRelease, root: string, request: ManifestsRequest): Promise<string[]> {
  const { showSecrets, kubeVersion, apiVersions } = request;
  const capabilities = [
    ...helmFlags({ "kube-version": kubeVersion }),
    ...apiVersions.map((each) => `--api-versions=${each}`),
  ];
  try {
    const job = {
      release,
      chart: await loadChart(release.chart, { root }),
      namespace: release.namespaceName ?? "default",
      root,
      capabilities,
    };
    refuseSecretValues(release, job.chart);
    const { objects, masked } = await previewRelease(
      { ...job, mode: "offline" },
      showSecrets ? {} : { standIn: () => MASK },
    );
    return (showSecrets ? objects : masked).map(
      ({ body }) => `---\n# Release: ${release.id}\n${dump(body, { lineWidth: -1, noRefs: true })}`,
    );
  } catch (error) {
    if (!(error instanceof SpecwaveError)) throw error;
    throw new SpecwaveError(
      problemsOf(error).map((each) => ({ ...each, message: `release ${release.id}: ${each.message}` })),
    );
  }
}

/** One YAML stream. If any release does not render, it gives nothing and throws every problem. */
export async function renderManifests(open: OpenUnits, request: ManifestsRequest): Promise<string> {
  const { units } = selectUnits(open.units, request);
  const chosen = units.filter(({ kind }) => kind === "release");
  if (chosen.length === 0)
    throw new SpecwaveError({
      message: "only a release has manifests, and none is chosen",
      hint: "`specwave render` writes a service's files",
    });
  const gatherer = new Gatherer();
  try {
    const releases = (await buildUnits(open, chosen)) as PlannedRelease[];
    const all = await Promise.all(
      releases.map((each) => gatherer.attemptAsync(() => documentsOf(each, open.stack.target.root, request))),
    );
    gatherer.throwIfAny();
    return all.flatMap((documents) => documents ?? []).join("");
  } finally {
    await endRun();
  }
}
