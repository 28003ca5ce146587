// A small load balancer on loopback. It never retries, so a host that restarts while it is enabled fails a request.
// Usage: node balancer.mjs PORT ADMIN_PORT NAME=ADDRESS:PORT...
// On the admin port, POST /disable/NAME answers once that host's requests have ended, and POST /enable/NAME at once.
import { once } from "node:events";
import { createServer, request } from "node:http";

const [port, adminPort, ...named] = process.argv.slice(2);
const backends = named.map((each) => {
  const [name, address] = each.split("=");
  return { name, address, isEnabled: true, busy: new Set() };
});
let turn = 0;

const front = createServer((incoming, response) => {
  const enabled = backends.filter(({ isEnabled }) => isEnabled);
  if (enabled.length === 0) return response.writeHead(503).end("no host is enabled\n");
  const { address, busy } = enabled[turn++ % enabled.length];
  const ended = once(response, "close").then(() => busy.delete(ended));
  busy.add(ended);
  const options = { method: incoming.method, agent: false };
  const outgoing = request(`http://${address}${incoming.url}`, options, (answer) =>
    answer.on("error", () => response.destroy()).pipe(response.writeHead(answer.statusCode)),
  );
  outgoing.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end("no answer\n")));
  incoming.pipe(outgoing);
});

const admin = createServer(async (incoming, response) => {
  const [, action, name] = /^\/(enable|disable)\/(.+)$/.exec(incoming.url) ?? [];
  const backend = backends.find((each) => each.name === name);
  if (!backend || incoming.method !== "POST") return response.writeHead(404).end();
  backend.isEnabled = action === "enable";
  await Promise.all(backend.busy);
  response.end();
});

await once(front.listen(Number(port), "127.0.0.1"), "listening");
await once(admin.listen(Number(adminPort), "127.0.0.1"), "listening");
console.log(`serving on ${front.address().port}, admin on ${admin.address().port}`);
