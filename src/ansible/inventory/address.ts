import { isIPv6 } from "node:net";
import { type Origin, SpecwaveError } from "../../core/errors.ts";

/** The most hosts that the ranges in one name may stand for. */
const MAX_RANGE = 100_000;
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

const NAME_RANGE = /\[(?:[a-z]:[a-z]|\d+:\d+)(?::\d+)?\]/gi;
const HEX_RANGE = /\[[\da-f]+:[\da-f]+(?::\d+)?\]/gi;
const PLAIN_NAME = /^\w[\w-]*(?<![_-])(?:\.\w[\w-]*(?<![_-]))*$/;
const LABEL = /^[\p{L}\p{N}_][\p{L}\p{N}_-]*(?<![_-])$/u;

export interface Address {
  readonly host: string;
  readonly port?: bigint;
}

/** Splits `name:22` or `[::1]:22`; `undefined` unless the rest is a host name or an IP address, ranges allowed. */
export function tryParseAddress(text: string): Address | undefined {
  if (PLAIN_NAME.test(text)) return { host: text, port: undefined };
  const match = /^\[(.+)\]:(\d+)$/.exec(text) ?? /^((?:[^:[\]]|\[[^\]]*\])*):(\d+)$/.exec(text);
  const host = match?.[1] ?? text;
  const labels = host.replace(NAME_RANGE, "0").split(".");
  const valid =
    labels.every((label) => LABEL.test(label)) ||
    (/^[\da-f:.[\]]+$/i.test(host) && isIPv6(host.replace(HEX_RANGE, "0")));
  if (!valid) return undefined;
  return { host, port: match?.[2] === undefined ? undefined : BigInt(match[2]) };
}

/** The hosts that an inventory's `web[01:20]:22` stands for. */
export function expandHosts(text: string, at: Origin | undefined): { names: string[]; port?: bigint } {
  const { host, port } = tryParseAddress(text) ?? { host: text };
  if (!host.includes("[")) return { names: [host], port };
  let names = [""];
  let rest = host;
  for (let open = rest.indexOf("["); open >= 0; open = rest.indexOf("[")) {
    const close = rest.indexOf("]");
    if (close < open) throw rangeError(at, 'its "[" and "]" do not pair up');
    const head = rest.slice(0, open);
    const items = rangeItems(rest.slice(open + 1, close), at);
    if (names.length * items.length > MAX_RANGE) throw tooMany(at);
    names = names.flatMap((name) => items.map((item) => name + head + item));
    rest = rest.slice(close + 1);
  }
  return { names: names.map((name) => name + rest), port };
}

function rangeError(at: Origin | undefined, cause: string): SpecwaveError {
  return new SpecwaveError({
    at,
    message: `invalid host range: ${cause}`,
    hint: "write web[01:20], db-[a:f] or web[1:9:2]",
  });
}

const tooMany = (at: Origin | undefined): SpecwaveError => rangeError(at, `it stands for more than ${MAX_RANGE} hosts`);

function rangeItems(range: string, at: Origin | undefined): string[] {
  const [written, last, stride = "1", ...extra] = range.split(":");
  const first = written || "0";
  if (!last || extra.length > 0) throw rangeError(at, "it needs a first and a last value");
  if (!/^[-+]?\d+$/.test(stride) || Number(stride) === 0)
    throw rangeError(at, "its step must be a number other than 0");
  const width = first.length > 1 && first.startsWith("0") ? first.length : 0;
  if (width > 0 && last.length !== width) throw rangeError(at, "with leading zeros, both ends must be equally long");

  const [from, to] = [LETTERS.indexOf(first), LETTERS.indexOf(last)];
  if (from >= 0 && to >= 0) {
    if (from > to) throw rangeError(at, "its first letter comes after its last");
    const letters = [...LETTERS.slice(from, to + 1)];
    if (Number(stride) < 0) letters.reverse();
    return letters.filter((_, index) => index % Number(stride) === 0);
  }
  if (![first, last].every((end) => /^[-+]?\d{1,15}$/.test(end)))
    throw rangeError(at, "its ends must be two numbers or two letters");
  const length = Math.ceil((Number(last) + 1 - Number(first)) / Number(stride));
  if (length > MAX_RANGE) throw tooMany(at);
  return Array.from({ length }, (_, index) => String(Number(first) + index * Number(stride)).padStart(width, "0"));
}
