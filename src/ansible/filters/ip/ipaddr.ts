import { fail } from "../../../jinja/errors.ts";
import { wrongType } from "../../../jinja/filters/arguments.ts";
import { iterate } from "../../../jinja/values/access.ts";
import { parseInteger } from "../../../jinja/values/numbers.ts";
import { str } from "../../../jinja/values/print.ts";
import { defined, truthy, type Value } from "../../../jinja/values/value.ts";
import { isList } from "../structures.ts";
import {
  digitsOf,
  hexDigits,
  hostmaskPrefix,
  Network,
  netmaskPrefix,
  tryFromNumber,
  tryParseNetwork,
  type Version,
} from "./network.ts";
import { isGlobal, isIpv4Mapped, isLinkLocal, isLoopback, isMulticast, isSixToFour } from "./ranges.ts";

/** An input that is an address. */
export interface Subject {
  readonly net: Network;
  /** What a query that only selects gives back: the input, or the usual form of one given as a number. */
  readonly written: string;
  readonly hasPrefix: boolean;
}

type Query = (net: Network, subject: Subject) => Value;

export function tryReadSubject(value: Value, version?: Version): Subject | undefined {
  if (typeof defined(value) === "object" || typeof value === "boolean" || !truthy(value)) return undefined;
  const written = str(value);
  const [, digits, prefix] = /^(\d+)(?:\/(\d+))?$/.exec(written) ?? [];
  const hasPrefix = written.includes("/");
  const net =
    digits === undefined
      ? tryParseNetwork(written)
      : hasPrefix
        ? tryFromNumber(BigInt(digits), Number(prefix))
        : tryFromNumber(BigInt(digits), undefined, version);
  return net && { net, hasPrefix, written: digits === undefined ? written : net.cidr() };
}

const selects =
  (holds: (net: Network) => boolean): Query =>
  (net, { written }) =>
    holds(net) ? written : null;

/** Whether the address is a host's, and not just its network's name. */
const namesHost = (net: Network): boolean => net.size <= 2n || net.address !== net.first;

function isPublic(net: Network): boolean {
  const host = net.withPrefix();
  return (
    isGlobal(host) && !isMulticast(host) && netmaskPrefix(host) === undefined && hostmaskPrefix(host) === undefined
  );
}

function ofUsable(answer: (net: Network, first: bigint, last: bigint) => Value): Query {
  return (net, { hasPrefix }) => {
    if (!hasPrefix) fail("this query needs a network, such as 192.0.2.0/24");
    return net.size === 1n ? null : answer(net, ...net.usable);
  };
}

export const usableAt = (offset: bigint): Query =>
  ofUsable((net, first, last) =>
    net.address + offset >= first && net.address + offset <= last ? net.text(net.address + offset) : null,
  );

const addressWithPrefix: Query = (net) =>
  net.size > 2n && (net.address === net.first || net.address === net.last) ? false : net.cidr();

const peer: Query = (net, { hasPrefix }) => {
  if (hasPrefix && net.size === 2n) return net.text(net.address ^ 1n);
  const isEnd = net.address === net.first || net.address === net.last;
  return hasPrefix && net.size === 4n && !isEnd
    ? net.text(net.address ^ 3n)
    : fail("only a host of a /30 or a /31 has a peer");
};

const sixToFour: Query = (net, { written }) => {
  if (net.version === 6)
    return isSixToFour(net.withPrefix()) && (net.size === 1n || net.address !== net.first) && written;
  return (
    !isMulticast(net) &&
    (net.size === 1n || net.address !== net.first) &&
    `2002:${hexDigits(net.address, 2, 16, true).join(":")}::1/48`
  );
};

const asIpv4: Query = (net, { written }) => {
  if (net.version === 4) return written;
  const embeds = net.address >> 32n === 0n || isIpv4Mapped(net.withPrefix());
  return embeds && net.prefix >= 96 && new Network(4, net.address & 0xffffffffn, net.prefix - 96).cidr();
};

const reverseName: Query = ({ version, address }) =>
  version === 4
    ? `${digitsOf(address, 4, 8).reverse().join(".")}.in-addr.arpa.`
    : `${hexDigits(address, 32, 4, false).reverse().join(".")}.ip6.arpa.`;

