import { endRun } from "../../core/scratch.ts";
import { tryOpenConnection } from "../../helm/connection.ts";
import type { HandlerContext, UnitHandler } from "../../model/handler.ts";
import type { PlannedRelease } from "../../model/release.ts";
import { apply } from "./apply.ts";
import { runTests } from "./chart-tests.ts";
import { digestInputs, findExisting, renderSnapshot } from "./describe.ts";
import { effects, keptEntries } from "./effects.ts";
import { history } from "./history.ts";
import { readLive, status } from "./inspect.ts";
import { logs } from "./logs.ts";
import { physicalId } from "./places.ts";
import { maskLike } from "./remask.ts";
import { forget, remove } from "./remove.ts";
import { restart } from "./restart.ts";
import { failsWhateverIsUnknown, namespaceOf, readObject } from "./results.ts";
import { previewRollback, rollback } from "./rollback.ts";
import { acceptState, addressOf, checkConfiguredPlace, type ReleaseState } from "./state.ts";

export type { ReleaseState } from "./state.ts";
export { keptEntries };

function pendingWork(release: PlannedRelease, state: ReleaseState, context: HandlerContext): readonly string[] {
  acceptState(state);
  const connection = tryOpenConnection(addressOf(release), context.kube);
  if (!connection) return state.owed;
  checkConfiguredPlace(state, connection);
  const { server } = connection.client;
  return server === state.cluster.server ? state.owed : [...state.owed, `its cluster's address is now ${server}`];
}

/** Helm releases, for the provider and the day-two commands. */
export const releaseHandler: UnitHandler<PlannedRelease, ReleaseState> = {
  digestInputs,
  physicalId,
  renderSnapshot,
  maskLike,
  findExisting,
  effects,
  failsWhateverIsUnknown,
  namespaceOf,
  readObject,
  kept: keptEntries,
  pendingWork,
  apply,
  readLive,
  remove,
  status,
  history,
  previewRollback,
  rollback,
  test: runTests,
  forget,
  logs,
  restart,
  close: endRun,
};
