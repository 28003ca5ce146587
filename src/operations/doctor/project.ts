// Checks a Pulumi project's own set-up, and the program of one that has no stack file.
import { messageOf } from "../../core/errors.ts";
import { tryFindProgram } from "../../core/exec.ts";
import { countOf } from "../../core/prose.ts";
import type { KubeSettings } from "../../model/kube.ts";
import { tryFindProjectFile } from "../../model/program.ts";
import type { Unit } from "../../model/unit.ts";
import type { BuildOptions } from "../../plan/build.ts";
import { listUnits } from "../../pulumi/engine/listing.ts";
import { tryReadState } from "../../pulumi/engine/state.ts";
import { pluginFault } from "../init/plugin.ts";
import { installedAt } from "../init/write.ts";
import { withRun } from "../run.ts";
import { type StackChoice, tryOpenBareProgram } from "../workspace.ts";
import { type Finding, fromError, lacking, ok } from "./finding.ts";

/** `isNeeded` is false for a project that the `specwave` commands can run by themselves. */
export function checkPlugin(root: string, isNeeded: boolean): Finding[] {
  const file = tryFindProjectFile(root);
  if (!file) return [];
  try {
    const fault = pluginFault(root, file);
    const fix = installedAt(root)
      ? "`specwave init` adds the entry, whose path is that of node_modules/specwave/bin"
      : "`npm install` specwave here, and run `specwave init`";
    return [fault ? lacking("plugin", fault, fix, isNeeded) : ok("plugin", "Pulumi.yaml names it")];
  } catch (error) {
    return [fromError("plugin", error, "correct Pulumi.yaml")];
  }
}

/** Runs the program in a preview that targets nothing. It makes no stack. */
export async function checkOwnProgram(
  request: BuildOptions & StackChoice & { readonly kube: KubeSettings },
): Promise<{ finding: Finding; units?: readonly Unit[] }> {
  const notRun = (why: string): { finding: Finding } => ({
    finding: lacking(
      "program",
      `it was not run: ${why}`,
      "select a stack with `pulumi stack select`, or name one with -s",
      false,
    ),
  });
  if (!tryFindProgram("pulumi")) return notRun("pulumi is not on PATH");
  const workspace = await tryOpenBareProgram(request).catch((error: unknown) => messageOf(error).split("\n")[0]);
  if (typeof workspace !== "object") return notRun(workspace ?? "it has no stack");
  try {
    const state = await tryReadState(workspace);
    if (!state) return notRun(`there is no stack ${workspace.stack}`);
    const { vault, extraVars, kube } = request;
    const { units } = await withRun(workspace, { kube }, (run) =>
      listUnits(run, { build: { vault, extraVars }, state }),
    );
    return {
      units,
      finding: ok("program", `runs for the stack ${workspace.stack}, and has ${countOf(units.length, "unit")}`),
    };
  } catch (error) {
    return { finding: fromError("program", error, "`pulumi preview` gives the whole error") };
  }
}