/** Each row gives the names of one query. */
const QUERY_ROWS: readonly (readonly [names: string, query: Query])[] = [
  ["", (net, { hasPrefix }) => (hasPrefix ? net.cidr() : net.text())],
  ["6to4", sixToFour],
  ["address ip", (net) => (namesHost(net) ? net.text() : null)],
  ["address/prefix gateway gw host/prefix hostnet router", addressWithPrefix],
  ["bool", () => true],
  ["broadcast", (net) => (net.size > 2n ? net.text(net.last) : null)],
  ["cidr", (net) => net.cidr()],
  ["first_usable", ofUsable((net, first) => net.text(first))],
  ["host", (net) => (namesHost(net) ? net.cidr() : null)],
  ["hostmask wildcard", (net) => net.text(net.hostmask)],
  ["int", (net, { hasPrefix }) => (hasPrefix ? `${net.address}/${net.prefix}` : net.address)],
  ["ip/prefix", (net) => (net.size > 1n && namesHost(net) ? net.cidr() : null)],
  ["ip_netmask", (net) => (net.size > 1n && namesHost(net) ? `${net.text()} ${net.text(net.netmask)}` : null)],
  ["ipv4 v4", asIpv4],
  ["ipv6 v6", (net, { written }) => (net.version === 6 ? written : `::ffff:${net.text()}/${net.prefix + 96}`)],
  ["last_usable", ofUsable((net, _, last) => net.text(last))],
  ["link-local", selects((net) => isLinkLocal(net.withPrefix()))],
  ["lo loopback", selects((net) => isLoopback(net.withPrefix()))],
  ["multicast", selects(isMulticast)],
  ["net", (net) => (net.size > 1n && net.address === net.first ? net.cidr() : null)],
  ["netmask", (net) => net.text(net.netmask)],
  ["network network_id", (net) => net.text(net.first)],
  ["network/prefix subnet", (net) => net.cidr(net.first)],
  ["network_netmask", (net) => `${net.text(net.first)} ${net.text(net.netmask)}`],
  ["network_wildcard", (net) => `${net.text(net.first)} ${net.text(net.hostmask)}`],
  ["next_usable", usableAt(1n)],
  ["peer", peer],
  ["prefix", (net) => BigInt(net.prefix)],
  ["previous_usable", usableAt(-1n)],
  ["private", selects((net) => !isGlobal(net.withPrefix()))],
  ["public", selects(isPublic)],
  ["range_usable", ofUsable((net, first, last) => `${net.text(first)}-${net.text(last)}`)],
  ["revdns", reverseName],
  ["size", (net) => net.size],
  ["size_usable", ({ size }) => (size === 1n ? 0n : size === 2n ? 2n : size - 2n)],
  ["type", (net) => (net.size > 1n && net.address === net.first ? "network" : "address")],
  ["unicast", selects((net) => !isMulticast(net))],
  ["version", (net) => BigInt(net.version)],
  [
    "wrap",
    (net, { written, hasPrefix }) =>
      net.version === 4 ? written : `[${net.text()}]${hasPrefix ? `/${net.prefix}` : ""}`,
  ],
];
const QUERIES = new Map(QUERY_ROWS.flatMap(([names, query]) => names.split(" ").map((name) => [name, query] as const)));

function answer(subject: Subject, query: string): Value {
  const { net, written, hasPrefix } = subject;
  const named = QUERIES.get(query);
  if (named) return named(net, subject);
  const index = parseInteger(query);
  if (index !== undefined) {
    if (net.size === 1n) return hasPrefix ? net.cidr() : net.text();
    const address = net.nth(index);
    return address !== undefined && net.cidr(address);
  }
  const range =
    tryReadSubject(query) ??
    fail(`there is no address query '${query}'`, "give a name such as address, an index or a network");
  return range.net.contains(net) ? written : null;
}

/** False for what is no address. Of a list, the true answers are kept. */
export function ipaddr(value: Value, query: Value = "", version?: Version): Value {
  if (isList(value))
    return iterate(value)
      .map((item) => ipaddr(item, query, version))
      .filter(truthy);
  const subject = tryReadSubject(value, version);
  if (!subject || (version && subject.net.version !== version)) return false;
  return answer(subject, typeof query === "object" ? wrongType("the query", "a string or an int", query) : str(query));
}

/** Puts IPv6 addresses in brackets, and leaves all else as it is. */
export function ipwrap(value: Value): Value {
  const wrap = (item: Value): Value => (truthy(ipaddr(item)) ? ipaddr(ipaddr(item), "wrap") : item);
  return isList(value) ? iterate(value).map(wrap) : wrap(value);
}
