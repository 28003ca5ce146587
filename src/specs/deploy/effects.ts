// Says where an apply would change something, and what would restart.
import { countOf } from "../../core/prose.ts";
import type { Effects, HandlerContext, Snapshot } from "../../model/handler.ts";
import { isMember, type PlannedService } from "../../model/service.ts";
import { type HostTarget, packagesToInstall } from "./converge.ts";
import { adoptionProblems } from "./ownership.ts";
import { mayChange, whyNotChecked } from "./reach.ts";
import { ServiceHost } from "./service-host.ts";
import { type HostState, hostsOf, type ServiceState } from "./state.ts";
import { findTarget, hasWork, isChosen, isSettled } from "./targets.ts";
import { wouldRestart } from "./update.ts";
import { sparedHosts, type WantedHost, wantedHosts } from "./wanted.ts";

const HOSTS_NAMED = 4;
/** `updates` is for a host whose process is left alone, and for one that was not looked at. */
const VERBS = ["restarts", "starts", "updates", "leaves"] as const;

export interface HostEffect {
  readonly host: string;
  /** It is unset for a host on which nothing changes. */
  readonly verb?: (typeof VERBS)[number];
  readonly packages?: readonly string[];
  readonly notes?: readonly string[];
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
  const seen = await Promise.all(chosen.map((host) => effectOn(service.id, host, before.get(host.name), context)));
  const due = seen.filter(({ notChecked }) => !(notChecked && context.options.skipUnreachable));
  const spared = sparedHosts(service, state, new Set(due.map(({ host }) => host)), context);
  const names = new Set(wanted.map(({ name }) => name));
  const leavers = [...before.values()].filter((host) => host.has && !names.has(host.name) && mayChange(host, context));
  const all = [...due, ...leavers.map(({ name }): HostEffect => ({ host: name, verb: "leaves" }))];
  const { hosts, summary } = summarizeEffects(all.filter(({ host }) => !spared.has(host)));
  return {
    deletions: [],
    kept: [],
    // For a service that is not in the state, the diff shows the lines that would be taken over.
    notes: state ? seen.flatMap(({ notes = [] }) => notes) : [],
    hosts,
    summary: [...(context.options.stateOnly ? versionChanges(service, snapshots.before) : []), ...summary],
    // `readLive` has named the unchecked hosts that are in the state.
    notChecked: seen.flatMap(({ host, notChecked }) => (before.get(host)?.unchecked ? [] : (notChecked ?? []))),
  };
}

async function effectOn(
  service: string,
  wanted: WantedHost,
  known: HostState | undefined,
  context: HandlerContext,
): Promise<HostEffect> {
  const { name, deployment } = wanted;
  const verb = deployment.unit && known?.has !== "service" ? "starts" : "updates";
  const byState: HostEffect = { host: name, verb: hasWork(deployment, known, context) ? verb : undefined };
  if (context.options.stateOnly) return byState;
  try {
    const target = await findTarget(new ServiceHost(wanted, service, context), deployment, known);
    if (isSettled(target, known, context)) return { host: name };
    const takeovers = adoptionProblems(name, deployment, target.found, context);
    const notes = takeovers.map(({ message, notes = [] }) => [message, ...notes].join("; "));
    return { ...(await effectOf(target)), notes };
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
  if (!found.unit || !(await wouldRestart(target))) return { host: host.name, verb: "updates", packages };
  // A unit that has crashed may be down at one moment and up at the next, so it gets the same word in both.
  const hasCrashed = found.unit.crashes > 0 && found.unit.activity === "failed";
  return { host: host.name, verb: found.unit.isDown && !hasCrashed ? "starts" : "restarts", packages };
}

export function summarizeEffects(all: readonly HostEffect[]): { hosts: string[]; summary: string[] } {
  const phrases = VERBS.flatMap((verb) => {
    const hosts = all.filter((effect) => effect.verb === verb).map(({ host }) => host);
    if (hosts.length === 0) return [];
    return `${verb} ${hosts.length > HOSTS_NAMED ? countOf(hosts.length, "host") : hosts.join(", ")}`;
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
