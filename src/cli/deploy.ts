import { resolve } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { tryParseDuration } from "../core/fields.ts";
import { print } from "../core/terminal.ts";
import type { RunEvent } from "../lifecycle/events.ts";
import type { Preview, PreviewRequest } from "../operations/diff.ts";
import { findSource } from "../operations/plan-source.ts";
import { revealChanges } from "../operations/reveal.ts";
import { Session, type SessionOptions } from "../operations/run.ts";
import { type RunResult, succeeded } from "../pulumi/engine/execute.ts";
import { createStack, type StackState, tryReadState } from "../pulumi/engine/state.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";
import type { ConsentOptions, PreviewOptions } from "./deploy-options.ts";
import { kubeEnvironment } from "./kube-options.ts";
import type { StackOptions } from "./options.ts";
import type { DiffReport } from "./print/diff.ts";
import { formatResults } from "./print/results.ts";
import { showProgress } from "./progress.ts";

// What `diff`, `up` and `down` share. It loads Pulumi, so they import it only when they run.

export const useColour = (): boolean =>
  process.env.FORCE_COLOR ? process.env.FORCE_COLOR !== "0" : process.stdout.isTTY && !process.env.NO_COLOR;

export function lockSeconds({ lockTimeout = "0" }: ConsentOptions): number {
  const seconds = /^\d+$/.test(lockTimeout) ? Number(lockTimeout) : tryParseDuration(lockTimeout);
  if (seconds !== undefined) return seconds;
  throw new SpecwaveError(`--lock-timeout takes a duration such as 90s or 5m, not "${lockTimeout}"`);
}

/** Runs `work` with the `--kube-*` flags in force and its steps shown, and closes the session's connections after it. */
export async function inSession<T>(
  workspace: Workspace,
  options: SessionOptions & StackOptions,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  Object.assign(process.env, kubeEnvironment(options));
  const progress = showProgress();
  const onEvent = (event: RunEvent): void => {
    progress.take(event);
    options.onEvent?.(event);
  };
  const session = new Session(workspace, { ...options, onEvent });
  return work(session).finally(() => {
    progress.stop();
    return session.close();
  });
}

/** `deploy.roles` runs ansible-playbook, which needs the same vault passwords. */
function shareVaultPasswords({ vaultId, vaultPasswordFile }: PreviewOptions): void {
  const ids = vaultId
    .filter((id) => !/(^|@)prompt$/.test(id))
    .map((id) => id.replace(/[^@]+$/, (file) => resolve(file)));
  const all = [process.env.ANSIBLE_VAULT_IDENTITY_LIST, ...ids, ...vaultPasswordFile.map((file) => resolve(file))];
  if (all.length > 1) process.env.ANSIBLE_VAULT_IDENTITY_LIST = all.filter(Boolean).join(",");
}

/** All that a preview starts from. */
export interface Start {
  readonly workspace: Workspace;
  readonly state: StackState;
  readonly session: SessionOptions & StackOptions;
  readonly request: Omit<PreviewRequest, "strict">;
}

/** Builds or reads the plan while Pulumi reads the state. A stack that does not build leaves no trace in the backend. */
export async function start(options: PreviewOptions, names: readonly string[]): Promise<Start> {
  const { stack, file, selector, includeNeeds, extraVars, vaultPasswordFile, vaultId, askVaultPass } = options;
  const build = { extraVars, vault: { vaultPasswordFile, vaultId, askVaultPass } };
  const { workspace, planDir, load } = await findSource({
    stack,
    file,
    build,
    plan: options.plan ?? options.output,
    rebuild: options.build,
    downloadCharts: options.downloadCharts,
    recipients: options.recipient,
  });
  const reading = tryReadState(workspace);
  // The plan's problems come first.
  reading.catch(() => {});
  const plan = await load();
  shareVaultPasswords(options);
  const limit =
    options.limit === undefined
      ? undefined
      : (await import("../operations/limit.ts")).resolveLimit(options.limit, plan);
  const state = (await reading) ?? (await createStack(workspace));
  return {
    workspace,
    state,
    session: { ...options, planDir, limit },
    request: { plan, build, names, selector, includeNeeds },
  };
}

export async function toReport(session: Session, preview: Preview, options: PreviewOptions): Promise<DiffReport> {
  const changes = options.showSensitiveDiffs ? await revealChanges(session, preview) : preview.changes;
  return { stack: session.workspace.stack, changes, unchanged: preview.unchanged, others: preview.others };
}

/** Prints how a run ended, and gives its exit code. */
export function finish(run: RunResult, { json }: { readonly json?: boolean }): number {
  const { error, ...result } = run;
  print(json ? JSON.stringify(result, null, 2) : formatResults(run));
  if (error) throw error;
  return succeeded(run) ? 0 : 1;
}
