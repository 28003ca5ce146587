// The handler of a unit whose work another Pulumi provider does, in resources beneath the unit's own.
// The unit's resource keeps its place in the graph and its digest, and touches nothing.
import { SpecwaveError } from "../core/errors.ts";
import type { UnitHandler } from "./handler.ts";

export interface NoState {
  readonly format: 1;
}

export function delegated<Planned>(
  what: string,
  parts: Pick<UnitHandler<Planned, NoState>, "digestInputs" | "renderSnapshot">,
): UnitHandler<Planned, NoState> {
  return {
    ...parts,
    findExisting: async () => undefined,
    pendingWork: () => [],
    apply: async () => ({ format: 1 }),
    readLive: async (state, live) => ({ state, live }),
    remove: async () => {},
    status: async () => ({ state: "deployed" }),
    history: async () => [],
    rollback: () => Promise.reject(new SpecwaveError(`${what} keeps no revisions, so it cannot be rolled back`)),
    forget: async (state, host) => (host === undefined ? undefined : state),
  };
}
