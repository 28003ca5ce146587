// HTTP from where the host stands: with its curl, or else from here, through a connection that its sshd makes.
import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../core/errors.ts";
import { sh } from "../../hosts/script.ts";
import { fail, lack } from "./define.ts";
import type { ModuleHost } from "./host.ts";
import * as p from "./parameters.ts";
import { orFail } from "./shell.ts";

/** What `get_url` and `uri` both take. */
export const HTTP_PARAMETERS = {
  url: p.text,
  url_username: p.maybeText,
  url_password: p.maybeText,
  force_basic_auth: p.off,
  headers: p.fallback(p.mapping, {}),
  unredirected_headers: p.noItems,
  http_agent: p.fallback(p.text, "ansible-httpget"),
  validate_certs: p.on,
  client_cert: p.maybePath,
  client_key: p.maybePath,
  use_proxy: p.on,
  force: p.off,
};

export interface Request {
  readonly url: string;
  readonly method?: string;
  readonly body?: Buffer;
  readonly headers?: Readonly<Record<string, unknown>>;
  readonly unredirected_headers?: readonly string[];
  readonly http_agent?: string;
  readonly url_username?: string;
  readonly url_password?: string;
  readonly force_basic_auth?: boolean;
  readonly validate_certs?: boolean;
  readonly ca_path?: string;
  readonly client_cert?: string;
  readonly client_key?: string;
  readonly use_proxy?: boolean;
  readonly unix_socket?: string;
  /** Seconds of silence. */
  readonly timeout?: number;
  readonly follows?: boolean;
}

export interface Response {
  /** -1 if there was no answer. */
  readonly status: number;
  readonly reason: string;
  /** By their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly url: string;
}

type Headers = Record<string, string>;
const MOST_REDIRECTS = 10;
const SYSTEM_AUTHORITIES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

const noAnswer = (reason: string, url: URL): Response => ({ status: -1, reason, headers: {}, url: url.href });

function headersOf(pairs: readonly (readonly [string, string])[]): Headers {
  const headers: Headers = {};
  for (const [written, value] of pairs) {
    const name = written.toLowerCase();
    headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}, ${value}` : value;
  }
  return headers;
}

/** All goes in on standard input, as the URL and the headers may be secret. */
async function withCurl(
  host: ModuleHost,
  request: Request,
  url: URL,
  headers: Headers,
  file: string,
): Promise<Response> {
  const { method = "GET", body, timeout = 10 } = request;
  if (body) await host.script(sh`rm -f -- ${`${file}.sent`}`).then(() => host.upload(`${file}.sent`, body));
  const settings: [string, string | number | false | undefined][] = [
    ["url", url.href],
    ["request", method !== "HEAD" && method],
    ["output", file],
    ["data-binary", body && `@${file}.sent`],
    ["connect-timeout", timeout],
    ["speed-time", timeout],
    ["cacert", request.ca_path],
    ["cert", request.client_cert],
    ["key", request.client_key],
    ["unix-socket", request.unix_socket],
    ["noproxy", request.use_proxy === false && "*"],
    ...Object.entries(headers).map(([name, value]): [string, string] => ["header", `${name}: ${value}`]),
  ];
  const config = settings
    .filter(([, value]) => value)
    .map(([name, value]) => `${name} = "${String(value).replace(/["\\]/g, "\\$&")}"\n`);
  const flags = [...(method === "HEAD" ? ["-I"] : []), ...(request.validate_certs === false ? ["-k"] : [])];
  const { rc, stdout, stderr } = await host.run(
    ["curl", "-q", "-sSg", "--netrc-optional", ...flags, "-D", "-", "-K", "-"],
    { stdin: config.join("") },
  );
  if (rc !== 0) return noAnswer(stderr.trim(), url);
  const [first = "", ...lines] =
    stdout
      .trim()
      .split(/\r?\n\r?\n/)
      .at(-1)
      ?.split(/\r?\n/) ?? [];
  const [, status = "200", reason = ""] = /^HTTP\S+ (\d+) ?(.*)/.exec(first) ?? [];
  const pairs = lines.map(
    (line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1).trim()] as const,
  );
  return { status: Number(status), reason, headers: headersOf(pairs), url: url.href };
}

