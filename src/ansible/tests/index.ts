import { type Builtin, type BuiltinTable, builtin, type Call } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { iterate } from "../../jinja/values/access.ts";
import { Sealed } from "../../jinja/values/cell.ts";
import { contains } from "../../jinja/values/compare.ts";
import { hashKey } from "../../jinja/values/dict.ts";
import { str } from "../../jinja/values/print.ts";
import { defined, truthy, type Value } from "../../jinja/values/value.ts";
import { tryBoolean } from "../boolean.ts";
import { regexOf } from "../filters/regex.ts";
import { splitUrl } from "../filters/urls.ts";
import { ADDRESS_TESTS } from "./addresses.ts";
import { FILE_TESTS } from "./files.ts";
import { RESULT_TESTS } from "./results.ts";
import { version } from "./version.ts";

function matches(
  how: Value,
  { release }: Call,
  input: Value,
  pattern: Value = "",
  ignoreCase?: Value,
  multiline?: Value,
): boolean {
  const regex = regexOf(pattern, release, ignoreCase, multiline);
  if (how === "match") return regex.matchesStart(str(input));
  if (how === "fullmatch") return regex.matchesWhole(str(input));
  return how === "search" || (how === "findall" && release === "2.16")
    ? regex.search(str(input)) !== undefined
    : fail("match_type must be search, match or fullmatch");
}

function isSubset(part: Value, whole: Value): boolean {
  const keys = new Set(iterate(whole).map(hashKey));
  return iterate(part)
    .map(hashKey)
    .every((key) => keys.has(key));
}

function truthTest(wanted: boolean): Builtin {
  return builtin("convert_bool?", (_, input, convert = false) => {
    const converted = truthy(convert) ? tryBoolean(input) : undefined;
    return (converted ?? truthy(input)) === wanted;
  });
}

function uriTest(holds: (parts: ReturnType<typeof splitUrl>) => boolean): Builtin {
  return builtin("schemes?", (_, input, schemes = null) => {
    if (typeof input !== "string") return false;
    const parts = splitUrl(input);
    if (parts.netloc.includes("[") !== parts.netloc.includes("]")) return false;
    return (!truthy(schemes) || contains(schemes, parts.scheme)) && holds(parts);
  });
}

const isVaultValue = (value: Value): boolean =>
  value instanceof Sealed && value.about.ciphertext !== undefined && !value.about.aliased;

const subset = builtin("b", (_, input, other) => isSubset(input, other));
const superset = builtin("b", (_, input, other) => isSubset(other, input));
const nan = builtin("", (_, input) => Number.isNaN(defined(input)));

export const ANSIBLE_TESTS: BuiltinTable = {
  ...ADDRESS_TESTS,
  ...FILE_TESTS,
  ...RESULT_TESTS,
  ...{ subset, issubset: subset, superset, issuperset: superset },
  ...{ nan, isnan: nan, version, version_compare: version },
  match: builtin("pattern?, ignorecase?, multiline?", (...args) => matches("match", ...args)),
  search: builtin("pattern?, ignorecase?, multiline?", (...args) => matches("search", ...args)),
  regex: builtin(
    "pattern?, ignorecase?, multiline?, match_type?",
    (call, input, pattern, ignoreCase, multiline, how = "search") =>
      matches(how, call, input, pattern, ignoreCase, multiline),
  ),
  contains: builtin("value", (_, input, item) => contains(input, item)),
  all: builtin("", (_, input) => iterate(input).every(truthy)),
  any: builtin("", (_, input) => iterate(input).some(truthy)),
  truthy: truthTest(true),
  falsy: truthTest(false),
  uri: uriTest(() => true),
  url: uriTest(({ scheme, netloc }) => netloc !== "" || scheme === "file"),
  urn: uriTest(({ scheme }) => scheme === "urn"),
  vault_encrypted: builtin("", (_, input) => isVaultValue(defined(input)), {
    sealed: true,
  }),
};
