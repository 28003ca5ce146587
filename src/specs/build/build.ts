import type { Scope } from "../../ansible/scope.ts";
import type { DataMap } from "../../core/data.ts";
import { formatOrigin, type Problem, SpecwaveError } from "../../core/errors.ts";
import { someOf } from "../../core/prose.ts";
import {
  type Connection,
  type Delegates,
  homeOf,
  isPackage,
  type PlannedFile,
  type PlannedHost,
  type PlannedService,
} from "../../model/service.ts";
import type { ServiceCatalog } from "./catalog.ts";
import { delegatesOf } from "./drain.ts";
import { extraFile } from "./files.ts";
import { type HostReader, type Installation, installationOf } from "./host.ts";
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

const isWithin = (folder: string, path: string): boolean => `${path}/`.startsWith(`${folder}/`);

/** The paths that an artifact fills. Nothing else is written there, as a link in an archive could lead anywhere. */
function artifactPaths({ artifact }: Installation): string[] {
  return artifact && !isPackage(artifact)
    ? ["current", "releases"].map((name) => `${homeOf(artifact.name)}/${name}`)
    : [];
}

function tryClashOf({ path }: PlannedFile, installation: Installation): string | undefined {
  const taken = [...installation.files.map((file) => file.path), ...artifactPaths(installation)];
  return (
    taken.find((other) => isWithin(other, path) || isWithin(path, other)) ??
    installation.directories?.find((directory) => isWithin(path, directory.path))?.path
  );
}

/** A package's unit is not known here, so it is trusted to reload. */
function canReload({ files, job }: Installation): boolean {
  const units = files.filter(({ role }) => role === "unit");
  const reloads = ({ path, content }: PlannedFile): boolean =>
    path.endsWith(".conf") || /^\s*(ExecReload\s*=\s*\S|Type\s*=\s*notify-reload)/m.test(content.text);
  return !job && units.length > 0 && units.every(reloads);
}

function buildHost(host: HostReader, catalog: ServiceCatalog, isOwn: boolean, keys: readonly string[]): Installation {
  const { reader } = host;
  const before = reader.problems.length;
  const installation: Installation = isOwn ? installationOf(host, catalog) : { packages: [], files: [] };
  const isSound = reader.problems.length === before;
  for (const { path } of installation.directories ?? []) {
    const filled = artifactPaths(installation).find((folder) => isWithin(folder, path));
    if (filled)
      reader.refuse(["directories", path], `lies in ${filled}, which the artifact fills`, "give it another path");
  }
  const group = installation.account?.group;
  for (const key of keys) {
    const extra = reader.shared(`file ${JSON.stringify([key, group])}`, () => extraFile(reader, catalog, key, group));
    if (!extra) continue;
    const { file, source } = extra;
    const clash = tryClashOf(file, installation);
    if (clash)
      reader.refuse(["files", key], `clashes with ${clash}, which this service also writes`, "give it another path");
    else installation.files = [...installation.files, file];
    if (file.blob && source) installation.sources = { ...installation.sources, [file.blob.sha256]: source };
    if (file.onChange !== "reload" || !isSound || canReload(installation)) continue;
    const [fault, hint] = isOwn
      ? ["the service's unit has no exec.reload", "set exec.reload, or choose restart or none"]
      : ["the file goes to hosts that do not run the service", "remove on_change"];
    reader.refuse(["files", key, "on_change"], `is reload, but ${fault}`, hint);
  }
  return installation;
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
