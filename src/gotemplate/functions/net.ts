import type { Environment } from "../environment.ts";
import { decode } from "../go/bytes.ts";
import { ADDRESS, Address, Prefix } from "../go/netip.ts";
import { ANY, fn, optionsThenInput } from "../go/signature.ts";
import { GoRecord, type Members, typed, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { TEXT, toCount, toInteger, toText } from "./convert.ts";

/** The fewest prefixes that cover a range. */
function cover(from: Address, to: Address): Value {
  const prefixes: Prefix[] = [];
  for (let start = from.value; start <= to.value; ) {
    let prefix = new Prefix(from.at(start), 0);
    while (prefix.first !== start || start + prefix.size - 1n > to.value)
      prefix = new Prefix(prefix.address, prefix.bits + 1);
    prefixes.push(prefix);
    start += prefix.size;
  }
  return typed("netip.Prefix", prefixes);
}

function parseRange(text: string): Value {
  const [from, to, ...more] = text.split("-").map(Address.parse);
  if (!from || !to || more.length > 0 || from.width !== to.width || from.value > to.value) {
    throw new Error(`"${decode(text)}" is not a range such as 10.0.0.1-10.0.0.9`);
  }
  const members = {
    From: () => from,
    To: () => to,
    IsValid: () => true,
    Prefixes: () => cover(from, to),
    Contains: fn([ADDRESS], (address) => from.compare(address) <= 0 && address.compare(to) <= 0),
    String: () => `${from}-${to}`,
  };
  return new GoRecord("netipx.IPRange", members, `${from}-${to}`);
}

function host(number: bigint, { address, first, size }: Prefix): Address {
  if (number >= size || number < -size) throw new Error(`the prefix has no host number ${number}`);
  return address.at(first + (number < 0n ? size + number : number));
}

/** Consecutive subnets, each longer than `network` by so many bits. */
function subnets(extraBits: readonly number[], network: Prefix): Value {
  let next = network.first;
  const found = extraBits.map((extra) => {
    if (extra < 1) throw new Error("the prefix must grow by at least one bit");
    const { size, bits } = new Prefix(network.address, network.bits + extra);
    const start = network.address.at(((next + size - 1n) / size) * size);
    if (!network.contains(start)) throw new Error(`${network} has no room left for a /${bits}`);
    next = start.value + size;
    return new Prefix(start, bits);
  });
  return typed("netip.Prefix", found);
}

export function netFunctions(env: Environment): Members {
  function network(value: Value): Prefix {
    if (!/^(1|t|true|yes)$/i.test(env.GOMPLATE_EXPERIMENTAL ?? "")) {
      throw new Error("this function is experimental in gomplate; set GOMPLATE_EXPERIMENTAL=true to use it");
    }
    return Prefix.parse(toText(value));
  }
  return {
    ParseAddr: fn([TEXT], Address.parse),
    ParsePrefix: fn([TEXT], Prefix.parse),
    ParseRange: fn([TEXT], parseRange),
    CIDRHost: fn([ANY, ANY], (number, prefix) => host(toInteger(number), network(prefix))),
    CIDRNetmask: fn([ANY], (prefix) => {
      const { address, size } = network(prefix);
      return address.at((1n << BigInt(address.width)) - size);
    }),
    CIDRSubnets: fn([ANY, ANY], (option, prefix) => {
      const extra = toCount(option);
      checkLimit("items", 2 ** extra);
      return subnets(Array(Math.ceil(2 ** extra)).fill(extra), network(prefix));
    }),
    CIDRSubnetSizes: optionsThenInput((sizes, prefix) => subnets(sizes.map(toCount), network(prefix)), {
      least: 1,
      most: Infinity,
    }),
  };
}
