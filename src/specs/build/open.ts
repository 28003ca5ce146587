import { unknownNames } from "../../ansible/inventory/patterns.ts";
import { VaultPasswordError } from "../../ansible/vault/errors.ts";
import { mapAt } from "../../core/data.ts";
import { type Origin, type Problem, problemsOf, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import type { DeclaredUnit } from "../../graph/edges.ts";
import type { UnmatchedGroup } from "../../model/plan.ts";
import type { Connection, PlannedService } from "../../model/service.ts";
import { type BuildOptions, buildService } from "./build.ts";
import { type CatalogOptions, loadCatalog, type ServiceCatalog } from "./catalog.ts";
import { readConnection } from "./connection.ts";
import { declareService } from "./declare.ts";
import { HOST_NAME, refusal } from "./names.ts";
import { SpecReader } from "./reader.ts";
import { locate, type Spec } from "./spec.ts";

export interface ServicesOptions extends CatalogOptions {
  /** No host will be reached, so settings for a connection that cannot be made are no error. */
  readonly offline?: boolean;
}

export interface OpenServices {
  /** The services with hosts in this stack, and the specs that do not load: those must not pass for removals. */
  readonly declared: readonly DeclaredUnit[];
  /** The services whose `group` matches no host. */
  readonly absent: readonly string[];
  readonly unmatched: Readonly<Record<string, UnmatchedGroup>>;
  readonly groups: Readonly<Record<string, readonly string[]>>;
  readonly catalog: ServiceCatalog;
  /** Renders one service, or throws all that is wrong with it. */
  build(name: string, options?: Pick<BuildOptions, "rendererOf" | "only">): Omit<PlannedService, "needs">;
  /** A service's ports on its first host, without those that do not render to a number in clear. */
  portsOf(name: string): Record<string, number>;
  /** How to reach a host that was named at `at`. */
  connectionOf(host: string, at: Origin): Connection;
}

interface Entry {
  readonly spec: Spec;
  /** Unset when the spec is not in this stack. */
  readonly unit?: DeclaredUnit;
  readonly problems: readonly Problem[];
}

function enter(catalog: ServiceCatalog, spec: Spec): Entry {
  try {
    throwIfAny(spec.problems);
    const [first] = catalog.hostsOf(spec);
    return first === undefined
      ? { spec, problems: [] }
      : { spec, unit: declareService(spec, () => catalog.scopeOf(spec, first)), problems: [] };
  } catch (error) {
    if (error instanceof VaultPasswordError) throw error;
    const unit: DeclaredUnit = {
      kind: "service",
      id: spec.name,
      labels: {},
      needs: {},
      locate: (path) => locate(spec, path),
    };
    return { spec, unit, problems: problemsOf(error) };
  }
}

function unmatchedGroup(catalog: ServiceCatalog, spec: Spec): UnmatchedGroup {
  const group = catalog.groupOf(spec);
  return { group, unknown: unknownNames(catalog.inventory, group).length > 0 };
}

function readPorts(catalog: ServiceCatalog, spec: Spec | undefined): Record<string, number> {
  const names = spec ? [...mapAt(spec.data, "ports").keys()].map(String) : [];
  if (!spec || names.length === 0) return {};
  const reader = new SpecReader(spec, catalog.scopeOf(spec, catalog.hostsOf(spec)[0]));
  const ports = names.map((name) => [name, reader.whole(["ports", name], 0, 65_535)]);
  return Object.fromEntries(ports.filter(([, port]) => port !== undefined));
}

function connections(catalog: ServiceCatalog, offline: boolean): (host: string) => Connection {
  const known = new Map<string, Connection>();
  return (host) => {
    const connection = known.get(host) ?? readConnection(catalog, host, offline);
    known.set(host, connection);
    return connection;
  };
}

/** Loads a stack's services. It throws only for what breaks them all: the block itself, the inventory, a vars file. */
export async function openServices(options: ServicesOptions): Promise<OpenServices> {
  const catalog = await loadCatalog(options);
  const entries = new Map(catalog.specs.map((spec) => [spec.name, enter(catalog, spec)]));
  const connectionOf = connections(catalog, options.offline ?? false);
  const absent = [...entries.values()].flatMap(({ spec, unit }) => (unit ? [] : spec));
  return {
    catalog,
    declared: [...entries.values()].flatMap(({ unit }) => unit ?? []),
    absent: absent.map(({ name }) => name),
    unmatched: Object.fromEntries(absent.map((spec) => [spec.name, unmatchedGroup(catalog, spec)])),
    groups: Object.fromEntries(catalog.inventory.groups),
    build(name, buildOptions) {
      const entry = entries.get(name);
      if (!entry?.unit)
        throw new SpecwaveError({
          message: `this stack has no service "${name}"`,
          hint: didYouMean(name, entries.keys()),
        });
      throwIfAny(entry.problems);
      const hosts = catalog.hostsOf(entry.spec);
      const service = buildService(catalog, entry.spec, { hosts, connectionOf, ...buildOptions });
      return Object.assign(service, { labels: entry.unit.labels });
    },
    portsOf: (name) => readPorts(catalog, entries.get(name)?.spec),
    connectionOf(host, at) {
      if (!HOST_NAME.pattern.test(host))
        throw new SpecwaveError({ at, message: refusal(host, HOST_NAME), hint: HOST_NAME.hint });
      if (catalog.inventory.match(host, at).includes(host)) return connectionOf(host);
      throw new SpecwaveError({
        at,
        message: `the inventory has no host "${host}"`,
        hint: didYouMean(host, catalog.inventory.hosts),
      });
    },
  };
}
