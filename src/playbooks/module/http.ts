import { fileURLToPath } from "node:url";
import { sh } from "../../hosts/script.ts";
import { fail } from "./define.ts";
import type { ModuleHost } from "./host.ts";
import { withCurl } from "./http-curl.ts";
import { fromHere } from "./http-forwarded.ts";
import { type Headers, headersOf, type Request, type Response } from "./http-message.ts";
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
  use_netrc: p.on,
  decompress: p.on,
  use_gssapi: p.onlyOff,
  force: p.off,
};

const MOST_REDIRECTS = 10;

/** A server that stores a file compressed, as a bucket may, sends it so without being asked. */
async function decompress(host: ModuleHost, file: string): Promise<void> {
  const plain = `${file}.plain`;
  const script = sh`if [ -s ${file} ]; then gzip -dc <${file} >${plain}; mv -f -- ${plain} ${file}; fi`;
  orFail(await host.script(script), "cannot decompress the answer");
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
    const response = await send({ host, request, url, headers, file });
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
    } else {
      if (first.decompress !== false && response.headers["content-encoding"] === "gzip" && request.method !== "HEAD")
        await decompress(host, file);
      return response;
    }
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
