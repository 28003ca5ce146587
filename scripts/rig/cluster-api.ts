import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** The administrator's client of a throwaway cluster. Tests look through it, not through the code that they test. */
export class AdminApi {
  private readonly agent: Agent;

  constructor(
    private readonly server: string,
    private readonly token: string,
    ca: Buffer,
  ) {
    this.agent = new Agent({ ca, keepAlive: true });
  }

  /** The answer's JSON, or `undefined` for a 404. A PATCH is a merge patch. */
  async call<Answer = unknown>(method: string, path: string, body?: unknown): Promise<Answer | undefined> {
    const response = await this.open(method, path, body);
    const answer = await text(response);
    if (response.statusCode === 404) return undefined;
    if ((response.statusCode ?? 500) >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${answer}`);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : (answer as Answer);
  }

  /** The objects at `path` now, then each as it changes, for a few seconds. `path` has a query. */
  async *watch<Item>(path: string): AsyncGenerator<{ type: string; object: Item }> {
    const response = await this.open("GET", `${path}&watch=true&timeoutSeconds=5`);
    const lines = createInterface({ input: response });
    response.on("close", () => lines.close());
    for await (const line of lines) yield JSON.parse(line);
  }

  close(): void {
    this.agent.destroy();
  }

  private open(method: string, path: string, body?: unknown): Promise<IncomingMessage> {
    const content = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      // Node leaves this out of a DELETE, whose body would then spoil the connection's next request.
      "content-length": Buffer.byteLength(content),
      authorization: `Bearer ${this.token}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "user-agent": "rig",
    };
    return new Promise((resolve, reject) => {
      request(this.server + path, { method, headers, agent: this.agent }, resolve)
        .on("error", reject)
        .end(content);
    });
  }
}
