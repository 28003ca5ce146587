// What the commands that work on a deployed stack share: their requests, their progress and how they end.
import { resolve } from "node:path";
import { print } from "../core/terminal.ts";
import { type Listener, type RunResult, succeeded } from "../model/run.ts";
import type { PlanRequest } from "../operations/start.ts";
import type { PreviewOptions } from "./deploy-options.ts";
import { kubeEnvironment } from "./kube-options.ts";
import { formatResults } from "./print/results.ts";
import { showProgress } from "./progress.ts";

export const useColour = (): boolean =>
  process.env.FORCE_COLOR ? process.env.FORCE_COLOR !== "0" : process.stdout.isTTY && !process.env.NO_COLOR;

/** Does `work` with the `--kube-*` flags in force and its steps shown. */
export function withProgress<T>(options: object, work: (onEvent: Listener) => Promise<T>): Promise<T> {
  Object.assign(process.env, kubeEnvironment(options));
  const progress = showProgress();
  return work((event) => progress.take(event)).finally(() => progress.stop());
}

/** `deploy.roles` runs ansible-playbook, which needs the same vault passwords. */
function shareVaultPasswords({ vaultId, vaultPasswordFile }: PreviewOptions): void {
  const ids = vaultId
    .filter((id) => !/(^|@)prompt$/.test(id))
    .map((id) => id.replace(/[^@]+$/, (file) => resolve(file)));
  const all = [process.env.ANSIBLE_VAULT_IDENTITY_LIST, ...ids, ...vaultPasswordFile.map((file) => resolve(file))];
  if (all.length > 1) process.env.ANSIBLE_VAULT_IDENTITY_LIST = all.filter(Boolean).join(",");
}

export function planRequest(options: PreviewOptions, names: readonly string[]): PlanRequest {
  const { extraVars, vaultPasswordFile, vaultId, askVaultPass } = options;
  shareVaultPasswords(options);
  return {
    ...options,
    names,
    build: { extraVars, vault: { vaultPasswordFile, vaultId, askVaultPass } },
    plan: options.plan ?? options.output,
    rebuild: options.build,
    recipients: options.recipient,
  };
}

/** Prints how a run ended, and gives its exit code. */
export function finish(run: RunResult, { json }: { readonly json?: boolean }): number {
  const { error, ...result } = run;
  print(json ? JSON.stringify(result, null, 2) : formatResults(run));
  if (error) throw error;
  return succeeded(run) ? 0 : 1;
}
