import { type Data, Timestamp } from "../data.ts";

// The implicit types of YAML 1.1, as narrowly as Ansible reads them: `y`, `1e3`, `0o7` and `-.5` are strings.

const spellings = (value: Data, ...words: string[]): [string, Data][] =>
  words
    .flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
    .map((word) => [word, value]);

const WORDS: ReadonlyMap<string, Data> = new Map([
  ...spellings(true, "yes", "true", "on"),
  ...spellings(false, "no", "false", "off"),
  ...spellings(null, "null", "~", ""),
]);

const INT = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?)?$/;

/** The value of an unquoted scalar; `undefined` when it has the shape of a number or a date but is none. */
export function resolvePlain(text: string): Data | undefined {
  const first = text.charCodeAt(0);
  const mayBeNumber = first >= 0x2b && first <= 0x39;
  if (!mayBeNumber) {
    const word = text.length <= 5 ? WORDS.get(text) : undefined;
    return word === undefined ? text : word;
  }
  if (INT.test(text)) return readInt(text);
  if (FLOAT.test(text)) return readFloat(text);
  if (DATE.test(text) || (text.includes(":") && TIMESTAMP.test(text))) return readTimestamp(text);
  return text;
}

function splitSign(text: string): { negative: boolean; digits: string } {
  const bare = text.replaceAll("_", "").trim();
  return { negative: bare.startsWith("-"), digits: bare.replace(/^[-+]/, "") };
}

function readMagnitude(digits: string): bigint | undefined {
  if (/^(?:0|[1-9]\d*|0b[01]+|0o[0-7]+|0x[\da-fA-F]+)$/.test(digits)) return BigInt(digits);
  if (/^0[0-7]+$/.test(digits)) return BigInt(`0o${digits}`);
  if (!/^[1-9]\d*(?::\d+)+$/.test(digits)) return undefined;
  return digits.split(":").reduce((sum, part) => sum * 60n + BigInt(part), 0n);
}

function readInt(text: string): bigint | undefined {
  if (/^[1-9]\d*$/.test(text)) return BigInt(text);
  const { negative, digits } = splitSign(text);
  const magnitude = readMagnitude(digits);
  return negative && magnitude !== undefined ? -magnitude : magnitude;
}

function readFloat(text: string): number | undefined {
  const { negative, digits } = splitSign(text.toLowerCase());
  const sign = negative ? -1 : 1;
  if (/^\.?nan$/.test(digits)) return Number.NaN;
  if (/^(?:\.?inf|infinity)$/.test(digits)) return sign * Number.POSITIVE_INFINITY;
  const parts = digits.split(":").reverse();
  if (!parts.every((part) => /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/.test(part))) return undefined;
  return sign * parts.reduce((sum, part, place) => sum + Number(part) * 60 ** place, 0);
}

function readTimestamp(text: string): Timestamp | undefined {
  const match = TIMESTAMP.exec(text);
  if (!match) return undefined;
  const field = (index: number): number => Number(match[index] ?? 0);
  const date = { year: field(1), month: field(2), day: field(3) };
  // The calendar repeats every 400 years, and Date.UTC misreads years below 100.
  const daysInMonth = new Date(Date.UTC(2000 + (date.year % 400), date.month, 0)).getUTCDate();
  if (date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1 || date.day > daysInMonth) return undefined;
  if (match[4] === undefined) return new Timestamp(date);

  const microsecond = Number((match[7] ?? "").slice(0, 6).padEnd(6, "0"));
  const time = { hour: field(4), minute: field(5), second: field(6), microsecond };
  const offset = field(10) * 60 + field(11);
  if (time.hour > 23 || time.minute > 59 || time.second > 59 || offset >= 24 * 60) return undefined;
  if (match[8] === undefined) return new Timestamp(date, time);
  return new Timestamp(date, { ...time, offsetMinutes: match[9] === "-" ? 0 - offset : offset });
}

function readBool(text: string): boolean | undefined {
  const word = WORDS.get(text.toLowerCase());
  return typeof word === "boolean" ? word : undefined;
}

function readBinary(text: string): Uint8Array | undefined {
  const digits = text.replace(/[^A-Za-z\d+/=]/g, "");
  return digits.length % 4 === 0 ? new Uint8Array(Buffer.from(digits, "base64")) : undefined;
}

/** Readers for the standard scalar tags. Each gives `undefined` for a text that is not of its type. */
export const SCALAR_TAGS: ReadonlyMap<string, (text: string) => Data | undefined> = new Map(
  Object.entries({
    "!": resolvePlain,
    "!!str": (text: string) => text,
    "!!python/unicode": (text: string) => text,
    "!!null": () => null,
    "!!bool": readBool,
    "!!int": readInt,
    "!!float": readFloat,
    "!!timestamp": readTimestamp,
    "!!binary": readBinary,
  }),
);
