import { sh } from "../../hosts/script.ts";
import { linesOf } from "../module/shell.ts";
import type { Collector, Facts } from "./collector.ts";

type Address = { readonly address: string } & Facts;

const dotted = (bits: number): string => [24, 16, 8, 0].map((shift) => (bits >>> shift) & 255).join(".");

function addressesOf(text: string, device: string, family: "inet" | "inet6"): Address[] {
  const rows = [
    ...text.matchAll(
      /^\d+: (\S+)\s+(inet6?) ([^\s/]+)(?: peer [^\s/]+)?\/(\d+)(?: metric \d+)?(?: brd (\S+))? scope (\S+)/gm,
    ),
  ];
  return rows
    .filter(([, name, kind]) => name === device && kind === family)
    .map(([, , , address = "", prefix, broadcast = "", scope]) => {
      if (family === "inet6") return { address, prefix, scope };
      const mask = Number(prefix) === 0 ? 0 : -1 << (32 - Number(prefix));
      const bits = address.split(".").reduce((sum, part) => (sum << 8) | Number(part), 0);
      return { address, prefix, broadcast, netmask: dotted(mask), network: dotted(bits & mask) };
    });
}

/** The routes are only looked up: nothing is sent to these addresses, which are kept for documentation. */
export const network: Collector = {
  questions: () => ({
    links: sh`ip -o link`,
    addresses: sh`ip -o address`,
    route4: sh`ip -4 route get 198.51.100.1`,
    route6: sh`ip -6 route get 2001:db8::1`,
  }),
  facts(answer) {
    const devices = linesOf(answer("links")).map((line) => {
      const [, device = "", flags = "", mtu, type, macaddress] =
        /^\d+: ([^:@]+)\S* <(.*?)> mtu (\d+).*link\/(\S+) ?(\S*)/.exec(line) ?? [];
      const [ipv4, ...secondaries] = addressesOf(answer("addresses"), device, "inet");
      const ipv6 = addressesOf(answer("addresses"), device, "inet6");
      return {
        ...{ device, mtu: Number(mtu), type, active: /\bUP\b/.test(flags), promisc: flags.includes("PROMISC") },
        macaddress: type === "ether" ? macaddress : undefined,
        ipv4,
        ipv4_secondaries: secondaries.length > 0 ? secondaries : undefined,
        ipv6: ipv6.length > 0 ? ipv6 : undefined,
      };
    });
    const all = devices.flatMap(({ ipv4, ipv4_secondaries = [], ipv6 = [] }) => [
      ...(ipv4 ? [ipv4] : []),
      ...ipv4_secondaries,
      ...ipv6,
    ]);
    function routed(text: string): Facts {
      const [name, address, gateway] = ["dev", "src", "via"].map(
        (word) => new RegExp(`\\b${word} (\\S+)`).exec(text)?.[1],
      );
      const device = devices.find((each) => each.device === name);
      if (!device || !address) return {};
      return {
        ...all.find((each) => each.address === address),
        interface: name,
        alias: name,
        gateway,
        mtu: device.mtu,
        type: device.type,
        macaddress: device.macaddress,
      };
    }
    const outer = all
      .map(({ address }) => address)
      .filter((address) => !address.startsWith("127.") && address !== "::1");
    return {
      ...Object.fromEntries(devices.map((each) => [each.device.replace(/[-:]/g, "_"), each])),
      interfaces: devices.map(({ device }) => device),
      all_ipv4_addresses: outer.filter((address) => !address.includes(":")),
      all_ipv6_addresses: outer.filter((address) => address.includes(":")),
      default_ipv4: routed(answer("route4")),
      default_ipv6: routed(answer("route6")),
    };
  },
};
