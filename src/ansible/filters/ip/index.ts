// The address filters of the ansible.utils collection.
import { type Builtin, type BuiltinTable, builtin } from "../../../jinja/builtin.ts";
import { fail } from "../../../jinja/errors.ts";
import { needText, wrongType } from "../../../jinja/filters/arguments.ts";
import { needInteger } from "../../../jinja/filters/numbers.ts";
import { iterate } from "../../../jinja/values/access.ts";
import { Range } from "../../../jinja/values/collections.ts";
import { Dict } from "../../../jinja/values/dict.ts";
import { parseInteger } from "../../../jinja/values/numbers.ts";
import { str } from "../../../jinja/values/print.ts";
import { truthy, type Value } from "../../../jinja/values/value.ts";
import { isList } from "../structures.ts";
import { hwaddr, slaac } from "./hardware.ts";
import { ipaddr, ipwrap, tryReadSubject, usableAt } from "./ipaddr.ts";
import { hexDigits, Network, parseNetwork } from "./network.ts";
import { ipsubnet, mergeNetworks, spanNetworks } from "./subnets.ts";

const listOf = (value: Value): readonly Value[] =>
  isList(value) ? iterate(value) : wrongType("the input", "a list", value);

function nthUsable(direction: bigint): Builtin {
  return builtin("offset", (_, input, offset) => {
    const subject = tryReadSubject(input);
    return subject
      ? usableAt(direction * needInteger(offset, "the offset"))(subject.net, { ...subject, hasPrefix: true })
      : false;
  });
}

function nthHost(value: Value, query: Value): Value {
  const [net, index] = [tryReadSubject(value)?.net, parseInteger(str(query))];
  if (!net || index === undefined || index >= net.size) return false;
  return net.text(net.nth(index) ?? fail("the index is outside the network"));
}

function holds(outerValue: Value, innerValue: Value, usableOnly = false): boolean {
  const [outer, inner] = [tryReadSubject(outerValue)?.net, tryReadSubject(innerValue)?.net];
  if (!outer || !inner) return false;
  const [first, last] = usableOnly && outer.size > 1n ? outer.usable : [outer.first, outer.last];
  return inner.first >= first && inner.last <= last;
}

function usableRange(net: Network): Dict {
  const addresses = new Range(net.first, net.last + 1n, 1n)
    .iterate()
    .map((address) => net.text(needInteger(address, "")));
  return new Dict().set("usable_ips", addresses).set("number_of_ips", net.size);
}

/** The leading bits of an address, or for a negative amount the trailing ones, in groups. */
function cut(net: Network, amount: number): string {
  const [width, separator, radix] = net.version === 4 ? [8, ".", 10] : [16, ":", 16];
  const bits = net.address.toString(2).padStart(net.bits, "0");
  const groups =
    (amount < 0 ? bits.slice(amount) : bits.slice(0, amount)).match(new RegExp(`.{1,${width}}`, "g")) ?? [];
  return groups.map((group) => Number.parseInt(group, 2).toString(radix)).join(separator);
}

function ipv6Form(net: Network, form: Value): string {
  if (form !== "compress" && form !== "expand" && form !== "x509") fail("the format must be compress, expand or x509");
  return net.version === 4 || form === "compress"
    ? net.text()
    : hexDigits(net.address, 8, 16, form === "expand").join(":");
}

const hardwareFilter = builtin("query?, alias?", (_, input, query = "") => hwaddr(input, query));

/** These were once part of Ansible, then of ansible.netcommon, and answer to those names too. */
const MOVED: BuiltinTable = {
  ipaddr: builtin("query?, version?, alias?", (_, input, query = "", version = null) =>
    ipaddr(input, query, truthy(version) ? (str(version) === "4" ? 4 : 6) : undefined),
  ),
  ipv4: builtin("query?", (_, input, query = "") => ipaddr(input, query, 4)),
  ipv6: builtin("query?", (_, input, query = "") => ipaddr(input, query, 6)),
  // The collection takes a query here, and ignores it.
  ipwrap: builtin("query?", (_, input) => ipwrap(input)),
  ipsubnet: builtin("query?, index?", (_, input, query = "", index = "x") => ipsubnet(input, query, index)),
  ipmath: builtin("amount", (_, input, amount) => {
    const { version, address } = parseNetwork(needText(input));
    return new Network(version, address + needInteger(amount, "the amount")).text();
  }),
  nthhost: builtin("query?", (_, input, query = "") => nthHost(input, query)),
  next_nth_usable: nthUsable(1n),
  previous_nth_usable: nthUsable(-1n),
  network_in_network: builtin("test", (_, input, inner) => holds(input, inner)),
  network_in_usable: builtin("test", (_, input, inner) => holds(input, inner, true)),
  reduce_on_network: builtin("network", (_, input, network) => listOf(input).filter((item) => holds(network, item))),
  cidr_merge: builtin("action?", (_, input, action = "merge") => {
    const networks = listOf(input).map((item) => parseNetwork(str(item)));
    if (action !== "merge" && action !== "span") fail("the action must be merge or span");
    return action === "merge" ? mergeNetworks(networks) : spanNetworks(networks);
  }),
  ip4_hex: builtin("delimiter?", (_, input, delimiter = "") => {
    const { version, address } = parseNetwork(needText(input));
    return version === 4 ? hexDigits(address, 4, 8, true).join(str(delimiter)) : fail("ip4_hex takes an IPv4 address");
  }),
  hwaddr: hardwareFilter,
  macaddr: hardwareFilter,
  slaac: builtin("query?", (_, input, mac = "") => slaac(input, mac)),
};

export function inCollection(collection: string, table: BuiltinTable): BuiltinTable {
  return Object.fromEntries(Object.entries(table).map(([name, each]) => [`${collection}.${name}`, each]));
}

export const ADDRESS_FILTERS: BuiltinTable = {
  ...MOVED,
  ...inCollection("ansible.netcommon", MOVED),
  ...inCollection("ansible.utils", {
    ...MOVED,
    usable_range: builtin("", (_, input) => usableRange(parseNetwork(str(input)))),
    ipcut: builtin("amount", (_, input, amount) =>
      cut(parseNetwork(needText(input)), Number(needInteger(amount, "the amount"))),
    ),
    ipv6form: builtin("format", (_, input, form) => ipv6Form(parseNetwork(needText(input)), form)),
  }),
};
