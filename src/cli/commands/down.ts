import { printableLines } from "../../core/terminal.ts";
import type { UnitChange } from "../../model/change.ts";
import { describeKey } from "../../model/unit.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import {
  CONSENT_OPTIONS,
  type ConsentOptions,
  METRICS_OPTION,
  type MetricsOptions,
  RUN_OPTIONS,
  type RunOptions,
} from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { measured } from "../metrics.ts";
import { UNITS_ARGUMENT } from "../options.ts";

type Options = RunOptions & ConsentOptions & MetricsOptions;

async function review(changes: readonly UnitChange[], stack: string, { yes }: Options): Promise<void> {
  if (yes) return;
  console.error(printableLines(changes.map(({ unit }) => `- ${describeKey(unit)}\n`).join("")));
  await requireConsent(`Remove ${changes.length === 1 ? "this" : `these ${changes.length} units`} from ${stack}?`);
}

export const command: CommandSpec<Options> = {
  summary: "remove what is deployed, each unit before those that it needs",
  arguments: [UNITS_ARGUMENT],
  options: [...CONSENT_OPTIONS, ...RUN_OPTIONS, METRICS_OPTION, ...KUBE_OPTIONS],
  examples: ["specwave down -s stg", "specwave down -s stg --yes -l tier=db --include-needs"],
  async run(options, names) {
    const { down } = await import("../../operations/down.ts");
    const plan = options.plan ?? options.output;
    return measured("down", options, (common) =>
      down({ ...options, names, plan, ...common, review: (changes, stack) => review(changes, stack, options) }),
    );
  },
};
