import { throwIfAny } from "../../core/errors.ts";
import { Unreachable } from "../../hosts/host.ts";
import { allowSecondTry } from "../../hosts/pool.ts";
import { type HandlerContext, PartialFailure } from "../../model/handler.ts";
import { isMember, type PlannedService } from "../../model/service.ts";
import { change, type HostTarget } from "./converge.ts";
import { acceptedDropIns } from "./inspect.ts";
import { adoptionProblems } from "./ownership.ts";
import { mayChange, onEach, orUnreachable, survey } from "./reach.ts";
import { storeRecord } from "./record.ts";
import { removeFrom, surveyLeavers } from "./remove.ts";
import { finishRename, renameNotes } from "./rename.ts";
import { newStamp, nextNumber } from "./revisions.ts";
import { batchSizeOf, rollOut } from "./rollout.ts";
import { type ServiceFacts, ServiceHost } from "./service-host.ts";
import {
  type HostState,
  hostAfter,
  hostsOf,
  plannedFacts,
  type ServiceState,
  stateOf,
  withoutComparison,
} from "./state.ts";
import { findTarget, findUnshownChanges, hasWork, isChosen, isSettled } from "./targets.ts";
import { checkNames, rolloutDigest, sparedHosts, type WantedHost, wantedHosts } from "./wanted.ts";

/** Looks at every host, rolls out to those that differ, and then removes the service from the hosts that left it. */
export async function apply(
  service: PlannedService,
  state: ServiceState | undefined,
  context: HandlerContext,
): Promise<ServiceState> {
  checkNames(service);
  const wanted = wantedHosts(service);
  const before = new Map(hostsOf(state).map((host) => [host.name, host]));
  const names = new Set(wanted.map(({ name }) => name));
  const leavers = [...before.values()].filter(({ name, has }) => has && !names.has(name));

  const facts = plannedFacts(service, state);
  const leaving = await surveyLeavers(
    facts,
    leavers.filter((host) => mayChange(host, context)),
    context,
  );
  const reached = await surveyTargets(facts, wanted, before, context);
  if (!service.adopt && !context.options.adopt) {
    throwIfAny(
      reached.flatMap(({ host, deployment, found }) => adoptionProblems(host.name, deployment, found, context)),
    );
  }
  const spared = sparedHosts(service, state, new Set(reached.map(({ host }) => host.name)), context);
  const goals = reached.filter(({ host }) => !spared.has(host.name));

  const settled = goals.filter((target) => isSettled(target, before.get(target.host.name), context));
  const changing = goals.filter((target) => !settled.includes(target));
  const unshown = changing.map((target) => findUnshownChanges(target, before.get(target.host.name), context));
  throwIfAny((await Promise.all(unshown)).flat());
  const latest = changing.length === 0 ? state?.revision?.number : undefined;
  throwIfAny(await onEach(settled, (target) => keep(target, latest, service.pauseSeconds)));
  const rollout = rolloutDigest(wanted);
  const number = nextNumber(rollout, { records: goals.map(({ found }) => found.record), changing }, state, context);
  const { serial, autoRollback, stableSeconds, pauseSeconds, roles } = service;
  const settings = { serial, autoRollback, stableSeconds, pauseSeconds };
  for (const note of new Set((await Promise.all(changing.map((target) => renameNotes(target, context)))).flat()))
    context.note(note);
  const batchSize = batchSizeOf(serial, service.hosts.filter(isMember).length);
  const stamp = { ...newStamp(number, rollout, context), pauseSeconds };
  const result = await rollOut({ ...settings, goals: changing, batchSize, roles, stamp }, context);
  const outcomes = new Map([...result.outcomes, ...settled.map(({ host }) => [host.name, "deployed"] as const)]);
  const unmoved = result.problems.length > 0 ? [] : await onEach(goals, ({ host }) => finishRename(host));
  const due = result.problems.length > 0 ? [] : leaving.filter(({ name }) => !spared.has(name));
  const removal = await removeFrom(due, context, { onlyUnderItsName: true });

  const fingerprint = context.fingerprint(rollout);
  const begun = { number, rollout: result.problems.length > 0 ? undefined : fingerprint };
  const revision = result.outcomes.size > 0 ? begun : state?.revision;
  const isRenamed = result.problems.length + unmoved.length === 0 && wanted.every(({ name }) => outcomes.has(name));
  const renamedFrom = isRenamed ? undefined : facts.renamedFrom;
  const after = stateOf({ ...facts, ...settings, renamedFrom, wanted: fingerprint, revision }, [
    ...wanted.map((host) =>
      hostAfter(host, before.get(host.name), outcomes.get(host.name), context, result.drained.has(host.name)),
    ),
    ...leavers.filter(({ name }) => !removal.removed.has(name)).map(withoutComparison),
  ]);
  const problems = [...result.problems, ...unmoved, ...removal.problems];
  if (problems.length > 0) throw new PartialFailure(problems, after);
  return after;
}

/** A host that is down stops the apply only if there is work to do on it. */
async function surveyTargets(
  service: ServiceFacts,
  wanted: readonly WantedHost[],
  before: ReadonlyMap<string, HostState>,
  context: HandlerContext,
): Promise<HostTarget[]> {
  const chosen = wanted.filter((host) => isChosen(host, before.get(host.name), context));
  const hosts = chosen.map((item) => ({ host: new ServiceHost(item, service, context), deployment: item.deployment }));
  const targets = await survey(hosts, context, async ({ host, deployment }) => {
    const known = before.get(host.name);
    const isNeeded = hasWork(deployment, known, context);
    if (isNeeded && !context.options.skipUnreachable) allowSecondTry(host.connection, context.root);
    const looking = findTarget(host, deployment, known, { locked: true });
    const target = await (isNeeded ? looking : orUnreachable(looking));
    return target instanceof Unreachable ? [] : [target];
  });
  return targets.flat();
}

/**
 * A host that needs nothing may still bear an old name of the service's owner, or its own old name.
 * A new pause alone makes no revision, so the `latest` one takes it.
 */
async function keep({ host, found }: HostTarget, latest: number | undefined, pauseSeconds?: number): Promise<void> {
  const { record } = found;
  const stamps = { owner: host.owner, host: host.name };
  const stale = record?.revisions.find((entry) => entry.number === latest && entry.pauseSeconds !== pauseSeconds);
  if (record && (stale || record.owner !== stamps.owner || record.host !== stamps.host)) {
    const revisions = record.revisions.map((entry) => (entry === stale ? { ...entry, pauseSeconds } : entry));
    await change(
      host,
      "write its record",
      storeRecord(host.service, { ...record, ...stamps, revisions, dropIns: acceptedDropIns(found) }, record),
    );
  }
  host.context.event({ step: "inspect", host: host.name, outcome: "unchanged" });
}
