// The TCP connections of a host, as Linux lists them.
import { isIP } from "node:net";
import { fail } from "./define.ts";
import type { ModuleHost } from "./host.ts";
import { linesOf } from "./shell.ts";

/** In the order of the kernel's numbers, which start at 1. */
export const TCP_STATES = [
  ...["ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"],
  ...["CLOSE", "CLOSE_WAIT", "LAST_ACK", "LISTEN", "CLOSING"],
] as const;

export interface TcpConnection {
  readonly address: string;
  readonly port: number;
  readonly peer: string;
  readonly state: string;
}

/** One spelling for each address, in which an IPv4 address is the IPv6 address that maps it. */
const canonical = (address: string): string =>
  new URL(`http://[${address.includes(":") ? address : `::ffff:${address}`}]`).hostname;

/** The kernel prints each four bytes as a number of its own. */
function addressIn(hex: string): string {
  const bytes = Buffer.from(hex, "hex").swap32();
  return canonical(bytes.length === 4 ? bytes.join(".") : bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:"));
}

export const ANY_ADDRESS = [canonical("0.0.0.0"), canonical("::")];

/** The addresses that the host finds for a name. */
export async function addressesOf(host: ModuleHost, name: string): Promise<string[]> {
  if (isIP(name)) return [canonical(name)];
  const rows = linesOf((await host.run(["getent", "--", "ahosts", name])).stdout);
  return rows.length > 0 ? rows.map((row) => canonical(row.split(/[\s%]/)[0] ?? "")) : fail(`cannot resolve ${name}`);
}

export async function tcpConnections(host: ModuleHost): Promise<TcpConnection[]> {
  const table =
    ((await host.read("/proc/net/tcp")) ?? fail("the host has no /proc/net/tcp")) +
    ((await host.read("/proc/net/tcp6")) ?? "");
  return [...table.matchAll(/^ *\d+: (\w+):(\w+) (\w+):\w+ (\w+)/gm)].map(
    ([, address = "", port = "", peer = "", state = ""]) => ({
      address: addressIn(address),
      port: Number.parseInt(port, 16),
      peer: addressIn(peer),
      state: TCP_STATES[Number.parseInt(state, 16) - 1] ?? "",
    }),
  );
}
