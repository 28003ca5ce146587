import type { Listener } from "../../lifecycle/events.ts";
import type { Session } from "../../operations/run.ts";
import type { RunResult } from "../../pulumi/engine/execute.ts";
import { type Deployed, nameOf } from "../../pulumi/provider/record.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { CONSENT_OPTIONS, type ConsentOptions, METRICS_OPTION, type MetricsOptions } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, ConsentOptions, MetricsOptions {
  readonly to?: number;
  readonly skipUnreachable?: boolean;
  readonly json?: boolean;
}

async function review(session: Session, deployed: Deployed, { to, yes }: Options): Promise<void> {
  if (yes) return;
  const { formatHistory } = await import("../print/history.ts");
  const { history } = await import("../../operations/rollback.ts");
  console.error(`${formatHistory(await history(session, deployed))}\n`);
  const goal = to === undefined ? "the last good revision before the current one" : `revision ${to}`;
  await requireConsent(`Roll ${nameOf(deployed)} of ${session.workspace.stack} back to ${goal}?`);
}

async function goBack(name: string, options: Options, onEvent: Listener): Promise<RunResult> {
  const { inSession, lockSeconds } = await import("../deploy.ts");
  const { findDeployed, requireState } = await import("../../operations/deployed.ts");
  const { waitingForLock } = await import("../../pulumi/engine/lock.ts");
  const { findWorkspace } = await import("../../pulumi/engine/open.ts");
  const { requireRevisions, rollback } = await import("../../operations/rollback.ts");
  const seconds = lockSeconds(options);
  const workspace = await findWorkspace(options);
  return waitingForLock(workspace, seconds, () =>
    inSession(workspace, { ...options, onEvent }, async (session) => {
      const state = await requireState(workspace);
      const { deployed } = findDeployed(state, name);
      requireRevisions(deployed);
      await review(session, deployed, options);
      return rollback(session, state, deployed, options.to);
    }),
  );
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
    ...STACK_OPTIONS,
    { flags: "--skip-unreachable", description: "leave hosts that cannot be reached as they are" },
    JSON_OPTION,
    METRICS_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave rollback -s prod uploader", "specwave rollback -s prod api@app --to 7 --yes"],
  async run(options, [name = ""]) {
    const { measured } = await import("../metrics.ts");
    return measured("rollback", options, (onEvent) => goBack(name, options, onEvent));
  },
};
