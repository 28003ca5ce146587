import { type Agent, request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { trustedAuthorities } from "../core/authorities.ts";
import { codeOf, messageOf, SpecwaveError } from "../core/errors.ts";
import { tryParseDuration } from "../core/fields.ts";
import { onRunEnd, runCache } from "../core/scratch.ts";
import { VERSION } from "../core/version.ts";
import { createAgent } from "./agent.ts";
import type { KubeContext } from "./config.ts";
import { authorityOf, type Credentials, credentialsOf } from "./credentials.ts";

/** The cluster, or the database that holds its releases, does not answer. */
export class Unreachable extends SpecwaveError {}

/** The API server refused a request. */
class ApiError extends SpecwaveError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super({ message, hint: status === 401 ? "check the kubeconfig's credentials, or log in again" : undefined });
  }
}

export const statusOf = (error: unknown): number | undefined => (error instanceof ApiError ? error.status : undefined);

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ApiError && statuses.includes(error.status);

const CONTENT_TYPES = {
  json: "application/json",
  merge: "application/merge-patch+json",
  apply: "application/apply-patch+yaml",
} as const;

export interface KubeRequest {
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  readonly type?: keyof typeof CONTENT_TYPES;
  /** Some form of JSON, such as a list of metadata only. */
  readonly accept?: string;
}

/** A request as its bytes and headers, to which only the credentials are added. */
interface RawRequest {
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly payload: Buffer;
}

interface Limits {
  /** How long the server may be silent, in milliseconds. */
  readonly timeout?: number;
  readonly signal?: AbortSignal;
}

interface Reply {
  readonly status: number;
  readonly answer: string;
  readonly retryAfter?: string;
}

const TRIES = 4;
/** As kubectl, we try more often when the server says when to come back. */
const INVITED_TRIES = 11;
const LONGEST_PAUSE_MS = 30_000;
/** The server is there, but cannot serve this request now. */
const BUSY = [429, 502, 503, 504];

function requestTimeoutMs(given = "0"): number {
  const seconds = given === "0" ? 0 : tryParseDuration(given);
  if (seconds === undefined)
    throw new SpecwaveError(`--kube-request-timeout takes a duration such as 30s, not "${given}"`);
  return Math.ceil((seconds || 30) * 1000);
}

/** How long to wait before the next try. `undefined` when there is to be none. */
function pauseMs({ status, retryAfter = "" }: Reply, attempt: number): number | undefined {
  if ((status === 429 || status >= 500) && /^\d+$/.test(retryAfter)) {
    return attempt < INVITED_TRIES ? Math.min(Number(retryAfter) * 1000, LONGEST_PAUSE_MS) : undefined;
  }
  return BUSY.includes(status) && attempt < TRIES ? 100 * attempt ** 2 : undefined;
}

function messageIn(answer: string, status: number): string {
  try {
    return String(JSON.parse(answer).message);
  } catch {
    return `${status} ${answer.slice(0, 200).trim()}`;
  }
}

let clientCount = 0;

/** A small client of the Kubernetes API. The official one takes longer to load than a release takes to install. */
export class KubeClient {
  /** Tells clients apart in the key of a cache, since two accounts may see one cluster differently. */
  readonly id = ++clientCount;
  readonly server: string;
  readonly timeoutMs: number;
  private readonly authority: Buffer | string[] | undefined;
  private agent?: Promise<Agent>;
  private streamAgent?: Promise<Agent>;
  private credentials?: Promise<Credentials>;

  constructor(private readonly context: KubeContext) {
    this.timeoutMs = requestTimeoutMs(context.limits?.timeout);
    const { server } = context.cluster;
    this.server = (server.includes("://") ? server : `https://${server}`).replace(/\/+$/, "");
    if (!URL.canParse(this.server)) throw new SpecwaveError(`"${server}" is not the address of an API server`);
    this.authority =
      authorityOf(context) ?? (this.server.startsWith("https:") ? trustedAuthorities(process.env) : undefined);
  }

  async call<Answer>(path: string, request: KubeRequest = {}): Promise<Answer> {
    const { exec, tokenFile } = this.context.user;
    let mayRenew = Boolean(exec || tokenFile);
    for (let attempt = 1; ; attempt++) {
      const credentials = await this.currentCredentials();
      const reply = await this.send(path, request, credentials).catch((error: unknown): Reply => {
        // A connection that was kept open may have been closed by the other side.
        if (codeOf(error) === "ECONNRESET" && attempt < TRIES) return { status: 503, answer: "" };
        throw error instanceof SpecwaveError ? error : this.unreachable(messageOf(error) || String(codeOf(error)));
      });
      const { status, answer } = reply;
      if (status < 300) return JSON.parse(answer);
      if (status === 401 && mayRenew) {
        mayRenew = false;
        await this.currentCredentials(credentials);
        continue;
      }
      if (status === 401) throw new ApiError(status, `the cluster at ${this.server} does not accept our credentials`);
      const pause = pauseMs(reply, attempt);
      if (pause === undefined) {
        const message = messageIn(answer, status);
        throw BUSY.includes(status) ? this.unreachable(message) : new ApiError(status, message);
      }
      await sleep(pause);
    }
  }

