import { throwIfAny } from "../../core/errors.ts";
import { type HandlerContext, PartialFailure } from "../../model/handler.ts";
import type { PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import { change, type HostTarget, packagesToInstall } from "./converge.ts";
import { rememberSecretsIn } from "./deployment.ts";
import { differences } from "./differences.ts";
import { inspect, resolveLatest } from "./inspect.ts";
import { adoptionProblems } from "./ownership.ts";
import { isInLimit, survey } from "./reach.ts";
import { isOnRecord, storeRecord } from "./record.ts";
import { removeFrom, surveyLeavers } from "./remove.ts";
import { newStamp, nextNumber } from "./revisions.ts";
import { batchSizeOf, onEach, rollOut } from "./rollout.ts";
import { lockService, ServiceHost } from "./service-host.ts";
import { fingerprintOf, type HostState, hostAfter, hostsOf, type ServiceState, stateOf } from "./state.ts";
import { checkNames, removedHosts, rolloutDigest, type WantedHost, wantedHosts } from "./wanted.ts";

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

  const leaving = await surveyLeavers(
    service.id,
    leavers.filter((host) => isInLimit(host, context)),
    context,
  );
  const reached = await surveyGoals(service.id, wanted, context);
  if (!service.adopt && !context.options.adopt) {
    throwIfAny(
      reached.flatMap(({ host, deployment, found }) => adoptionProblems(host.name, deployment, found, context)),
    );
  }
  // A skipped host that has nothing yet may be the very one that is to replace those that leave.
  const isHeirMissing = wanted.some(
    (host) =>
      isInLimit(host, context) &&
      isMember(host.deployment) &&
      before.get(host.name)?.has !== "service" &&
      !reached.some((target) => target.host.name === host.name),
  );
  const spared = new Set(state && (context.options.deferRemovals || isHeirMissing) ? removedHosts(service, state) : []);
  const goals = reached.filter(({ host }) => !spared.has(host.name));

  const settled = goals.filter((target) => isSettled(target, before.get(target.host.name), context));
  throwIfAny(await onEach(settled, keep));
  const changing = goals.filter((target) => !settled.includes(target));
  const rollout = rolloutDigest(wanted);
  const number = nextNumber(rollout, { records: goals.map(({ found }) => found.record), changing }, state, context);
  const { serial, autoRollback, stableSeconds, roles } = service;
  const batchSize = batchSizeOf(serial, service.hosts.filter(isMember).length);
  const stamp = newStamp(number, rollout, context);
  const result = await rollOut({ goals: changing, batchSize, autoRollback, stableSeconds, roles, stamp }, context);
  const outcomes = new Map([...result.outcomes, ...settled.map(({ host }) => [host.name, "deployed"] as const)]);
  const due = result.problems.length > 0 ? [] : leaving.filter(({ name }) => !spared.has(name));
  const removal = await removeFrom(due, context, { onlyUnderItsName: true });

  const fingerprint = context.fingerprint(rollout);
  const begun = { number, rollout: result.problems.length > 0 ? undefined : fingerprint };
  const revision = result.outcomes.size > 0 ? begun : state?.revision;
  const after = stateOf({ name: service.id, serial, autoRollback, stableSeconds, wanted: fingerprint, revision }, [
    ...wanted.map((host) => hostAfter(host, before.get(host.name), outcomes.get(host.name), context)),
    ...leavers.filter(({ name }) => !removal.removed.has(name)),
  ]);
  const problems = [...result.problems, ...removal.problems];
  if (problems.length > 0) throw new PartialFailure(problems, after);
  return after;
}

async function surveyGoals(
  service: string,
  wanted: readonly WantedHost[],
  context: HandlerContext,
): Promise<HostTarget[]> {
  const chosen = wanted.filter((host) => isInLimit(host, context));
  const hosts = chosen.map((item) => ({ host: new ServiceHost(item, service, context), deployment: item.deployment }));
  return survey(hosts, context, async ({ host, deployment }) => {
    rememberSecretsIn(deployment);
    const found = await inspect(host, deployment, lockService(service));
    return { host, deployment, packages: await resolveLatest(host, deployment, found.packages), found };
  });
}

/** Whether a host needs no new revision. What was changed there by hand counts only once a refresh has shown it. */
function isSettled(target: HostTarget, known: HostState | undefined, context: HandlerContext): boolean {
  const { deployment, packages, found } = target;
  if (!isOnRecord(found.record, deployment)) return false;
  const isTrusted =
    !context.options.refresh && !known?.trouble && known?.applied === fingerprintOf(deployment, context);
  if (!isTrusted) return differences(deployment, packages, found).length === 0;
  const isLatest = (name: string): boolean =>
    deployment.packages.some((p) => p.name === name && p.version === "latest");
  return !packagesToInstall(target).some(({ name }) => isLatest(name));
}

/** A host that needs nothing may still bear an old name of the service's owner, or its own old name. */
async function keep({ host, found: { record } }: HostTarget): Promise<void> {
  const stamps = { owner: host.context.owner, host: host.name };
  if (record && (record.owner !== stamps.owner || record.host !== stamps.host)) {
    await change(host, "write its record", storeRecord(host.service, { ...record, ...stamps }, record));
  }
  host.context.event({ step: "inspect", host: host.name, outcome: "unchanged" });
}
