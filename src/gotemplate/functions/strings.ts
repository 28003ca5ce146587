import { decode, encode, runesOf, trimRunes, trimSpace } from "../go/bytes.ts";
import { quote } from "../go/quote.ts";
import { ANY, fn, INT, optionsThenInput, STRING, variadic } from "../go/signature.ts";
import { type GoFunction, nilIfEmpty, stringList, tryListOf, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { TEXT, toCount, toText } from "./convert.ts";
import { camelCase, joinWords, slug, titleCase } from "./letter-case.ts";

/** A negative `most` is no limit. */
function split(separator: string, most: number, text: string): Value {
  if (most === 0) return nilIfEmpty(stringList([]));
  const parts = separator === "" ? runesOf(text) : text.split(separator);
  if (most < 0 || parts.length <= most) return stringList(parts);
  return stringList([...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)]);
}

function replaceAll(old: string, replacement: string, text: string): string {
  const parts = old === "" ? ["", ...runesOf(text), ""] : text.split(old);
  checkLimit("bytes", parts.length * replacement.length);
  return parts.join(replacement);
}

function repeat(count: number, text: string): string {
  if (count < 0) throw new Error(`negative count ${count}`);
  checkLimit("bytes", count * text.length);
  return text.repeat(count);
}

function indent(options: Value[], input: Value): string {
  const [first = 1n, second = " "] = options;
  const [width, unit] = options.length === 1 && typeof first === "string" ? [1n, first] : [first, second];
  if (typeof width !== "bigint" || typeof unit !== "string") {
    throw new Error("takes a width (an int; conv.ToInt makes one), a string, or both");
  }
  if (width <= 0n) throw new Error("the width must be above 0");
  if (unit.includes("\n")) throw new Error("the indent cannot hold a line break");
  const margin = repeat(Number(width), unit);
  const lines = toText(input).split("\n");
  checkLimit("bytes", lines.length * margin.length);
  return lines.map((line) => line && margin + line).join("\n");
}

function abbreviate(text: string, offset: number, width: number): string {
  if (text === "" || text.length <= width) return text;
  if (width < 4) throw new Error("the width must be at least 4");
  const start = Math.min(offset, text.length - (width - 3));
  if (start <= 4) return `${text.slice(0, width - 3)}...`;
  if (width < 7) throw new Error("with an offset, the width must be at least 7");
  return `...${abbreviate(text.slice(start), 0, width - 3)}`;
}

function wordWrap(options: Value[], input: Value): string {
  const [first = 0n, second = ""] = options;
  const [columns, lineBreak] = options.length === 1 && typeof first === "string" ? [0n, first] : [first, second];
  const width = toCount(columns) >>> 0 || 80;
  const text = toText(input);
  const lines: string[] = [];
  let offset = 0;
  while (text.length - offset > width) {
    if (text[offset] === " ") offset++;
    else {
      const before = text.slice(offset, offset + width + 1).lastIndexOf(" ");
      const space = before >= 0 ? offset + before : text.indexOf(" ", offset + width);
      if (space < 0) break;
      lines.push(text.slice(offset, space));
      offset = space + 1;
    }
  }
  return [...lines, text.slice(offset)].join(toText(lineBreak) || "\n");
}

function skipLines(count: number, text: string): string {
  if (count < 0) throw new Error(`negative count ${count}`);
  return text.split("\n").slice(count).join("\n");
}

function shellQuote(value: Value): string {
  const words = tryListOf(value)?.map((item) => item ?? "<nil>") ?? [value];
  return words.map((word) => `'${toText(word).replaceAll("'", `'"'"'`)}'`).join(" ");
}

const trimmer = (side?: "left" | "right"): GoFunction =>
  fn([STRING, TEXT], (cutset, text) => trimRunes(text, (rune) => runesOf(cutset).includes(rune), side));

/** For a function that works on characters rather than bytes. */
const onText = (change: (text: string) => string): GoFunction => fn([TEXT], (bytes) => encode(change(decode(bytes))));

export const strings = {
  Abbrev: optionsThenInput(
    (options, input) => {
      const [width = 0, offset = 0] = options.map(toCount).reverse();
      return abbreviate(toText(input), offset, width);
    },
    { least: 1, most: 2 },
  ),
  Contains: fn([STRING, TEXT], (part, text) => text.includes(part)),
  HasPrefix: fn([STRING, TEXT], (prefix, text) => text.startsWith(prefix)),
  HasSuffix: fn([STRING, TEXT], (suffix, text) => text.endsWith(suffix)),
  Indent: optionsThenInput(indent, { most: 2 }),
  Repeat: fn([INT, TEXT], repeat),
  ReplaceAll: fn([STRING, STRING, TEXT], replaceAll),
  RuneCount: variadic([], TEXT, (texts) => BigInt(runesOf(texts.join("")).length)),
  SkipLines: fn([INT, STRING], skipLines),
  Split: fn([STRING, TEXT], (separator, text) => split(separator, -1, text)),
  SplitN: fn([STRING, INT, TEXT], split),
  Trim: trimmer(),
  TrimLeft: trimmer("left"),
  TrimRight: trimmer("right"),
  TrimPrefix: fn([STRING, TEXT], (prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  TrimSuffix: fn([STRING, TEXT], (suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  TrimSpace: fn([TEXT], trimSpace),
  Trunc: fn([INT, TEXT], (length, text) => (length < 0 ? text : text.slice(0, length))),
  WordWrap: optionsThenInput(wordWrap, { most: 2 }),
  Quote: fn([TEXT], (text) => quote(text)),
  Squote: fn([TEXT], (text) => `'${text.replaceAll("'", "''")}'`),
  ShellQuote: fn([ANY], shellQuote),
  ToUpper: onText((text) => text.toUpperCase()),
  ToLower: onText((text) => text.toLowerCase()),
  Title: onText(titleCase),
  CamelCase: fn([TEXT], camelCase),
  SnakeCase: fn([TEXT], (text) => joinWords(text, "_")),
  KebabCase: fn([TEXT], (text) => joinWords(text, "-")),
  Slug: fn([TEXT], (text) => slug(decode(text))),
};
