import { SpecwaveError } from "../../core/errors.ts";
import { rememberSecret } from "../../core/redact.ts";
import type { Policy } from "../../helm/commands.ts";
import {
  type ClusterIdentity,
  clusterIdentity,
  configuredIdentity,
  openConnection,
  type ReleaseAddress,
  type ReleaseConnection,
} from "../../helm/connection.ts";
import type { KubeSettings } from "../../model/kube.ts";
import type { PlannedRelease } from "../../model/release.ts";
import type { CrdDigests } from "./crds.ts";

export const FORMAT = 1;

/** All that `down`, `status` and `rollback` need, since they have no stack to read. */
export interface ReleaseState extends Policy {
  readonly format: number;
  readonly name: string;
  /** As it was resolved. */
  readonly namespace: string;
  /** Only when the identity names one. */
  readonly context?: string;
  readonly cluster: ClusterIdentity;
  /** Without its password. */
  readonly driverURL: string;
  /** A `driverURL` with its password, and the names of objects that were made from a secret. */
  readonly secrets?: { readonly driverURL?: string; readonly names?: readonly string[] };
  readonly revision: number;
  /** `name version`, with a range resolved. */
  readonly chart: string;
  /** A keyed digest of what `revision` was made from, when we know that. */
  readonly inputs?: string;
  /** The keys of the labels that we put on the storage object. */
  readonly labels: readonly string[];
  /** The CRDs of `crds/`, as the chart has them. */
  readonly crds: CrdDigests;
  /** The same as the cluster had them when they last were the chart's. One that differs now is someone else's. */
  readonly liveCrds?: CrdDigests;
  readonly namespaceMetadata: Pick<PlannedRelease["namespace"], "labels" | "annotations">;
  readonly deleteNamespace: boolean;
  /** Some revision had secret values, so what is deployed must be masked with care. */
  readonly hadSecrets: boolean;
  /**
   * How far the stored snapshot's masks can be trusted. An earlier specwave, which left this unset, missed some Secrets
   * that a chart looked up. `no lookups` says that such a snapshot's chart could not have looked any up.
   */
  readonly masking?: "complete" | "no lookups";
  /** The pending work, in words. Each item is a reason for another apply. */
  readonly owed: readonly string[];
}

export function addressOf({ name, namespaceName, context, driverURL }: PlannedRelease): ReleaseAddress {
  return { name, namespace: namespaceName, context, driverURL: driverURL.text };
}

/** The first thing to do with a stored state. */
export function acceptState({ format, name, secrets }: ReleaseState): void {
  for (const each of secrets?.names ?? []) rememberSecret(each);
  if (format <= FORMAT) return;
  throw new SpecwaveError({
    message: `the state of ${name} was written by a newer specwave`,
    hint: "upgrade specwave",
  });
}

function refuseMove({ name }: ReleaseState, from: string, to: string): never {
  throw new SpecwaveError({
    message: `${name} was deployed to ${from}, but the kubeconfig now points to ${to}`,
    hint: "switch back, or pass --kube-context; if it has really moved, `specwave forget` the release first",
  });
}

/**
 * Refuses a kubeconfig that plainly leads elsewhere, without connecting. A new address with the same certificate
 * authority may be a tunnel to the same cluster, so that is for `checkCluster` to judge.
 */
export function checkConfiguredPlace(state: ReleaseState, connection: ReleaseConnection): void {
  const now = configuredIdentity(connection);
  const isSame = now.server === state.cluster.server || (now.authority && now.authority === state.cluster.authority);
  if (!isSame) refuseMove(state, `the cluster at ${state.cluster.server}`, now.server);
  if (connection.namespace !== state.namespace)
    refuseMove(state, `the namespace ${state.namespace}`, connection.namespace);
}

export async function checkCluster(state: ReleaseState, connection: ReleaseConnection): Promise<void> {
  checkConfiguredPlace(state, connection);
  const [then, now] = [state.cluster, await clusterIdentity(connection)];
  if (then.uid && now.uid ? then.uid === now.uid : then.server === now.server) return;
  refuseMove(state, `the cluster at ${then.server}`, `another cluster, at ${now.server}`);
}

function recordedAddress({ name, namespace, context, driverURL, secrets }: ReleaseState): ReleaseAddress {
  return { name, namespace, context, driverURL: secrets?.driverURL ?? driverURL };
}

/** The release that the state describes, once it is certain that we are talking to its cluster. */
export async function reachRecorded(state: ReleaseState, settings: KubeSettings): Promise<ReleaseConnection> {
  acceptState(state);
  const connection = openConnection(recordedAddress(state), settings);
  await checkCluster(state, connection);
  return connection;
}
