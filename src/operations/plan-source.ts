import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { SpecwaveError } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import type { Plan } from "../model/plan.ts";
import { stackNameOf } from "../model/program.ts";
import type { BuildOptions } from "../plan/build.ts";
import type { SaveOptions } from "../plan/saved.ts";
import { findTarget, type Target, tryFindRoot } from "../plan/target.ts";
import { openWorkspace, type Workspace } from "../pulumi/engine/workspace.ts";
import { withPulumiConfig } from "./stack-config.ts";
import { requirePulumi, type StackChoice, tryOpenBareProgram } from "./workspace.ts";

/** The flags that say where a run's plan comes from. */
export interface PlanChoice extends StackChoice, Pick<SaveOptions, "downloadCharts" | "recipients"> {
  /** A saved plan's folder. */
  readonly plan?: string;
  /** Build and save the plan first. */
  readonly rebuild?: boolean;
  readonly build: BuildOptions;
}

/** A stack's place in Pulumi, known before its plan is, so that the state can be read meanwhile. */
export interface PlanSource {
  readonly workspace: Workspace;
  /** Set for a saved plan. */
  readonly planDir?: string;
  /** It gives nothing where only the program can build the plan. */
  load(build: BuildOptions): Promise<Plan | undefined>;
}

const textOrNothing = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

async function builtOnTheSpot(target: Target, choice: PlanChoice): Promise<PlanSource> {
  const stack = await (await import("../plan/load.ts")).loadStack(target, withPulumiConfig(target, choice.stack));
  const workspace = openWorkspace(target.root, choice.stack ?? target.name, textOrNothing(stack.data.get("project")));
  if (stack.inputs && !workspace.inlineFolder) return { workspace, load: async () => undefined };
  async function load(build: BuildOptions): Promise<Plan> {
    const { buildPlan, warnOfUnusedVars } = await import("../plan/build.ts");
    // A program of the user's own may have services that the stack's file does not.
    if (workspace.inlineFolder !== undefined) warnOfUnusedVars(stack, build);
    return buildPlan(stack, build);
  }
  return { workspace, load };
}

function refuseOtherPlan(planDir: string, what: string, built: string, asked: string | undefined): void {
  if (asked === undefined || asked === built) return;
  const message = `the plan in ${displayPath(process.cwd(), planDir)} is of the ${what} ${built}, not of ${asked}`;
  throw new SpecwaveError({ message, hint: "build it again, or add --build" });
}

async function saved(planDir: string, root: string, asked: PlanChoice): Promise<PlanSource> {
  if (asked.build.extraVars?.length || asked.build.set?.length) {
    throw new SpecwaveError({
      message: `${asked.build.set?.length ? "--set" : "--extra-vars"} cannot change a plan that is built already`,
      hint: "add --build",
    });
  }
  const { readPlan, readPlanfile } = await import("../plan/saved.ts");
  const { plan, file } = readPlanfile(planDir);
  refuseOtherPlan(planDir, "file", file, asked.file);
  refuseOtherPlan(planDir, "stack", plan.stack, asked.stack && stackNameOf(asked.stack));
  const workspace = openWorkspace(root, asked.stack ?? plan.stack, textOrNothing(plan.project));
  return { workspace, planDir, load: () => readPlan(planDir, { root }) };
}

/** Where no stack file is left, a plan that was built here still says what to deploy. */
async function tryFindOrphanPlan({ stack, file, rebuild }: PlanChoice): Promise<string | undefined> {
  if (stack !== undefined || file !== undefined || rebuild || tryFindRoot(process.cwd())) return undefined;
  const { DEFAULT_PLAN_FOLDER } = await import("../plan/saved.ts");
  return existsSync(DEFAULT_PLAN_FOLDER) ? DEFAULT_PLAN_FOLDER : undefined;
}

/** A stack is built on the spot unless a plan is named. A manifest uses the built plan, as nelmwave does. */
export async function findPlanSource(choice: PlanChoice): Promise<PlanSource> {
  requirePulumi();
  const { rebuild, downloadCharts, recipients, build } = choice;
  if (!rebuild && (downloadCharts || recipients?.length)) {
    throw new SpecwaveError({
      message: "--download-charts and --recipient are for building a plan",
      hint: "add --build",
    });
  }
  const named = choice.plan ?? (await tryFindOrphanPlan(choice));
  if (named !== undefined && !rebuild && choice.file === undefined) {
    return saved(resolve(named), tryFindRoot(process.cwd()) ?? process.cwd(), choice);
  }
  const bare = await tryOpenBareProgram(choice);
  if (bare) return { workspace: bare, load: async () => undefined };
  const target = findTarget(choice);
  if (named === undefined && !rebuild && target.kind !== "manifest") return builtOnTheSpot(target, choice);

  const { DEFAULT_PLAN_FOLDER, writePlan } = await import("../plan/saved.ts");
  const planDir = named === undefined ? join(target.root, DEFAULT_PLAN_FOLDER) : resolve(named);
  if (!rebuild) return saved(planDir, target.root, { ...choice, file: choice.file && target.file });
  const plan = await writePlan(target, planDir, {
    ...build,
    ...withPulumiConfig(target, choice.stack),
    downloadCharts,
    recipients,
  });
  return {
    workspace: openWorkspace(target.root, choice.stack ?? target.name, plan.project),
    planDir,
    load: async () => plan,
  };
}
