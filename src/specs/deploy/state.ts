import { SpecwaveError } from "../../core/errors.ts";
import { secretText } from "../../core/secret.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { Connection, Delegates, PlannedService } from "../../model/service.ts";
import { isMember } from "../../model/service.ts";
import { type Deployment, digestOf } from "./deployment.ts";
import type { HostOutcome } from "./rollout.ts";
import { type ServiceFacts, ServiceHost } from "./service-host.ts";

const FORMAT = 1;

export interface HostState {
  readonly name: string;
  /** Without its password and its private key, which are in the service's `secrets`. */
  readonly connection: Connection;
  /** The fingerprint of the last deployment that worked there. */
  readonly applied?: string;
  /** Unset while nothing was ever sent there. `files`: it has only files that the service sends it. */
  readonly has?: "service" | "files";
  /** The instances that it may have. */
  readonly instances?: readonly string[];
  /** Why the next apply has work to do there. */
  readonly trouble?: { readonly kind: "pending" | "failed" | "drifted"; readonly detail?: string };
  /** The entries that the last comparison showed as changed by hand there. An apply overwrites no others. */
  readonly shown?: readonly string[];
  /** The last comparison could not look at it. */
  readonly unchecked?: boolean;
}

export type RolloutSettings = Pick<
  PlannedService,
  "serial" | "autoRollback" | "stableSeconds" | "pauseSeconds" | "delegates"
>;

/** What Pulumi keeps of a service: enough to reach its hosts. Revisions are on the hosts. */
export interface ServiceState extends RolloutSettings {
  readonly format: number;
  readonly name: string;
  /** Set while some hosts may have their record under this name. */
  readonly renamedFrom?: string;
  /** The fingerprint of what the last apply wanted on all hosts. */
  readonly wanted: string;
  /** The last revision, and the fingerprint of its rollout if that may be carried on. */
  readonly revision?: { readonly number: number; readonly rollout?: string };
  /** In the order of the rollout. Last come those that left the service and still have it. */
  readonly hosts: readonly HostState[];
  /** A fingerprint of each file and variable that its roles may read. */
  readonly roleInputs?: Readonly<Record<string, string>>;
  /** Sudo passwords by host, and private keys by `keyName`. */
  readonly secrets?: Readonly<Record<string, string>>;
}

type Reached = Pick<HostState, "name" | "connection">;

/** No host has a space in its name. */
const keyName = (host: string): string => `${host} key`;

const secretsOf = ({ name, connection: { becomePassword, privateKey } }: Reached): (readonly [string, string])[] => [
  ...(becomePassword ? [[name, becomePassword.text] as const] : []),
  ...(privateKey ? [[keyName(name), privateKey.text] as const] : []),
];

/** The host with the password and the key that `secrets` has for it, and no others. */
function withSecrets<Host extends Reached>(host: Host, { secrets = {} }: Pick<ServiceState, "secrets">): Host {
  const [becomePassword, privateKey] = [host.name, keyName(host.name)].map((name) =>
    Object.hasOwn(secrets, name) ? secretText(secrets[name] ?? "") : undefined,
  );
  return { ...host, connection: { ...host.connection, becomePassword, privateKey } };
}

function mapDelegates(delegates: Delegates | undefined, change: (host: Reached) => Reached): Delegates | undefined {
  return (
    delegates && Object.fromEntries(Object.entries(delegates).map(([pattern, hosts]) => [pattern, hosts.map(change)]))
  );
}

/** What work on a host needs to know of a deployed service. */
export function factsOf(state: ServiceState): ServiceFacts {
  const delegates = mapDelegates(state.delegates, (host) => withSecrets(host, state));
  return { name: state.name, renamedFrom: state.renamedFrom, delegates };
}

/** The same for a planned one. It keeps the delegates that it had, as an earlier revision may name them. */
export function plannedFacts({ id, renamedFrom, delegates }: PlannedService, state?: ServiceState): ServiceFacts {
  const known = state && factsOf(state).delegates;
  return { name: id, renamedFrom, delegates: (known ?? delegates) && { ...known, ...delegates } };
}

/** A state for these hosts, whose connections may hold passwords. */
export function stateOf(service: Omit<ServiceState, "hosts" | "format">, hosts: readonly HostState[]): ServiceState {
  const { name, renamedFrom, serial, autoRollback, stableSeconds, pauseSeconds, wanted, revision, roleInputs } =
    service;
  const delegates = service.secrets
    ? mapDelegates(service.delegates, (host) => withSecrets(host, service))
    : service.delegates;
  const hidden = [...Object.values(delegates ?? {}).flat(), ...hosts].flatMap(secretsOf);
  const inClear = <Host extends Reached>(host: Host): Host => withSecrets(host, {});
  const secrets = hidden.length > 0 ? Object.fromEntries(hidden) : undefined;
  const settings = { name, renamedFrom, serial, autoRollback, stableSeconds, pauseSeconds };
  const reached = { delegates: mapDelegates(delegates, inClear), hosts: hosts.map(inClear) };
  return JSON.parse(JSON.stringify({ format: FORMAT, ...settings, wanted, revision, roleInputs, ...reached, secrets }));
}

/** The hosts of a state, with their passwords. Every reader of a state starts here. */
export function hostsOf(state: ServiceState | undefined): HostState[] {
  if (!state) return [];
  if (state.format !== FORMAT) {
    const message = `the state of service ${state.name} has format ${state.format}, from a newer specwave`;
    throw new SpecwaveError({ message, hint: "upgrade specwave" });
  }
  return state.hosts.map((host) => withSecrets(host, state));
}

/** Does the same work on each host of a state, all at once. */
export function mapHosts<T>(
  state: ServiceState,
  context: HandlerContext,
  work: (host: ServiceHost, known: HostState) => Promise<T>,
): Promise<T[]> {
  const facts = factsOf(state);
  return Promise.all(hostsOf(state).map((known) => work(new ServiceHost(known, facts, context), known)));
}

export const fingerprintOf = (deployment: Deployment, context: HandlerContext): string =>
  context.fingerprint(digestOf(deployment)).slice(0, 32);

/** Whether this stack made the stamp, under whatever name it had for the service. */
export function isOurStamp(stamp: string | undefined, { owner }: Pick<HandlerContext, "owner">): boolean {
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
  isDrained = false,
): HostState {
  const applied = fingerprintOf(deployment, context);
  const has = isMember(deployment) ? "service" : "files";
  const instances = deployment.instances?.map((instance) => instance.name);
  if (outcome === "deployed") return { name, connection, applied, has, instances };
  const kept = withoutComparison({ ...before, name, connection });
  if (outcome === undefined) {
    if (kept.trouble && kept.trouble.kind !== "pending") return kept;
    return { ...kept, trouble: kept.applied === applied ? undefined : { kind: "pending" } };
  }
  const details = [outcome === "restored" && "its last good revision is back", isDrained && "it is still drained"];
  const trouble = { kind: "failed", detail: details.filter(Boolean).join(", and ") || undefined } as const;
  const mayHave =
    outcome === "failed" && instances ? [...new Set([...(kept.instances ?? []), ...instances])] : kept.instances;
  return { ...kept, has: kept.has === "service" ? kept.has : has, instances: mayHave, trouble };
}
