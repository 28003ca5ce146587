import { loadChart } from "../../helm/charts/load.ts";
import { delegated, type NoState } from "../../model/delegated.ts";
import type { UnitHandler } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";

export const kubernetesEngineHandler: UnitHandler<PlannedRelease, NoState> = delegated(
  'a release with engine "kubernetes"',
  {
    digestInputs: async ({ chart, values, namespace, installCRDs }, { root, planDir }) => {
      // A fault in the chart's dependencies is reported here, before the program needs the chart.
      if (chart.source === "local") await loadChart(chart, { root, planDir });
      const content = chart.source === "local" ? chart.digest : [chart.name, chart.version, chart.repository?.url];
      return [content, values.json, namespace, installCRDs];
    },
    renderSnapshot: async () => ({}),
  },
);
