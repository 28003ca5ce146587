import { posix } from "node:path";
import { array } from "zod/mini";
import type { Data } from "../../core/data.ts";
import { parseJson } from "../../core/yaml/load.ts";
import { dumpJson } from "../../jinja/filters/json.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { onlyOneOf, textOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { describeFile } from "../module/file-stat.ts";
import { fetchTo, HTTP_PARAMETERS, nameFor, unlessSame } from "../module/http.ts";
import { multipart } from "../module/multipart.ts";
import * as p from "../module/parameters.ts";

const CONTENT_TYPES = {
  json: "application/json",
  "form-urlencoded": "application/x-www-form-urlencoded",
  "form-multipart": undefined,
  raw: undefined,
};

function encodeBody(body: Data, format: keyof typeof CONTENT_TYPES): string {
  if (typeof body === "string") return body;
  if (format === "json") return dumpJson(fromData(body));
  if (format === "raw")
    return typeof body === "object" ? fail("body must be text, unless body_format says how to write it") : textOf(body);
  const pairs = body instanceof Map ? [...body] : (body as Data[][]);
  return new URLSearchParams(
    pairs.flatMap(([name = "", value = ""]) =>
      [value].flat().map((each): [string, string] => [textOf(name), textOf(each)]),
    ),
  ).toString();
}

function tryJson(text: string): Data | undefined {
  try {
    return parseJson(text, { markers: false });
  } catch {
    return undefined;
  }
}

export default defineModule({
  args: p.object({
    ...HTTP_PARAMETERS,
    method: p.fallback(p.text, "GET"),
    body: p.optional(p.data),
    body_format: p.fallback(p.choice(["raw", "json", "form-urlencoded", "form-multipart"]), "raw"),
    src: p.maybeText,
    remote_src: p.off,
    dest: p.maybePath,
    status_code: p.fallback(array(p.whole), [200]),
    return_content: p.off,
    follow_redirects: p.fallback(p.choice(["all", "yes", "none", "no", "safe", "urllib2"]), "safe"),
    timeout: p.fallback(p.whole, 30),
    creates: p.maybePath,
    removes: p.maybePath,
    ca_path: p.maybePath,
    unix_socket: p.maybePath,
    ...p.FILE_PARAMETERS,
  }),
  aliases: { user: "url_username", password: "url_password" },
  secrets: ["url_password"],
  predicts: false,
  async run({ args, host, task }) {
    const { creates, removes, src, follow_redirects: policy } = args;
    onlyOneOf(args, "body", "src");
    if (creates && (await host.stat(creates))) return { stdout: `skipped, since '${creates}' exists` };
    if (removes && !(await host.stat(removes))) return { stdout: `skipped, since '${removes}' does not exist` };
    const method = args.method.toUpperCase();
    if (!/^[A-Z]+$/.test(method)) fail("method must be a single word");
    const file =
      src === undefined
        ? undefined
        : args.remote_src
          ? ((await host.readBytes(src)) ?? fail(`${src} does not exist`))
          : task.readFile(task.findFile("files", src));
    const form = args.body_format === "form-multipart" ? multipart(args.body, task) : undefined;
    const body = form?.body ?? (args.body === undefined ? file : Buffer.from(encodeBody(args.body, args.body_format)));
    const hasType = Object.keys(args.headers).some((name) => name.toLowerCase() === "content-type");
    const type = CONTENT_TYPES[args.body_format] ?? (body && CONTENT_TYPES["form-urlencoded"]);
    const old = args.dest === undefined || args.force ? undefined : await host.stat(args.dest, { follow: true });
    const headers = {
      ...(old?.type === "file" && unlessSame(old)),
      ...(type && !hasType && { "Content-Type": type }),
      ...(args.force && { "Cache-Control": "no-cache" }),
      ...Object.fromEntries(Object.entries(args.headers).filter(([name]) => !(form && /^content-type$/i.test(name)))),
      ...(form && { "Content-Type": form.type }),
    };
    const follows = policy === "safe" ? method === "GET" || method === "HEAD" : !policy.startsWith("no");
    const started = Date.now();
    return host.inTemporaryFolder(async (folder) => {
      const response = await fetchTo(host, { ...args, method, body, headers, follows }, `${folder}/body`);
      const { status, reason, url } = response;
      const bytes = (method !== "HEAD" && (await host.readBytes(`${folder}/body`))) || Buffer.alloc(0);
      const { location, "content-type": contentType = "" } = response.headers;
      const text = bytes.toString(/charset="?(iso-8859-1|latin-?1)\b/i.test(contentType) ? "latin1" : "utf8");
      const cookies = [...(response.headers["set-cookie"] ?? "").matchAll(/(?:^|, )([^=;,\s]+)=([^;,]*)/g)];
      const result = {
        ...Object.fromEntries(
          Object.entries(response.headers)
            .map(([name, value]) => [name.replaceAll("-", "_"), value])
            .filter(([name]) => !/^(ansible_|(changed|failed|skipped|unreachable|rc)$)/.test(name ?? "")),
        ),
        ...{
          status,
          url,
          redirected:
            URL.canParse(args.url) &&
            new URL(args.url).pathname + new URL(args.url).host !== new URL(url).pathname + new URL(url).host,
        },
        elapsed: Math.floor((Date.now() - started) / 1000),
        cookies: Object.fromEntries(cookies.map(([, name, value]) => [name, value])),
        cookies_string: cookies.map(([, name, value]) => `${name}=${value}`).join("; "),
        location: location && URL.canParse(location, url) ? new URL(location, url).href : location,
        content: args.return_content ? text : undefined,
        json: /[/+](json|javascript)\b/.test(contentType) ? tryJson(text) : undefined,
      };
      const msg =
        status < 0
          ? `Request failed: ${reason}`
          : status < 300
            ? `OK (${response.headers["content-length"] ?? "unknown"} bytes)`
            : `HTTP Error ${status}: ${reason}`;
      if (!args.status_code.includes(status))
        fail(`Status code was ${status} and not [${args.status_code.join(", ")}]: ${msg}`, result);
      if (args.dest === undefined || status === 304) return { ...result, msg };
      const path =
        (await host.stat(args.dest, { follow: true }))?.type === "directory"
          ? posix.join(args.dest, nameFor(response))
          : args.dest;
      return { ...result, msg, path, ...describeFile((await host.overwrite(path, bytes, args)).stat), changed: true };
    });
  },
});
