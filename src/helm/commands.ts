// The Helm commands that change a release. Helm waits for hooks only: any other wait is up to the gate.

import { setTimeout as sleep } from "node:timers/promises";
import { SpecwaveError } from "../core/errors.ts";
import { type KubeObject, objectKey } from "../kube/manifest.ts";
import { liveObjects } from "../kube/objects.ts";
import { HelmError } from "../model/helm-error.ts";
import type { PlannedRelease } from "../model/release.ts";
import type { Labels } from "../model/unit.ts";
import { archiveFor, type Chart } from "./charts/load.ts";
import type { ReleaseConnection } from "./connection.ts";
import { type Gate, withGate } from "./gate.ts";
import { type PostRendering, withPostRenderer } from "./post-render.ts";
import { helmFlags, runHelm } from "./run.ts";
import { helmValues } from "./values.ts";

/** The fields of a release that also govern its rollback and removal. */
export type Policy = Pick<
  PlannedRelease,
  | "timeoutSeconds"
  | "historyLimit"
  | "deletePropagation"
  | "removeManualChanges"
  | "ignoreDrift"
  | "recreate"
  | "wait"
  | "waitForJobs"
  | "failFast"
  | "werfAnnotations"
>;

/** Helm has no way to say "no limit". */
const NO_TIMEOUT_SECONDS = 24 * 60 * 60;

const applyFlags = (clientSide: boolean): string[] =>
  clientSide ? ["--server-side=false"] : ["--server-side=true", "--force-conflicts"];
const WAIT = "--wait=hookOnly";

export const secondsOf = ({ timeoutSeconds }: Policy): number => timeoutSeconds || NO_TIMEOUT_SECONDS;

function common({ namespace }: ReleaseConnection, policy: Policy): string[] {
  return helmFlags({ namespace, timeout: `${secondsOf(policy)}s` });
}

export interface HelmRun {
  readonly gate?: Gate;
  readonly signal: AbortSignal;
}

async function runGated(
  connection: ReleaseConnection,
  args: readonly string[],
  { gate, signal }: HelmRun,
): Promise<void> {
  await withGate(connection, gate, (env) => runHelm(args, { env, signal }));
}

export interface Deployment extends Pick<PostRendering, "root" | "edit"> {
  readonly release: PlannedRelease;
  readonly chart: Chart;
  /** For the storage object. */
  readonly labels: Labels;
  /** No revision has gone through yet, so the install hooks are still to run. */
  readonly isFirst: boolean;
  readonly clientSide: boolean;
}

export async function helmDeploy(
  connection: ReleaseConnection,
  deployment: Deployment,
  { gate, signal }: HelmRun,
): Promise<void> {
  const { release, chart, labels, isFirst, clientSide } = deployment;
  const { input, args } = helmValues(release.values, release.integers);
  const command = isFirst
    ? ["install", "--replace", "--skip-crds"]
    : ["upgrade", "--reset-values", `--history-max=${release.historyLimit}`];
  const flags = helmFlags({
    // The server refuses unknown fields itself. Fetching its schema would more than double Helm's work.
    "disable-openapi-validation": true,
    "hide-notes": true,
    "take-ownership": release.forceAdoption,
    "cleanup-on-fail": release.cleanupOnFail && !isFirst,
    "skip-schema-validation": release.skipSchemaValidation,
  });
  const labelFlags = Object.entries(labels).map(([key, value]) => `--labels=${key}=${value}`);
  const target = ["--", release.name, await archiveFor(chart, release)];
  const all = [...command, ...common(connection, release), ...applyFlags(clientSide), WAIT, ...flags, ...labelFlags];
  await withPostRenderer({ ...deployment, namespace: connection.namespace, signal }, (post, plugins) =>
    withGate(connection, gate, (env) =>
      runHelm([...all, ...post, ...args, ...target], { env: { ...env, ...plugins }, input, signal }),
    ),
  );
}

export interface Rollback {
  readonly revision: number;
  readonly hooks: boolean;
  readonly clientSide: boolean;
}

export async function helmRollback(
  connection: ReleaseConnection,
  policy: Policy,
  to: Rollback,
  run: HelmRun,
): Promise<void> {
  const flags = helmFlags({ "no-hooks": !to.hooks, "history-max": policy.historyLimit });
  const all = [...common(connection, policy), ...applyFlags(to.clientSide), WAIT, ...flags];
  const command = ["rollback", ...all, "--", connection.name, String(to.revision)];
  await runGated(connection, command, run);
}

/** Runs the chart's test hooks, or those of them that `only` names. */
export function helmTest(
  connection: ReleaseConnection,
  policy: Policy,
  only: readonly string[],
  run: HelmRun,
): Promise<void> {
  const filters = only.map((name) => `--filter=name=${name}`);
  return runGated(connection, ["test", ...common(connection, policy), ...filters, "--", connection.name], run);
}

/** Helm's watch sometimes ends before its time, and then calls an object that is still going an error. */
const GAVE_UP_EARLY = /^uninstallation completed with 1 error\(s\): (resource \S+ still exists\..*\s*)+$/;

/** Ends when the `objects` that Helm deleted are gone. */
export async function helmUninstall(
  connection: ReleaseConnection,
  policy: Policy,
  objects: readonly KubeObject[],
  run: HelmRun,
): Promise<void> {
  const deadline = Date.now() + secondsOf(policy) * 1000;
  const flags = helmFlags({ cascade: policy.deletePropagation.toLowerCase(), wait: true, "ignore-not-found": true });
  try {
    await runGated(connection, ["uninstall", ...common(connection, policy), ...flags, "--", connection.name], run);
  } catch (error) {
    if (!(error instanceof HelmError && GAVE_UP_EARLY.test(error.output))) throw error;
  }
  for (let going = objects; ; await sleep(250)) {
    going = (await liveObjects(connection, going)).filter(({ metadata }) => metadata.deletionTimestamp);
    if (going.length === 0) return;
    const keys = going.map((object) => objectKey(object, connection.namespace));
    if (run.signal.aborted || Date.now() > deadline) throw new SpecwaveError(`still being deleted: ${keys.join(", ")}`);
  }
}
