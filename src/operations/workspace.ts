import { join } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { tryFindProgram } from "../core/exec.ts";
import { readBytes } from "../core/files.ts";
import { findProgramRoot, tryFindProjectFile } from "../model/program.ts";
import { findTarget, listTargets, type Target, tryFindRoot } from "../plan/target.ts";
import { pulumi } from "../pulumi/engine/cli.ts";
import { openWorkspace, tryRecallProject, type Workspace } from "../pulumi/engine/workspace.ts";

export interface StackChoice {
  readonly stack?: string;
  readonly file?: string;
}

export function requirePulumi(): void {
  if (tryFindProgram("pulumi")) return;
  throw new SpecwaveError({ message: "pulumi is not on PATH", hint: "install it; `specwave doctor` says how" });
}

/** Whether the working folder is in a Pulumi project that has no stack file. */
export function isBareProgram(): boolean {
  const [root, program] = [tryFindRoot(process.cwd()), findProgramRoot(process.cwd())];
  const hasStacks = root !== undefined && root.length >= program.length && listTargets(root).length > 0;
  return !hasStacks && tryFindProjectFile(program) !== undefined;
}

/** Opens such a project. Without `-s`, it takes the stack that Pulumi has selected. */
export async function tryOpenBareProgram({ stack, file }: StackChoice): Promise<Workspace | undefined> {
  if (file !== undefined || !isBareProgram()) return undefined;
  const program = findProgramRoot(process.cwd());
  const workspace = openWorkspace(program, stack ?? "", undefined);
  if (workspace.inlineFolder) return undefined;
  return openWorkspace(program, stack ?? (await pulumi(workspace, ["stack", "--show-name"])).trim(), undefined);
}

/** A plain top-level `project` in the text of a stack file that does not load. */
function trySpotProject({ root, file, kind }: Target): string | undefined {
  const indent = kind === "typescript" ? " {0,2}" : "";
  const line = new RegExp(`^${indent}project: *["']?([\\w.-]+)["']?,?[ \\r]*(#.*|//.*)?$`, "m");
  return line.exec(readBytes(join(root, file), { label: file }).toString())?.[1];
}

/** The stack's `project`, which names its state. A stack file that no longer loads must not keep anyone from it. */
async function findProject(target: Target): Promise<string | undefined> {
  if (tryFindProjectFile(target.root)) return undefined;
  try {
    const { loadStack } = await import("../plan/load.ts");
    const project = (await loadStack(target)).data.get("project");
    return typeof project === "string" ? project : undefined;
  } catch {
    return tryRecallProject(target.root, target.name) ?? trySpotProject(target);
  }
}

/** For commands that work on the state alone. Nothing is rendered, and the stack file may be broken. */
export async function findWorkspace(choice: StackChoice): Promise<Workspace> {
  requirePulumi();
  const bare = await tryOpenBareProgram(choice);
  if (bare) return bare;
  const target = findTarget(choice);
  return openWorkspace(target.root, choice.stack ?? target.name, await findProject(target));
}
