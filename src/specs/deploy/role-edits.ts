// Makes an edit inside a role a change of its service.
import { someOf } from "../../core/prose.ts";
import type { HandlerContext, UnitHandler } from "../../model/handler.ts";
import { PartialFailure } from "../../model/handler.ts";
import { fingerprintsOf } from "../../model/play.ts";
import { isMember, type PlannedService } from "../../model/service.ts";
import type { ServiceState } from "./state.ts";

type Handler = UnitHandler<PlannedService, ServiceState>;

const NAMES_SHOWN = 5;

const withoutInputs = (service: PlannedService): PlannedService =>
  service.roles?.inputs ? { ...service, roles: { ...service.roles, inputs: undefined } } : service;

/** A state from before roles were watched has nothing to compare with. It is left alone until its next apply. */
const asRecorded = (service: PlannedService, state: ServiceState): PlannedService =>
  state.roleInputs ? service : withoutInputs(service);

const inputsOf = ({ roles }: PlannedService, { fingerprint }: HandlerContext): ServiceState["roleInputs"] =>
  roles?.inputs && fingerprintsOf(roles.inputs, fingerprint);

function editsOf(service: PlannedService, { roleInputs: before }: ServiceState, context: HandlerContext): string[] {
  const after = inputsOf(service, context);
  const edited =
    before && after ? Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]) : [];
  return edited.length > 0 ? [`what its roles read has changed: ${someOf(edited, NAMES_SHOWN)}`] : [];
}

/** It throws for roles that could not run at all. */
const notesOf = async ({ roles, hosts }: PlannedService, context: HandlerContext): Promise<string[]> =>
  roles ? (await import("./roles.ts")).noteRoles(roles, hosts.filter(isMember), context) : [];

/** What the roles read is kept out of the unit's digest and in its state, so that an upgrade of specwave is no change. */
export function watchingRoles(handler: Handler): Handler {
  return {
    ...handler,
    digestInputs: (service, context) => handler.digestInputs(withoutInputs(service), context),
    async pendingWork(service, state, context) {
      return [
        ...editsOf(service, state, context),
        ...(await handler.pendingWork(asRecorded(service, state), state, context)),
      ];
    },
    readLive: (state, applied, context, service) =>
      handler.readLive(state, applied, context, service && asRecorded(service, state)),
    async effects(service, state, snapshots, context) {
      const effects = await handler.effects?.(service, state, snapshots, context);
      const notes = await notesOf(service, context);
      return { deletions: [], kept: [], ...effects, notes: [...(effects?.notes ?? []), ...notes] };
    },
    async apply(service, state, context) {
      const roleInputs = inputsOf(service, context);
      if (!roleInputs) return handler.apply(service, state, context);
      // A run with no preview must be refused before its first change too.
      if (service.roles?.setting?.inline) await notesOf(service, context);
      try {
        return { ...(await handler.apply(service, state, context)), roleInputs };
      } catch (error) {
        if (!(error instanceof PartialFailure)) throw error;
        throw new PartialFailure(error.problems, { ...error.state, roleInputs: state?.roleInputs ?? roleInputs });
      }
    },
  };
}
