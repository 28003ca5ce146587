import { type Builtin, type BuiltinTable, builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { checkTextSize } from "../limits.ts";
import { callMethod } from "../methods/index.ts";
import { iterate, length } from "../values/access.ts";
import { Dict } from "../values/dict.ts";
import { Markup, unmark } from "../values/markup.ts";
import { toIndex } from "../values/numbers.ts";
import { operate } from "../values/operators.ts";
import { str } from "../values/print.ts";
import { SPACE } from "../values/text.ts";
import { Tuple, truthy, type Value } from "../values/value.ts";
import { needText } from "./arguments.ts";
import { wrapLine } from "./wrap.ts";

const TITLE_WORD = new RegExp(`([^-({[<${SPACE}])([^-({[<${SPACE}]*)`, "gu");

export const linesOf = (text: string): string[] => iterate(callMethod(text, "splitlines")).map(str);

/** A filter of the input's text. Text that was marked safe stays so. */
function textFilter(parameters: string, run: (text: string, ...args: Value[]) => Value): Builtin {
  const apply: Builtin["run"] = (_, input, ...args) => {
    const result = run(str(input), ...args.map(unmark));
    return input instanceof Markup ? new Markup(str(result)) : result;
  };
  return builtin(parameters, apply, { markup: true });
}

function indent(text: string, width: Value, first: boolean, blank: boolean): string {
  const margin = typeof width === "string" ? width : str(operate("*", " ", width));
  const lines = linesOf(`${text}\n`);
  checkTextSize(text.length + lines.length * margin.length);
  return lines.map((line, index) => ((index === 0 ? first : blank || line !== "") ? margin + line : line)).join("\n");
}

function truncate(input: Value, most: number, killWords: boolean, end: string, leeway: number): Value {
  if (most < length(end)) fail(`truncate needs a length of at least ${length(end)}`);
  if (leeway < 0) fail("truncate's leeway cannot be negative");
  if (length(input) <= most + leeway) return input;
  const kept = [...needText(input)].slice(0, most - length(end)).join("");
  return (killWords || !kept.includes(" ") ? kept : kept.slice(0, kept.lastIndexOf(" "))) + end;
}

export const TEXT_FILTERS: BuiltinTable = {
  string: builtin("", ({ release }, input) => (input instanceof Markup && release !== "2.16" ? input : str(input)), {
    markup: true,
  }),
  lower: textFilter("", (text) => text.toLowerCase()),
  upper: textFilter("", (text) => text.toUpperCase()),
  capitalize: textFilter("", (text) => callMethod(text, "capitalize")),
  center: textFilter("width?", (text, width = 80n) => callMethod(text, "center", width)),
  trim: textFilter("chars?", (text, chars = null) => callMethod(text, "strip", chars)),
  title: builtin("", (_, input) =>
    str(input).replace(TITLE_WORD, (_word, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase()),
  ),
  replace: builtin("old, new, count?", (_, input, old, replacement, count = null) =>
    callMethod(str(input), "replace", str(old), str(replacement), count ?? -1n),
  ),
  format: builtin(
    "*, **",
    ({ rest, keywords }, input) => {
      if (rest.length > 0 && keywords.size > 0) fail("format takes positional or keyword arguments, not both");
      return operate(
        "%",
        input instanceof Markup ? input : str(input),
        keywords.size > 0 ? new Dict(keywords) : new Tuple(rest),
      );
    },
    { markup: true },
  ),
  indent: builtin(
    "width?, first?, blank?",
    (_, input, width = 4n, first = false, blank = false) => {
      const text = indent(needText(unmark(input)), unmark(width), truthy(first), truthy(blank));
      return input instanceof Markup ? new Markup(text) : text;
    },
    { markup: true },
  ),
  truncate: builtin(
    "length?, killwords?, end?, leeway?",
    (_, input, most = 255n, killWords = false, end = "...", leeway = null) =>
      truncate(input, toIndex(most), truthy(killWords), needText(end, "end"), toIndex(leeway ?? 5n)),
  ),
  wordcount: builtin("", (_, input) => BigInt(str(input).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
  wordwrap: builtin(
    "width?, break_long_words?, wrapstring?, break_on_hyphens?",
    ({ release }, input, width = 79n, breakLongWords = true, separator = null, breakOnHyphens = true) => {
      const options = {
        width: toIndex(width),
        breakLongWords: truthy(breakLongWords),
        breakOnHyphens: truthy(breakOnHyphens),
        keepsFillingSpace: release === "2.16",
      };
      const lines = linesOf(needText(input)).flatMap((line) => wrapLine(line, options));
      return callMethod(needText(separator ?? "\n", "wrapstring"), "join", lines);
    },
  ),
};
