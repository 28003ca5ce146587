import { posix } from "node:path";
import { throwIfAny } from "../../core/errors.ts";
import { whyNotAPackage } from "../../hosts/packages.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { Connection, PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import { type Deployment, deploymentOf, digestOf } from "./deployment.ts";
import { isInLimit } from "./reach.ts";
import { hostsOf, type ServiceState } from "./state.ts";

export interface WantedHost {
  readonly name: string;
  readonly connection: Connection;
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
export function checkNames({ id, hosts, roles }: PlannedService): void {
  const faults = hosts.flatMap(({ unit, packages, files }) => [
    unit !== undefined && !isFileName(unit) && `${JSON.stringify(unit)} is not a unit's name`,
    ...packages.map(whyNotAPackage),
    ...files.map(({ path }) => !isFilePath(path) && `${JSON.stringify(path)} is not the absolute path of a file`),
  ]);
  faults.push(!isFileName(id) && `${JSON.stringify(id)} is not a service's name`);
  faults.push(...(roles?.names ?? []).map((role) => /\{[{%#]/.test(role) && `${JSON.stringify(role)} is not a role`));
  throwIfAny([...new Set(faults)].filter((fault) => typeof fault === "string").map((message) => ({ message })));
}

const isFilePath = (path: string): boolean => /^\/[^\0]*[^\0/]$/.test(path) && posix.normalize(path) === path;