  /** As `call`, but `undefined` when there is no such thing. */
  tryCall<Answer>(path: string, request: KubeRequest = {}): Promise<Answer | undefined> {
    return this.call<Answer>(path, request).catch((error) =>
      hasStatus(error, 404) ? undefined : Promise.reject(error),
    );
  }

  /** Passes on another program's request. It may be a watch, so it has no timeout and waits for no free connection. */
  async stream(pathAndQuery: string, request: RawRequest, limits: Limits = {}): Promise<IncomingMessage> {
    const url = new URL(this.server + pathAndQuery);
    this.streamAgent ??= createAgent(url, this.context.cluster["proxy-url"], Number.POSITIVE_INFINITY);
    const transport = { ...limits, agent: await this.streamAgent };
    const send = (credentials: Credentials): Promise<IncomingMessage> =>
      this.open(url, request, credentials, transport)
        // A connection that was kept open may have been closed by the other side.
        .catch((error) =>
          codeOf(error) === "ECONNRESET" ? this.open(url, request, credentials, transport) : Promise.reject(error),
        )
        .catch((error) => Promise.reject(this.unreachable(messageOf(error) || String(codeOf(error)))));
    const credentials = await this.currentCredentials();
    const response = await send(credentials);
    const { exec, tokenFile } = this.context.user;
    if (response.statusCode !== 401 || !(exec || tokenFile)) return response;
    response.resume();
    return send(await this.currentCredentials(credentials));
  }

  /** A GET whose answer is read as it comes. One that `isEndless` may be silent for any length of time. */
  async read(
    path: string,
    query: Readonly<Record<string, string>>,
    { signal, isEndless }: { readonly signal?: AbortSignal; readonly isEndless?: boolean },
  ): Promise<IncomingMessage> {
    const request = { method: "GET", headers: { "user-agent": `specwave/${VERSION}` }, payload: Buffer.alloc(0) };
    const limits = { signal, timeout: isEndless ? undefined : this.timeoutMs };
    const response = await this.stream(`${path}?${new URLSearchParams(query)}`, request, limits);
    const { statusCode: status = 500 } = response;
    if (status < 300) return response;
    throw new ApiError(status, messageIn(await text(response), status));
  }

  async close(): Promise<void> {
    for (const agent of [this.agent, this.streamAgent]) (await agent)?.destroy();
  }

  private unreachable(cause: string): Unreachable {
    return new Unreachable(`cannot reach the cluster at ${this.server}: ${cause}`);
  }

  /** Requests that fail together renew the credentials once. */
  private async currentCredentials(refused?: Credentials): Promise<Credentials> {
    this.credentials ??= credentialsOf(this.context);
    const held = this.credentials;
    const current = await held;
    if ((current === refused || current.expires < Date.now()) && held === this.credentials)
      this.credentials = credentialsOf(this.context, current === refused);
    return this.credentials;
  }

  private async send(path: string, request: KubeRequest, credentials: Credentials): Promise<Reply> {
    const { method = "GET", query, body, type = "json", accept = CONTENT_TYPES.json } = request;
    const url = new URL(this.server + path);
    url.search = new URLSearchParams(query).toString();
    this.agent ??= createAgent(url, this.context.cluster["proxy-url"]);
    const payload = Buffer.from(body === undefined ? "" : JSON.stringify(body));
    const headers = { accept, "content-type": CONTENT_TYPES[type], "user-agent": `specwave/${VERSION}` };
    const transport = { agent: await this.agent, timeout: this.timeoutMs };
    const response = await this.open(url, { method, headers, payload }, credentials, transport);
    return {
      status: response.statusCode ?? 500,
      answer: await text(response),
      retryAfter: response.headers["retry-after"],
    };
  }

  private open(
    url: URL,
    request: RawRequest,
    { headers, cert, key }: Credentials,
    transport: Limits & { readonly agent: Agent },
  ): Promise<IncomingMessage> {
    const { method, payload } = request;
    const { cluster } = this.context;
    const expectedName = cluster["tls-server-name"] || url.hostname.replace(/^\[|\]$/g, "");
    const options = {
      method,
      ...transport,
      headers: {
        // As kubectl, we send no credential in clear.
        ...(url.protocol === "https:" && headers),
        ...request.headers,
        "content-length": payload.length,
      },
      cert,
      key,
      ca: this.authority,
      // Go trusts the authority that it is given, even an intermediate one.
      allowPartialTrustChain: true,
      servername: cluster["tls-server-name"],
      // Through a proxy, Node would check the certificate of a server with no name against "localhost".
      checkServerIdentity: (_: string, certificate: PeerCertificate) => checkServerIdentity(expectedName, certificate),
      rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
    };
    return new Promise((resolve, reject) => {
      const outgoing = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options, resolve);
      outgoing.on("timeout", () => outgoing.destroy(new Error(`no answer within ${this.timeoutMs / 1000}s`)));
      outgoing.on("error", reject).end(payload);
    });
  }
}

const clients = runCache<KubeClient>();

/** Releases of one cluster share a client, and so its connections and its login. */
export function clientFor(context: KubeContext): KubeClient {
  return clients([context.cluster, context.user, context.limits], () => {
    const client = new KubeClient(context);
    onRunEnd(() => client.close());
    return client;
  });
}
