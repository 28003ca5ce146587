// The API server asks a pod's node for its log. This is that node: a pod's log is what its annotations say.
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { AdminApi } from "./cluster-api.ts";
import type { Guarded } from "./cluster-processes.ts";

export const NODE = "rig";
/** What each container prints, or with `.NAME` added, one container. Text that is added later reaches a follower. */
export const LOG = "specwave.test/log";
/** What a container printed before it was restarted. By default it is the same. */
export const PREVIOUS_LOG = "specwave.test/previous-log";

interface Pod {
  readonly metadata: { readonly annotations?: Readonly<Record<string, string>> };
  readonly status: { readonly phase: string };
}

async function answer(api: AdminApi, { pathname, searchParams: query }: URL, response: ServerResponse): Promise<void> {
  const [, , namespace, name, container] = pathname.split("/");
  let sent: number | undefined;
  for (; !response.destroyed; await sleep(200)) {
    const pod = await api.call<Pod>("GET", `/api/v1/namespaces/${namespace}/pods/${name}`);
    const texts = pod?.metadata.annotations ?? {};
    const text = (query.has("previous") && texts[PREVIOUS_LOG]) || (texts[`${LOG}.${container}`] ?? texts[LOG] ?? "");
    const lines = text.split("\n").filter(Boolean);
    sent ??= Math.max(0, lines.length - Number(query.get("tailLines") ?? lines.length));
    const time = query.has("timestamps") ? `${new Date().toISOString()} ` : "";
    for (const line of lines.slice(sent)) response.write(`${time}${line}\n`);
    if (!response.headersSent) response.flushHeaders();
    sent = lines.length;
    if (!query.has("follow") || pod?.status.phase !== "Running") break;
  }
  response.end();
}

export async function serveLogs(api: AdminApi, tls: { cert: Buffer; key: Buffer }): Promise<Guarded> {
  const server = createServer(tls, (request, response) => {
    answer(api, new URL(request.url ?? "", "https://node"), response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  await api.call("POST", "/api/v1/nodes", {
    metadata: { name: NODE },
    // This keeps a DaemonSet's pods off the node.
    spec: { taints: [{ key: "specwave.test/logs-only", effect: "NoSchedule" }] },
    status: {
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      daemonEndpoints: { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } },
    },
  });
  return { stop: async () => server.close().closeAllConnections() };
}
