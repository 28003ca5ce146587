// Says where an apply would change something, and what would restart.
import { countOf } from "../../core/prose.ts";
import { isUp, readUnit, type UnitState } from "../../hosts/systemd.ts";
import type { Effects, HandlerContext, Snapshot } from "../../model/handler.ts";
import { isMember, type PlannedService } from "../../model/service.ts";
import { CALLS_FOR_RESTART, findNews, hasAction, stepsOf } from "./actions.ts";
import { nameOf } from "./artifact.ts";
import { type HostTarget, installsPackages, packagesToInstall, staleUnits } from "./converge.ts";
import { unitsOf } from "./deployment.ts";
import { stateOfUnit } from "./inspect.ts";
import { adoptionProblems } from "./ownership.ts";
import { mayChange, whyNotChecked } from "./reach.ts";
import { entryOf } from "./record.ts";
import { renameNotes } from "./rename.ts";
import { type ServiceFacts, ServiceHost } from "./service-host.ts";
import { type HostState, hostsOf, plannedFacts, type ServiceState } from "./state.ts";
import { findTarget, hasWork, isChosen, isSettled } from "./targets.ts";
import { sparedHosts, type WantedHost, wantedHosts } from "./wanted.ts";

const HOSTS_NAMED = 4;
/** `updates` is for a host whose process is left alone, and for one that was not looked at. */
const VERBS = ["renames", "restarts", "reloads", "starts", "stops", "updates", "leaves"] as const;

export interface HostEffect {
  readonly host: string;
  /** It is unset for a host on which nothing changes. */
  readonly verb?: (typeof VERBS)[number];
  readonly packages?: readonly string[];
  readonly notes?: readonly string[];
  /** Why it needs `--adopt`. */
  readonly takeovers?: readonly string[];
  readonly notChecked?: string;
}

export async function effects(
  service: PlannedService,
  state: ServiceState | undefined,
  snapshots: { readonly before: Snapshot; readonly after: Snapshot },
  context: HandlerContext,
): Promise<Effects> {
  const before = new Map(hostsOf(state).map((host) => [host.name, host]));
  const wanted = wantedHosts(service);
  const chosen = wanted.filter((host) => isChosen(host, before.get(host.name), context));
  const seen = await Promise.all(
    chosen.map((host) => effectOn(plannedFacts(service, state), host, before.get(host.name), context)),
  );
  const due = seen.filter(({ notChecked }) => !(notChecked && context.options.skipUnreachable));
  const spared = sparedHosts(service, state, new Set(due.map(({ host }) => host)), context);
  const names = new Set(wanted.map(({ name }) => name));
  const leavers = [...before.values()].filter((host) => host.has && !names.has(host.name) && mayChange(host, context));
  const all = [...due, ...leavers.map(({ name }): HostEffect => ({ host: name, verb: "leaves" }))];
  const { hosts, summary } = summarizeEffects(
    all.filter(({ host }) => !spared.has(host)),
    service.renamedFrom,
  );
  return {
    deletions: [],
    kept: [],
    // For a service that is not in the state, the diff shows the lines that would be taken over.
    notes: [...new Set(seen.flatMap(({ notes = [], takeovers = [] }) => [...(state ? takeovers : []), ...notes]))],
    hosts,
    summary: [...(context.options.stateOnly ? versionChanges(service, snapshots.before) : []), ...summary],
    // `readLive` has named the unchecked hosts that are in the state.
    notChecked: seen.flatMap(({ host, notChecked }) => (before.get(host)?.unchecked ? [] : (notChecked ?? []))),
  };
}

async function effectOn(
  service: ServiceFacts,
  wanted: WantedHost,
  known: HostState | undefined,
  context: HandlerContext,
): Promise<HostEffect> {
  const { name, deployment } = wanted;
  const starts = unitsOf(deployment).length > 0 && !deployment.stopped && !deployment.job;
  const verb = starts && known?.has !== "service" ? "starts" : "updates";
  const byState: HostEffect = { host: name, verb: hasWork(deployment, known, context) ? verb : undefined };
  if (context.options.stateOnly) return byState;
  try {
    const target = await findTarget(new ServiceHost(wanted, service, context), deployment, known);
    if (isSettled(target, known, context)) return { host: name };
    const problems = adoptionProblems(name, deployment, target.found, context);
    const takeovers = problems.map(({ message, notes = [] }) => [message, ...notes].join("; "));
    const effect = { ...(await effectOf(target)), takeovers, notes: await renameNotes(target, context) };
    return target.host.isRenaming ? { ...effect, verb: "renames" } : effect;
  } catch (error) {
    return { ...byState, notChecked: whyNotChecked(name, error, context) };
  }
}

