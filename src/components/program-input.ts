import type { KubeChoice } from "../model/kube.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { INPUT_FUNCTION, INPUT_VARIABLE, LIST_FUNCTION, wrapSecret } from "../model/resource.ts";
import type { Unit, UnitKey } from "../model/unit.ts";
import type { BuildOptions } from "../plan/build.ts";
import type { LockEntry } from "../plan/lockfile.ts";
import { invokeProvider } from "./invoke.ts";
import type { StandIn } from "./unit.ts";

/** How a run that selects some units must register the others, for Pulumi to accept its targets. */
export interface Unselected {
  /** Not deployed, so nothing may have an edge to them. */
  readonly leftOut: readonly UnitKey[];
  /** Deployed, and no longer in the stack. Pulumi would want to remove them along with what they need. */
  readonly retained: readonly StandIn[];
}

/** Some of a program's units, and the hosts of their groups. */
export interface Listing extends Pick<Plan, "groups"> {
  /** Only a release is `planned`, and only when the CLI asks for it and all of its values are known. */
  readonly units: readonly (Unit & { readonly realId?: string; readonly planned?: PlannedUnit })[];
  readonly charts?: readonly LockEntry[];
}

/** What the CLI tells the program that it runs. */
export interface ProgramInput extends Unselected {
  /** Built once, so that what was previewed is what is applied. */
  readonly plan?: Plan;
  /** Set when `plan` is a saved one, which takes the place of any stack. */
  readonly planDir?: string;
  readonly build: BuildOptions;
  readonly kube: KubeChoice;
  /** The run only asks which units there are, and perhaps for each release in full or for the charts to lock. */
  readonly wantsListing?: "units" | "releases" | "charts";
}

let input: Promise<ProgramInput | undefined> | undefined;

async function fetchInput(): Promise<ProgramInput | undefined> {
  const token = process.env[INPUT_VARIABLE];
  if (token === undefined) return undefined;
  // Through the engine and the provider, so that no secret of the plan is put in a file or in the environment.
  const { run } = await invokeProvider(INPUT_FUNCTION, { token });
  return JSON.parse(run);
}

/** Nothing under bare `pulumi`. */
export function tryGetProgramInput(): Promise<ProgramInput | undefined> {
  input ??= fetchInput();
  return input;
}

/** Tells the CLI of some units, if it has asked. */
export async function list(listing: Listing): Promise<void> {
  const wanted = (await tryGetProgramInput())?.wantsListing;
  if (!wanted) return;
  const units = listing.units.map(({ kind, id, realId, labels, needs, planned }) => ({
    ...{ kind, id, realId, labels, needs },
    ...(wanted === "releases" && kind === "release" && { planned }),
  }));
  await invokeProvider(LIST_FUNCTION, { listing: wrapSecret(JSON.stringify({ ...listing, units })) });
}
