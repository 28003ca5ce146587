import { print } from "../../core/terminal.ts";
import type { Revision } from "../../model/handler.ts";
import { describeKey } from "../../model/unit.ts";
import type { RollbackReport } from "../../operations/rollback.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import {
  CONSENT_OPTIONS,
  type ConsentOptions,
  DIFF_CONTEXT_OPTION,
  LOGS_OPTION,
  METRICS_OPTION,
  type MetricsOptions,
} from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { measured } from "../metrics.ts";
import { useColour, withProgress } from "../operate.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";
import { type DiffStyle, diffToJson, formatDiff } from "../print/diff.ts";
import { formatHistory } from "../print/history.ts";

interface Options extends StackOptions, ConsentOptions, MetricsOptions {
  readonly to?: number;
  readonly prune?: boolean;
  readonly limit?: string;
  readonly dryRun?: boolean;
  readonly diffContextLines: number;
  readonly skipUnreachable?: boolean;
  readonly json?: boolean;
}

const styleOf = ({ diffContextLines }: Options): DiffStyle => ({ diffContextLines, verboseDiffs: true });

async function review(
  report: RollbackReport,
  readHistory: () => Promise<readonly Revision[]>,
  options: Options,
): Promise<void> {
  if (!options.yes) console.error(`${formatHistory(await readHistory())}\n`);
  // With --json, stdout is for the result alone.
  const show = options.json ? console.error : console.log;
  show(`${formatDiff(report, styleOf(options), useColour())}\n`);
  const units = report.changes.map(({ unit }) => describeKey(unit)).join(", ");
  if (!options.yes) await requireConsent(`Roll ${units} of ${report.stack} back to revision ${report.revision}?`);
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
    { flags: "--limit <pattern>", description: "roll back these hosts only", flagOnly: true },
    { flags: "--dry-run", description: "only show what would change" },
    DIFF_CONTEXT_OPTION,
    ...CONSENT_OPTIONS,
    { flags: "--prune", description: "consent to deleting the claims, CRDs and namespaces that the revision lacks" },
    ...STACK_OPTIONS,
    { flags: "--skip-unreachable", description: "leave hosts that cannot be reached as they are" },
    JSON_OPTION,
    LOGS_OPTION,
    METRICS_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave rollback -s prod uploader", "specwave rollback -s prod api@app --to 7 --yes"],
  async run(options, [name = ""]) {
    const { previewRollback, rollback } = await import("../../operations/rollback.ts");
    if (!options.dryRun)
      return measured("rollback", options, (common) =>
        rollback({ ...options, ...common, name }, (report, readHistory) => review(report, readHistory, options)),
      );
    const report = await withProgress(options, (common) => previewRollback({ ...options, ...common, name }));
    if (options.json) print(JSON.stringify(diffToJson(report, styleOf(options)), null, 2));
    else console.log(formatDiff(report, styleOf(options), useColour()));
    return 0;
  },
};
