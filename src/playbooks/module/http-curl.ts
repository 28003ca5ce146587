import { sh } from "../../hosts/script.ts";
import { type Hop, headersOf, noAnswer, type Response } from "./http-message.ts";

/** All goes in on standard input, as the URL and the headers may be secret. */
export async function withCurl({ host, request, url, headers, file }: Hop): Promise<Response> {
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
    [
      "curl",
      "-q",
      "-sSg",
      ...(request.use_netrc === false ? [] : ["--netrc-optional"]),
      ...flags,
      "-D",
      "-",
      "-K",
      "-",
    ],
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
