// What only a program of the user's own can tell the commands that otherwise read stack files.
import { SpecwaveError } from "../core/errors.ts";
import { tryFindProgram } from "../core/exec.ts";
import { log } from "../core/log.ts";
import { rememberHidden } from "../core/redact.ts";
import { NOT_KNOWN_YET } from "../lifecycle/changes.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { tryFindProjectFile } from "../model/program.ts";
import { describeKey, keyOf, type UnitKey } from "../model/unit.ts";
import type { BuildOptions, OpenUnits } from "../plan/build.ts";
import type { LockEntry } from "../plan/lockfile.ts";
import { resolveFlags } from "../plan/overrides.ts";
import type { Target } from "../plan/target.ts";
import { listUnits } from "../pulumi/engine/listing.ts";
import { tryReadState } from "../pulumi/engine/state.ts";
import { openWorkspace, type Workspace } from "../pulumi/engine/workspace.ts";
import { requireState } from "./deployed.ts";
import { withRun } from "./run.ts";

async function ask(
  workspace: Workspace,
  wanted: Parameters<typeof listUnits>[2],
  build: BuildOptions,
): ReturnType<typeof listUnits> {
  const state = await requireState(workspace);
  return withRun(workspace, {}, (run) => listUnits(run, { build, state }, wanted));
}

/** The program's releases, as `manifests` renders those of a stack. */
export async function openReleases(workspace: Workspace, set: readonly string[] = []): Promise<OpenUnits> {
  const settings = set.length > 0 ? resolveFlags(set, (await ask(workspace, "units", {})).units) : [];
  const { units } = await ask(workspace, "releases", { settings });
  async function build(key: UnitKey): Promise<PlannedUnit> {
    const { id, planned } = units.find((unit) => keyOf(unit) === key) ?? {};
    planned?.program?.hidden?.forEach(rememberHidden);
    if (planned && id) return { ...planned, id };
    throw new SpecwaveError({
      message: `${describeKey(key)}: ${NOT_KNOWN_YET}`,
      hint: "run `pulumi up` first, or name the other releases",
    });
  }
  return { units, build, stack: { target: workspace } };
}

export const chartsOfProgram = async (workspace: Workspace): Promise<readonly LockEntry[]> =>
  (await ask(workspace, "charts", { ignoresLock: true })).charts ?? [];

/** The charts of the program that runs beside these stack files. It gives nothing where there is no such program. */
export async function tryChartsBeside(root: string, targets: readonly Target[]): Promise<LockEntry[] | undefined> {
  if (!tryFindProjectFile(root) || openWorkspace(root, "", undefined).inlineFolder) return undefined;
  const charts: LockEntry[] = [];
  for (const workspace of targets.map(({ name }) => openWorkspace(root, name, undefined))) {
    if (tryFindProgram("pulumi") && (await tryReadState(workspace))) charts.push(...(await chartsOfProgram(workspace)));
    else
      log.warn(
        `the program cannot run without the Pulumi stack ${workspace.stack}, so only the charts of the stack file are locked`,
      );
  }
  return charts;
}
