import type { UnitChange } from "../../lifecycle/changes.ts";
import type { Listener } from "../../lifecycle/events.ts";
import { describeKey, type Unit } from "../../model/unit.ts";
import type { RunResult } from "../../pulumi/engine/execute.ts";
import type { Workspace } from "../../pulumi/engine/workspace.ts";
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
import { UNITS_ARGUMENT } from "../options.ts";

type Options = RunOptions & ConsentOptions & MetricsOptions;

async function open(options: Options): Promise<{ workspace: Workspace; planned?: readonly Unit[] }> {
  const plan = options.plan ?? options.output;
  if (plan === undefined)
    return { workspace: await (await import("../../pulumi/engine/open.ts")).findWorkspace(options) };
  const { findSource } = await import("../../operations/plan-source.ts");
  const { readPlanfile } = await import("../../plan/saved.ts");
  const { workspace } = await findSource({ stack: options.stack, file: options.file, plan, build: {} });
  return { workspace, planned: readPlanfile(plan).plan.units as unknown as Unit[] };
}

async function review(changes: readonly UnitChange[], stack: string, { yes }: Options): Promise<void> {
  if (yes) return;
  console.error(changes.map(({ unit }) => `- ${describeKey(unit)}\n`).join(""));
  await requireConsent(`Remove ${changes.length === 1 ? "this" : `these ${changes.length} units`} from ${stack}?`);
}

async function remove(names: readonly string[], options: Options, onEvent: Listener): Promise<RunResult> {
  const { inSession, lockSeconds } = await import("../deploy.ts");
  const { down } = await import("../../operations/down.ts");
  const { waitingForLock } = await import("../../pulumi/engine/lock.ts");
  const { readState } = await import("../../pulumi/engine/state.ts");
  const { selector, includeNeeds } = options;
  const seconds = lockSeconds(options);
  const { workspace, planned } = await open(options);
  return waitingForLock(workspace, seconds, () =>
    inSession(workspace, { ...options, onEvent }, async (session) =>
      down(session, await readState(workspace), {
        names,
        selector,
        includeNeeds,
        planned,
        review: (changes) => review(changes, workspace.stack, options),
      }),
    ),
  );
}

export const command: CommandSpec<Options> = {
  summary: "remove what is deployed, each unit before those that it needs",
  arguments: [UNITS_ARGUMENT],
  options: [...CONSENT_OPTIONS, ...RUN_OPTIONS, METRICS_OPTION, ...KUBE_OPTIONS],
  examples: ["specwave down -s stg", "specwave down -s stg --yes -l tier=db --include-needs"],
  async run(options, names) {
    const { measured } = await import("../metrics.ts");
    return measured("down", options, (onEvent) => remove(names, options, onEvent));
  },
};
