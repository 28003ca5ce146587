// Keeps two repositories that share a backend and a project name from touching each other's units.
import { refuse } from "../lifecycle/refusals.ts";
import type { Repository } from "../lifecycle/repository.ts";
import type { UnitKey } from "../model/unit.ts";
import { editRecords } from "../pulumi/engine/edit.ts";
import { readRunEnvironments, type StackState } from "../pulumi/engine/state.ts";
import { localStateFolder, tryBackendFolder, type Workspace } from "../pulumi/engine/workspace.ts";
import type { Run } from "./run.ts";

const isInProject = ({ root, backendUrl }: Workspace): boolean =>
  tryBackendFolder(backendUrl) === localStateFolder(root);

/** For records that name no repository. Pulumi has noted the commit and the remote of each run. */
async function tryRecallRepository(workspace: Workspace): Promise<Repository | undefined> {
  const runs = (await readRunEnvironments(workspace)).filter((run) => run["git.head"]);
  if (runs.length === 0) return undefined;
  const folder = runs[0]?.["vcs.root"]?.replace(/(^|\/)(\.|\.specwave\/pulumi\/[^/]+)$/, "");
  const remotes = runs.flatMap((run) =>
    run["vcs.repo"] ? `${run["vcs.kind"]}/${run["vcs.owner"]}/${run["vcs.repo"]}`.toLowerCase() : [],
  );
  const commits = runs.flatMap((run) => run["git.head"] ?? []);
  return { folder: folder && `${folder}/`, remotes, commits, roots: [], localRemotes: [], checkouts: [] };
}

/** Refuses a state that another repository deployed. `isKept` says of each unit whether this run leaves all of it. */
export async function requireOwnState(run: Run, state: StackState, isKept: (unit: UnitKey) => boolean): Promise<void> {
  const { workspace, lifecycle } = run;
  const units = isInProject(workspace) ? [] : [...state.units];
  const isUnmarked = units.some(([, { deployed }]) => !deployed.repository);
  const recalled = isUnmarked ? await tryRecallRepository(workspace) : undefined;
  const what = `the stack ${workspace.stack} of the project ${workspace.project}`;
  for (const [unit, { deployed }] of units)
    refuse(
      await lifecycle.ownership.findProblem(what, deployed.repository ?? recalled, isKept(unit) ? "change" : "remove"),
    );
  lifecycle.ownership.isConfirmed = true;
}

/** Whether `after` has a mark that outlasts a commit and a checkout, and that `before` lacks. */
function saysMore(after: Repository, before: Repository | undefined): boolean {
  const known = [...(before?.remotes ?? []), ...(before?.roots ?? [])];
  return after.folder !== before?.folder || [...after.remotes, ...after.roots].some((mark) => !known.includes(mark));
}

/** Writes this repository's marks into the records that lack one, so that a later shallow clone is known by them. */
export async function recordRepository(run: Run, state: StackState): Promise<void> {
  if (isInProject(run.workspace)) return;
  const { ownership } = run.lifecycle;
  const stale: UnitKey[] = [];
  for (const [unit, { deployed }] of state.units) {
    const stamped = await ownership.stamp(deployed.repository);
    if (stamped && saysMore(stamped, deployed.repository)) stale.push(unit);
  }
  if (stale.length === 0) return;
  await editRecords(run, state, stale, async (_unit, deployed) => ({
    ...deployed,
    repository: await ownership.stamp(deployed.repository),
  }));
}

/** Makes every record this repository's, whatever it said. */
export function claimState(run: Run, state: StackState): Promise<void> {
  return editRecords(run, state, [...state.units.keys()], async (_unit, deployed) => ({
    ...deployed,
    repository: await run.lifecycle.ownership.stamp(undefined),
  }));
}
