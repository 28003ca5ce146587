// A Helm command that changes a release reaches its cluster through us, so that each of its writes can be held back.

import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../core/errors.ts";
import type { Json } from "../core/secret.ts";
import { helmConnection } from "../kube/credentials.ts";
import { type KubeObject, valueAt } from "../kube/manifest.ts";
import type { ReleaseConnection } from "./connection.ts";
import { type Answerer, withLoopback } from "./loopback.ts";

export interface Reply {
  readonly status: number;
  readonly headers?: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** A request of Helm's that changes one object. */
export interface Write {
  /** `apply` and `create` carry the whole object, and `patch` a part of it. */
  readonly action: "apply" | "create" | "patch" | "delete";
  /** The object's own path, without escapes. */
  readonly path: string;
  readonly body: Json;
  /** Passes it on, as it is or with another body. */
  send(body?: Json): Promise<Reply>;
}

export interface Gate {
  /** Gives what Helm is told. */
  write(write: Write): Promise<Reply>;
  /** Gives a function that changes the objects of a list or a watch before Helm sees them, if any may need that. */
  editorFor(collection: string): ((live: KubeObject) => KubeObject) | undefined;
}

export const replyWith = (status: number, body: Json): Reply => ({
  status,
  headers: { "content-type": "application/json" },
  body: Buffer.from(JSON.stringify(body)),
});

export const refusal = (code: number, message: string): Reply =>
  replyWith(code, { apiVersion: "v1", kind: "Status", status: "Failure", code, message });

const OWN_RECORD = /\/(secret|configmap)s\/sh\.helm\.release\.v1\.[^/]*$/;

/** Helm's writes of its own records, and of who manages a field, are no writes of the release's objects. */
function tryReadWrite(method: string, type: string, url: URL, payload: Buffer): Omit<Write, "send"> | undefined {
  let path = decodeURIComponent(url.pathname);
  if (method === "DELETE") return OWN_RECORD.test(path) ? undefined : { action: "delete", path, body: null };
  if (!/^(POST|PATCH)$/.test(method) || /protobuf|json-patch/.test(type)) return undefined;
  const body: Json = JSON.parse(payload.toString());
  if (method === "POST") path += `/${valueAt(body, "metadata", "name") ?? valueAt(body, "metadata", "generateName")}`;
  if (OWN_RECORD.test(path)) return undefined;
  return { action: method === "POST" ? "create" : type.includes("apply-patch") ? "apply" : "patch", path, body };
}

/** A list is one line of JSON, and a watch one line for each event. */
function editing(edit: (live: KubeObject) => KubeObject) {
  return async function* (chunks: AsyncIterable<string>): AsyncGenerator<string> {
    const editLine = (line: string): string => {
      const { items, object, ...rest } = JSON.parse(line);
      return `${JSON.stringify({ ...rest, items: items?.map(edit), object: object && edit(object) })}\n`;
    };
    let unfinished = "";
    for await (const chunk of chunks) {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      yield* lines.map(editLine);
    }
    if (unfinished) yield editLine(unfinished);
  };
}

/** Gives `work` the environment for a Helm command whose writes go through `gate`, if there is one. */
export function withGate<Result>(
  connection: ReleaseConnection,
  gate: Gate | undefined,
  work: (env: Record<string, string | undefined>) => Promise<Result>,
): Promise<Result> {
  const { client, context, driver } = connection;
  const rates = Object.entries({ HELM_QPS: context.limits?.qps, HELM_BURST_LIMIT: context.limits?.burst });
  const common = { ...Object.fromEntries(rates.filter(([, value]) => Number(value) > 0)), ...driver.env };
  if (!gate) return work({ ...common, ...helmConnection(context) });
  const answer: Answerer = async (url, request, response) => {
    const { method = "GET" } = request;
    const { accept = "application/json", "content-type": type = "application/json" } = request.headers;
    // The server names a field's manager after the user agent, when a request names none.
    const headers = { accept, "content-type": type, "user-agent": request.headers["user-agent"] ?? "helm" };
    const [target, payload] = [url.pathname + url.search, await buffer(request)];
    const send = async (body?: Json): Promise<Reply> => {
      const bytes = body === undefined ? payload : Buffer.from(JSON.stringify(body));
      const reply = await client.stream(target, { method, headers, payload: bytes });
      return { status: reply.statusCode ?? 500, headers: reply.headers, body: await buffer(reply) };
    };
    const respond = ({ status, headers: all, body }: Reply): void => void response.writeHead(status, all).end(body);
    try {
      const write = tryReadWrite(method, type, url, payload);
      if (write) return respond(await gate.write({ ...write, send }));
      const reply = await client.stream(target, { method, headers, payload });
      const isJson = reply.statusCode === 200 && reply.headers["content-type"]?.startsWith("application/json");
      const edit = isJson && method === "GET" && gate.editorFor(decodeURIComponent(url.pathname));
      const { "content-length": _, ...unsized } = reply.headers;
      response.writeHead(reply.statusCode ?? 500, edit ? unsized : reply.headers).flushHeaders();
      await (edit ? pipeline(reply.setEncoding("utf8"), editing(edit), response) : pipeline(reply, response));
    } catch (error) {
      if (response.headersSent) throw error;
      respond(refusal(502, messageOf(error)));
    }
  };
  return withLoopback(answer, (KUBECONFIG) => work({ ...common, KUBECONFIG }));
}
