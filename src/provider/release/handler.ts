import { endSession } from "../../helm/session.ts";
import { tryOpenSite } from "../../helm/site.ts";
import type { PlannedRelease } from "../../model/release.ts";
import type { UnitHandler } from "../handler.ts";
import { apply } from "./apply.ts";
import { describe, discover, essence } from "./describe.ts";
import { history, refresh, status } from "./inspect.ts";
import { forget, remove } from "./remove.ts";
import { rollback } from "./rollback.ts";
import { acceptState, addressOf, checkConfiguredPlace, type ReleaseState } from "./state.ts";

export type { ReleaseState } from "./state.ts";

async function place(release: PlannedRelease): Promise<string> {
  const site = tryOpenSite(addressOf(release));
  const namespace = site?.namespace ?? release.namespaceName ?? "default";
  return [site?.client.server ?? release.context, namespace, release.name].join(" ");
}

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
