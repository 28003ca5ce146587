import { Unreachable } from "../../hosts/host.ts";
import { crashLoopOf, isUp } from "../../hosts/systemd.ts";
import { hasFailed, readJob } from "../../hosts/timers.ts";
import type { HandlerContext, UnitStatus } from "../../model/handler.ts";
import { nameOf } from "./artifact.ts";
import { audit, type Reading, readHost, troubleOf } from "./audit.ts";
import { processesOf, unitsOf } from "./deployment.ts";
import { stateOfUnit } from "./inspect.ts";
import { checkOnce } from "./probe.ts";
import { orUnreachable } from "./reach.ts";
import { isLeftDrained } from "./record.ts";
import { locate } from "./rename.ts";
import type { ServiceHost } from "./service-host.ts";
import { type HostState, mapHosts, type ServiceState } from "./state.ts";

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

async function statusOf(unlocated: ServiceHost, known: HostState, context: HandlerContext): Promise<StatusRow> {
  const host = await locate(unlocated);
  const result = audit(await readHost(host), known, context);
  const trouble = troubleOf(known, result);
  const row = { name: host.name, state: trouble?.kind ?? "deployed", detail: trouble?.detail } as const;
  const { entry, deployment, found } = result;
  if (!entry) return row;
  const own = deployment.packages.find(({ version }) => version);
  const { artifact } = deployment;
  const version =
    (artifact && nameOf(artifact)) ?? (own && found.packages.versions[own.name]) ?? `revision ${entry.number}`;
  const { health, hasFailed, job } = await healthOf(host, result);
  const shown = isLeftDrained(found.record) ? [health, "drained"].filter(Boolean).join(", ") : health;
  return {
    ...row,
    ...(hasFailed && { state: "failed" }),
    version,
    ...(shown && { health: shown }),
    ...(job && { job }),
  };
}

interface Health extends Pick<StatusRow, "health" | "job"> {
  readonly hasFailed?: boolean;
}

async function healthOf(host: ServiceHost, { deployment, found }: Reading): Promise<Health> {
  const { unit, stopped } = deployment;
  if (stopped)
    return { health: unitsOf(deployment).some((each) => isUp(found.units.get(each))) ? "running" : "stopped" };
  if (unit && deployment.job) {
    const job = await readJob(host, deployment.job.unit, unit);
    if (hasFailed(job)) return { health: "its last run failed", hasFailed: true, job };
    return { health: (await checkOnce(host, deployment)).fault ?? "active", job };
  }
  const processes = processesOf(deployment).filter((process) => process.unit ?? process.probe);
  if (processes.length === 0) return {};
  const faults: string[] = [];
  let isLooping = false;
  for (const process of processes) {
    const state = stateOfUnit(found, process.unit);
    const loop = process.unit && state && (await crashLoopOf(host, process.unit, state));
    const fault = loop || (await checkOnce(host, process)).fault;
    if (fault) faults.push(process.instance ? `${process.instance}: ${fault}` : fault);
    isLooping ||= Boolean(loop);
  }
  return {
    health: faults.join("; ") || (processes.every(({ probe }) => probe) ? "healthy" : "active"),
    hasFailed: isLooping,
  };
}
