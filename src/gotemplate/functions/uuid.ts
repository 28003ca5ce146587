import { randomUUID } from "node:crypto";
import { decode } from "../go/bytes.ts";
import { fn } from "../go/signature.ts";
import { GoInteger, GoRecord, NamedInteger, type Value } from "../go/values.ts";
import { TEXT } from "./convert.ts";

const dashed = (digits: string): string => digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

/** The 32 digits of a UUID: bare, with dashes, in braces or as a URN. */
function tryDigitsOf(text: string): string | undefined {
  const inner = text.length === 38 ? text.slice(1, -1) : text.replace(/^urn:uuid:(?=.{36}$)/i, "");
  const digits = inner.replaceAll("-", "");
  return /^[\da-f]{32}$/i.test(digits) && (text === digits || inner === dashed(digits))
    ? digits.toLowerCase()
    : undefined;
}

function variantOf(digit: number): string {
  if (digit < 0x8) return "Reserved";
  if (digit < 0xc) return "RFC4122";
  return digit < 0xe ? "Microsoft" : "Future";
}

function parse(text: string): Value {
  const digits = tryDigitsOf(text);
  if (!digits) throw new Error(`"${decode(text)}" is not a UUID`);
  const digitAt = (index: number): number => Number.parseInt(digits.charAt(index), 16);
  const members = {
    Version: () => new NamedInteger("uuid.Version", digitAt(12), `VERSION_${digitAt(12)}`),
    Variant: () => variantOf(digitAt(16)),
    ID: () => new GoInteger("uint32", BigInt(`0x${digits.slice(0, 8)}`)),
    ClockSequence: () => BigInt(`0x${digits.slice(16, 20)}`) & 0x3fffn,
    NodeID: () => Buffer.from(digits.slice(20), "hex"),
    URN: () => `urn:uuid:${dashed(digits)}`,
    String: () => dashed(digits),
  };
  return new GoRecord("uuid.UUID", members, dashed(digits));
}

/** From 15 October 1582, where a version 1 UUID's clock starts, to 1970. */
const EPOCH_MILLISECONDS = 12_219_292_800_000n;

function timeBased(): string {
  const ticks = ((BigInt(Date.now()) + EPOCH_MILLISECONDS) * 10_000n).toString(16).padStart(15, "0");
  return `${ticks.slice(7)}-${ticks.slice(3, 7)}-1${ticks.slice(0, 3)}${randomUUID().slice(18)}`;
}

export const uuid = {
  V1: timeBased,
  V4: () => randomUUID(),
  Nil: () => dashed("0".repeat(32)),
  IsValid: fn([TEXT], (text) => tryDigitsOf(text) !== undefined),
  Parse: fn([TEXT], parse),
};
