import { fail } from "../errors.ts";
import { toIndex } from "../values/numbers.ts";
import { SPACE, strip, stripEnd, stripStart } from "../values/text.ts";
import { Tuple, truthy, type Value } from "../values/value.ts";
import { type MethodTable, method, textArgument } from "./method.ts";

const WORD = new RegExp(`[^${SPACE}]+`, "g");
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends a line at each of these
const LINE_END = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/g;

function separatorOf(value: Value): string {
  return textArgument(value) || fail("empty separator");
}

function split(text: string, separator: Value = null, most: Value = -1n): string[] {
  const limit = toIndex(most);
  if (separator === null) {
    const words = [...text.matchAll(WORD)];
    const rest = limit < 0 ? undefined : words[limit];
    const head = words.slice(0, rest ? limit : undefined).map(([word]) => word);
    return rest ? [...head, text.slice(rest.index)] : head;
  }
  const mark = separatorOf(separator);
  const parts = text.split(mark);
  return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(mark)];
}

const reversed = (text: string): string => [...text].reverse().join("");

function splitFromEnd(text: string, separator: Value = null, most: Value = -1n): string[] {
  const mark = separator === null ? null : reversed(textArgument(separator));
  return split(reversed(text), mark, most).map(reversed).reverse();
}

function splitLines(text: string, keepEnds: Value = false): string[] {
  const lines: string[] = [];
  let start = 0;
  for (const { index, 0: end } of text.matchAll(LINE_END)) {
    lines.push(text.slice(start, truthy(keepEnds) ? index + end.length : index));
    start = index + end.length;
  }
  return start < text.length ? [...lines, text.slice(start)] : lines;
}

function partition(text: string, separator: Value, fromEnd: boolean): Tuple {
  const mark = separatorOf(separator);
  const at = fromEnd ? text.lastIndexOf(mark) : text.indexOf(mark);
  if (at === -1) return new Tuple(fromEnd ? ["", "", text] : [text, "", ""]);
  return new Tuple([text.slice(0, at), mark, text.slice(at + mark.length)]);
}

function stripCharacters(text: string, characters: Value, sides: { start: boolean; end: boolean }): string {
  const unwanted = new Set(textArgument(characters));
  const points = [...text];
  const wanted = (point: string): boolean => !unwanted.has(point);
  if (!points.some(wanted)) return "";
  const start = sides.start ? points.findIndex(wanted) : 0;
  return points.slice(start, sides.end ? points.findLastIndex(wanted) + 1 : undefined).join("");
}

const stripping = (stripSpace: (text: string) => string, start: boolean, end: boolean) =>
  method<string>("chars?", (text, characters = null) =>
    characters === null ? stripSpace(text) : stripCharacters(text, characters, { start, end }),
  );

export const SPLITTING_METHODS: MethodTable<string> = {
  split: method("sep?, maxsplit?", split),
  rsplit: method("sep?, maxsplit?", splitFromEnd),
  splitlines: method("keepends?", splitLines),
  partition: method("sep", (text, separator) => partition(text, separator, false)),
  rpartition: method("sep", (text, separator) => partition(text, separator, true)),
  strip: stripping(strip, true, true),
  lstrip: stripping(stripStart, true, false),
  rstrip: stripping(stripEnd, false, true),
  removeprefix: method("prefix", (text, prefix) => {
    const part = textArgument(prefix);
    return text.startsWith(part) ? text.slice(part.length) : text;
  }),
  removesuffix: method("suffix", (text, suffix) => {
    const part = textArgument(suffix);
    return text.endsWith(part) ? text.slice(0, text.length - part.length) : text;
  }),
};
