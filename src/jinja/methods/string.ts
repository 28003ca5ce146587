import { fail } from "../errors.ts";
import { checkTextSize } from "../limits.ts";
import { iterate } from "../values/access.ts";
import { Dict } from "../values/dict.ts";
import { unmark } from "../values/markup.ts";
import { characterOf } from "../values/number-format.ts";
import { toIndex } from "../values/numbers.ts";
import { sliceText, textLength } from "../values/text.ts";
import { defined, Tuple, typeName, type Value } from "../values/value.ts";
import { encodeText } from "./bytes.ts";
import { type MethodTable, method, textArgument } from "./method.ts";
import { CASE_METHODS } from "./string-case.ts";
import { SPLITTING_METHODS } from "./string-split.ts";

/** The part of the text between optional bounds, and where it starts. There is none when the bounds cross. */
function windowOf(text: string, start: Value, end: Value): { part: string; offset: number } | undefined {
  if (start === null && end === null) return { part: text, offset: 0 };
  const size = textLength(text);
  const place = (bound: Value): number => (toIndex(bound) < 0 ? Math.max(0, toIndex(bound) + size) : toIndex(bound));
  const offset = start === null ? 0 : place(start);
  const stop = end === null ? size : Math.min(size, place(end));
  return offset > stop ? undefined : { part: sliceText(text, offset, stop), offset };
}

const finding = (search: "indexOf" | "lastIndexOf", required: boolean) =>
  method<string>("sub, start?, end?", (text, wanted, start = null, end = null) => {
    const within = windowOf(text, start, end);
    const at = within?.part[search](textArgument(wanted)) ?? -1;
    if (!within || at === -1) return required ? fail("substring not found") : -1n;
    return BigInt(within.offset + textLength(within.part.slice(0, at)));
  });

const edgeTest = (test: "startsWith" | "endsWith") =>
  method<string>("affix, start?, end?", (text, affix, start = null, end = null) => {
    const within = windowOf(text, start, end);
    const options = affix instanceof Tuple ? affix.items : [affix];
    return options.some((option) => within?.part[test](textArgument(option)));
  });

/** The pieces around each occurrence. Empty text occurs around every character. */
const around = (text: string, part: string): string[] => (part === "" ? ["", ...text, ""] : text.split(part));

function count(text: string, wanted: Value, start: Value = null, end: Value = null): bigint {
  const within = windowOf(text, start, end);
  return within ? BigInt(around(within.part, textArgument(wanted)).length - 1) : 0n;
}

function replace(text: string, old: Value, replacement: Value, most: Value = -1n): string {
  const [before, after, limit] = [textArgument(old), textArgument(replacement), toIndex(most)];
  const pieces = around(text, before);
  const times = limit < 0 ? pieces.length - 1 : Math.min(limit, pieces.length - 1);
  checkTextSize(text.length + times * (after.length - before.length));
  return [pieces.slice(0, times + 1).join(after), ...pieces.slice(times + 1)].join(before);
}

function join(separator: string, items: Value): string {
  const texts = iterate(items).map((item, index) => {
    const text = unmark(defined(item));
    return typeof text === "string" ? text : fail(`sequence item ${index}: expected str, ${typeName(item)} found`);
  });
  checkTextSize(texts.reduce((sum, text) => sum + text.length + separator.length, 0));
  return texts.join(separator);
}

const padding = (before: (room: number, width: number) => number) =>
  method<string>("width, fillchar?", (text, size, character = " ") => {
    const [width, fill] = [toIndex(size), textArgument(character)];
    if (textLength(fill) !== 1) fail("the fill character must be exactly one character long");
    checkTextSize(width);
    const room = Math.max(0, width - textLength(text));
    return fill.repeat(before(room, width)) + text + fill.repeat(room - before(room, width));
  });

function zeroFill(text: string, width: Value): string {
  checkTextSize(toIndex(width));
  const zeros = "0".repeat(Math.max(0, toIndex(width) - textLength(text)));
  return /^[+-]/.test(text) ? text.charAt(0) + zeros + text.slice(1) : zeros + text;
}

function expandTabs(text: string, tabSize: Value = 8n): string {
  const size = toIndex(tabSize);
  checkTextSize(size * (text.split("\t").length - 1));
  return text.replace(/([^\t\r\n]*)(\t?)/g, (run, before: string, tab: string) =>
    tab ? before + " ".repeat(size > 0 ? size - (textLength(before) % size) : 0) : run,
  );
}

const codeOf = (character: string): bigint => BigInt(character.codePointAt(0) ?? 0);

function makeTranslation(_: string, from: Value, to?: Value, removed: Value = ""): Dict {
  if (from instanceof Dict && to === undefined) {
    return new Dict(from.entries().map(([key, value]) => [typeof key === "string" ? codeOf(key) : key, value]));
  }
  const [sources, targets] = [[...textArgument(from)], [...textArgument(to ?? null)]];
  if (sources.length !== targets.length) fail("the first two maketrans arguments must have equal length");
  const table = new Dict(sources.map((source, index) => [codeOf(source), codeOf(targets[index] ?? "")]));
  for (const character of textArgument(removed)) table.set(codeOf(character), null);
  return table;
}

function translate(text: string, table: Value): string {
  const entries = mappingArgument(table);
  return text.replace(/./gsu, (character) => {
    const target = entries.get(codeOf(character));
    if (target === undefined) return character;
    return typeof target === "bigint" ? characterOf(target) : textArgument(target ?? "");
  });
}

export function mappingArgument(value: Value): Dict {
  return value instanceof Dict ? value : fail(`must be a mapping, not ${typeName(defined(value))}`);
}

export const STRING_METHODS: MethodTable<string> = {
  ...SPLITTING_METHODS,
  ...CASE_METHODS,
  find: finding("indexOf", false),
  rfind: finding("lastIndexOf", false),
  index: finding("indexOf", true),
  rindex: finding("lastIndexOf", true),
  startswith: edgeTest("startsWith"),
  endswith: edgeTest("endsWith"),
  count: method("sub, start?, end?", count),
  replace: method("old, new, count?", replace),
  join: method("iterable", join),
  ljust: padding(() => 0),
  rjust: padding((room) => room),
  center: padding((room, width) => Math.floor(room / 2) + (room & width & 1)),
  zfill: method("width", zeroFill),
  expandtabs: method("tabsize?", expandTabs),
  maketrans: method("from, to?, removed?", makeTranslation),
  translate: method("table", translate),
  encode: method("encoding?, errors?", (text, encoding = "utf-8", errors = "strict") =>
    encodeText(text, encoding, errors),
  ),
};
