import { readFileSync } from "node:fs";
import { STATUS_CODES } from "node:http";
import { Agent, type Dispatcher, fetch, ProxyAgent } from "undici";
import { trustedAuthorities } from "../../core/authorities.ts";
import { codeOf, messageOf } from "../../core/errors.ts";
import { causeOf } from "../../core/files.ts";
import type { Environment } from "../environment.ts";
import { checkLimit, LimitError } from "../limits.ts";
import type { Content } from "./content.ts";
import { TransientError, timedOut, timeoutMsOf, withRetries } from "./network.ts";

export interface Request {
  readonly url: string;
  readonly method?: "GET" | "POST";
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** `fetch` keeps only the standard credentials from another host, so a request with others must not follow. */
  readonly redirect?: "follow" | "manual";
  readonly tls?: Tls;
  /** Says what a busy server's reply means. */
  readonly describe?: (reply: Reply) => string;
}

/** The paths of PEM files. */
export interface Tls {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly serverName?: string;
  readonly skipVerify?: boolean;
}

export interface Reply {
  readonly status: number;
  readonly header: (name: string) => string | undefined;
  readonly body: Buffer;
}

export const describeStatus = ({ status }: Pick<Reply, "status">): string =>
  `the server answered ${status} ${STATUS_CODES[status] ?? ""}`.trim();

/** One exchange, with a time-out. Only a GET is tried again: a POST may have had its effect. */
export function send(request: Request, env: Environment): Promise<Reply> {
  return withRetries(() => attempt(request, env), request.method === "POST" ? 1 : undefined);
}

async function attempt(
  { url, tls = {}, describe = describeStatus, ...init }: Request,
  env: Environment,
): Promise<Reply> {
  const timeoutMs = timeoutMsOf(env);
  const dispatcher = agentFor(url, tls, env);
  const signal = AbortSignal.timeout(timeoutMs);
  let reply: Reply;
  try {
    const response = await fetch(url, { ...init, dispatcher, signal });
    const header = (name: string): string | undefined => response.headers.get(name) ?? undefined;
    reply = { status: response.status, header, body: await readBody(response.body ?? []) };
  } catch (error) {
    throw signal.aborted ? timedOut(timeoutMs) : explain(error);
  } finally {
    await dispatcher.destroy();
  }
  if ([408, 429, 500, 502, 503, 504].includes(reply.status)) throw new TransientError(describe(reply));
  return reply;
}

async function readBody(stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkLimit("bytes", size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** `fetch` says only that it failed, or quotes the URL. The reason is in the cause. */
function explain(error: unknown): Error {
  if (error instanceof LimitError) return error;
  const cause = error instanceof Error ? error.cause : undefined;
  const code = codeOf(cause) ?? "";
  if (cause === undefined || code === "ERR_INVALID_URL") return new Error("the URL or a credential is malformed");
  if (/CERT|SIGNATURE|ISSUER/.test(code))
    return new Error(`${messageOf(cause)} (SSL_CERT_FILE can name a CA to trust)`);
  return new TransientError(messageOf(cause).trim() || code);
}

function readPem(path: string | undefined): Buffer | undefined {
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw new Error(`cannot read ${path}: ${causeOf(error)}`);
  }
}

function agentFor(url: string, tls: Tls, env: Environment): Dispatcher {
  const connect = {
    ca:
      readPem(tls.caFile) ??
      (url.startsWith("https:") || env.SSL_CERT_FILE || env.SSL_CERT_DIR ? trustedAuthorities(env) : undefined),
    allowPartialTrustChain: true,
    cert: readPem(tls.certFile),
    key: readPem(tls.keyFile),
    servername: tls.serverName,
    rejectUnauthorized: !tls.skipVerify,
  };
  if (!URL.canParse(url)) throw new Error("the URL is malformed");
  const uri = proxyFor(new URL(url), env);
  return uri ? new ProxyAgent({ uri, requestTls: connect }) : new Agent({ connect });
}

/** As in Go: `HTTPS_PROXY` or `HTTP_PROXY`, unless the host is this machine or in `NO_PROXY`. */
function proxyFor({ protocol, hostname, host }: URL, env: Environment): string | undefined {
  const setting = (name: string): string | undefined => env[name.toUpperCase()] || env[name];
  const exempt = (setting("no_proxy") ?? "").split(",").map((entry) => entry.trim().replace(/^\*?\./, ""));
  const direct = exempt.some((entry) => entry === "*" || entry === host || `.${hostname}`.endsWith(`.${entry}`));
  if (direct || /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname)) return undefined;
  const proxy = setting(protocol === "https:" ? "https_proxy" : "http_proxy");
  return proxy && !proxy.includes("://") ? `http://${proxy}` : proxy;
}

/** A reply's body, with the type that the server gives it if that says more than a file's extension would. */
export function contentOf({ body, header }: Reply): Content {
  const type = header("content-type")?.split(";")[0]?.trim().toLowerCase();
  return { bytes: body, mediaType: type === "text/plain" || type?.endsWith("/octet-stream") ? undefined : type };
}
