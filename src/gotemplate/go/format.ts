// How Go's fmt prints one value under one verb.
import { bufferOf, decode, hex, isUtf8, runeOf, runesOf } from "./bytes.ts";
import { isPrintable, quote } from "./quote.ts";
import { formatFloat } from "./strconv.ts";
import {
  checkSize,
  elementTypeOf,
  GoInteger,
  type GoMap,
  GoObject,
  integerOf,
  isNilCollection,
  listOf,
  sortedEntries,
  typeOf,
  type Value,
} from "./values.ts";

export interface Verb {
  readonly letter: string;
  readonly flags: string;
  readonly width?: number;
  readonly precision?: number;
}

const PLAIN: Verb = { letter: "v", flags: "" };

/** `%v`. */
export const show = (value: Value): string => (typeof value === "string" ? value : formatValue(value, PLAIN));

export function formatValue(value: Value, verb: Verb): string {
  checkSize(value);
  if (verb.letter === "T") return formatString(typeOf(value), { ...verb, letter: "s" }) ?? "";
  if (value === null) return verb.letter === "v" ? pad("<nil>", verb) : `%!${verb.letter}(<nil>)`;
  return formatNested(value, verb.letter === "v" ? { ...verb, flags: verb.flags.replaceAll("+", "") } : verb);
}

const isGoSyntax = ({ letter, flags }: Verb): boolean => letter === "v" && flags.includes("#");

function formatNested(value: Value, verb: Verb): string {
  if (value === null) return isGoSyntax(verb) ? "interface {}(nil)" : "<nil>";
  if (Buffer.isBuffer(value) && "sqxX".includes(verb.letter)) return formatNested(value.toString("latin1"), verb);
  if (value instanceof Map) return formatMap(value, verb);
  if (Array.isArray(value) || Buffer.isBuffer(value)) return formatList(value, verb);
  const formatted = formatScalar(value, verb);
  if (formatted !== undefined) return formatted;
  const fallback = { ...verb, letter: "v", flags: verb.flags.replaceAll("#", "") };
  return `%!${verb.letter}(${typeOf(value)}=${formatScalar(integerOf(value) ?? value, fallback)})`;
}

function formatList(list: Value[] | Buffer, verb: Verb): string {
  const items = listOf(list).map((item) => formatNested(item, verb));
  if (!isGoSyntax(verb)) return `[${items.join(" ")}]`;
  const type = Array.isArray(list) ? `[]${elementTypeOf(list)}` : "[]byte";
  return isNilCollection(list) ? `${type}(nil)` : `${type}{${items.join(", ")}}`;
}

function formatMap(map: GoMap, verb: Verb): string {
  const entries = sortedEntries(map).map(([key, item]) => `${formatNested(key, verb)}:${formatNested(item, verb)}`);
  return isGoSyntax(verb) ? `${typeOf(map)}{${entries.join(", ")}}` : `map[${entries.join(" ")}]`;
}

/** `undefined` when the verb does not suit the value. */
function formatScalar(value: boolean | bigint | number | string | GoObject, verb: Verb): string | undefined {
  if (typeof value === "boolean") return "tv".includes(verb.letter) ? pad(String(value), verb) : undefined;
  if (typeof value === "bigint") return formatInteger(value, verb);
  if (typeof value === "number") return formatNumber(value, verb);
  if (value instanceof GoInteger) {
    const printsItself = value.type !== value.kind && "vsqxX".includes(verb.letter) && !isGoSyntax(verb);
    const asHex = isGoSyntax(verb) && value.kind.startsWith("u");
    if (!printsItself) return formatInteger(value.value, asHex ? { ...verb, letter: "x" } : verb);
  }
  return formatString(value instanceof GoObject ? value.toString() : value, verb);
}

function pad(text: string, { flags, width }: Verb, filler = flags.includes("0") ? "0" : " "): string {
  const missing = width ? Math.max(0, width - runesOf(text).length) : 0;
  return flags.includes("-") ? text + " ".repeat(missing) : filler.repeat(missing) + text;
}

