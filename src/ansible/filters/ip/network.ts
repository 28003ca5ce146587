import { fail } from "../../../jinja/errors.ts";

export type Version = 4 | 6;

const bitsOf = (version: Version): number => (version === 4 ? 32 : 128);
const ones = (count: number): bigint => (1n << BigInt(count)) - 1n;

/** An address and the length of its network's prefix. */
export class Network {
  constructor(
    readonly version: Version,
    readonly address: bigint,
    readonly prefix: number = bitsOf(version),
  ) {
    if (address < 0n || address > ones(this.bits)) fail(`the result is outside the IPv${version} addresses`);
    if (prefix < 0 || prefix > this.bits) fail(`/${prefix} is not a prefix of an IPv${version} network`);
  }

  get bits(): number {
    return bitsOf(this.version);
  }
  get hostmask(): bigint {
    return ones(this.bits - this.prefix);
  }
  get netmask(): bigint {
    return ones(this.bits) ^ this.hostmask;
  }
  get size(): bigint {
    return this.hostmask + 1n;
  }
  get first(): bigint {
    return this.address & this.netmask;
  }
  get last(): bigint {
    return this.address | this.hostmask;
  }
  /** The first and the last address that a host can have. A network of two has no reserved ones. */
  get usable(): [bigint, bigint] {
    return this.size === 2n ? [this.first, this.last] : [this.first + 1n, this.last - 1n];
  }

  /** The same address under another prefix; by default, alone. */
  withPrefix(prefix = this.bits): Network {
    return new Network(this.version, this.address, prefix);
  }

  /** A negative index counts from the end. */
  nth(index: bigint): bigint | undefined {
    if (index >= this.size || index < -this.size) return undefined;
    return index < 0n ? this.last + 1n + index : this.first + index;
  }

  contains(other: Network): boolean {
    return this.version === other.version && other.first >= this.first && other.last <= this.last;
  }

  /** An address of the same family, as text. */
  text(address = this.address): string {
    return this.version === 4 ? formatIpv4(address) : formatIpv6(address);
  }

  cidr(address = this.address): string {
    return `${this.text(address)}/${this.prefix}`;
  }
}

/** A number as `count` digits of `width` bits, the highest first. */
export function digitsOf(number: bigint, count: number, width: number): bigint[] {
  return Array.from({ length: count }, (_, index) => (number >> BigInt((count - 1 - index) * width)) & ones(width));
}

export const hexDigits = (number: bigint, count: number, width: number, padded: boolean): string[] =>
  digitsOf(number, count, width).map((digit) => digit.toString(16).padStart(padded ? width / 4 : 0, "0"));

const formatIpv4 = (address: bigint): string => digitsOf(address, 4, 8).join(".");

/** The longest run of zero groups becomes `::`. */
function compressIpv6(address: bigint): string {
  const full = `:${hexDigits(address, 8, 16, false).join(":")}:`;
  const [longest] = (full.match(/:(?:0:){2,}/g) ?? []).sort((a, b) => b.length - a.length);
  return (longest ? full.replace(longest, "::") : full).replace(/^:(?!:)|(?<!:):$/g, "");
}

function formatIpv6(address: bigint): string {
  if (address >> 32n === 0xffffn) return `::ffff:${formatIpv4(address)}`;
  return address > 0xffffn && address >> 32n === 0n ? `::${formatIpv4(address)}` : compressIpv6(address);
}

function parseIpv4(text: string): bigint | undefined {
  const parts = text.split(".");
  if (parts.length !== 4 || !parts.every((part) => /^(?:0|[1-9]\d{0,2})$/.test(part) && Number(part) < 256))
    return undefined;
  return parts.reduce((sum, part) => (sum << 8n) | BigInt(part), 0n);
}

function parseIpv6(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(":") + 1;
  const dotted = parseIpv4(text.slice(tailStart));
  const plain = dotted === undefined ? text : text.slice(0, tailStart) + hexDigits(dotted, 2, 16, false).join(":");
  const [head = [], tail, extra] = plain.split("::").map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (extra || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...new Array<string>(missing).fill("0"), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

export function tryParseAddress(text: string): Network | undefined {
  const version = text.includes(":") ? 6 : 4;
  const address = version === 4 ? parseIpv4(text) : parseIpv6(text);
  return address === undefined ? undefined : new Network(version, address);
}

/** The prefix length that a mask such as 0.0.0.255 stands for. */
export function hostmaskPrefix({ address, bits }: Network): number | undefined {
  return (address & (address + 1n)) === 0n ? bits - (address + 1n).toString(2).length + 1 : undefined;
}

export function netmaskPrefix({ version, address, bits }: Network): number | undefined {
  return hostmaskPrefix(new Network(version, address ^ ones(bits)));
}

/** An address, maybe followed by `/` and a prefix length, a netmask or a hostmask. */
export function tryParseNetwork(text: string): Network | undefined {
  const [addressText = "", suffix] = text.split(/\/(.*)/s);
  const address = tryParseAddress(addressText);
  if (!address || suffix === undefined) return address;
  const mask = tryParseAddress(suffix);
  const fromMask = mask?.version === address.version ? (netmaskPrefix(mask) ?? hostmaskPrefix(mask)) : undefined;
  const prefix = /^\s*\+?\d+\s*$/.test(suffix) ? Number(suffix) : fromMask;
  return prefix !== undefined && prefix <= address.bits ? address.withPrefix(prefix) : undefined;
}

export function parseNetwork(text: string): Network {
  return tryParseNetwork(text) ?? fail(`'${text}' is not an IP address or network`);
}

/** A number is an IPv4 address if it can be one. */
export function tryFromNumber(address: bigint, prefix?: number, least: Version = 4): Network | undefined {
  const fits = (version: Version): boolean =>
    version >= least && address <= ones(bitsOf(version)) && (prefix ?? 0) <= bitsOf(version);
  const version = ([4, 6] as const).find(fits);
  return version && address >= 0n ? new Network(version, address, prefix) : undefined;
}
