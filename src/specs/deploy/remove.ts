import type { Problem } from "../../core/errors.ts";
import { Unreachable } from "../../hosts/host.ts";
import { type HandlerContext, PartialFailure } from "../../model/handler.ts";
import { forgetHint, onEach, orUnreachable, summarize, survey } from "./reach.ts";
import { readRecord } from "./record.ts";
import { forgetService, removeService } from "./removal.ts";
import { lockService, type ServiceFacts, ServiceHost } from "./service-host.ts";
import { factsOf, type HostState, hostsOf, type ServiceState, stateOf } from "./state.ts";

/** Makes sure that the hosts answer before anything is changed. One that never had the service need not. */
export async function surveyLeavers(
  service: ServiceFacts,
  leavers: readonly HostState[],
  context: HandlerContext,
): Promise<ServiceHost[]> {
  const items = leavers.map((known) => ({ host: new ServiceHost(known, service, context), known }));
  const reached = await survey(
    items,
    context,
    async ({ host, known }) => {
      const record = await (known.has ? readRecord(host) : orUnreachable(readRecord(host)));
      return record instanceof Unreachable ? [] : [host];
    },
    forgetHint,
  );
  return reached.flat();
}

/**
 * Removes a service from hosts, but not where it bears another's stamp.
 * `onlyUnderItsName` also spares a machine that the inventory now has under another name.
 */
export async function removeFrom(
  hosts: readonly ServiceHost[],
  context: HandlerContext,
  { onlyUnderItsName }: { onlyUnderItsName: boolean },
): Promise<{ removed: Set<string>; problems: Problem[] }> {
  const removed = new Set<string>();
  const problems = await onEach(hosts, async (host) => {
    const record = await readRecord(host, lockService(host.service));
    if (record && record.owner !== context.owner) {
      context.note(`${host.name}: the service stays, as it now belongs to ${record.owner}`);
    } else if (record && onlyUnderItsName && record.host !== host.name) {
      context.note(`${host.name}: the service stays, as this machine is now ${record.host}`);
    } else if (record && context.options.handedOver?.includes(host.name)) {
      const hint =
        "`specwave up` hands it over; if the host has the service under both names, drop `renamed_from` and pass --prune";
      throw host.error("it still has the service under this name", { hint });
    } else if (record) {
      await removeService(host, record);
    }
    removed.add(host.name);
  });
  return { removed, problems };
}

export async function remove(state: ServiceState, context: HandlerContext): Promise<void> {
  const known = hostsOf(state);
  const isHeld = (name: string): boolean => context.options.heldHosts?.includes(name) === true;
  const hosts = await surveyLeavers(
    factsOf(state),
    known.filter((host) => !isHeld(host.name)),
    context,
  );
  const { removed, problems } = await removeFrom(hosts, context, { onlyUnderItsName: false });
  const left = known.filter(({ name, has }) => has && !removed.has(name));
  for (const { name } of left.filter((host) => !hosts.some(({ name }) => name === host.name))) {
    const [why, hint] = isHeld(name)
      ? ["held", `\`specwave unhold ${state.name}\` ends the hold`]
      : ["unreachable", forgetHint(name)];
    problems.push({ message: `${name} is ${why}, and still has the service`, hint });
  }
  if (problems.length > 0) throw new PartialFailure(problems, stateOf(state, left));
}

/** It works whatever state the hosts are in, as it is the way out when one is gone. */
export async function forget(
  state: ServiceState,
  only: string | undefined,
  context: HandlerContext,
): Promise<ServiceState | undefined> {
  const known = hostsOf(state);
  const forgotten = known.filter(({ name }) => only === undefined || name === only);
  await Promise.all(forgotten.map((host) => letGo(new ServiceHost(host, factsOf(state), context), context)));
  const rest = known.filter((host) => !forgotten.includes(host));
  return only === undefined ? undefined : stateOf(state, rest);
}

async function letGo(host: ServiceHost, context: HandlerContext): Promise<void> {
  try {
    const record = await readRecord(host);
    if (record?.owner === context.owner && record.host === host.name) await forgetService(host, record);
  } catch (error) {
    if (context.signal.aborted) throw error;
    context.note(`${summarize(error)}; its record and package holds stay there`);
  }
}
