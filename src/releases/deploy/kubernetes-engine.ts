import { delegated, type NoState } from "../../model/delegated.ts";
import type { UnitHandler } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";

export const kubernetesEngineHandler: UnitHandler<PlannedRelease, NoState> = delegated(
  'a release with engine "kubernetes"',
  {
    digestInputs: async ({ chart, values, namespace, installCRDs }) => {
      const content = chart.source === "local" ? chart.digest : [chart.name, chart.version, chart.repository?.url];
      return [content, values.json, namespace, installCRDs];
    },
    renderSnapshot: async () => ({}),
  },
);
