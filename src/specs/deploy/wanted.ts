import { posix } from "node:path";
import { throwIfAny } from "../../core/errors.ts";
import { whyNotAPackage } from "../../hosts/packages.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { PlannedHost, PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import { type Deployment, deploymentOf, digestOf } from "./deployment.ts";
import { isInLimit } from "./reach.ts";
import { hostsOf, type ServiceState } from "./state.ts";

export interface WantedHost extends Pick<PlannedHost, "name" | "connection" | "sources"> {
  readonly deployment: Deployment;
}

export function wantedHosts(service: PlannedService): WantedHost[] {
  return service.hosts.map((host) => ({ ...host, deployment: deploymentOf(service, host) }));
}

export const rolloutDigest = (hosts: readonly WantedHost[]): string =>
  digestOf(hosts.map(({ name, deployment }) => [name, deployment]));

/** The hosts that an apply would take the service, or its files, away from. */
export function removedHosts(service: PlannedService, state: ServiceState): string[] {
  const wanted = new Map(service.hosts.map((host) => [host.name, host]));
  const losing = hostsOf(state).filter(({ name, has }) => {
    const host = wanted.get(name);
    return host ? has === "service" && !isMember(host) : has !== undefined;
  });
  return losing.map(({ name }) => name);
}

/** All that an apply would take away, in words: hosts, and instances on the hosts that stay. */
export function removalsOf(service: PlannedService, state: ServiceState): string[] {
  const hosts = removedHosts(service, state);
  const instances = hostsOf(state).flatMap(({ name, instances = [] }) => {
    const wanted = service.hosts.find((host) => host.name === name)?.instances ?? [];
    const dropped = hosts.includes(name) ? [] : instances.filter((each) => !wanted.some((kept) => kept.name === each));
    return dropped.map((instance) => `host ${name} (instance ${instance} only)`);
  });
  return [...hosts.map((host) => `host ${host}`), ...instances];
}

/** The hosts that have left a service and keep it for now. `reached` names the wanted hosts that have answered. */
export function sparedHosts(
  service: PlannedService,
  state: ServiceState | undefined,
  reached: ReadonlySet<string>,
  context: HandlerContext,
): Set<string> {
  if (!state) return new Set();
  const running = new Set(state.hosts.filter(({ has }) => has === "service").map(({ name }) => name));
  // A host that is held or skipped, and has nothing yet, may be the very one that is to replace those that leave.
  const isReplacementMissing = service.hosts.some(
    (host) => isInLimit(host, context) && isMember(host) && !running.has(host.name) && !reached.has(host.name),
  );
  return new Set(context.options.deferRemovals || isReplacementMissing ? removedHosts(service, state) : []);
}

const isFileName = (name: string): boolean => /^\w[\w.@:-]*$/.test(name);

/** Quoting keeps a name from being code. These names would do harm as plain arguments, so they never get to a host. */
export function checkNames({ id, renamedFrom, hosts, roles }: PlannedService): void {
  const faults = hosts.flatMap(({ unit, job, instances = [], artifact, packages, files, directories = [] }) => [
    ...[unit, job?.unit, ...instances.map((each) => each.unit)].map(
      (name) => name !== undefined && !isFileName(name) && `${JSON.stringify(name)} is not a unit's name`,
    ),
    artifact !== undefined &&
      !(isFileName(artifact.name) && /^[\da-f]{64}$/.test(artifact.sha256)) &&
      "its artifact is not valid",
    ...packages.map(whyNotAPackage),
    ...[...files, ...directories].map(
      ({ path }) => !isFilePath(path) && `${JSON.stringify(path)} is not the absolute path of a file`,
    ),
  ]);
  for (const name of [id, renamedFrom ?? id])
    faults.push(!isFileName(name) && `${JSON.stringify(name)} is not a service's name`);
  faults.push(...(roles?.names ?? []).map((role) => /\{[{%#]/.test(role) && `${JSON.stringify(role)} is not a role`));
  throwIfAny([...new Set(faults)].filter((fault) => typeof fault === "string").map((message) => ({ message })));
}

const isFilePath = (path: string): boolean => /^\/[^\0]*[^\0/]$/.test(path) && posix.normalize(path) === path;
