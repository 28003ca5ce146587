import { isPlainObject } from "../../core/data.ts";
import { decode, encode, hex } from "../go/bytes.ts";
import { formatFloat } from "../go/strconv.ts";
import { GoTime } from "../go/time.ts";
import { RFC3339_NANO } from "../go/time-format.ts";
import { parseTime } from "../go/time-parse.ts";
import { checkSize, type GoMap, GoObject, int64, listOf, sortedEntries, typeOf, type Value } from "../go/values.ts";
import { fixedZone, UTC } from "../go/zone.ts";
import { FormatError } from "./yaml-tree.ts";

/** TOML's times without an offset: the zone that Go puts each in, and its layout. */
const LOCAL_TIMES = [
  { zone: fixedZone("datetime-local", 0), shape: /T[\d:.]+$/, layout: "2006-01-02T15:04:05.999999999" },
  { zone: fixedZone("date-local", 0), shape: /^[\d-]+$/, layout: "2006-01-02" },
  { zone: fixedZone("time-local", 0), shape: /^[\d:.]+$/, layout: "15:04:05.999999999" },
];

export async function readToml(bytes: string): Promise<Value> {
  const { parse, TomlError } = await import("smol-toml");
  try {
    return fromToml(parse(decode(bytes), { integersAsBigInt: true }));
  } catch (error) {
    throw error instanceof TomlError ? new FormatError(error.message.split("\n")[0] ?? "", error.line) : error;
  }
}

function fromToml(value: unknown): Value {
  if (value instanceof Date) {
    const text = value.toISOString();
    const { zone, layout } = LOCAL_TIMES.find(({ shape }) => shape.test(text)) ?? { zone: UTC, layout: RFC3339_NANO };
    return new GoTime(parseTime(layout, text, zone, UTC));
  }
  if (Array.isArray(value)) return value.map(fromToml);
  if (isPlainObject(value)) return new Map(Object.entries(value).map(([key, item]) => [encode(key), fromToml(item)]));
  if (typeof value === "bigint") return int64(value);
  return typeof value === "number" || typeof value === "boolean" ? value : encode(String(value));
}

export function writeToml(value: Value): string {
  checkSize(value);
  if (!(value instanceof Map)) throw new Error(`TOML needs a map, not ${typeOf(value)}`);
  return table(value, []).replace(/^\n/, "");
}

const isTableList = (value: Value): value is Value[] => Array.isArray(value) && value[0] instanceof Map;

/** Plain values come before tables, and nil is left out. */
function orderedEntries(map: GoMap): [string, Value][] {
  const rank = (value: Value): number => Number(value instanceof Map || isTableList(value));
  return sortedEntries(map)
    .filter(([, value]) => value !== null)
    .sort(([, a], [, b]) => rank(a) - rank(b));
}

function table(map: Value, path: readonly string[]): string {
  if (!(map instanceof Map)) throw new Error("a TOML list cannot mix tables with other values");
  const margin = "  ".repeat(path.length);
  const lines = orderedEntries(map).map(([key, value]) => {
    const inner = [...path, keyOf(key)];
    if (value instanceof Map)
      return `${path.length === 0 ? "\n" : ""}${margin}[${inner.join(".")}]\n${table(value, inner)}`;
    if (isTableList(value))
      return value.map((item) => `\n${margin}[[${inner.join(".")}]]\n${table(item, inner)}`).join("");
    return `${margin}${keyOf(key)} = ${inline(value)}\n`;
  });
  return lines.join("");
}

const keyOf = (key: string): string => (/^[\w-]+$/.test(key) ? key : quoted(key));

function quoted(bytes: string): string {
  return JSON.stringify(bytes).replaceAll("\x7f", `\\u${hex(0x7f, 4)}`);
}

function inline(value: Value): string {
  if (value === null) throw new Error("a TOML list cannot hold nil");
  if (value instanceof GoTime)
    return value.format(LOCAL_TIMES.find(({ zone }) => zone === value.moment.zone)?.layout ?? RFC3339_NANO);
  if (value instanceof GoObject) return inline(value.marshal());
  if (value instanceof Map)
    return `{${orderedEntries(value)
      .map(([key, item]) => `${keyOf(key)} = ${inline(item)}`)
      .join(", ")}}`;
  if (typeof value === "object") return `[${listOf(value).map(inline).join(", ")}]`;
  if (typeof value === "number")
    return formatFloat(value, "f")
      .toLowerCase()
      .replace(/^-?\d+$/, "$&.0");
  return typeof value === "string" ? quoted(value) : String(value);
}
