import { type BuiltinTable, builtin, type Call } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { needInteger } from "../../jinja/filters/numbers.ts";
import { callMethod } from "../../jinja/methods/index.ts";
import { operate } from "../../jinja/values/operators.ts";
import { str } from "../../jinja/values/print.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

const COMMENT_STYLES = new Map<Value, Readonly<Record<string, string>>>([
  ["plain", { decoration: "# " }],
  ["erlang", { decoration: "% " }],
  ["c", { decoration: "// " }],
  ["cblock", { beginning: "/*", decoration: " * ", end: " */" }],
  ["xml", { beginning: "<!--", decoration: " - ", end: "-->" }],
]);

function comment({ keywords }: Call, text: string, styleName: Value): string {
  const style =
    COMMENT_STYLES.get(styleName) ?? fail(`the style must be one of ${[...COMMENT_STYLES.keys()].join(", ")}`);
  const option = (name: string, usual = ""): string => {
    const given = keywords.get(name);
    if (given === undefined) return style[name] ?? usual;
    return truthy(given) ? str(given) : "";
  };
  const repeated = (line: string, count: string): string =>
    str(operate("*", line, needInteger(keywords.get(count) ?? 1n, count)));
  const replaced = (within: string, old: string, by: string): string => str(callMethod(within, "replace", old, by));
  const [decoration, newline, beginning, end] = [
    option("decoration"),
    option("newline", "\n"),
    option("beginning"),
    option("end"),
  ];
  const bare = str(callMethod(decoration, "rstrip"));
  const prefix = option("prefix", bare);
  return [
    beginning && beginning + newline,
    prefix && repeated(prefix === newline ? newline : prefix + newline, "prefix_count"),
    replaced(decoration + replaced(text, newline, newline + decoration), decoration + newline, bare + newline),
    repeated(newline + option("postfix", bare), "postfix_count"),
    end && newline + end,
  ].join("");
}

/** Python's `shlex.quote`, which spells a quote otherwise than `shellQuote` does. */
function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

export const TEXT_FILTERS: BuiltinTable = {
  comment: builtin("style?, **", (call, input, style = "plain") => comment(call, needText(input), style)),
  quote: builtin("", (_, input) => quote(str(input ?? ""))),
  split: builtin("sep?, maxsplit?", (_, input, separator = null, most = -1n) =>
    callMethod(needText(input), "split", separator, most),
  ),
};
