// A render reaches its cluster through us, so that we see each Secret that a chart looks up, however it does so.
import type { IncomingMessage } from "node:http";
import { messageOf } from "../core/errors.ts";
import type { JsonObject } from "../core/secret.ts";
import { hasStatus, type KubeClient } from "../kube/client.ts";
import { type KubeObject, listAt } from "../kube/manifest.ts";
import { withLoopback } from "./loopback.ts";

/** What a render asked about Secrets, and what it is told. */
export interface SecretWatch {
  /** `namespace/name` for each request. The name is empty for a list. */
  readonly asked: string[];
  /** What the render gets in place of a Secret. With `undefined` it finds none. */
  replace(secret: KubeObject): KubeObject | undefined;
}

interface Answer {
  readonly status: number;
  readonly body: JsonObject;
}

const SECRET_PATH = /^\/api\/v1\/(?:namespaces\/([^/]+)\/)?secrets(?:\/([^/]+))?/;
const CRD_PATH = /^\/apis\/apiextensions\.k8s\.io\/\w+\/customresourcedefinitions\/./;

function refusal(status: number, message: string): Answer {
  return { status, body: { apiVersion: "v1", kind: "Status", status: "Failure", code: status, message } };
}

function replaceSecrets(body: JsonObject, watch: SecretWatch): Answer {
  if (body.kind === "SecretList") {
    const items = listAt(body, "items").flatMap((item) => watch.replace(item as KubeObject) ?? []);
    return { status: 200, body: { ...body, items } };
  }
  const replaced = body.kind === "Secret" ? watch.replace(body as KubeObject) : body;
  return replaced ? { status: 200, body: replaced } : refusal(404, "not found");
}

async function forward(client: KubeClient, url: URL, request: IncomingMessage, watch: SecretWatch): Promise<Answer> {
  const query = Object.fromEntries(url.searchParams);
  const accepted = (request.headers.accept ?? "").split(",").filter((type) => type.startsWith("application/json"));
  // Helm finds its own records by their labels, which `lookup` cannot do.
  const isForHelm = "labelSelector" in query;
  const [isSecret, namespace = "", name = ""] = SECRET_PATH.exec(url.pathname) ?? [];
  if (isSecret && !isForHelm) watch.asked.push(`${namespace}/${name}`);
  try {
    const body = await client.call<JsonObject>(url.pathname, { query, accept: accepted.join(",") || undefined });
    return isForHelm ? { status: 200, body } : replaceSecrets(body, watch);
  } catch (error) {
    // Helm asks whether each of `crds/` exists, which an install by us never needs to know.
    if (hasStatus(error, 403) && CRD_PATH.test(url.pathname)) return refusal(404, "not found");
    return refusal([400, 403, 404, 405].find((status) => hasStatus(error, status)) ?? 500, messageOf(error));
  }
}

function contentType({ kind, apiVersion }: JsonObject): string {
  const [group, version] = String(apiVersion).split("/");
  return kind === "APIGroupDiscoveryList" ? `application/json;g=${group};v=${version};as=${kind}` : "application/json";
}

/** Gives `work` the path of a kubeconfig with which it can read the cluster, and change nothing. */
export function withRelay<Result>(
  client: KubeClient,
  watch: SecretWatch,
  work: (kubeconfig: string) => Promise<Result>,
): Promise<Result> {
  return withLoopback(async (url, request, response) => {
    const { status, body } =
      request.method === "GET" ? await forward(client, url, request, watch) : refusal(403, "a preview only reads");
    response.writeHead(status, { "content-type": contentType(body) }).end(JSON.stringify(body));
  }, work);
}
