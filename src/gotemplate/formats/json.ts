import { codePointOf, hex, isStrayByte, runesOf } from "../go/bytes.ts";
import { formatFloat } from "../go/strconv.ts";
import { checkSize, GoObject, isNilCollection, sortedEntries, type Value } from "../go/values.ts";

/** gomplate's `toJSON`, and with `indent` its `toJSONPretty`. */
export function writeJson(value: Value, indent?: string): string {
  checkSize(value);
  return write(value, indent, "\n");
}

function write(value: Value, indent: string | undefined, margin: string): string {
  if (value instanceof GoObject) return write(value.marshal(), indent, margin);
  if (typeof value === "string") return jsonString(value);
  if (typeof value === "number") return writeFloat(value);
  if (Buffer.isBuffer(value)) return `"${value.toString("base64")}"`;
  if (value === null || typeof value !== "object") return String(value);
  if (isNilCollection(value)) return "null";
  const inner = margin + (indent ?? "");
  const colon = indent === undefined ? ":" : ": ";
  const items = Array.isArray(value)
    ? value.map((item) => write(item, indent, inner))
    : sortedEntries(value).map(([key, item]) => jsonString(key) + colon + write(item, indent, inner));
  const body = indent === undefined || items.length === 0 ? items.join(",") : inner + items.join(`,${inner}`) + margin;
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/** A whole number keeps its ".0" for as long as a float of its size could have had a fraction. */
function writeFloat(value: number): string {
  if (!Number.isFinite(value)) return "null";
  return jsonNumber(value) + (Number.isInteger(value) && Math.abs(value) < 2 ** 52 ? ".0" : "");
}

export function jsonNumber(value: number): string {
  const size = Math.abs(value);
  return formatFloat(value, size !== 0 && (size < 1e-6 || size >= 1e21) ? "e" : "f");
}

/** As Go writes a string: safe inside HTML. */
export function jsonString(bytes: string): string {
  const escaped = runesOf(bytes).map((rune) => {
    const code = codePointOf(rune);
    if (isStrayByte(rune)) return "\\uFFFD";
    if (code === 0x2028 || code === 0x2029 || "<>&".includes(rune)) return `\\u${hex(code, 4)}`;
    return rune.length === 1 ? JSON.stringify(rune).slice(1, -1) : rune;
  });
  return `"${escaped.join("")}"`;
}
