import { closeConnections } from "../../hosts/pool.ts";
import type { UnitHandler } from "../../model/handler.ts";
import type { PlannedService } from "../../model/service.ts";
import { apply } from "./apply.ts";
import { findExisting, readLive, status } from "./observe.ts";
import { pendingWork } from "./pending-work.ts";
import { forget, remove } from "./remove.ts";
import { history } from "./revisions.ts";
import { rollback } from "./rollback.ts";
import { snapshotOf } from "./snapshot.ts";
import type { ServiceState } from "./state.ts";
import { checkNames, removedHosts, rolloutDigest, wantedHosts } from "./wanted.ts";

export const serviceHandler: UnitHandler<PlannedService, ServiceState> = {
  async digestInputs(service) {
    const { serial, autoRollback, stableSeconds } = service;
    const stable = stableSeconds === undefined ? [] : [stableSeconds];
    return [rolloutDigest(wantedHosts(service)), serial, autoRollback, ...stable];
  },
  async renderSnapshot(service, _previous, context) {
    checkNames(service);
    return snapshotOf(service, wantedHosts(service), context);
  },
  removals: (service, state) => removedHosts(service, state).map((host) => `host ${host}`),
  hostNames: ({ hosts }) => hosts.map(({ name }) => name),
  findExisting,
  pendingWork,
  apply,
  readLive,
  remove,
  status,
  history,
  rollback,
  forget,
  close: closeConnections,
};
