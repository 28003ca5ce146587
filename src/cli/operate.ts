// What the commands that work on a deployed stack share: their requests, their progress and how they end.

import { resolve } from "node:path";
import { print } from "../core/terminal.ts";
import { type KubeSettings, kubeSettingsIn } from "../model/kube.ts";
import { type Listener, type RunResult, succeeded } from "../model/run.ts";
import type { PlanRequest } from "../operations/start.ts";
import type { PreviewOptions } from "./deploy-options.ts";
import { kubeEnvironment } from "./kube-options.ts";
import { formatResults } from "./print/results.ts";
import { showProgress } from "./progress.ts";

export const useColour = (): boolean =>
  process.env.FORCE_COLOR ? process.env.FORCE_COLOR !== "0" : process.stdout.isTTY && !process.env.NO_COLOR;

/** What every operation takes besides its own flags. */
export interface Common {
  readonly kube: KubeSettings;
  readonly onEvent: Listener;
}

/** Does `work` with its steps shown. */
export function withProgress<T>(options: object, work: (common: Common) => Promise<T>): Promise<T> {
  const progress = showProgress();
  const kube = kubeSettingsIn(kubeEnvironment(options));
  return work({ kube, onEvent: (event) => progress.take(event) }).finally(() => progress.stop());
}

/** `deploy.roles` runs ansible-playbook, which needs the same vault passwords. */
function vaultIdsOf({ vaultId, vaultPasswordFile }: PreviewOptions): string[] {
  const ids = vaultId.filter((id) => !/(^|@)prompt$/.test(id));
  return [
    ...ids.map((id) => id.replace(/[^@]+$/, (file) => resolve(file))),
    ...vaultPasswordFile.map((file) => resolve(file)),
  ];
}

export function planRequest(options: PreviewOptions, names: readonly string[]): PlanRequest {
  const { extraVars, vaultPasswordFile, vaultId, askVaultPass } = options;
  return {
    ...options,
    names,
    stateOnly: options.refresh === false,
    vaultIds: vaultIdsOf(options),
    build: { extraVars, set: options.set, vault: { vaultPasswordFile, vaultId, askVaultPass } },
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
