// What the commands that go by the state alone share.
import { SpecwaveError } from "../core/errors.ts";
import { findUnit } from "../graph/select.ts";
import type { AnyHandler } from "../lifecycle/handlers.ts";
import { type DeployedUnit, nameOf, type UnitMetadata } from "../lifecycle/record.ts";
import type { HandlerContext, HandlerOptions } from "../model/handler.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import { type StackState, type StoredUnit, tryReadState } from "../pulumi/engine/state.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";
import { tryOutline } from "./outline.ts";
import { lockSeconds, type Run, type RunOptions, withRun } from "./run.ts";
import { findWorkspace, type StackChoice } from "./workspace.ts";

export type StateRequest = StackChoice & RunOptions;

/** An absent stack is more often the wrong backend than an empty one, so it is no success. */
export async function requireState(workspace: Workspace): Promise<StackState> {
  const state = await tryReadState(workspace);
  if (state) return state;
  throw new SpecwaveError({
    message: `there is no state for the stack ${workspace.stack} of the project ${workspace.project}`,
    hint: "if it was deployed from elsewhere, set PULUMI_BACKEND_URL as it was set there",
  });
}

export async function withState<Result>(
  request: StateRequest,
  work: (run: Run, state: StackState) => Promise<Result>,
): Promise<Result> {
  lockSeconds(request);
  const workspace = await findWorkspace(request);
  return withRun(workspace, request, async (run) => work(run, await requireState(workspace)));
}

export const deployedUnits = ({ units }: StackState): UnitMetadata[] =>
  [...units.values()].map(({ deployed }) => deployed.metadata);

/** The deployed unit that a user means by `name`. */
export function findDeployed(state: StackState, name: string): StoredUnit & { readonly unit: UnitKey } {
  const units = [...state.units.values()].map((stored) => ({ ...stored, ...stored.deployed.metadata }));
  const found = findUnit(units, name, "nothing is deployed as");
  return { ...found, unit: keyOf(found) };
}

export async function openHandler(
  run: Run,
  { metadata, key, cluster }: DeployedUnit,
  options?: Partial<HandlerOptions>,
): Promise<{ handler: AnyHandler; context: HandlerContext }> {
  const { lifecycle } = run;
  return {
    handler: await lifecycle.handlerFor(metadata),
    context: lifecycle.context(run.address(keyOf(metadata)), key, options, cluster),
  };
}

/** The hosts of a deployed service that a pattern names. It gives nothing where there is no pattern. */
export async function findHosts(
  run: Run,
  deployed: DeployedUnit,
  pattern: string | undefined,
  choice: StackChoice,
): Promise<string[] | undefined> {
  if (pattern === undefined) return undefined;
  const own = (await run.lifecycle.handlerFor(deployed.metadata)).hostNames?.(deployed.state);
  if (!own) throw new SpecwaveError(`--limit is for a service's hosts, and ${nameOf(deployed)} has none`);
  const [{ resolveLimit }, outline] = await Promise.all([import("./limit.ts"), tryOutline(choice)]);
  const all = [...new Set([...(outline?.groups.all ?? []), ...own])];
  const hosts = resolveLimit(pattern, { groups: { ...outline?.groups, all } }).filter((host) => own.includes(host));
  if (hosts.length > 0) return hosts;
  throw new SpecwaveError({
    message: `--limit ${pattern} matches no host of ${nameOf(deployed)}`,
    hint: `it is on ${own.join(", ")}`,
  });
}
