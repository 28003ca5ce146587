import { endSession } from "../../core/scratch.ts";
import { tryOpenSite } from "../../helm/connection.ts";
import type { UnitHandler } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { apply } from "./apply.ts";
import { describe, discover, essence } from "./describe.ts";
import { effects, keptEntries } from "./effects.ts";
import { history, refresh, status } from "./inspect.ts";
import { place } from "./places.ts";
import { forget, remove } from "./remove.ts";
import { rollback } from "./rollback.ts";
import { acceptState, addressOf, checkConfiguredPlace, type ReleaseState } from "./state.ts";

export type { ReleaseState } from "./state.ts";
export { keptEntries };

function owed(release: PlannedRelease, state: ReleaseState): readonly string[] {
  acceptState(state);
  const site = tryOpenSite(addressOf(release));
  if (!site) return state.owed;
  checkConfiguredPlace(state, site);
  const { server } = site.client;
  return server === state.cluster.server ? state.owed : [...state.owed, `its cluster's address is now ${server}`];
}

/** Helm releases, for the provider and the day-two commands. */
export const releaseHandler: UnitHandler<PlannedRelease, ReleaseState> = {
  essence,
  place,
  describe,
  discover,
  effects,
  kept: keptEntries,
  owed,
  apply,
  refresh,
  remove,
  status,
  history,
  rollback,
  forget,
  close: endSession,
};
