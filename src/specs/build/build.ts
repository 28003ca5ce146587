import type { Scope } from "../../ansible/scope.ts";
import { formatOrigin, type Problem, SpecwaveError } from "../../core/errors.ts";
import { someOf } from "../../core/prose.ts";
import type { Connection, PlannedFile, PlannedHost, PlannedService } from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { extraFile, fileKeys } from "./files.ts";
import { type HostReader, installationOf } from "./host.ts";
import { HOST_NAME, ROLE_NAME } from "./names.ts";
import { stableSecondsOf } from "./probe.ts";
import { type Findings, type Renderer, SpecReader, tryWhole } from "./reader.ts";
import type { Spec } from "./spec.ts";

export interface BuildOptions {
  /** The hosts of its `group`: at least one. */
  readonly hosts: readonly string[];
  connectionOf(host: string): Connection;
  /** Takes a scope's place, to trace a render or to hand it to Ansible. A host may have two scopes. */
  rendererOf?(host: string, scope: Scope): Renderer;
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

/** The settings of the whole service, as they render on its first host. */
function rolloutOf(reader: SpecReader, catalog: ServiceCatalog): Omit<BuiltService, "kind" | "id" | "hosts"> {
  const roles = reader.names(["deploy", "roles"], ROLE_NAME);
  const stableSeconds = stableSecondsOf(reader);
  return {
    serial: reader.parsed(["deploy", "serial"], 'a count from 1 up, or a share such as "25%"', trySerial) ?? 1,
    autoRollback: reader.flag(["deploy", "auto_rollback"]) ?? true,
    ...(stableSeconds !== undefined && { stableSeconds }),
    ...(roles.length > 0 && { roles: { names: roles, inventory: catalog.inventorySources } }),
    protect: reader.flag(["protect"]) ?? false,
    adopt: reader.flag(["adopt"]) ?? false,
  };
}

/** The keys of `files` that each host receives. */
function deliveries(reader: SpecReader, catalog: ServiceCatalog, own: readonly string[]): Map<string, string[]> {
  const keysByHost = new Map<string, string[]>(own.map((host) => [host, []]));
  for (const key of fileKeys(reader)) {
    const path = ["files", key, "hosts"];
    const pattern = reader.text(path);
    const hosts =
      pattern === undefined ? own : reader.attempt(() => catalog.inventory.match(pattern, reader.locate(path)));
    for (const host of hosts ?? []) keysByHost.set(host, [...(keysByHost.get(host) ?? []), key]);
  }
  return keysByHost;
}

function addFile(reader: SpecReader, files: PlannedFile[], key: string, file: PlannedFile): void {
  const clash = files.find(({ path }) => `${path}/`.startsWith(`${file.path}/`) || file.path.startsWith(`${path}/`));
  if (clash)
    reader.refuse(["files", key], `clashes with ${clash.path}, which this service also writes`, "give it another path");
  else files.push(file);
}

function buildHost(
  host: HostReader,
  catalog: ServiceCatalog,
  isOwn: boolean,
  keys: readonly string[],
): Omit<PlannedHost, "name" | "connection"> {
  const { reader } = host;
  const installation = isOwn ? installationOf(host, catalog) : { packages: [], files: [] };
  if (keys.length === 0) return installation;
  const files: PlannedFile[] = [...installation.files];
  for (const key of keys) {
    const group = installation.account?.group;
    const file = reader.shared(`file ${JSON.stringify([key, group])}`, () => extraFile(reader, catalog, key, group));
    if (file) addFile(reader, files, key, file);
  }
  return { ...installation, files };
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
  for (const [name, keys] of deliveries(first, catalog, options.hosts)) {
    if (options.only !== undefined && name !== options.only) continue;
    const reader = readerOf(name);
    const connection = reader.checkName(["group"], name, HOST_NAME) && reader.attempt(() => options.connectionOf(name));
    const secretsRenderer = (): Renderer => rendererOf(name, catalog.secretsScopeOf(spec, name));
    const planned = buildHost({ reader, secretsRenderer }, catalog, own.has(name), keys);
    if (connection) hosts.push({ name, connection, ...planned });
  }
  if ([...readers.values()].some(({ problems }) => problems.length > 0))
    throw new SpecwaveError(gatherProblems(spec, readers));
  return { kind: "service", id: spec.name, group: catalog.groupOf(spec), hosts, ...rollout };
}
