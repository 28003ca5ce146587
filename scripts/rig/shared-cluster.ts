// The test runner starts one cluster, and tells the test files of it through a variable.
import { readFileSync } from "node:fs";
import { type Cluster, startCluster } from "./cluster.ts";
import { AdminApi } from "./cluster-api.ts";

const VARIABLE = "SPECWAVE_TEST_CLUSTER";

/** The variable that lets another process join `cluster`. The token stays in the kubeconfig. */
export function shareCluster({ kubeconfig, server, caFile }: Cluster): Record<string, string> {
  return { [VARIABLE]: JSON.stringify({ kubeconfig, server, caFile }) };
}

/** The runner's cluster, where `stop` only lets go of it. Without a runner, it starts a cluster. */
export async function joinCluster(): Promise<Cluster> {
  const shared = process.env[VARIABLE];
  if (!shared) return startCluster();
  const { kubeconfig, server, caFile } = JSON.parse(shared);
  const { token } = JSON.parse(readFileSync(kubeconfig, "utf8")).users[0].user;
  const api = new AdminApi(server, token, readFileSync(caFile));
  return {
    kubeconfig,
    server,
    token,
    caFile,
    api,
    setPodOutcome: () => Promise.reject(new Error("other tests use this cluster; take useCluster({ own: true })")),
    stop: async () => api.close(),
  };
}
