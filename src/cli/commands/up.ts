import { log } from "../../core/log.ts";
import type { CommandSpec } from "../command.ts";
import {
  CONSENT_OPTIONS,
  type ConsentOptions,
  LOGS_OPTION,
  METRICS_OPTION,
  type MetricsOptions,
  PREVIEW_OPTIONS,
  type PreviewOptions,
} from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { measured } from "../metrics.ts";
import { planRequest } from "../operate.ts";
import { UNITS_ARGUMENT } from "../options.ts";
import { reviewChanges } from "../review.ts";
import { runDiff } from "./diff.ts";

interface Options extends PreviewOptions, ConsentOptions, MetricsOptions {
  readonly dryRun?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "deploy a stack, each unit after those that it needs",
  arguments: [UNITS_ARGUMENT],
  options: [
    ...CONSENT_OPTIONS,
    { flags: "--dry-run", description: "only show what would change" },
    ...PREVIEW_OPTIONS,
    LOGS_OPTION,
    METRICS_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave up -s prod", "specwave up -s prod --yes uploader --limit web1", "specwave up --plan plan --yes"],
  async run(options, names) {
    if (options.dryRun && options.metrics) log.warn("--dry-run deploys nothing, so the metrics file stays as it is");
    if (options.dryRun) return runDiff(options, names, true);
    const { up } = await import("../../operations/up.ts");
    return measured("up", options, (common) =>
      up({
        ...planRequest(options, names),
        ...common,
        review: (report, refusals) => reviewChanges(report, refusals, options),
      }),
    );
  },
};
