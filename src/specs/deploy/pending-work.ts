import { hasVersion } from "../../hosts/packages.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { Connection, PlannedService } from "../../model/service.ts";
import { digestOf } from "./deployment.ts";
import { inspect, resolveLatest } from "./inspect.ts";
import { isInLimit, summarize } from "./reach.ts";
import { ServiceHost } from "./service-host.ts";
import { fingerprintOf, type HostState, hostsOf, type ServiceState } from "./state.ts";
import { removedHosts, rolloutDigest, type WantedHost, wantedHosts } from "./wanted.ts";

/** Says why hosts need an apply, besides the edits that the snapshot shows. Only `version: latest` makes it connect. */
export async function pendingWork(
  service: PlannedService,
  state: ServiceState,
  context: HandlerContext,
): Promise<string[]> {
  const known = new Map(hostsOf(state).map((host) => [host.name, host]));
  const wanted = wantedHosts(service);
  const isEdited = state.wanted !== context.fingerprint(rolloutDigest(wanted));
  const reasons = await Promise.all(
    wanted.map(async (host) => {
      const before = known.get(host.name);
      const isBehind = !isEdited && before?.applied !== fingerprintOf(host.deployment, context);
      const reason = troubleOf(before) ?? (isBehind ? "pending" : newRoute(before, host));
      const isUnchecked = before?.unchecked && !context.options.stateOnly;
      return {
        name: host.name,
        reason: reason ?? (isUnchecked ? undefined : await upgrade(service.id, host, context)),
      };
    }),
  );
  const leaving = isEdited ? [] : removedHosts(service, state).map((name) => ({ name, reason: "to be removed" }));
  const hostsByReason = new Map<string, string[]>();
  for (const { name, reason } of [...reasons, ...leaving]) {
    if (reason) hostsByReason.set(reason, [...(hostsByReason.get(reason) ?? []), name]);
  }
  return [...hostsByReason].map(([reason, hosts]) => `${hosts.join(", ")}: ${reason}`);
}

function troubleOf(known: HostState | undefined): string | undefined {
  const { kind, detail } = known?.trouble ?? {};
  if (kind === "pending") return undefined;
  // The diff has the lines of what was changed by hand, so it is enough to name the host.
  return detail && !(kind === "drifted" && known?.shown) ? `${kind} (${detail})` : kind;
}

function newRoute(known: HostState | undefined, host: WantedHost): string | undefined {
  if (!known) return undefined;
  const way = (connection: Connection): string =>
    digestOf({ ...connection, becomePassword: connection.becomePassword?.text });
  return way(known.connection) === way(host.connection) ? undefined : "reached in a new way, which restarts nothing";
}

async function upgrade(service: string, wanted: WantedHost, context: HandlerContext): Promise<string | undefined> {
  const packages = wanted.deployment.packages.filter(({ version }) => version === "latest");
  if (packages.length === 0 || !isInLimit(wanted, context)) return undefined;
  const host = new ServiceHost(wanted, { name: service }, context);
  const deployment = { packages, files: [], roles: [] };
  try {
    const found = (await inspect(host, deployment)).packages;
    const newer = (await resolveLatest(host, deployment, found)).filter((latest) => !hasVersion(found, latest));
    return newer.map(({ name, version = "latest" }) => `${name} ${version} is available`).join(", ") || undefined;
  } catch (error) {
    context.note(`${summarize(error)}; it was not asked for newer packages`);
    return undefined;
  }
}