async function fromHere(
  host: ModuleHost,
  request: Request,
  url: URL,
  headers: Headers,
  file: string,
): Promise<Response> {
  const { method = "GET", body, timeout = 10 } = request;
  const isSecure = url.protocol === "https:";
  const proxy = `$${isSecure ? "https" : "http"}_proxy`;
  const hasProxy = request.use_proxy !== false && ![proxy, ""].includes(await host.expand(proxy));
  if (hasProxy || request.unix_socket || !/^https?:$/.test(url.protocol))
    lack("a way to make this request without curl on the host");
  const address = url.hostname.replace(/^\[|\]$/g, "");
  const read = async (path: string | undefined): Promise<Buffer | undefined> =>
    path && isSecure ? host.readBytes(path) : undefined;
  const ca =
    (await read(request.ca_path)) ?? (await read(SYSTEM_AUTHORITIES[0])) ?? (await read(SYSTEM_AUTHORITIES[1]));
  const [cert, key] = [await read(request.client_cert), await read(request.client_key ?? request.client_cert)];
  const send = async (): Promise<Response> => {
    const plain = await host.link.dial(address, Number(url.port || (isSecure ? 443 : 80)), timeout);
    const silence = setTimeout(() => plain.destroy(new Error("timed out")), timeout * 1000);
    try {
      const trust = { ca, cert, key, rejectUnauthorized: request.validate_certs !== false };
      const socket = isSecure
        ? connectTls({ socket: plain, host: address, servername: isIP(address) ? undefined : address, ...trust })
        : plain;
      const outgoing = httpRequest({
        createConnection: () => socket,
        method,
        path: url.pathname + url.search,
        headers: { host: url.host, ...headers },
      });
      const [reply] = (await once(outgoing.end(body), "response")) as [IncomingMessage];
      outgoing.on("error", () => {});
      await host.script(sh`: >${file}`);
      for await (const chunk of reply) {
        await host.upload(file, chunk);
        silence.refresh();
      }
      const pairs = Object.entries(reply.headers).map(([name, value]) => [name, [value].flat().join(", ")] as const);
      return {
        status: reply.statusCode ?? -1,
        reason: reply.statusMessage ?? "",
        headers: headersOf(pairs),
        url: url.href,
      };
    } finally {
      clearTimeout(silence);
      plain.destroy();
    }
  };
  return send().catch((error) => noAnswer(messageOf(error), url));
}

/** Makes a request, and puts the answer's body in `file`, which must lie in a temporary folder. */
export async function fetchTo(host: ModuleHost, first: Request, file: string): Promise<Response> {
  if (!URL.canParse(first.url)) fail("url is no URL");
  let url = new URL(first.url);
  if (url.protocol === "file:") {
    orFail(await host.script(sh`cat -- ${fileURLToPath(url)} >${file}`), `cannot read ${first.url}`);
    return { status: 200, reason: "OK", headers: {}, url: first.url };
  }
  const user = first.url_username ?? decodeURIComponent(url.username);
  const login =
    user &&
    `Basic ${Buffer.from(`${user}:${first.url_password ?? decodeURIComponent(url.password)}`).toString("base64")}`;
  [url.username, url.password] = ["", ""];
  const given = Object.entries(first.headers ?? {}).map(([name, value]) => [name, String(value)] as const);
  const headers: Headers = { "user-agent": first.http_agent ?? "ansible-httpget", ...headersOf(given) };
  if (Object.entries(headers).some((pair) => /[\r\n]/.test(pair.join()))) fail("a header cannot hold a line break");
  if (login && first.force_basic_auth) headers.authorization = login;
  const [origin, send] = [url.origin, (await host.which("curl")) ? withCurl : fromHere];
  let request = first;
  for (let hop = 0; ; hop++) {
    const response = await send(host, request, url, headers, file);
    const {
      status,
      headers: { location },
    } = response;
    if (status === 401 && login && !headers.authorization && url.origin === origin) headers.authorization = login;
    else if (
      location &&
      [301, 302, 303, 307, 308].includes(status) &&
      request.follows !== false &&
      hop < MOST_REDIRECTS
    ) {
      url = new URL(location, url);
      if (!/^https?:$/.test(url.protocol)) fail("the server redirects to what is not HTTP");
      // A password is for the server that it was given for.
      for (const name of [
        ...(first.unredirected_headers ?? []),
        ...(url.origin === origin ? [] : ["authorization", "cookie"]),
      ])
        delete headers[name.toLowerCase()];
      if (status < 307 && request.method !== "HEAD") request = { ...request, method: "GET", body: undefined };
    } else return response;
  }
}

/** As `fetchTo`, where any status but 200 fails the task. */
export async function download(host: ModuleHost, request: Request, file: string): Promise<Response> {
  const response = await fetchTo(host, request, file);
  const { status, reason, url } = response;
  return status === 200
    ? response
    : fail(`Request failed: ${status < 0 ? "" : `${status} `}${reason}`, { url, status_code: status });
}

export const fetchBytes = (host: ModuleHost, request: Request): Promise<Buffer> =>
  host.inTemporaryFolder(async (folder) => {
    await download(host, request, `${folder}/body`);
    return (await host.readBytes(`${folder}/body`)) ?? Buffer.alloc(0);
  });

/** The header that has a server answer 304 if its file is no newer than this one. */
export const unlessSame = ({ mtime }: { readonly mtime: number }): Headers => ({
  "If-Modified-Since": new Date(mtime * 1000).toUTCString(),
});

/** The name for a download that goes into a folder. */
export function nameFor({ headers, url }: Response): string {
  const named = /filename="?([^";]+)/.exec(headers["content-disposition"] ?? "")?.[1] ?? new URL(url).pathname;
  return named.slice(named.lastIndexOf("/") + 1).replace(/^\.{0,2}$/, "index.html");
}
