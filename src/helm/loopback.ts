// Lets Helm reach this process, and its cluster through it.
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

/** Gives `work` an address beneath which requests go to `answer`. It may be put in a private file only. */
export async function withServer<Result>(
  answer: Answerer,
  work: (address: string) => Promise<Result>,
): Promise<Result> {
  // Other users of this machine can reach the port, but cannot read the file that holds this prefix.
  const prefix = `/${randomBytes(16).toString("hex")}`;
  // Go does not repeat a write that meets a connection which was closed for being idle.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const { url = "" } = request;
    if (!url.startsWith(`${prefix}/`)) return void response.writeHead(403).end();
    answer(new URL(`http://relay${url.slice(prefix.length)}`), request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`);
  } finally {
    server.close().closeAllConnections();
  }
}

/** Gives `work` the path of a kubeconfig whose requests go to `answer`. */
export function withLoopback<Result>(answer: Answerer, work: (kubeconfig: string) => Promise<Result>): Promise<Result> {
  return withServer(answer, (address) => {
    const kubeconfig = writeScratch(".json", kubeconfigFor(address));
    return work(kubeconfig).finally(() => rmSync(kubeconfig, { force: true }));
  });
}
