import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { MarkedJson } from "../core/secret.ts";
import { type ManifestObject, objectsOfRelease, parseManifest } from "../kube/manifest.ts";
import type { PlannedRelease } from "../model/release.ts";
import { archiveFor, type Chart } from "./charts/load.ts";
import type { ReleaseConnection } from "./connection.ts";
import { withPostRenderer } from "./post-render.ts";
import { type SecretWatch, withRelay } from "./relay.ts";
import { helmFlags, runHelm } from "./run.ts";
import { helmValues } from "./values.ts";

/**
 * - `offline`: no cluster is asked.
 * - `install`: as a first install, with `lookup` and the cluster's capabilities.
 * - `upgrade`: as the next revision. Helm refuses this while the release is pending.
 * - `any-upgrade`: as an upgrade, whatever the release's state, but numbered 1.
 */
export type RenderMode = "offline" | "install" | "upgrade" | "any-upgrade";

export interface RenderJob {
  readonly release: PlannedRelease;
  readonly chart: Chart;
  readonly namespace: string;
  /** The project root, where a post-renderer runs. */
  readonly root: string;
  readonly mode: RenderMode;
  /** Without it, `install` and `any-upgrade` ask no cluster either. */
  readonly connection?: ReleaseConnection;
  /** Without it, a chart gets the Secrets that it looks up as they are. */
  readonly watch?: SecretWatch;
  /** For an offline render: `--kube-version` and `--api-versions`, when they are known. */
  readonly capabilities?: readonly string[];
  readonly signal?: AbortSignal;
}

/** Every release of a stack is previewed at once, and more Helm processes than this only fight for memory. */
const inSlot = pLimit(availableParallelism() * 2);

function modeArguments({ mode, release, connection, capabilities = [] }: RenderJob): string[] {
  // Who owns an object is judged when applying: an earlier release of the run may give it up.
  const server = ["--dry-run=server", "--disable-openapi-validation", "--take-ownership"];
  if (mode === "upgrade") return ["upgrade", ...server, "--reset-values", "--server-side=true", "--output=json"];
  const template = ["template", ...helmFlags({ "include-crds": release.installCRDs })];
  if (mode === "offline") return [...template, ...capabilities];
  return [...template, ...(connection ? server : []), ...helmFlags({ "is-upgrade": mode === "any-upgrade" })];
}

/** The objects that a release would apply. `standIns` replace its values, and need not fit the chart's schema. */
export async function render(job: RenderJob, standIns?: MarkedJson): Promise<ManifestObject[]> {
  const {
    release,
    chart,
    namespace,
    mode,
    connection,
    signal,
    watch = { asked: [], replace: (secret) => secret },
  } = job;
  const { input, args } = helmValues(standIns ?? release.values, release.integers);
  const flags = helmFlags({
    namespace,
    "skip-schema-validation": standIns !== undefined || release.skipSchemaValidation,
  });
  const path = await archiveFor(chart, release);
  const run = (env: Record<string, string | undefined>): Promise<string> =>
    withPostRenderer(job, (post, plugins) => {
      const command = [...modeArguments(job), ...flags, ...post, ...args, "--", release.name, path];
      return runHelm(command, { env: { ...env, ...plugins }, input, signal });
    });
  const output = await inSlot(() => {
    if (mode === "offline" || !connection) return run({});
    return withRelay(connection.client, watch, (KUBECONFIG) => run({ KUBECONFIG, ...connection.driver.env }));
  });
  return mode === "upgrade" ? objectsOfRelease(JSON.parse(output)) : parseManifest(output);
}
