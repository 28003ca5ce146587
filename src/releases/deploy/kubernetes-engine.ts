import { SpecwaveError } from "../../core/errors.ts";
import { loadChart } from "../../helm/charts/load.ts";
import { delegated, type NoState } from "../../model/delegated.ts";
import type { UnitHandler } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { NELM_ANNOTATION } from "../nelm/annotations.ts";
import { refuseSecretValues } from "../preview/secret-values.ts";

/** This engine renders inside Pulumi's provider, so only the chart's text can tell what it asks of nelm. */
function refuseAnnotationsIn(texts: readonly (Buffer | string)[]): void {
  const found = texts.flatMap((text) => text.toString().match(/[\w.-]*werf\.io(\/[\w.-]+)?(?=["']?\s*:)/g) ?? []);
  const names = [...new Set(found)].filter((name) => name !== "werf.io/resource-policy" && NELM_ANNOTATION.test(name));
  if (names.length === 0) return;
  throw new SpecwaveError({
    message: `engine "kubernetes" cannot honour ${names.join(", ")}`,
    hint: 'use engine "helm", or set werfAnnotations: false on the release',
  });
}

export const kubernetesEngineHandler: UnitHandler<PlannedRelease, NoState> = delegated(
  'a release with engine "kubernetes"',
  {
    digestInputs: async ({ chart, values, namespace, installCRDs }, { root, planDir }) => {
      // A fault in the chart's dependencies is reported here, before the program needs the chart.
      if (chart.source === "local" || chart.locked) await loadChart(chart, { root, planDir });
      const content = chart.source === "local" ? chart.digest : [chart.name, chart.version, chart.repository?.url];
      return [content, values.json, namespace, installCRDs];
    },
    async renderSnapshot(release, _previous, { root, planDir }) {
      const chart = await loadChart(release.chart, { root, planDir });
      refuseSecretValues(release, chart);
      if (release.werfAnnotations !== false)
        refuseAnnotationsIn([...chart.files.values(), JSON.stringify(release.values.json)]);
      return {};
    },
  },
);
