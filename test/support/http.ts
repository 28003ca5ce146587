import { once } from "node:events";
import { createServer } from "node:http";

/** Starts a server for one test, and gives its address and the requests that it got. */
export async function serve(t, answer, server = createServer()) {
  const requests = [];
  server.on("request", (request, response) => answer(response, request, requests.push(request)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, requests };
}
