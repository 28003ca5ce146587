// Lets Helm reach its cluster through this process.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { writeScratch } from "../core/scratch.ts";

/** `url` holds the path and the query that are meant for the API server. */
export type Answerer = (url: URL, request: IncomingMessage, response: ServerResponse) => Promise<void>;

function kubeconfigFor(server: string): string {
  const contexts = [{ name: "relay", context: { cluster: "relay" } }];
  return JSON.stringify({ clusters: [{ name: "relay", cluster: { server } }], contexts, "current-context": "relay" });
}

/** Gives `work` the path of a kubeconfig whose requests go to `answer`. */
export async function withLoopback<Result>(
  answer: Answerer,
  work: (kubeconfig: string) => Promise<Result>,
): Promise<Result> {
  // Other users of this machine can reach the port, but cannot read the file that holds this prefix.
  const prefix = `/${randomBytes(16).toString("hex")}`;
  const server = createServer((request, response) => {
    const { url = "" } = request;
    if (!url.startsWith(`${prefix}/`)) return void response.writeHead(403).end();
    answer(new URL(`http://relay${url.slice(prefix.length)}`), request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const kubeconfig = writeScratch(".json", kubeconfigFor(`http://127.0.0.1:${port}${prefix}`));
  try {
    return await work(kubeconfig);
  } finally {
    server.close().closeAllConnections();
    rmSync(kubeconfig, { force: true });
  }
}
