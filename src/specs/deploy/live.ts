// Compares a deployed service with its hosts.

import { someOf } from "../../core/prose.ts";
import type { HandlerContext, Live, Snapshot } from "../../model/handler.ts";
import type { PlannedService } from "../../model/service.ts";
import { type Audit, audit, readHost, troubleOf } from "./audit.ts";
import type { Deployment } from "./deployment.ts";
import { handMadeDropIns } from "./inspect.ts";
import { isInLimit, whyNotChecked } from "./reach.ts";
import { locate } from "./rename.ts";
import { withoutSharedWork } from "./second-look.ts";
import { type ServiceFacts, ServiceHost } from "./service-host.ts";
import { hasEntry, hostEntries, patchSnapshot } from "./snapshot.ts";
import { factsOf, type HostState, hostsOf, plannedFacts, type ServiceState, stateOf } from "./state.ts";
import { checkNames, type WantedHost, wantedHosts } from "./wanted.ts";

interface Look {
  readonly known: HostState;
  /** What the stack wants there, if that is known. */
  readonly planned: Deployment | undefined;
  /** It is unset for a host that was not checked. */
  readonly result?: Audit;
  readonly notChecked?: string;
}

export async function readLive(
  state: ServiceState,
  applied: Snapshot,
  context: HandlerContext,
  service?: PlannedService,
): Promise<Live<ServiceState>> {
  if (service) checkNames(service);
  const wanted = new Map((service ? wantedHosts(service) : []).map((host) => [host.name, host]));
  const facts = service ? plannedFacts(service, state) : factsOf(state);
  const looks = await Promise.all(hostsOf(state).map((known) => look(facts, known, wanted.get(known.name), context)));
  const skipped = state.hosts.filter((host) => !isInLimit(host, context)).map(({ name }) => name);
  const notChecked = [
    ...looks.flatMap((each) => each.notChecked ?? []),
    ...(skipped.length > 0 ? [`host${skipped.length > 1 ? "s" : ""} ${someOf(skipped, 5)}: left out by --limit`] : []),
  ];
  return {
    state: stateOf(state, looks.map(hostStateOf)),
    live: liveSnapshot(applied, looks, context),
    notChecked,
    notes: looks.flatMap(({ result }) => (result ? notesOn(result) : [])),
  };
}

async function look(
  service: ServiceFacts,
  known: HostState,
  wanted: WantedHost | undefined,
  context: HandlerContext,
): Promise<Look> {
  const planned = wanted?.deployment;
  if (!isInLimit(known, context)) return { known, planned };
  try {
    const host = new ServiceHost(wanted ?? known, service, context);
    // What a host that the rename has not reached has under the former name is no change by hand.
    const reading = await readHost(known.has ? await locate(host) : host, planned);
    const found = withoutSharedWork(known.name, reading.found, planned, context);
    return { known, planned, result: audit({ ...reading, found }, known, context, planned) };
  } catch (error) {
    return { known, planned, notChecked: whyNotChecked(known.name, error, context) };
  }
}

const changedEntries = ({ changes }: Audit): string[] => [...new Set(changes.flatMap(({ entry }) => entry ?? []))];

/** Drift that an earlier run saw on a host that is now unchecked is dropped, as this run does not show it. */
function hostStateOf({ known, result }: Look): HostState {
  if (!result) {
    const trouble = known.trouble?.kind === "drifted" ? undefined : known.trouble;
    return { ...known, trouble, shown: undefined, unchecked: true };
  }
  const shown = changedEntries(result);
  return {
    ...known,
    trouble: troubleOf(known, result),
    shown: shown.length > 0 ? shown : undefined,
    unchecked: undefined,
  };
}

function liveSnapshot(
  { drift: _earlier, ...applied }: Snapshot,
  looks: readonly Look[],
  context: HandlerContext,
): Snapshot {
  const results = looks.flatMap(({ result }) => result ?? []);
  const drifted = results.filter(({ faults, changes }) => faults.length + changes.length > 0);
  if (drifted.length === 0) return applied;
  const patches = new Map(drifted.map((result) => [result.shown.name, patchOf(result, applied, context)]));
  const byName = new Map(looks.map((each) => [each.known.name, each]));
  const isOnHost = (key: string, name: string): boolean => {
    const { known, planned, result } = byName.get(name) ?? {};
    const deployments = [planned, result?.deployment].filter((deployment) => deployment !== undefined);
    if (deployments.some((deployment) => hasEntry(deployment, key))) return true;
    // Nothing says what an unchecked host has, but hosts of one kind nearly always have the same files.
    const isLike = ({ shown }: Audit): boolean => byName.get(shown.name)?.known.has === known?.has;
    return !result && drifted.some((other) => isLike(other) && hasEntry(other.deployment, key));
  };
  const drift = results.flatMap(({ shown, faults }) => faults.map((fault) => `${shown.name}: ${fault}\n`)).join("");
  return { ...patchSnapshot(applied, patches, isOnHost), ...(drift && { drift }) };
}

/** When a host's record disagrees with the state, the state cannot speak for any of its entries. */
function patchOf(result: Audit, applied: Snapshot, context: HandlerContext): Map<string, string> {
  const changed = changedEntries(result);
  const isShown = (key: string): boolean => {
    if (!result.entry) return Object.hasOwn(applied, key) || result.found.files.has(key);
    return result.faults.length > 0 || changed.includes(key);
  };
  return new Map([...hostEntries(result.shown, context)].filter(([key]) => isShown(key)));
}

function notesOn({ shown: { name }, found }: Audit): string[] {
  const handMade = handMadeDropIns(found);
  const edited = found.dropIns.filter((dropIn) => found.record && dropIn.isNewer && !handMade.includes(dropIn));
  return [
    ...edited.map(
      ({ path }) => `${name}: ${path} has changed since the last rollout; it is not the service's, and stays`,
    ),
    ...[...found.units]
      .filter(([, { activity }]) => activity === "restarting")
      .map(([unit]) => `${name}: ${unit} has crashed, and systemd is restarting it`),
  ];
}
