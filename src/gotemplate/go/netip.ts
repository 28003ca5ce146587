// Go's net/netip.
import { isIP } from "node:net";
import { decode } from "./bytes.ts";
import { fn, INT, instanceOf, STRING } from "./signature.ts";
import { GoObject, type Members } from "./values.ts";

export class Address extends GoObject {
  readonly type = "netip.Addr";

  constructor(
    readonly value: bigint,
    /** 32 or 128. */
    readonly width: number,
    readonly zone = "",
  ) {
    super();
  }

  static parse(text: string): Address {
    const [bare = "", zone] = text.split(/%(.*)/s);
    const version = isIP(bare);
    if (version === 0 || zone === "" || (zone && version === 4))
      throw new Error(`"${decode(text)}" is not an IP address`);
    const digits = (parts: string[], base: number, width: number): string =>
      parts.map((part) => Number.parseInt(part, base).toString(16).padStart(width, "0")).join("");
    if (version === 4) return new Address(BigInt(`0x${digits(bare.split("."), 10, 2)}`), 32);
    const [head = "", tail = ""] = bare.split("::").map((half) => {
      const groups = half.split(":").filter(Boolean);
      return groups
        .map((group) => (group.includes(".") ? digits(group.split("."), 10, 2) : digits([group], 16, 4)))
        .join("");
    });
    return new Address(BigInt(`0x${head}${tail.padStart(32 - head.length, "0")}`), 128, zone);
  }

  at(value: bigint): Address {
    return new Address(value, this.width, this.zone);
  }

  private get valid(): boolean {
    return this.value >= 0n && this.value < 1n << BigInt(this.width);
  }

  private get unmapped(): Address {
    return this.value >> 32n === 0xffffn ? new Address(this.value & 0xffffffffn, 32) : this;
  }

  private hex(): string {
    return this.value.toString(16).padStart(this.width / 4, "0");
  }

  private expanded(): string {
    return this.hex().replace(/.{4}(?!$)/g, "$&:");
  }

  toString(): string {
    if (!this.valid) return "invalid IP";
    if (this.width === 32) return Buffer.from(this.hex(), "hex").join(".");
    // A URL's host is shortened by the same rule, RFC 5952.
    const text =
      this.unmapped === this ? new URL(`x://[${this.expanded()}]`).host.slice(1, -1) : `::ffff:${this.unmapped}`;
    return this.zone ? `${text}%${this.zone}` : text;
  }

  compare(other: Address): number {
    return Math.sign(this.width - other.width || Number(this.value - other.value));
  }

  members(): Members {
    const within = (...networks: string[]): boolean =>
      networks.some((network) => Prefix.parse(network).contains(this.unmapped));
    return {
      IsValid: () => this.valid,
      Is4: () => this.width === 32,
      Is6: () => this.width === 128,
      Is4In6: () => this.unmapped !== this,
      IsUnspecified: () => this.value === 0n,
      IsLoopback: () => within("127.0.0.0/8", "::1/128"),
      IsPrivate: () => within("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
      IsMulticast: () => within("224.0.0.0/4", "ff00::/8"),
      IsLinkLocalUnicast: () => within("169.254.0.0/16", "fe80::/10"),
      IsLinkLocalMulticast: () => within("224.0.0.0/24") || (/^ff.2:/.test(this.expanded()) && this.width === 128),
      IsInterfaceLocalMulticast: () => this.width === 128 && /^ff.1:/.test(this.expanded()),
      IsGlobalUnicast: () => !within(...NOT_GLOBAL),
      BitLen: () => BigInt(this.width),
      Next: () => this.at(this.value + 1n),
      Prev: () => this.at(this.value - 1n),
      Unmap: () => this.unmapped,
      Zone: () => this.zone,
      WithZone: fn([STRING], (zone) => (this.width === 32 ? this : new Address(this.value, 128, zone))),
      Prefix: fn([INT], (bits) => new Prefix(new Address(this.value, this.width), bits).masked()),
      Compare: fn([ADDRESS], (other) => BigInt(this.compare(other))),
      Less: fn([ADDRESS], (other) => this.compare(other) < 0),
      AsSlice: () => Buffer.from(this.hex(), "hex"),
      As4: () => Buffer.from(this.unmapped.hex(), "hex"),
      As16: () => Buffer.from(this.hex().padStart(12, "f").padStart(32, "0"), "hex"),
      String: () => this.toString(),
      StringExpanded: () => (this.width === 32 ? this.toString() : this.expanded() + (this.zone && `%${this.zone}`)),
    };
  }
}

const NOT_GLOBAL =
  "0.0.0.0/32 255.255.255.255/32 127.0.0.0/8 224.0.0.0/4 169.254.0.0/16 ::/127 ff00::/8 fe80::/10".split(" ");

export const ADDRESS = instanceOf("netip.Addr", Address);

export class Prefix extends GoObject {
  readonly type = "netip.Prefix";
  /** How many addresses it holds. */
  readonly size: bigint;
  readonly first: bigint;

  constructor(
    readonly address: Address,
    readonly bits: number,
  ) {
    super();
    if (bits < 0 || bits > address.width) throw new Error(`a prefix of ${bits} bits does not fit ${address}`);
    this.size = 1n << BigInt(address.width - bits);
    this.first = address.value - (address.value % this.size);
  }

  static parse(text: string): Prefix {
    const [, address, bits] = /^([^%]*)\/(0|[1-9]\d*)$/.exec(text) ?? [];
    if (address === undefined) throw new Error(`"${decode(text)}" is not a prefix such as 10.0.0.0/8`);
    return new Prefix(Address.parse(address), Number(bits));
  }

  contains({ value, width }: Address): boolean {
    return width === this.address.width && value >= this.first && value < this.first + this.size;
  }

  masked(): Prefix {
    return new Prefix(this.address.at(this.first), this.bits);
  }

  toString(): string {
    return `${this.address}/${this.bits}`;
  }

  members(): Members {
    return {
      Addr: () => this.address,
      Bits: () => BigInt(this.bits),
      Masked: () => this.masked(),
      IsValid: () => true,
      IsSingleIP: () => this.size === 1n,
      Contains: fn([ADDRESS], (address) => this.contains(address)),
      Overlaps: fn(
        [instanceOf(this.type, Prefix)],
        (other) => this.contains(other.address) || other.contains(this.address),
      ),
      String: () => this.toString(),
    };
  }
}
