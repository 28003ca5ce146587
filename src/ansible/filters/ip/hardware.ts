import { fail } from "../../../jinja/errors.ts";

import { str } from "../../../jinja/values/print.ts";
import type { Value } from "../../../jinja/values/value.ts";

import { tryReadSubject } from "./ipaddr.ts";
import { hexDigits, Network } from "./network.ts";

/** The ways to write a MAC address, each with the digits in one of its groups. */
const FORMS: readonly (readonly [RegExp, number])[] = [
  [/^(?:[\da-f]{1,2}:){5}[\da-f]{1,2}$|^(?:[\da-f]{1,2}-){5}[\da-f]{1,2}$/i, 2],
  [/^[\da-f]{1,4}([:.-])[\da-f]{1,4}\1[\da-f]{1,4}$/i, 4],
  [/^[\da-f]{5,6}[:-][\da-f]{5,6}$/i, 6],
  [/^[\da-f]{11,12}$/i, 12],
];

function tryParseMac(value: Value): bigint | undefined {
  if (typeof value === "bigint") return value >= 0n && value < 1n << 48n ? value : undefined;
  const text = str(value);
  const width = FORMS.find(([form]) => form.test(text))?.[1];
  if (width === undefined) return /^\d+$/.test(text) ? tryParseMac(BigInt(text)) : undefined;
  const groups = text.split(/[:.-]/).map((group) => group.padStart(width, "0"));
  return BigInt(`0x${groups.join("")}`);
}

function formatMac(mac: bigint, dialect: string): Value {
  switch (dialect) {
    case "bare":
      return hexDigits(mac, 6, 8, true).join("").toUpperCase();
    case "bool":
      return true;
    case "cisco":
      return hexDigits(mac, 3, 16, true).join(".");
    case "eui48":
    case "win":
      return hexDigits(mac, 6, 8, true).join("-").toUpperCase();
    case "int":
      return mac;
    case "linux":
      return hexDigits(mac, 6, 8, true).join(":");
    case "pgsql":
    case "postgresql":
    case "psql":
      return hexDigits(mac, 2, 24, true).join(":");
    case "unix":
      return hexDigits(mac, 6, 8, false).join(":");
    default:
      return fail(`there is no hardware address query '${dialect}'`);
  }
}

export function hwaddr(value: Value, query: Value): Value {
  if (/^[\da-f]{1,2}(?:[:-][\da-f]{1,2}){7}$/i.test(str(value))) fail("64-bit hardware addresses are not supported");
  const mac = tryParseMac(value);
  if (mac !== undefined) return query === "" ? str(value) : formatMac(mac, str(query));
  if (query === "" || query === "bool") return null;
  return fail(`'${str(value)}' is not a hardware address`);
}

/** The address that a host with this MAC gives itself in an IPv6 network. */
export function slaac(value: Value, hardware: Value): Value {
  const net = tryReadSubject(value)?.net;
  const mac = tryParseMac(hardware);
  if (net?.version !== 6 || mac === undefined) return false;
  const identifier = (((mac >> 24n) << 40n) | (0xfffen << 24n) | (mac & 0xffffffn)) ^ (1n << 57n);
  return new Network(6, net.first + identifier).text();
}
