// HTTP from here, through a connection that the host's sshd makes.
import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../../core/errors.ts";
import { sh } from "../../hosts/script.ts";
import { lack } from "./define.ts";
import { type Hop, headersOf, noAnswer, type Response } from "./http-message.ts";

const SYSTEM_AUTHORITIES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

export async function fromHere({ host, request, url, headers, file }: Hop): Promise<Response> {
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
