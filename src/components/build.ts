import * as pulumi from "@pulumi/pulumi";
import type { Origin } from "../core/errors.ts";
import type { Plan } from "../model/plan.ts";
import { findProgramRoot } from "../model/program.ts";
import type { Stack } from "../plan/stack.ts";
import { findTarget } from "../plan/target.ts";
import { tryGetProgramInput } from "./program-input.ts";

// The build's code is loaded on demand: a program that is handed its plan needs none of it.

async function build(stack: Stack): Promise<Plan> {
  const { buildPlan } = await import("../plan/build.ts");
  return buildPlan(stack, (await tryGetProgramInput())?.build);
}

/** Builds the file in stacks/ that has the Pulumi stack's name. */
export async function buildStackFile(): Promise<Plan> {
  const { loadStack } = await import("../plan/load.ts");
  return build(await loadStack(findTarget({ stack: pulumi.getStack() }, findProgramRoot(process.cwd()))));
}

/** Builds a stack that the program holds. An error that has no nearer place points at `at`. */
export async function buildConfig(config: unknown, at: Origin = { file: "the Pulumi program" }): Promise<Plan> {
  const { stackFromConfig } = await import("../plan/load.ts");
  const root = findProgramRoot(process.cwd());
  return build({
    ...stackFromConfig(config, { root, name: pulumi.getStack(), file: at.file, kind: "typescript" }),
    at,
  });
}
