// Python's `pprint.pformat`.
import type { AnsibleVersion } from "../builtin.ts";
import { callMethod } from "../methods/index.ts";
import { iterate, length } from "../values/access.ts";
import { compare } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { isNumber } from "../values/numbers.ts";
import { repr, str } from "../values/print.ts";
import { SPACE } from "../values/text.ts";
import { Tuple, typeName, type Value } from "../values/value.ts";

const WIDTH = 80;
const WORD = new RegExp(`[^${SPACE}]+[${SPACE}]*|[${SPACE}]+`, "g");

/** Keys with no order between them go by the names of their types. */
function sortedEntries(dict: Dict): [Value, Value][] {
  const comparable = (a: Value, b: Value): boolean => (isNumber(a) && isNumber(b)) || typeName(a) === typeName(b);
  return dict.entries().sort(([a], [b]) => (comparable(a, b) ? compare(a, b) : compare(typeName(a), typeName(b))));
}

const bracketsOf = (value: Value[] | Tuple): [string, string] =>
  Array.isArray(value) ? ["[", "]"] : ["(", value.items.length === 1 ? ",)" : ")"];

/** 2.20's lists and dicts are subclasses, which Python's pprint neither sorts nor wraps. */
const isOpaque = (value: Value, release: AnsibleVersion): boolean =>
  release !== "2.16" && (value instanceof Dict || Array.isArray(value));

function oneLine(value: Value, release: AnsibleVersion): string {
  if (isOpaque(value, release)) return repr(value);
  if (value instanceof Dict) {
    return `{${sortedEntries(value)
      .map(([key, item]) => `${oneLine(key, release)}: ${oneLine(item, release)}`)
      .join(", ")}}`;
  }
  if (!Array.isArray(value) && !(value instanceof Tuple)) return repr(value);
  return bracketsOf(value).join(
    iterate(value)
      .map((item) => oneLine(item, release))
      .join(", "),
  );
}

/** The literals that a long string is written as: a line each, or as many words as fit. */
function pieces(text: string, room: number, reserved: number): string[] {
  const lines = iterate(callMethod(text, "splitlines", true)).map(str);
  return lines.flatMap((line, lineIndex) => {
    const lastRoom = lineIndex === lines.length - 1 ? room - reserved : room;
    if (length(repr(line)) <= lastRoom) return [line];
    const words = line.match(WORD) ?? [];
    const found: string[] = [];
    for (const [index, word] of words.entries()) {
      const longer = (found.at(-1) ?? "") + word;
      if (found.length > 0 && length(repr(longer)) <= (index === words.length - 1 ? lastRoom : room))
        found[found.length - 1] = longer;
      else found.push(word);
    }
    return found;
  });
}

function layOutText(text: string, column: number, reserved: number): string {
  // Only the outermost value starts at column 0, and only it needs parentheses.
  const extra = column === 0 ? 1 : 0;
  const literals = pieces(text, WIDTH - column - extra, reserved + extra).map(repr);
  if (literals.length <= 1) return repr(text);
  const joined = literals.join(`\n${" ".repeat(column + extra)}`);
  return extra ? `(${joined})` : joined;
}

/** `reserved` is the length of the brackets that will follow on the last line. */
function layOut(value: Value, column: number, reserved: number, release: AnsibleVersion): string {
  const flat = oneLine(value, release);
  if (isOpaque(value, release) || length(flat) <= WIDTH - column - reserved) return flat;
  if (typeof value === "string") return layOutText(value, column, reserved);
  const separator = `,\n${" ".repeat(column + 1)}`;
  if (value instanceof Dict) {
    const members = sortedEntries(value).map(([key, item], index) => {
      const label = `${oneLine(key, release)}: `;
      return label + layOut(item, column + 1 + length(label), index === value.size - 1 ? reserved + 1 : 1, release);
    });
    return `{${members.join(separator)}}`;
  }
  if (!Array.isArray(value) && !(value instanceof Tuple)) return flat;
  const [open, close] = bracketsOf(value);
  const items = iterate(value).map((item, index, all) =>
    layOut(item, column + 1, index === all.length - 1 ? reserved + close.length : 1, release),
  );
  return open + items.join(separator) + close;
}

export function prettyPrint(value: Value, release: AnsibleVersion): string {
  // `repr` refuses a value that holds itself or is too large.
  repr(value);
  return layOut(value, 0, 0, release);
}
