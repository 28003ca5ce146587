import { randomInt } from "node:crypto";
import { after, before } from "node:test";
import { startCluster } from "../../scripts/rig/cluster.ts";
import { joinCluster } from "../../scripts/rig/shared-cluster.ts";

/**
 * Gives the enclosing suite a cluster, whose fields are there once its tests run. Other files use it at the same time,
 * so take a `newNamespace()`, and give a CRD or any other object outside a namespace a name that no other test has.
 * A suite that breaks the cluster, or decides what becomes of every pod, asks for its `own`.
 */
export function useCluster({ own = false } = {}) {
  const cluster = {};
  before(async () => void Object.assign(cluster, await (own ? startCluster() : joinCluster())));
  after(() => cluster.stop?.());
  return cluster;
}

/** A name that no other test has, in this file or another. */
export const newNamespace = () => `test-${randomInt(1e9, 1e10)}`;
