import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";

/**
 * Another address for a throwaway cluster. `onWrite(forward)` is asked about each request that changes something:
 * it gives true to let it through. Otherwise the client gets no answer, though `forward()` may still deliver it.
 */
export async function startApiProxy(cluster, onWrite) {
  const cert = readFileSync(cluster.caFile);
  const key = readFileSync(join(dirname(cluster.caFile), "key.pem"));
  let isFrozen = false;
  const proxy = createServer({ cert, key }, async (incoming, response) => {
    if (isFrozen) return;
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    const send = () =>
      new Promise((resolve) => {
        const upstream = request(cluster.server + url, { method, headers, ca: cert }, resolve);
        upstream.on("error", () => resolve(undefined)).end(body);
      });
    const isWrite = method !== "GET" && !url.includes("dryRun");
    const passes = body && (!isWrite || (await onWrite(async () => (await send())?.resume())));
    const answer = passes && (await send());
    if (!answer) return response.destroy();
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.on("error", () => {}).pipe(response);
    if (response.destroyed) answer.destroy();
    response.on("close", () => answer.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    server: `https://127.0.0.1:${proxy.address().port}`,
    /** From now on it takes requests, and answers none. */
    freeze() {
      isFrozen = true;
    },
    stop() {
      proxy.close();
      proxy.closeAllConnections();
    },
  };
}
