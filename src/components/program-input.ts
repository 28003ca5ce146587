import * as pulumi from "@pulumi/pulumi";
import type { KubeChoice } from "../model/kube.ts";
import type { Plan } from "../model/plan.ts";
import { INPUT_FUNCTION, INPUT_VARIABLE } from "../model/resource.ts";
import type { UnitKey } from "../model/unit.ts";
import type { BuildOptions } from "../plan/build.ts";
import type { StandIn } from "./unit.ts";

/** How a run that selects some units must register the others, for Pulumi to accept its targets. */
export interface Unselected {
  /** Not deployed, so nothing may have an edge to them. */
  readonly leftOut: readonly UnitKey[];
  /** Deployed, and no longer in the stack. Pulumi would want to remove them along with what they need. */
  readonly retained: readonly StandIn[];
}

/** What the CLI tells the program that it runs. */
export interface ProgramInput extends Unselected {
  /** Built once, so that what was previewed is what is applied. */
  readonly plan?: Plan;
  /** Set when `plan` is a saved one, which takes the place of any stack. */
  readonly planDir?: string;
  readonly build: BuildOptions;
  readonly kube: KubeChoice;
}

let input: Promise<ProgramInput | undefined> | undefined;

async function fetchInput(): Promise<ProgramInput | undefined> {
  const token = process.env[INPUT_VARIABLE];
  if (token === undefined) return undefined;
  // Through the engine and the provider, so that no secret of the plan is put in a file or in the environment.
  const { run } = await pulumi.runtime.invoke(INPUT_FUNCTION, { token });
  return JSON.parse(run);
}

/** Nothing under bare `pulumi`. */
export function tryGetProgramInput(): Promise<ProgramInput | undefined> {
  input ??= fetchInput();
  return input;
}
