import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import type { Value } from "../../jinja/values/value.ts";
import { unquote } from "../config.ts";

export const textTerms = (terms: readonly Value[]): string[] => terms.map((term) => needText(term, "a lookup's term"));

/** Splits a term such as `key file=a.csv default="not set"` into its bare words and its settings. */
export function splitTerm(term: string, known: string): { subject: string; settings: [string, string][] } {
  const words: readonly string[] = term.match(/(?:"[^"]*"|'[^']*'|[^ \n])+/g) ?? [];
  const isSetting = (word: string): boolean => /[^\\]=/.test(word);
  const settings = words.filter(isSetting).map((word): [string, string] => {
    const [name = "", value = ""] = word.split(/=(.*)/s);
    if (!known.split(" ").includes(name)) fail(`there is no option '${name}'`, `the options are: ${known}`);
    return [name, unquote(value.replaceAll("\\t", "\t"))];
  });
  const bare = words.filter((word) => !isSetting(word));
  return { subject: bare.join(" ").replaceAll("\\=", "="), settings };
}
