import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { CONSENT_OPTIONS, type ConsentOptions, METRICS_OPTION, type MetricsOptions } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { measured } from "../metrics.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, ConsentOptions, MetricsOptions {
  readonly limit?: string;
  readonly skipUnreachable?: boolean;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "restart a service in batches, run a scheduled job now, or roll a release's workloads",
  arguments: [{ name: "<unit>", description: "a release or a service", complete: "unit" }],
  options: [
    { flags: "--limit <pattern>", description: "restart on these hosts only", flagOnly: true },
    ...CONSENT_OPTIONS,
    ...STACK_OPTIONS,
    { flags: "--skip-unreachable", description: "leave out hosts that cannot be reached" },
    JSON_OPTION,
    METRICS_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave restart -s prod uploader", "specwave restart -s prod backup --limit db1 --yes"],
  async run(options, [name = ""]) {
    const { restart } = await import("../../operations/restart.ts");
    // There is no diff to review, so a script that names the unit has said all there is to say.
    const confirm = async (question: string): Promise<void> => {
      if (!options.yes && process.stdin.isTTY) await requireConsent(question);
    };
    return measured("restart", options, (common) => restart({ ...options, ...common, name }, confirm));
  },
};
