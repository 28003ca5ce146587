import { Unreachable } from "../../hosts/host.ts";
import { crashLoopOf } from "../../hosts/systemd.ts";
import type { Existing, HandlerContext, Snapshot, UnitStatus } from "../../model/handler.ts";
import type { PlannedService } from "../../model/service.ts";
import { type Deployment, rememberSecretsIn } from "./deployment.ts";
import { differences } from "./differences.ts";
import { asFound, hasAnything, inspect, type Observation } from "./inspect.ts";
import { adoptionProblems, foreignClaims } from "./ownership.ts";
import { checkOnce } from "./probe.ts";
import { isInLimit, orUnreachable, summarize } from "./reach.ts";
import { entryOf, type RevisionEntry, readRecord, readRevision } from "./record.ts";
import { ServiceHost } from "./service-host.ts";
import { type ShownHost, snapshotOf } from "./snapshot.ts";
import { fingerprintOf, type HostState, mapHosts, type ServiceState, stateOf } from "./state.ts";
import { packagesAt } from "./update.ts";
import { checkNames, wantedHosts } from "./wanted.ts";

/** What the hosts have of a service that is not in the state. `ours` means that no host needs `--adopt`. */
export async function findExisting(service: PlannedService, context: HandlerContext): Promise<Existing | undefined> {
  checkNames(service);
  const looks = wantedHosts(service).map(async (wanted) => {
    if (!isInLimit(wanted, context)) return [];
    rememberSecretsIn(wanted.deployment);
    try {
      const found = await inspect(new ServiceHost(wanted, service.id, context), wanted.deployment);
      const isForeign = foreignClaims(wanted.deployment, found, context).length > 0;
      return isForeign || hasAnything(found) ? [{ ...wanted, found, isForeign }] : [];
    } catch (error) {
      context.note(`${summarize(error)}; whatever it has already is not shown`);
      return [];
    }
  });
  const seen = (await Promise.all(looks)).flat();
  if (seen.length === 0) return undefined;
  const shown = seen.map(({ name, deployment, found }) => ({ name, deployment: asFound(deployment, found) }));
  const ours = seen.every(
    ({ name, deployment, found }) => adoptionProblems(name, deployment, found, context).length === 0,
  );
  return { snapshot: snapshotOf(service, shown, context), ours, foreign: seen.some(({ isForeign }) => isForeign) };
}

/** A host, beside the revision that its own record says it has. */
interface Audit {
  readonly faults: readonly string[];
  readonly current?: { readonly entry: RevisionEntry; readonly deployment: Deployment; readonly found: Observation };
}

async function audit(host: ServiceHost, known: HostState, context: HandlerContext): Promise<Audit> {
  const record = await readRecord(host);
  const entry = entryOf(record, record?.current);
  if (!record || !entry) return { faults: known.has ? ["it has no record of the service"] : [] };
  const deployment = await readRevision(host, entry.number);
  const found = await inspect(host, deployment);
  const isFinished = record.current === record.good && !record.restartOwed;
  const faults = [
    record.owner !== context.owner && `the service now belongs to ${record.owner}`,
    !isFinished && `revision ${entry.number} ${entry.outcome === "failed" ? "failed" : "was cut short"}`,
    isFinished && known.applied !== fingerprintOf(deployment, context) && `it has revision ${entry.number} instead`,
    ...differences(deployment, packagesAt(deployment, entry), found),
  ];
  return { faults: faults.filter((fault) => typeof fault === "string"), current: { entry, deployment, found } };
}

function troubleOf({ trouble }: HostState, { faults }: Audit): HostState["trouble"] {
  if (trouble && trouble.kind !== "drifted") return trouble;
  return faults.length > 0 ? { kind: "drifted", detail: faults.join(", ") } : undefined;
}

export async function readLive(
  state: ServiceState,
  applied: Snapshot,
  context: HandlerContext,
): Promise<{ state: ServiceState; live: Snapshot }> {
  const shown = new Map<string, ShownHost>();
  const results = await mapHosts(state, context, async (host, known) => {
    const result = await orUnreachable(audit(host, known, context));
    if (result instanceof Unreachable) {
      context.note(`${summarize(result)}; it was not checked for drift`);
      return { after: known, faults: [] };
    }
    if (result.current) shown.set(host.name, showAudit(host.name, result.current));
    const faults = result.faults.map((fault) => `${host.name}: ${fault}\n`);
    return { after: { ...known, trouble: troubleOf(known, result) }, faults };
  });
  const after = stateOf(
    state,
    results.map((result) => result.after),
  );
  const drift = results.flatMap(({ faults }) => faults).join("");
  const { drift: _earlier, ...planned } = applied;
  if (drift === "") return { state: after, live: planned };
  const inOrder = state.hosts.flatMap(({ name }) => shown.get(name) ?? []);
  const { hosts: _hosts, ...real } = snapshotOf(state, inOrder, context);
  return { state: after, live: { ...planned, ...real, drift } };
}

function showAudit(name: string, { deployment, found }: NonNullable<Audit["current"]>): ShownHost {
  const missing = deployment.files.map(({ path }) => path).filter((path) => !found.files.has(path));
  return { name, deployment: asFound(deployment, found), missing };
}

/** The state of a service is that of its worst host. */
const WORST_FIRST = ["failed", "unreachable", "drifted", "pending", "deployed"] as const;

export async function status(state: ServiceState, context: HandlerContext): Promise<UnitStatus> {
  const rows = await mapHosts(state, context, async (host, known) => {
    const row = await orUnreachable(statusOf(host, known, context));
    return row instanceof Unreachable ? { name: host.name, state: "unreachable" as const } : row;
  });
  const versions = new Set(rows.flatMap(({ version }: StatusRow) => version ?? []));
  const details = rows.flatMap(({ name, detail }: StatusRow) => (detail ? `${name}: ${detail}` : []));
  return {
    state: WORST_FIRST.find((worst) => rows.some((row) => row.state === worst)) ?? "deployed",
    version: [...versions].join(", ") || undefined,
    detail: details.join("; ") || undefined,
    hosts: rows.map(({ detail: _detail, ...row }: StatusRow) => row),
  };
}

type StatusRow = NonNullable<UnitStatus["hosts"]>[number] & { readonly detail?: string };

async function statusOf(host: ServiceHost, known: HostState, context: HandlerContext): Promise<StatusRow> {
  const result = await audit(host, known, context);
  const trouble = troubleOf(known, result);
  const row = { name: host.name, state: trouble?.kind ?? "deployed", detail: trouble?.detail } as const;
  if (!result.current) return row;
  const { entry, deployment, found } = result.current;
  const own = deployment.packages.find(({ version }) => version);
  const version = (own && found.packages.versions[own.name]) ?? `revision ${entry.number}`;
  if (!deployment.unit && !deployment.probe) return { ...row, version };
  const loop = deployment.unit && found.unit && (await crashLoopOf(host, deployment.unit, found.unit));
  if (loop) return { ...row, state: "failed", version, health: loop };
  const { fault } = await checkOnce(host, deployment);
  return { ...row, version, health: fault ?? (deployment.probe ? "healthy" : "active") };
}
