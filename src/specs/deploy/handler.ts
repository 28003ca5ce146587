import { closeConnections } from "../../hosts/pool.ts";
import type { UnitHandler } from "../../model/handler.ts";
import type { PlannedService } from "../../model/service.ts";
import { machineOf } from "../../model/ssh.ts";
import { apply } from "./apply.ts";
import { effects } from "./effects.ts";
import { findExisting } from "./existing.ts";
import { history } from "./history.ts";
import { readLive } from "./live.ts";
import { logs } from "./logs.ts";
import { pendingWork } from "./pending-work.ts";
import { forget, remove } from "./remove.ts";
import { restart } from "./restart.ts";
import { watchingRoles } from "./role-edits.ts";
import { rollback } from "./rollback.ts";
import { previewRollback } from "./rollback-preview.ts";
import { forgetFirstLooks } from "./second-look.ts";
import { snapshotOf } from "./snapshot.ts";
import type { ServiceState } from "./state.ts";
import { status } from "./status.ts";
import { checkNames, removalsOf, rolloutDigest, wantedHosts } from "./wanted.ts";

const handler: UnitHandler<PlannedService, ServiceState> = {
  async digestInputs(service) {
    const { serial, autoRollback, stableSeconds, pauseSeconds, delegates } = service;
    // What a service does not use is left out, so that its digest stays the same from release to release.
    const more = [stableSeconds, pauseSeconds && { pauseSeconds }, delegates].filter((each) => each !== undefined);
    return [rolloutDigest(wantedHosts(service)), serial, autoRollback, ...more];
  },
  async renderSnapshot(service, _previous, context) {
    checkNames(service);
    return snapshotOf(service, wantedHosts(service), context);
  },
  removals: removalsOf,
  hostNames: ({ hosts }) => hosts.map(({ name }) => name),
  machines: ({ hosts }) => new Map(hosts.map(({ name, connection }) => [name, machineOf(connection)])),
  findExisting,
  effects,
  pendingWork,
  apply,
  readLive,
  remove,
  status,
  history,
  previewRollback,
  rollback,
  forget,
  logs,
  restart,
  close() {
    closeConnections();
    forgetFirstLooks();
  },
};

export const serviceHandler = watchingRoles(handler);
