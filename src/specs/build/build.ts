import type { Scope } from "../../ansible/scope.ts";
import type { DataMap } from "../../core/data.ts";
import { formatOrigin, type Problem, SpecwaveError } from "../../core/errors.ts";
import { someOf } from "../../core/prose.ts";
import type { Connection, Delegates, PlannedHost, PlannedService } from "../../model/service.ts";
import { buildHost } from "./assemble.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { delegatesOf } from "./drain.ts";
import type { HostReader } from "./host.ts";
import { HOST_NAME, ROLE_NAME, SERVICE_NAME } from "./names.ts";
import { plannedRoles } from "./play-setting.ts";
import { pauseSecondsOf, stableSecondsOf } from "./probe.ts";
import { type Findings, type Renderer, SpecReader, tryWhole } from "./reader.ts";
import type { Spec } from "./spec.ts";

export interface BuildOptions {
  /** The hosts of its `group`: at least one. */
  readonly hosts: readonly string[];
  connectionOf(host: string): Connection;
  /** Takes a scope's place, to trace a render or to hand it to Ansible. A host may have several scopes. */
  rendererOf?(host: string, scope: Scope, instance?: DataMap): Renderer;
  /** Builds this host alone. */
  readonly only?: string;
}

export type BuiltService = Omit<PlannedService, "needs" | "labels">;

function trySerial(text: string): PlannedService["serial"] | undefined {
  const share = /^(\d+(?:\.\d+)?)%$/.exec(text)?.[1];
  if (share) return Number(share) > 0 && Number(share) <= 100 ? `${Number(share)}%` : undefined;
  const count = tryWhole(text);
  return count !== undefined && count >= 1 ? count : undefined;
}

function formerNameOf(reader: SpecReader, catalog: ServiceCatalog): string | undefined {
  const path = ["renamed_from"];
  const name = reader.name(path, SERVICE_NAME);
  if (name === undefined) return undefined;
  const others = catalog.specs.filter((spec) => spec.name !== reader.spec.name);
  if (name === reader.spec.name) return reader.refuse(path, "is the service's own name", "give the name that it had");
  if (others.some((spec) => spec.name === name))
    return reader.refuse(path, `names ${name}, which is still in the stack`, "remove that spec, or `renamed_from`");
  const rival = others.find((spec) => spec.data.get("renamed_from") === name);
  return rival ? reader.refuse(path, `names ${name}, as ${rival.name} does`, "keep it in one of them") : name;
}

/** The settings of the whole service, as they render on its first host. */
function rolloutOf(reader: SpecReader, catalog: ServiceCatalog): Omit<BuiltService, "kind" | "id" | "hosts"> {
  const roles = reader.names(["deploy", "roles"], ROLE_NAME);
  const stableSeconds = stableSecondsOf(reader);
  const pauseSeconds = pauseSecondsOf(reader);
  const renamedFrom = formerNameOf(reader, catalog);
  return {
    serial: reader.parsed(["deploy", "serial"], 'a count from 1 up, or a share such as "25%"', trySerial) ?? 1,
    autoRollback: reader.flag(["deploy", "auto_rollback"]) ?? true,
    ...(stableSeconds !== undefined && { stableSeconds }),
    ...(pauseSeconds && { pauseSeconds }),
    ...(renamedFrom && { renamedFrom }),
    ...(roles.length > 0 && { roles: plannedRoles(catalog, reader.spec, roles) }),
    protect: reader.flag(["protect"]) ?? false,
    adopt: reader.flag(["adopt"]) ?? false,
  };
}

/** The keys of `files` that each host receives. */
function deliveries(reader: SpecReader, catalog: ServiceCatalog, own: readonly string[]): Map<string, string[]> {
  const keysByHost = new Map<string, string[]>(own.map((host) => [host, []]));
  for (const key of reader.keys(["files"])) {
    const path = ["files", key, "hosts"];
    const pattern = reader.text(path);
    const hosts =
      pattern === undefined ? own : reader.attempt(() => catalog.inventory.match(pattern, reader.locate(path)));
    for (const host of hosts ?? []) keysByHost.set(host, [...(keysByHost.get(host) ?? []), key]);
  }
  return keysByHost;
}

const MOST_HOSTS_NAMED = 5;

/** Each problem once, with the hosts that have it. */
function gatherProblems(spec: Spec, readers: ReadonlyMap<string, SpecReader>): Problem[] {
  const groups = new Map<string, { problem: Problem; hosts: Set<string> }>();
  for (const [host, reader] of readers) {
    for (const problem of reader.problems) {
      const key = `${problem.at && formatOrigin(problem.at)} ${problem.message}`;
      groups.set(key, {
        problem: groups.get(key)?.problem ?? problem,
        hosts: (groups.get(key)?.hosts ?? new Set<string>()).add(host),
      });
    }
  }
  return [...groups.values()].map(({ problem, hosts }) => {
    const where = `service ${spec.name}, host${hosts.size > 1 ? "s" : ""} ${someOf([...hosts], MOST_HOSTS_NAMED)}`;
    return { ...problem, notes: [...(problem.notes ?? []), where] };
  });
}

/** Renders a spec for each of its hosts, or throws all that is wrong with it. */
export function buildService(catalog: ServiceCatalog, spec: Spec, options: BuildOptions): BuiltService {
  const readers = new Map<string, SpecReader>();
  const findings: Findings = new Map();
  const rendererOf = options.rendererOf ?? ((_host, scope) => scope);
  const readerOf = (host: string): SpecReader => {
    const reader = readers.get(host) ?? new SpecReader(spec, rendererOf(host, catalog.scopeOf(spec, host)), findings);
    readers.set(host, reader);
    return reader;
  };
  const first = readerOf(options.hosts[0] ?? "");
  const rollout = rolloutOf(first, catalog);
  const own = new Set(options.hosts);
  const hosts: PlannedHost[] = [];
  const delegates: Record<string, Delegates[string]> = {};
  for (const [name, keys] of deliveries(first, catalog, options.hosts)) {
    if (options.only !== undefined && name !== options.only) continue;
    const reader = readerOf(name);
    const connection = reader.checkName(["group"], name, HOST_NAME) && reader.attempt(() => options.connectionOf(name));
    const host: HostReader = {
      reader,
      instanceRenderer: (instance) => rendererOf(name, catalog.scopeOf(spec, name, instance), instance),
      secretsRenderer: (instance) => rendererOf(name, catalog.secretsScopeOf(spec, name, instance), instance),
    };
    const planned = buildHost(host, catalog, own.has(name), keys);
    Object.assign(delegates, delegatesOf(reader, catalog, planned, options.connectionOf));
    if (connection) hosts.push({ name, connection, ...planned });
  }
  if ([...readers.values()].some(({ problems }) => problems.length > 0))
    throw new SpecwaveError(gatherProblems(spec, readers));
  const service = { kind: "service", id: spec.name, group: catalog.groupOf(spec), hosts, ...rollout } as const;
  return Object.keys(delegates).length > 0 ? { ...service, delegates } : service;
}
