// The Helm commands that change a release. Each waits for readiness, Jobs included.
import type { PlannedRelease } from "../model/release.ts";
import type { Labels } from "../model/unit.ts";
import { annotatedChart, type Chart } from "./charts/load.ts";
import { helmFlags, runHelm } from "./run.ts";
import type { Site } from "./site.ts";
import { helmValues } from "./values.ts";

/** The fields of a release that also govern its rollback and removal. */
export type Policy = Pick<
  PlannedRelease,
  "timeoutSeconds" | "historyLimit" | "deletePropagation" | "removeManualChanges"
>;

/** Helm has no way to say "no limit". */
const NO_TIMEOUT_SECONDS = 24 * 60 * 60;

const APPLY = ["--server-side=true", "--force-conflicts"];
const WAIT = ["--wait", "--wait-for-jobs"];

function common({ namespace }: Site, { timeoutSeconds }: Policy): string[] {
  return helmFlags({ namespace, timeout: `${timeoutSeconds || NO_TIMEOUT_SECONDS}s` });
}

export interface Deployment {
  readonly release: PlannedRelease;
  readonly chart: Chart;
  /** For the storage object. */
  readonly labels: Labels;
  /** No revision has gone through yet, so the install hooks are still to run. */
  readonly isFirst: boolean;
}

export async function helmDeploy(site: Site, deployment: Deployment, signal: AbortSignal): Promise<void> {
  const { release, chart, labels, isFirst } = deployment;
  const { input, args } = helmValues(release.values, release.integers);
  const command = isFirst
    ? ["install", "--replace", ...helmFlags({ "skip-crds": !release.installCRDs })]
    : ["upgrade", "--reset-values", `--history-max=${release.historyLimit}`];
  const flags = helmFlags({
    // The server refuses unknown fields itself. Fetching its schema would more than double Helm's work.
    "disable-openapi-validation": true,
    "hide-notes": true,
    "take-ownership": release.forceAdoption,
  });
  const labelFlags = Object.entries(labels).map(([key, value]) => `--labels=${key}=${value}`);
  const target = ["--", release.name, await annotatedChart(chart, release.annotations)];
  const all = [...command, ...common(site, release), ...APPLY, ...WAIT, ...flags, ...labelFlags, ...args, ...target];
  await runHelm(all, { env: site.helmEnv(), input, signal });
}

export interface Rollback {
  readonly revision: number;
  readonly hooks: boolean;
  readonly wait: boolean;
}

export async function helmRollback(site: Site, policy: Policy, to: Rollback, signal?: AbortSignal): Promise<void> {
  const flags = helmFlags({ "no-hooks": !to.hooks, "history-max": policy.historyLimit });
  const all = [...common(site, policy), ...APPLY, ...(to.wait ? WAIT : []), ...flags];
  await runHelm(["rollback", ...all, "--", site.name, String(to.revision)], { env: site.helmEnv(), signal });
}

export async function helmUninstall(site: Site, policy: Policy, signal?: AbortSignal): Promise<void> {
  const flags = helmFlags({ cascade: policy.deletePropagation.toLowerCase(), wait: true, "ignore-not-found": true });
  await runHelm(["uninstall", ...common(site, policy), ...flags, "--", site.name], { env: site.helmEnv(), signal });
}
