// Helm puts back every field that a chart sets. To spare one, such as an autoscaler's replicas, its writes pass through
// us and lose that field on the way. Helm's record of the revision stays what the chart rendered.
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Json } from "../core/secret.ts";
import { type FieldPath, fieldAt, replaceField } from "../kube/fields.ts";
import type { KubeObject } from "../kube/manifest.ts";
import { pathOf } from "../kube/objects.ts";
import type { ReleaseConnection } from "./connection.ts";
import { type Answerer, withLoopback } from "./loopback.ts";

/** The fields of a live object that a revision must leave as they are. */
export interface SparedFields {
  readonly live: KubeObject;
  readonly fields: readonly FieldPath[];
}

/** An apply leaves alone what it does not name. Any other patch may replace a whole list, so it gets the live values. */
export function sparing(patch: Json, { live, fields }: SparedFields, isApply: boolean): Json {
  return fields.reduce((body, path) => replaceField(body, path, isApply ? undefined : fieldAt(live, path)), patch);
}

/** Gives `work` the environment for a Helm command that changes the release. */
export async function withSparedFields<Result>(
  connection: ReleaseConnection,
  spared: readonly SparedFields[],
  work: (env: Record<string, string | undefined>) => Promise<Result>,
): Promise<Result> {
  if (spared.length === 0) return work(connection.helmEnv());
  const byPath = new Map<string | undefined, SparedFields>();
  for (const each of spared) byPath.set(decodeURIComponent((await pathOf(connection, each.live)) ?? ""), each);
  const answer: Answerer = async (url, request, response) => {
    const { method = "GET", headers } = request;
    const { accept = "application/json", "content-type": type = "application/json" } = headers;
    const target = method === "PATCH" && byPath.get(decodeURIComponent(url.pathname));
    let payload: Buffer = await buffer(request);
    if (target && !type.includes("json-patch")) {
      const patch = sparing(JSON.parse(payload.toString()), target, type.includes("apply-patch"));
      payload = Buffer.from(JSON.stringify(patch));
    }
    // The server names a field's manager after the user agent, when a request names none.
    const passed = { accept, "content-type": type, "user-agent": headers["user-agent"] ?? "helm" };
    const reply = await connection.client.stream(url.pathname + url.search, { method, headers: passed, payload });
    response.writeHead(reply.statusCode ?? 500, reply.headers).flushHeaders();
    await pipeline(reply, response);
  };
  return withLoopback(answer, (KUBECONFIG) =>
    work({ ...connection.helmEnv(), KUBECONFIG, HELM_KUBECONTEXT: undefined, HELM_KUBETOKEN: undefined }),
  );
}
