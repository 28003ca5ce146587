import { fail } from "../../../jinja/errors.ts";
import { parseInteger } from "../../../jinja/values/numbers.ts";
import { str } from "../../../jinja/values/print.ts";
import { truthy, type Value } from "../../../jinja/values/value.ts";
import { tryReadSubject } from "./ipaddr.ts";
import { Network } from "./network.ts";

/** Which of the subnets of its size a network is within a larger one, from 1. */
function positionIn(net: Network, query: string): string {
  const outer = tryReadSubject(query)?.net ?? fail("ipsubnet takes a prefix length or a network");
  if (!outer.contains(net)) fail(`${net.cidr(net.first)} is not in the subnet ${outer.cidr(outer.first)}`);
  return String((net.first - outer.first) / net.size + 1n);
}

function subnetOf(net: Network, prefix: number, index: bigint | undefined): Value {
  const { size } = net.withPrefix(prefix);
  const count = net.size / size;
  if (index === undefined) return count > 0n ? String(count) : fail("the subnets would be larger than the network");
  if (index !== 0n && (index >= count || index < -count)) return false;
  return net.withPrefix(prefix).cidr(net.first + (index < 0n ? count + index : index) * size);
}

/** The networks that hold an address, from the given prefix down. */
function supernetOf(host: Network, prefix: number, index: bigint): Value {
  const wanted = index < 0n ? host.bits + Number(index) : prefix + Number(index);
  if (wanted < prefix || wanted >= host.bits) return false;
  const net = host.withPrefix(wanted);
  return net.cidr(net.first);
}

export function ipsubnet(value: Value, query: Value, index: Value): Value {
  const given = tryReadSubject(value)?.net;
  if (!given) return false;
  if (!truthy(query)) return given.cidr(given.first);
  if (!/^\d+$/.test(str(query))) return positionIn(given, str(query));
  const [prefix, nth] = [Number(str(query)), parseInteger(str(index))];
  if (prefix > given.bits) return false;
  return given.size > 1n ? subnetOf(given, prefix, nth) : supernetOf(given, prefix, nth ?? 0n);
}

const byPosition = (a: Network, b: Network): number =>
  a.version - b.version || Number(a.first - b.first) || a.prefix - b.prefix;

/** The fewest networks that cover exactly the same addresses. */
export function mergeNetworks(networks: readonly Network[]): string[] {
  const merged: Network[] = [];
  for (let next of networks.toSorted(byPosition)) {
    if (merged.at(-1)?.contains(next)) continue;
    for (let last = merged.at(-1); last?.prefix === next.prefix && next.prefix > 0; last = merged.at(-1)) {
      const parent = new Network(last.version, last.first, last.prefix - 1);
      if (!parent.contains(next)) break;
      merged.pop();
      next = parent;
    }
    merged.push(next);
  }
  // A network that touches no other stays as it was written, host bits and all.
  const touches = (a: Network, b: Network): boolean =>
    a !== b && a.version === b.version && a.first <= b.last + 1n && b.first <= a.last + 1n;
  return merged.map((net) => net.cidr(networks.some((other) => touches(net, other)) ? net.first : net.address));
}

/** Widens the highest network until it starts no later than the lowest. */
export function spanNetworks(networks: readonly Network[]): string | null {
  const [first, ...others] = networks.toSorted(byPosition);
  if (!first) return null;
  if (others.length === 0) return first.cidr();
  if (others.some((other) => other.version !== first.version)) fail("no network spans both IPv4 and IPv6");
  let span = others.at(-1) ?? first;
  for (let reach = span.last; reach > first.first && span.prefix > 0; reach = span.first)
    span = span.withPrefix(span.prefix - 1);
  return span.cidr(span.first);
}
