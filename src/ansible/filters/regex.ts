import { type AnsibleVersion, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { compileRegex, type Regex } from "../../jinja/regex/regex.ts";
import { toIndex } from "../../jinja/values/numbers.ts";
import { str } from "../../jinja/values/print.ts";
import { Tuple, truthy, type Value } from "../../jinja/values/value.ts";

export function regexOf(
  pattern: Value,
  release: AnsibleVersion,
  ignoreCase: Value = false,
  multiline: Value = false,
): Regex {
  const options = { ignoreCase: truthy(ignoreCase), multiline: truthy(multiline), python314: release !== "2.16" };
  return compileRegex(needText(pattern, "the pattern"), options);
}

/** The group that an argument of `regex_search` names: `\1` or `\g<name>`. */
function readReference(reference: Value): string | number {
  const shape = /^\\(?:g<(\S+)>|(\d+))/.exec(needText(reference, "a group"));
  const [, name, digits] = shape ?? fail("a group must be written \\\\1 or \\\\g<name>");
  return name ?? Number(digits);
}

function groupIndex(reference: string | number, { pattern }: Regex): number {
  const index = typeof reference === "number" ? reference : pattern.names.get(reference);
  return index !== undefined && index <= pattern.groupCount ? index : fail("there is no such group");
}

function findAll(text: string, regex: Regex): Value[] {
  return regex.findAll(text).map(({ groups }) => {
    const [whole = "", ...inner] = groups.map((group) => group ?? "");
    return inner.length > 1 ? new Tuple(inner) : (inner[0] ?? whole);
  });
}

export const REGEX_FILTERS: BuiltinTable = {
  regex_replace: builtin(
    "pattern?, replacement?, ignorecase?, multiline?, count?, mandatory_count?",
    (
      { release },
      input,
      pattern = "",
      replacement = "",
      ignoreCase = false,
      multiline = false,
      most = 0n,
      mandatory = 0n,
    ) => {
      const regex = regexOf(pattern, release, ignoreCase, multiline);
      const { text, count } = regex.replace(
        str(input),
        needText(replacement, "the replacement"),
        toIndex(most) || undefined,
      );
      if (truthy(mandatory) && toIndex(mandatory) !== count)
        fail(`the pattern should match ${mandatory} times, but matches ${count} times`);
      return text;
    },
  ),
  regex_search: builtin("regex, *, **", ({ release, rest, keywords }, input, pattern) => {
    const regex = regexOf(pattern, release, keywords.get("ignorecase"), keywords.get("multiline"));
    const references = rest.map(readReference);
    const groups = regex.search(str(input))?.groups;
    if (!groups) return null;
    return rest.length === 0
      ? (groups[0] ?? null)
      : references.map((reference) => groups[groupIndex(reference, regex)] ?? null);
  }),
  regex_findall: builtin(
    "regex, multiline?, ignorecase?",
    ({ release }, input, pattern, multiline = false, ignoreCase = false) =>
      findAll(str(input), regexOf(pattern, release, ignoreCase, multiline)),
  ),
  regex_escape: builtin("re_type?", (_, input, dialect = "python") => {
    if (dialect === "python") return str(input).replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, "\\$&");
    return dialect === "posix_basic"
      ? str(input).replace(/[\][.^$*\\]/g, "\\$&")
      : fail("re_type must be python or posix_basic");
  }),
};
