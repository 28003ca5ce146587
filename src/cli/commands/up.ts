import { throwIfAny } from "../../core/errors.ts";
import { log } from "../../core/log.ts";
import type { UnitChange } from "../../lifecycle/changes.ts";
import type { Listener } from "../../lifecycle/events.ts";
import type { Preview } from "../../operations/diff.ts";
import type { Session } from "../../operations/run.ts";
import type { RunResult } from "../../pulumi/engine/execute.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import {
  CONSENT_OPTIONS,
  type ConsentOptions,
  METRICS_OPTION,
  type MetricsOptions,
  PREVIEW_OPTIONS,
  type PreviewOptions,
} from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { UNITS_ARGUMENT } from "../options.ts";
import { runDiff } from "./diff.ts";

interface Options extends PreviewOptions, ConsentOptions, MetricsOptions {
  readonly prune?: boolean;
  readonly dryRun?: boolean;
}

async function review(session: Session, preview: Preview, options: Options): Promise<void> {
  const { toReport, useColour } = await import("../deploy.ts");
  const { formatDiff } = await import("../print/diff.ts");
  const { listRemovals, unaskedRemovals } = await import("../../operations/up.ts");
  // With --json, stdout is for the result alone.
  const print = options.json ? console.error : console.log;
  const report = await toReport(session, preview, options);
  // Nobody is going to read the whole of each new unit in the log of an unattended run.
  const isBrief = ({ action }: UnitChange): boolean => Boolean(options.yes) && ["create", "remove"].includes(action);
  const changes = report.changes.map((change) => (isBrief(change) ? { ...change, entries: [] } : change));
  print(`${formatDiff({ ...report, changes }, options, useColour())}\n`);
  throwIfAny([...preview.refusals, ...(options.yes && !options.prune ? unaskedRemovals(preview.changes) : [])]);
  if (options.yes) return;
  const removals = listRemovals(preview.changes);
  const warning = removals.length > 0 ? `This REMOVES ${removals.join(", ")}.\n` : "";
  await requireConsent(`${warning}Apply these changes to ${session.workspace.stack}?`);
}

async function deploy(names: readonly string[], options: Options, onEvent: Listener): Promise<RunResult> {
  const { inSession, lockSeconds, start } = await import("../deploy.ts");
  const { waitingForLock } = await import("../../pulumi/engine/lock.ts");
  const { readState } = await import("../../pulumi/engine/state.ts");
  const { up } = await import("../../operations/up.ts");
  const seconds = lockSeconds(options);
  const { workspace, state, session: settings, request } = await start(options, names);
  return waitingForLock(workspace, seconds, (isFirst) =>
    inSession(workspace, { ...settings, onEvent }, async (session) =>
      up(session, isFirst ? state : await readState(workspace), {
        ...request,
        review: (preview) => review(session, preview, options),
      }),
    ),
  );
}

export const command: CommandSpec<Options> = {
  summary: "deploy a stack, each unit after those that it needs",
  arguments: [UNITS_ARGUMENT],
  options: [
    ...CONSENT_OPTIONS,
    { flags: "--prune", description: "with --yes, also remove the units and hosts that have left the stack" },
    { flags: "--dry-run", description: "only show what would change" },
    ...PREVIEW_OPTIONS,
    METRICS_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave up -s prod", "specwave up -s prod --yes uploader --limit web1", "specwave up --plan plan --yes"],
  async run(options, names) {
    if (options.dryRun && options.metrics) log.warn("--dry-run deploys nothing, so the metrics file stays as it is");
    if (options.dryRun) return runDiff(options, names, true);
    const { measured } = await import("../metrics.ts");
    return measured("up", options, (onEvent) => deploy(names, options, onEvent));
  },
};
