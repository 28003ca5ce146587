// The address tests of the ansible.utils collection.
import { type Builtin, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { wrongType } from "../../jinja/filters/arguments.ts";
import { str } from "../../jinja/values/print.ts";
import type { Value } from "../../jinja/values/value.ts";
import { inCollection } from "../filters/ip/index.ts";
import { hostmaskPrefix, Network, netmaskPrefix, tryParseAddress, tryParseNetwork } from "../filters/ip/network.ts";
import {
  isGlobal,
  isIpv4Mapped,
  isLoopback,
  isMulticast,
  isPrivate,
  isReserved,
  isSixToFour,
  isTeredo,
} from "../filters/ip/ranges.ts";

const MAC = /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}[\da-f]{2}|[\da-f]{4}\.[\da-f]{4}\.[\da-f]{4}|[\da-f]{12})$/i;

const withoutZone = (value: Value): string => str(value).replace(/(:.*)%[^%/]+/, "$1");

/** Unlike the filters, the tests refuse a network whose address has host bits set. */
function tryStrictNetwork(value: Value): Network | undefined {
  const net = tryParseNetwork(withoutZone(value));
  return net?.address === net?.first ? net : undefined;
}

function addressTest(holds: (address: Network) => boolean): Builtin {
  return builtin("", (_, input) => {
    const address = tryParseAddress(withoutZone(input));
    return address !== undefined && holds(address);
  });
}

/** An IPv4-mapped address is of the kind that the address inside it is. */
function kindTest(holds: (address: Network) => boolean): Builtin {
  return addressTest((address) =>
    holds(isIpv4Mapped(address) ? new Network(4, address.address & 0xffffffffn) : address),
  );
}

function isInside(inner: Value, outer: Value): boolean {
  const net = tryStrictNetwork(inner);
  return net !== undefined && (tryStrictNetwork(outer)?.contains(net) ?? false);
}

function countHolding(address: Value, networks: Value): number {
  if (!Array.isArray(networks)) return wrongType("networks", "a list", networks);
  return networks.filter((network) => isInside(address, network)).length;
}

export const ADDRESS_TESTS: BuiltinTable = inCollection("ansible.utils", {
  ip: builtin("", (_, input) => tryStrictNetwork(input) !== undefined),
  ipv4: builtin("", (_, input) => tryStrictNetwork(input)?.version === 4),
  ipv6: builtin("", (_, input) => tryStrictNetwork(input)?.version === 6),
  ip_address: addressTest(() => true),
  ipv4_address: addressTest(({ version }) => version === 4),
  ipv6_address: addressTest(({ version }) => version === 6),
  ipv4_netmask: addressTest((mask) => mask.version === 4 && mask.address > 0n && netmaskPrefix(mask) !== undefined),
  ipv4_hostmask: addressTest((mask) => mask.version === 4 && mask.address > 0n && hostmaskPrefix(mask) !== undefined),
  ipv6_ipv4_mapped: addressTest(isIpv4Mapped),
  ipv6_sixtofour: addressTest(isSixToFour),
  ipv6_teredo: addressTest(isTeredo),
  loopback: kindTest(isLoopback),
  multicast: kindTest(isMulticast),
  private: kindTest(isPrivate),
  public: kindTest(isGlobal),
  reserved: kindTest(isReserved),
  unspecified: kindTest(({ address }) => address === 0n),
  mac: builtin("", (_, input) => MAC.test(str(input))),
  in_network: builtin("network", (_, input, network) => isInside(input, network)),
  subnet_of: builtin("network_b", (_, input, network) => isInside(input, network)),
  supernet_of: builtin("network_b", (_, input, network) => isInside(network, input)),
  in_any_network: builtin("networks", (_, input, networks) => countHolding(input, networks) > 0),
  in_one_network: builtin("networks", (_, input, networks) => countHolding(input, networks) === 1),
});