function formatString(whole: string, verb: Verb): string | undefined {
  const { letter, flags, precision } = verb;
  if (letter === "x" || letter === "X") return pad(formatHex(whole.slice(0, precision), verb), verb);
  const text = precision === undefined ? whole : runesOf(whole).slice(0, precision).join("");
  if (
    letter === "q" &&
    flags.includes("#") &&
    isUtf8(text) &&
    !/[`\uFEFF]|(?![\t\x80-\x9f])\p{Cc}/u.test(decode(text))
  ) {
    return pad(`\`${text}\``, verb);
  }
  if (letter === "q" || isGoSyntax(verb)) return pad(quote(text, { asciiOnly: flags.includes("+") }), verb);
  return letter === "s" || letter === "v" ? pad(text, verb) : undefined;
}

function formatHex(bytes: string, { letter, flags }: Verb): string {
  const prefix = flags.includes("#") && bytes !== "" ? "0x" : "";
  const pairs = [...bufferOf(bytes)].map((byte) => hex(byte, 2));
  const text = prefix + pairs.join(flags.includes(" ") ? ` ${prefix}` : "");
  return letter === "X" ? text.toUpperCase() : text;
}

function signOf(negative: boolean, flags: string): string {
  if (negative) return "-";
  return ["+", " "].find((flag) => flags.includes(flag)) ?? "";
}

const BASES: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };

function formatInteger(value: bigint, verb: Verb): string | undefined {
  const { letter, flags, precision, width = 0 } = verb;
  if ("cqU".includes(letter)) return pad(formatRune(value, verb), verb);
  const base = BASES[letter];
  if (!base) return undefined;
  if (precision === 0 && value === 0n) return pad("", verb, " ");
  const sign = signOf(value < 0n, flags);
  const least = precision ?? (flags.includes("0") && !flags.includes("-") ? width - sign.length : 0);
  let digits = (value < 0n ? -value : value).toString(base).padStart(least, "0");
  if (flags.includes("#") && base === 8) digits = digits.replace(/^0?/, "0");
  if (flags.includes("#") && (base === 2 || base === 16)) digits = `0${letter}${digits}`;
  if (letter === "O") digits = `0o${digits}`;
  return pad(sign + (letter === "X" ? digits.toUpperCase() : digits), verb, " ");
}

function formatRune(value: bigint, { letter, flags, precision = 0 }: Verb): string {
  const rune = runeOf(Number(value));
  if (letter === "c") return rune;
  if (letter === "q") return quote(rune, { mark: "'", asciiOnly: flags.includes("+") });
  const code = `U+${BigInt.asUintN(64, value).toString(16).toUpperCase().padStart(Math.max(4, precision), "0")}`;
  return flags.includes("#") && isPrintable(rune) ? `${code} '${rune}'` : code;
}

const STYLES: Readonly<Record<string, "e" | "f" | "g">> = { v: "g", g: "g", G: "g", e: "e", E: "e", f: "f", F: "f" };

function formatNumber(value: number, verb: Verb): string | undefined {
  const { letter, flags, width = 0 } = verb;
  const style = STYLES[letter];
  if (!style && "bxX".includes(letter)) throw new Error(`%${letter} of a float is not supported`);
  if (!style) return undefined;
  const text = formatFloat(value, style, verb.precision ?? (style === "g" ? undefined : 6));
  const sign = signOf(text.startsWith("-"), flags);
  if (!Number.isFinite(value))
    return pad(Number.isNaN(value) || sign === " " ? sign + text.slice(-3) : text, verb, " ");
  let digits = text.replace(/^-/, "");
  if (flags.includes("#") && letter !== "v") digits = keepPoint(digits, style === "g" ? (verb.precision ?? 6) : 0);
  if (flags.includes("0") && !flags.includes("-")) digits = digits.padStart(width - sign.length, "0");
  return pad(sign + ("EG".includes(letter) ? digits.toUpperCase() : digits), verb, " ");
}

/** The `#` flag: always a decimal point, and at least `significant` digits. */
function keepPoint(number: string, significant: number): string {
  return number.replace(/^[\d.]+/, (mantissa) => {
    const present = mantissa.replace(".", "").replace(/^0+(?=.)/, "").length;
    return (mantissa.includes(".") ? mantissa : `${mantissa}.`) + "0".repeat(Math.max(0, significant - present));
  });
}
