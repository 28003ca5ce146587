// Asks a program of the user's own which units it has.
import type { Listing, ProgramInput } from "../../components/program-input.ts";
import { NO_TARGET } from "../internals.ts";
import { type ProgramRun, programRequest } from "./apply.ts";
import { type Engine, requireSuccess, runEngine } from "./engine.ts";

/** It is a preview that targets nothing, so no cluster, host or cloud is compared with. */
export async function listUnits(
  engine: Engine,
  scope: ProgramRun,
  wantsListing: ProgramInput["wantsListing"] = "units",
): Promise<Listing> {
  const parts: Listing[] = [];
  const { input, state } = programRequest(engine, scope);
  const report = await runEngine(engine, {
    args: ["preview"],
    targets: [NO_TARGET],
    state,
    input: input && { ...input, wantsListing },
    onListing: (part) => parts.push(part),
  });
  requireSuccess(report, engine);
  const groups = new Map<string, string[]>();
  for (const [name, hosts] of parts.flatMap((part) => Object.entries(part.groups)))
    groups.set(name, [...new Set([...(groups.get(name) ?? []), ...hosts])]);
  return {
    units: parts.flatMap(({ units }) => units),
    groups: Object.fromEntries(groups),
    charts: parts.flatMap(({ charts = [] }) => charts),
  };
}
