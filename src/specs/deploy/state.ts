import { SpecwaveError } from "../../core/errors.ts";
import { secretText } from "../../core/secret.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { Connection, PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import { type Deployment, digestOf } from "./deployment.ts";
import type { HostOutcome } from "./rollout.ts";
import { ServiceHost } from "./service-host.ts";

const FORMAT = 1;

export interface HostState {
  readonly name: string;
  /** Without its password and its private key, which are in the service's `secrets`. */
  readonly connection: Connection;
  /** The fingerprint of the last deployment that worked there. */
  readonly applied?: string;
  /** Unset while nothing was ever sent there. `files`: it has only files that the service sends it. */
  readonly has?: "service" | "files";
  /** Why the next apply has work to do there. */
  readonly trouble?: { readonly kind: "pending" | "failed" | "drifted"; readonly detail?: string };
  /** The entries that the last comparison showed as changed by hand there. An apply overwrites no others. */
  readonly shown?: readonly string[];
  /** The last comparison could not look at it. */
  readonly unchecked?: boolean;
}

/** What Pulumi keeps of a service: enough to reach its hosts. Revisions are on the hosts. */
export interface ServiceState {
  readonly format: number;
  readonly name: string;
  readonly serial: PlannedService["serial"];
  readonly autoRollback: boolean;
  readonly stableSeconds?: number;
  /** The fingerprint of what the last apply wanted on all hosts. */
  readonly wanted: string;
  /** The last revision, and the fingerprint of its rollout if that may be carried on. */
  readonly revision?: { readonly number: number; readonly rollout?: string };
  /** In the order of the rollout. Last come those that left the service and still have it. */
  readonly hosts: readonly HostState[];
  /** Sudo passwords by host, and private keys by `keyName`. */
  readonly secrets?: Readonly<Record<string, string>>;
}

/** No host has a space in its name. */
const keyName = (host: string): string => `${host} key`;

/** A state for these hosts, whose connections may hold passwords. */
export function stateOf(
  { name, serial, autoRollback, stableSeconds, wanted, revision }: Omit<ServiceState, "format" | "hosts">,
  hosts: readonly HostState[],
): ServiceState {
  const hidden = hosts.flatMap(({ name, connection: { becomePassword, privateKey } }) => [
    ...(becomePassword ? [[name, becomePassword.text] as const] : []),
    ...(privateKey ? [[keyName(name), privateKey.text] as const] : []),
  ]);
  const inClear = hosts.map((host) => ({
    ...host,
    connection: { ...host.connection, becomePassword: undefined, privateKey: undefined },
  }));
  const secrets = hidden.length > 0 ? Object.fromEntries(hidden) : undefined;
  const settings = { name, serial, autoRollback, stableSeconds };
  return JSON.parse(JSON.stringify({ format: FORMAT, ...settings, wanted, revision, hosts: inClear, secrets }));
}

/** The hosts of a state, with their passwords. Every reader of a state starts here. */
export function hostsOf(state: ServiceState | undefined): HostState[] {
  if (!state) return [];
  if (state.format !== FORMAT) {
    const message = `the state of service ${state.name} has format ${state.format}, from a newer specwave`;
    throw new SpecwaveError({ message, hint: "upgrade specwave" });
  }
  const secrets = new Map(Object.entries(state.secrets ?? {}).map(([name, text]) => [name, secretText(text)]));
  return state.hosts.map((host) => {
    const privateKey = secrets.get(keyName(host.name));
    return {
      ...host,
      connection: { ...host.connection, becomePassword: secrets.get(host.name), ...(privateKey && { privateKey }) },
    };
  });
}

/** Does the same work on each host of a state, all at once. */
export function mapHosts<T>(
  state: ServiceState,
  context: HandlerContext,
  work: (host: ServiceHost, known: HostState) => Promise<T>,
): Promise<T[]> {
  return Promise.all(hostsOf(state).map((known) => work(new ServiceHost(known, state.name, context), known)));
}

export const fingerprintOf = (deployment: Deployment, context: HandlerContext): string =>
  context.fingerprint(digestOf(deployment)).slice(0, 32);

/** Whether this stack made the stamp, under whatever name it had for the service. */
export function isOurStamp(stamp: string | undefined, { owner }: HandlerContext): boolean {
  return stamp?.startsWith(owner.slice(0, owner.lastIndexOf("/") + 1) || owner) ?? false;
}

/** What a comparison says of a host holds for one apply. */
export const withoutComparison = (host: HostState): HostState => ({ ...host, shown: undefined, unchecked: undefined });

/** A host's state after a rollout of `deployment`. With no outcome, the rollout did not get to it. */
export function hostAfter(
  { name, connection, deployment }: Pick<HostState, "name" | "connection"> & { readonly deployment: Deployment },
  before: HostState | undefined,
  outcome: HostOutcome | undefined,
  context: HandlerContext,
): HostState {
  const applied = fingerprintOf(deployment, context);
  const has = isMember(deployment) ? "service" : "files";
  if (outcome === "deployed") return { name, connection, applied, has };
  const kept = withoutComparison({ ...before, name, connection });
  if (outcome === undefined) {
    if (kept.trouble && kept.trouble.kind !== "pending") return kept;
    return { ...kept, trouble: kept.applied === applied ? undefined : { kind: "pending" } };
  }
  const detail = outcome === "restored" ? "its last good revision is back" : undefined;
  return { ...kept, has: kept.has === "service" ? kept.has : has, trouble: { kind: "failed", detail } };
}
