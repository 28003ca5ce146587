import * as pulumi from "@pulumi/pulumi";
import type { Plan } from "../model/plan.ts";
import { HANDOVER_FUNCTION, HANDOVER_VARIABLE } from "../model/resource.ts";
import type { UnitKey } from "../model/unit.ts";
import type { BuildOptions } from "../plan/build.ts";

/** What the CLI tells the program that it runs. */
export interface Handover {
  /** Built once, so that what was previewed is what is applied. */
  readonly plan?: Plan;
  /** Set when `plan` is a saved one, which takes the place of any stack. */
  readonly planDir?: string;
  readonly build: BuildOptions;
  /** Neither selected nor deployed. Pulumi refuses an edge to such a unit. */
  readonly leftOut: readonly UnitKey[];
}

let handover: Promise<Handover | undefined> | undefined;

async function fetchHandover(): Promise<Handover | undefined> {
  const token = process.env[HANDOVER_VARIABLE];
  if (token === undefined) return undefined;
  // Through the engine and the provider, so that no secret of the plan is put in a file or in the environment.
  const { run } = await pulumi.runtime.invoke(HANDOVER_FUNCTION, { token });
  return JSON.parse(run);
}

/** Nothing under bare `pulumi`. */
export function tryGetHandover(): Promise<Handover | undefined> {
  handover ??= fetchHandover();
  return handover;
}
