import { fail } from "../errors.ts";
import { checkTextSize } from "../limits.ts";
import { isNegative, significantDigits, toFixed } from "./numbers.ts";
import { floatRepr } from "./print.ts";
import { textLength } from "./text.ts";

/** A format specification: what `%` and `format` have in common. */
export interface FormatSpec {
  readonly fill: string;
  /** `<`, `>`, `^`, or `=` to pad between the sign and the digits. */
  readonly align?: string;
  /** What stands before a number that is not negative. */
  readonly plus: string;
  readonly alternate: boolean;
  readonly width: number;
  readonly grouping?: string;
  readonly precision?: number;
  readonly type: string;
}

/** Exact digits are worked out with big integers, so their number must stay sane. */
const MAX_PRECISION = 10_000;

export function pad(text: string, { fill, align, width }: FormatSpec, defaultAlign: string): string {
  checkTextSize(width);
  const room = Math.max(0, width - textLength(text));
  const side = align ?? defaultAlign;
  const before = side === "<" ? 0 : side === "^" ? Math.floor(room / 2) : room;
  return fill.repeat(before) + text + fill.repeat(room - before);
}

function group(digits: string, separator: string, size: number): string {
  const groups: string[] = [];
  for (let end = digits.length; end > 0; end -= size) groups.push(digits.slice(Math.max(0, end - size), end));
  return groups.reverse().join(separator);
}

function layOut(lead: string, whole: string, tail: string, spec: FormatSpec): string {
  checkTextSize(spec.width);
  let digits = whole;
  if (spec.grouping && whole !== "") {
    const size = /[boxX]/.test(spec.type) ? 4 : 3;
    const room = spec.fill === "0" && spec.align === "=" ? spec.width - lead.length - tail.length : 0;
    digits = group(whole.padStart(room - Math.floor((room - 1) / (size + 1)), "0"), spec.grouping, size);
  }
  if (spec.align !== "=") return pad(lead + digits + tail, spec, ">");
  return lead + pad(digits + tail, { ...spec, width: spec.width - lead.length }, ">");
}

const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

/** The precision, which only `%` allows here, is the least number of digits. */
export function formatInteger(value: bigint, spec: FormatSpec): string {
  const radix = RADIXES[spec.type];
  checkTextSize(spec.precision ?? 0);
  const digits = (value < 0n ? -value : value).toString(radix ?? 10).padStart(spec.precision ?? 0, "0");
  const lead = (value < 0n ? "-" : spec.plus) + (spec.alternate && radix ? `0${spec.type}` : "");
  return layOut(lead, spec.type === "X" ? digits.toUpperCase() : digits, "", spec);
}

export function formatFloat(value: number, spec: FormatSpec): string {
  if ((spec.precision ?? 0) > MAX_PRECISION) fail("precision too big");
  const size = Math.abs(spec.type === "%" ? value * 100 : value);
  const lower = Number.isFinite(size) ? finiteText(size, spec) : floatRepr(size);
  const text = (/[EFG]/.test(spec.type) ? lower.toUpperCase() : lower) + (spec.type === "%" ? "%" : "");
  const whole = /^\d*/.exec(text)?.[0] ?? "";
  return layOut(isNegative(value) ? "-" : spec.plus, whole, text.slice(whole.length), spec);
}

function finiteText(size: number, { type, precision, alternate }: FormatSpec): string {
  if (type === "" && precision === undefined) return floatRepr(size);
  const places = precision ?? 6;
  if (/[fF%]/.test(type)) return toFixed(size, places) + (alternate && places === 0 ? "." : "");
  if (/[eE]/.test(type)) return scientific(size, places + 1, alternate);
  const count = Math.max(places, 1);
  const { exponent } = significantDigits(size, count);
  const fixed = exponent >= -4 && exponent < (type === "" ? count - 1 : count);
  const text = fixed ? toFixed(size, count - 1 - exponent) : scientific(size, count, alternate);
  if (alternate) return text.includes(".") ? text : `${text}.`;
  const short = text.includes(".") ? text.replace(/\.?0*(?=e|$)/, "") : text;
  return type === "" && /^\d+$/.test(short) ? `${short}.0` : short;
}

function scientific(size: number, count: number, keepPoint: boolean): string {
  const { digits, exponent } = significantDigits(size, count);
  const power = `${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  return `${digits.charAt(0)}${count > 1 || keepPoint ? "." : ""}${digits.slice(1)}e${power}`;
}

export function characterOf(code: bigint): string {
  return code >= 0n && code <= 0x10ffffn ? String.fromCodePoint(Number(code)) : fail("%c arg not in range(0x110000)");
}
