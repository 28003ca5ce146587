// IANA's special-purpose address ranges.
import { type Network, parseNetwork } from "./network.ts";

/** Whether a network lies within one of these. They are parsed on first use. */
function within(...lists: string[]): (network: Network) => boolean {
  let ranges: Network[] | undefined;
  return (network) => {
    ranges ??= lists.flatMap((list) => list.split(" ")).map(parseNetwork);
    return ranges.some((range) => range.contains(network));
  };
}

export const isLoopback = within("127.0.0.0/8 ::1/128");
export const isLinkLocal = within("169.254.0.0/16 fe80::/10");
export const isMulticast = within("224.0.0.0/4 ff00::/8");
export const isSixToFour = within("2002::/16");
export const isTeredo = within("2001::/32");
export const isIpv4Mapped = within("::ffff:0:0/96");
/** The space that carriers share: neither private nor global. */
const isShared = within("100.64.0.0/10");

export const isReserved = within(
  "240.0.0.0/4 ::/8 100::/8 200::/7 400::/6 800::/5 1000::/4 4000::/3 6000::/3 8000::/3 a000::/3 c000::/3",
  "e000::/4 f000::/5 f800::/6 fe00::/9",
);

const isSpecial = within(
  "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16",
  "198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4",
  "::/128 ::1/128 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10",
);
const isSpecialButGlobal = within(
  "192.0.0.9/32 192.0.0.10/32 2001:1::1/128 2001:1::2/128 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28",
);

export const isPrivate = (network: Network): boolean => isSpecial(network) && !isSpecialButGlobal(network);
export const isGlobal = (network: Network): boolean => !isPrivate(network) && !isShared(network);
