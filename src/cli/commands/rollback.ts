import { describeKey } from "../../model/unit.ts";
import type { RollbackRequest } from "../../operations/rollback.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { CONSENT_OPTIONS, type ConsentOptions, METRICS_OPTION, type MetricsOptions } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { measured } from "../metrics.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";
import { formatHistory } from "../print/history.ts";

interface Options extends StackOptions, ConsentOptions, MetricsOptions {
  readonly to?: number;
  readonly prune?: boolean;
  readonly skipUnreachable?: boolean;
  readonly json?: boolean;
}

function reviewer({ to, yes }: Options): RollbackRequest["review"] {
  return async (stack, unit, readHistory) => {
    if (yes) return;
    console.error(`${formatHistory(await readHistory())}\n`);
    const goal = to === undefined ? "the last good revision before the current one" : `revision ${to}`;
    await requireConsent(`Roll ${describeKey(unit)} of ${stack} back to ${goal}?`);
  };
}

export const command: CommandSpec<Options> = {
  summary: "deploy an earlier revision's exact bytes, with no render and no chart",
  arguments: [{ name: "<unit>", description: "a release or a service", complete: "unit" }],
  options: [
    {
      flags: "--to <revision>",
      description: "a number from `history` (default: the last good one before the current)",
      minimum: 0,
      flagOnly: true,
    },
    ...CONSENT_OPTIONS,
    { flags: "--prune", description: "consent to deleting the claims, CRDs and namespaces that the revision lacks" },
    ...STACK_OPTIONS,
    { flags: "--skip-unreachable", description: "leave hosts that cannot be reached as they are" },
    JSON_OPTION,
    METRICS_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave rollback -s prod uploader", "specwave rollback -s prod api@app --to 7 --yes"],
  async run(options, [name = ""]) {
    const { rollback } = await import("../../operations/rollback.ts");
    return measured("rollback", options, (common) =>
      rollback({ ...options, name, ...common, review: reviewer(options) }),
    );
  },
};
