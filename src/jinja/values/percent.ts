import { fail } from "../errors.ts";
import { Dict } from "./dict.ts";
import { characterOf, type FormatSpec, formatFloat, formatInteger, pad } from "./number-format.ts";
import { isInteger, isNumber, toFloat, toIndex } from "./numbers.ts";
import { repr, str } from "./print.ts";
import { escapeNonAscii, sliceText, textLength } from "./text.ts";
import { defined, Tuple, typeName, Undefined, type Value } from "./value.ts";

const DIRECTIVE = /%(?:\(((?:[^()]|\([^()]*\))*)\))?([-+ #0]*)(\*|\d+)?(?:\.(\*|\d*))?[hlL]?(.?)/gsu;

/** Python's `format % args`. */
export function percentFormat(format: string, args: Value): string {
  const items = args instanceof Tuple ? args.items : [args];
  let used = 0;
  const next = (): Value =>
    used < items.length ? (items[used++] ?? null) : fail("not enough arguments for format string");
  const number = (text: string | undefined): number | undefined =>
    text === undefined ? undefined : text === "*" ? toIndex(next()) : Number(text);

  const text = format.replace(DIRECTIVE, (whole, key: string | undefined, flags: string, width, precision, type) => {
    if (whole === "%%") return "%";
    const spec = specOf(flags, number(width) ?? 0, number(precision), type);
    if (key === undefined) return convert(next(), spec);
    used = items.length;
    return convert(entryOf(args, key), spec);
  });
  // Python lets anything that can be indexed go unused, as it might have been meant for named fields.
  const indexable = args instanceof Dict || Array.isArray(args) || args instanceof Undefined;
  if (used < items.length && !indexable) fail("not all arguments converted during string formatting");
  return text;
}

function entryOf(args: Value, key: string): Value {
  if (!(args instanceof Dict)) return fail(`format requires a mapping, not ${typeName(defined(args))}`);
  const value = args.get(key);
  return value === undefined ? fail(`the format names ${repr(key)}, which the mapping lacks`) : value;
}

function specOf(flags: string, width: number, precision: number | undefined, type: string): FormatSpec {
  const left = flags.includes("-") || width < 0;
  const zeros = !left && flags.includes("0") && !/[srac]/.test(type);
  return {
    fill: zeros ? "0" : " ",
    align: left ? "<" : zeros ? "=" : ">",
    plus: flags.includes("+") ? "+" : flags.includes(" ") ? " " : "",
    alternate: flags.includes("#"),
    width: Math.abs(width),
    precision: precision === undefined ? undefined : Math.max(precision, 0),
    type,
  };
}

/** `s`, `r` or `a`: the conversions that `%` and `format` share. */
export function convertToText(value: Value, conversion: string): string {
  if (conversion === "s") return str(value);
  return conversion === "r" ? repr(value) : escapeNonAscii(repr(value));
}

function convert(value: Value, spec: FormatSpec): string {
  const { type } = spec;
  if (/[sra]/.test(type)) return pad(sliceText(convertToText(value, type), 0, spec.precision), spec, ">");
  defined(value);
  if (/[eEfFgG]/.test(type)) return formatFloat(toFloat(value), spec);
  if (/[diuoxX]/.test(type)) {
    if (isInteger(value)) return formatInteger(BigInt(value), spec);
    if (/[diu]/.test(type) && isNumber(value) && Number.isFinite(value))
      return formatInteger(BigInt(Math.trunc(value)), spec);
    return fail(
      `%${type} format: ${/[diu]/.test(type) ? "a real number" : "an integer"} is required, not ${typeName(value)}`,
    );
  }
  if (type !== "c") return fail(type === "" ? "incomplete format" : `unsupported format character '${type}'`);
  if (isInteger(value)) return pad(characterOf(BigInt(value)), spec, ">");
  return typeof value === "string" && textLength(value) === 1 ? pad(value, spec, ">") : fail("%c requires int or char");
}
