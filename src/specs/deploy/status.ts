import { Unreachable } from "../../hosts/host.ts";
import { crashLoopOf } from "../../hosts/systemd.ts";
import type { HandlerContext, UnitStatus } from "../../model/handler.ts";
import { audit, readHost, troubleOf } from "./audit.ts";
import { checkOnce } from "./probe.ts";
import { orUnreachable } from "./reach.ts";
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

async function statusOf(host: ServiceHost, known: HostState, context: HandlerContext): Promise<StatusRow> {
  const result = audit(await readHost(host), known, context);
  const trouble = troubleOf(known, result);
  const row = { name: host.name, state: trouble?.kind ?? "deployed", detail: trouble?.detail } as const;
  const { entry, deployment, found } = result;
  if (!entry) return row;
  const own = deployment.packages.find(({ version }) => version);
  const version = (own && found.packages.versions[own.name]) ?? `revision ${entry.number}`;
  if (!deployment.unit && !deployment.probe) return { ...row, version };
  const loop = deployment.unit && found.unit && (await crashLoopOf(host, deployment.unit, found.unit));
  if (loop) return { ...row, state: "failed", version, health: loop };
  const { fault } = await checkOnce(host, deployment);
  return { ...row, version, health: fault ?? (deployment.probe ? "healthy" : "active") };
}
