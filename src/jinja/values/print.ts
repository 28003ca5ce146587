import { fail } from "../errors.ts";
import { checkTextSize, countContainer } from "../limits.ts";
import { Sealed } from "./cell.ts";
import { Dict } from "./dict.ts";
import { escapeCodePoint } from "./text.ts";
import { PyObject, Tuple, type Value } from "./value.ts";

/** Python refuses to print or read an int of more digits. */
export const MAX_INT_DIGITS = 4300;

/** As Python's `str`. */
export function str(value: Value): string {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return intRepr(value);
  if (value instanceof Sealed) return str(value.open());
  return value instanceof PyObject && value.str ? value.str() : repr(value);
}

/** As Python's `repr`. */
export function repr(value: Value): string {
  switch (typeof value) {
    case "string":
      return quote(value, /[\\'\p{C}\p{Z}]/gu);
    case "bigint":
      return intRepr(value);
    case "number":
      return floatRepr(value);
    case "boolean":
      return value ? "True" : "False";
  }
  if (value === null) return "None";
  if (Array.isArray(value)) return `[${inside(value, () => value.map(repr))}]`;
  if (value instanceof Uint8Array) return `b${quote(Buffer.from(value).toString("latin1"), /[\\']|[^ -~]/g)}`;
  if (value.repr) return value.repr();
  if (value instanceof Sealed) return repr(value.open());
  if (value instanceof Dict) return `{${inside(value, () => value.entries().map(entryRepr))}}`;
  if (value instanceof Tuple)
    return `(${inside(value, () => value.items.map(repr))}${value.length() === 1 ? "," : ""})`;
  return fail(`a value of type '${value.typeName}' cannot be printed`, "to call a method, put () after its name");
}

const entryRepr = ([key, value]: [Value, Value]): string => `${repr(key)}: ${repr(value)}`;

const printing = new Set<object>();

function inside(container: object, printItems: () => string[]): string {
  if (printing.has(container)) return "...";
  countContainer();
  printing.add(container);
  try {
    const items = printItems();
    checkTextSize(items.reduce((sum, item) => sum + item.length + 2, 0));
    return items.join(", ");
  } finally {
    printing.delete(container);
  }
}

const ESCAPES: Readonly<Record<string, string>> = { " ": " ", "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function quote(text: string, special: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(special, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : character;
    return ESCAPES[character] ?? escapeCodePoint(character);
  });
  return mark + body + mark;
}

function intRepr(value: bigint): string {
  const text = value.toString();
  if (text.length - (value < 0n ? 1 : 0) > MAX_INT_DIGITS) fail(`cannot print an int of over ${MAX_INT_DIGITS} digits`);
  return text;
}

export function floatRepr(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value < 0 ? "-inf" : "inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
