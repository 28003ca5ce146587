import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { BlockList, isIP } from "node:net";

const variable = (name: string): string | undefined => process.env[name] || process.env[name.toLowerCase()];

function isInRange(host: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  if (!isIP(host) || isIP(network) !== isIP(host)) return false;
  const family = isIP(host) === 6 ? "ipv6" : "ipv4";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}

/** The proxy that Go, and so Helm, takes from the environment. */
function proxyFromEnvironment({ protocol, hostname, port }: URL): string | undefined {
  const host = hostname.replace(/^\[|\]$/g, "");
  if (host === "localhost" || host === "::1" || isInRange(host, "127.0.0.0/8")) return undefined;
  const isExempt = (variable("NO_PROXY") ?? "").split(",").some((entry) => {
    const rule = entry
      .trim()
      .toLowerCase()
      .replace(`:${port || 443}`, "");
    if (rule.includes("/")) return isInRange(host, rule);
    return rule === "*" || host === rule || (rule !== "" && host.endsWith(`.${rule.replace(/^\*?\./, "")}`));
  });
  return isExempt ? undefined : variable(protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
}

/** Keeps connections to an API server open, through a proxy if one applies. */
export async function createAgent(server: URL, proxyUrl: string | undefined, maxSockets = 16): Promise<HttpAgent> {
  const options = { keepAlive: true, maxSockets };
  const proxy = proxyUrl || proxyFromEnvironment(server);
  if (!proxy) return server.protocol === "https:" ? new HttpsAgent(options) : new HttpAgent(options);
  if (proxy.startsWith("socks5")) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    return new SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), options);
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  return new HttpsProxyAgent(proxy.includes("://") ? proxy : `http://${proxy}`, options);
}