/** What bringing a host to its target does. */
export async function effectOf(target: HostTarget): Promise<HostEffect> {
  const { host, found } = target;
  const packages = packagesToInstall(target).map(({ name, version }) => {
    const installed = found.packages.versions[name];
    return installed ? `${name} ${installed} → ${version}` : `installs ${[name, version].filter(Boolean).join(" ")}`;
  });
  return { host: host.name, verb: await verbOf(target), packages: [...packages, ...artifactChange(target)] };
}

function artifactChange({ deployment: { artifact }, found }: HostTarget): string[] {
  const old = entryOf(found.record, found.record?.good)?.artifact;
  if (!artifact || old?.sha256 === artifact.sha256) return [];
  if (!old) return [`installs artifact ${nameOf(artifact)}`];
  const [from, to] = [old, artifact].map((each) =>
    nameOf(old.version === artifact.version ? { sha256: each.sha256 } : each),
  );
  return [`artifact ${from} → ${to}`];
}

async function verbOf(target: HostTarget): Promise<HostEffect["verb"]> {
  const { deployment, found } = target;
  if (deployment.stopped) return [...found.units.values()].some(isUp) ? "stops" : "updates";
  // Instances take the place of a plain unit, or a timer that of either.
  const going = staleUnits(target).filter((unit) => !unit.endsWith(".timer"));
  const endsProcess = (await Promise.all(going.map((unit) => readUnit(target.host, unit)))).some(isUp);
  if (deployment.job || unitsOf(deployment).length === 0) return endsProcess ? "stops" : "updates";
  const steps = stepsOf(target, installsPackages(target) ? [CALLS_FOR_RESTART] : await findNews(target));
  const restarted = steps.flatMap(
    ({ process, action }) => (action === "restart" && stateOfUnit(found, process.unit)) || [],
  );
  if (restarted.length === 0) return hasAction(steps, "reload") ? "reloads" : "updates";
  // A unit that has crashed may be down at one moment and up at the next, so it gets the same word in both.
  const isStopped = ({ isDown, crashes, activity }: UnitState): boolean =>
    isDown && !(crashes > 0 && activity === "failed");
  return restarted.every(isStopped) && !endsProcess ? "starts" : "restarts";
}

export function summarizeEffects(
  all: readonly HostEffect[],
  renamedFrom?: string,
): { hosts: string[]; summary: string[] } {
  const phrases = VERBS.flatMap((verb) => {
    const hosts = all.filter((effect) => effect.verb === verb).map(({ host }) => host);
    if (hosts.length === 0) return [];
    return `${verb === "renames" ? `renames ${renamedFrom} on` : verb} ${hosts.length > HOSTS_NAMED ? countOf(hosts.length, "host") : hosts.join(", ")}`;
  });
  return {
    hosts: all.filter(({ verb }) => verb).map(({ host }) => host),
    summary: [...new Set(all.flatMap(({ packages = [] }) => packages)), ...phrases],
  };
}

/** Without a look at the hosts, the versions that they have are known only from the snapshot. */
function versionChanges({ hosts }: PlannedService, { deploy = "" }: Snapshot): string[] {
  const before = [...deploy.matchAll(/^(?:\[.*\] )?package (\S+) (\S+)$/gm)];
  const phrases = hosts.filter(isMember).flatMap(({ packages }) =>
    packages.flatMap(({ name, version }) => {
      const old = before.filter((line) => line[1] === name).map((line) => line[2]);
      return version && !old.includes(version) ? old.map((each) => `${name} ${each} → ${version}`) : [];
    }),
  );
  return [...new Set(phrases)];
}
