import { sha256 } from "../core/hash.ts";
import { runCache } from "../core/scratch.ts";
import { clientFor, hasStatus, Unreachable } from "../kube/client.ts";
import { type KubeContext, NotConfigured, resolveContext } from "../kube/config.ts";
import { authorityOf } from "../kube/credentials.ts";
import { namespacePath, type Scope } from "../kube/objects.ts";
import type { KubeSettings } from "../model/kube.ts";
import { type Driver, parseDriver } from "./storage/driver.ts";
import type { ReleaseStore } from "./storage/store.ts";

/** A release's identity as written, and its `driverURL`. */
export interface ReleaseAddress {
  readonly name: string;
  readonly namespace?: string;
  readonly context?: string;
  readonly driverURL: string;
}

/** One release in one cluster, and the means to reach it. */
export interface ReleaseConnection extends Scope {
  readonly context: KubeContext;
  readonly driver: Driver;
  readonly store: ReleaseStore;
}

/** Tells clusters apart. Only `uid` is sure to, but it takes a connection and the right to read it. */
export interface ClusterIdentity {
  readonly server: string;
  /** A digest of the certificate authority. */
  readonly authority?: string;
  readonly uid?: string;
}

const contexts = runCache<KubeContext>();
const uids = runCache<Promise<string | undefined>>();

/** It connects nowhere. */
export function openConnection(address: ReleaseAddress, settings: KubeSettings): ReleaseConnection {
  const { name, namespace, context: wanted, driverURL } = address;
  const context = contexts([settings, wanted], () => resolveContext(settings, wanted));
  const driver = parseDriver(driverURL);
  const scope = { client: clientFor(context), name, namespace: namespace ?? context.namespace };
  return { ...scope, context, driver, store: driver.open(scope) };
}

/** `undefined` when this machine does not know the release's cluster. */
export function tryOpenConnection(address: ReleaseAddress, settings: KubeSettings): ReleaseConnection | undefined {
  try {
    return openConnection(address, settings);
  } catch (error) {
    if (error instanceof NotConfigured) return undefined;
    throw error;
  }
}

/** What a preview or a status can do without, and say so. */
export const isOutOfReach = (error: unknown): error is Unreachable | NotConfigured =>
  error instanceof Unreachable || error instanceof NotConfigured;

export function configuredIdentity({ client, context }: ReleaseConnection): ClusterIdentity {
  const authority = authorityOf(context);
  return { server: client.server, authority: authority && sha256(authority.toString().trim()).slice(0, 16) };
}

async function readUid({ client }: ReleaseConnection): Promise<string | undefined> {
  try {
    return (await client.tryCall<{ metadata: { uid: string } }>(namespacePath("kube-system")))?.metadata.uid;
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    uids.forget(client.id);
    throw error;
  }
}

export async function clusterIdentity(connection: ReleaseConnection): Promise<ClusterIdentity> {
  return { ...configuredIdentity(connection), uid: await uids(connection.client.id, () => readUid(connection)) };
}
