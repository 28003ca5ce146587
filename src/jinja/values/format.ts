import { fail } from "../errors.ts";
import { unmark } from "./markup.ts";
import { characterOf, type FormatSpec, formatFloat, formatInteger, pad } from "./number-format.ts";
import { isInteger, isNumber, toFloat } from "./numbers.ts";
import { convertToText } from "./percent.ts";
import { repr, str } from "./print.ts";
import { sliceText } from "./text.ts";
import { defined, PyObject, typeName, type Value } from "./value.ts";

const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(z)?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?(.)?$/su;

/** Python's `format(value, spec)`. */
export function formatValue(given: Value, text: string): string {
  const value = unmark(given);
  if (value instanceof PyObject && value.format) return value.format(text);
  if (text === "") return str(value);
  if (typeof value !== "string" && !isNumber(value)) {
    return fail(`a value of type '${typeName(defined(value))}' takes no format specification`);
  }
  const [whole, fill, align, sign, noNegativeZero, alternate, zero, width, grouping, precision, type = ""] =
    SPEC.exec(text) ?? [];
  if (whole === undefined) fail(`invalid format specifier '${text}'`);
  const spec: FormatSpec = {
    fill: fill ?? (zero ? "0" : " "),
    align: align ?? (zero && isNumber(value) ? "=" : undefined),
    plus: sign === "+" || sign === " " ? sign : "",
    alternate: alternate !== undefined,
    width: Number(width ?? 0),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  };
  const invalid = (): never => fail(`invalid format specifier '${text}' for object of type '${typeName(value)}'`);
  if (typeof value === "string") {
    if (!/^s?$/.test(type) || sign || alternate || grouping || noNegativeZero || align === "=") invalid();
    return pad(sliceText(value, 0, spec.precision), spec, "<");
  }
  if ((grouping && /[nc]/.test(type)) || (grouping === "," && /[boxX]/.test(type))) invalid();
  if (isInteger(value) && /^[bcdnoxX]?$/.test(type)) {
    if (precision !== undefined || noNegativeZero) invalid();
    return type === "c" ? pad(characterOf(BigInt(value)), spec, ">") : formatInteger(BigInt(value), spec);
  }
  if (!/^[eEfFgGn%]?$/.test(type)) invalid();
  const float = toFloat(value);
  const isZero = noNegativeZero && Number.parseFloat(formatFloat(float, { ...spec, width: 0 })) === 0;
  return formatFloat(isZero ? 0 : float, spec);
}

export interface NamedValues {
  get(name: string): Value | undefined;
}

/** How a field such as `{0.name[key]}` takes each step. */
export interface FieldAccess {
  item(value: Value, key: Value): Value;
  attribute(value: Value, name: string): Value | undefined;
}

const PIECE = /\{\{|\}\}|\{((?:\[[^\]]*\]|[^{}!:[])*)(?:!([^{}]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/gu;

/** Python's `format.format(*args, **keywords)`. */
export function fillFields(format: string, args: readonly Value[], keywords: NamedValues, access: FieldAccess): string {
  let automatic = 0;
  let manual = false;

  function argument(name: string): Value {
    if (!/^\d*$/.test(name)) return present(keywords.get(name), `the format names '${name}', which was not given`);
    manual ||= name !== "";
    const index = name === "" ? automatic++ : Number(name);
    if (manual && automatic > 0) fail("cannot mix automatic and manual field numbering");
    return present(args[index], `replacement index ${index} out of range for positional args`);
  }

  function expand(text: string): string {
    return text.replace(PIECE, (piece, field?: string, conversion?: string, spec = "") => {
      if (piece === "{{" || piece === "}}") return piece.charAt(0);
      if (field === undefined) return fail(`single '${piece}' encountered in format string`);
      const [name = ""] = field.split(/[.[]/, 1);
      const value = follow(argument(name), field.slice(name.length), access);
      if (conversion !== undefined && !/[sra]/.test(conversion)) fail(`unknown conversion specifier ${conversion}`);
      return formatValue(conversion ? convertToText(value, conversion) : value, expand(spec));
    });
  }
  return expand(format);
}

const present = (value: Value | undefined, message: string): Value => (value === undefined ? fail(message) : value);

/** Follows a field's `.attribute` and `[key]` steps. */
function follow(start: Value, steps: string, access: FieldAccess): Value {
  let value = start;
  for (const [, attribute, key = ""] of steps.matchAll(/\.([^.[]*)|\[([^\]]*)\]/g)) {
    if (attribute === undefined) value = defined(access.item(value, /^\d+$/.test(key) ? BigInt(key) : key));
    else
      value = present(access.attribute(value, attribute), `'${typeName(value)}' has no attribute ${repr(attribute)}`);
  }
  return value;
}
