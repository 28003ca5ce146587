import { type AnsibleVersion, type BuiltinTable, builtin, type Call } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { dumpJson, type JsonOptions, jsonKey } from "../../jinja/filters/json.ts";
import { needInteger } from "../../jinja/filters/numbers.ts";
import { iterate } from "../../jinja/values/access.ts";
import { Moment } from "../../jinja/values/datetime.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { toFloat } from "../../jinja/values/numbers.ts";
import { repr } from "../../jinja/values/print.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";
import { Options } from "../options.ts";
import { asPlainData } from "./plain-data.ts";
import { emitYaml, type ScalarStyle } from "./yaml/emit.ts";
import { Representer } from "./yaml/represent.ts";

const JSON_OPTIONS =
  "indent sort_keys separators ensure_ascii allow_nan skipkeys check_circular vault_to_text preprocess_unsafe";
const YAML_OPTIONS =
  "indent sort_keys width default_style default_flow_style canonical explicit_start explicit_end line_break encoding version";

function forJson(given: Value, release: AnsibleVersion): Value {
  const value = asPlainData(given, release);
  if (value instanceof Moment) return value.isoformat();
  // 2.20 makes keys text before it sorts them.
  if (release === "2.16" || !(value instanceof Dict) || value.keys().every((key) => typeof key === "string"))
    return value;
  return new Dict(value.cells().map(([key, cell]) => [jsonKey(key) ?? key, cell]));
}

function separatorsOf(given: Value): JsonOptions["separators"] {
  if (given === null) return undefined;
  const [item = null, key = null] = iterate(given);
  return [needText(item, "a separator"), needText(key, "a separator")];
}

function toJson({ release }: Call, input: Value, options: Options): string {
  // 2.20 ignores both.
  if (release === "2.16" && (!options.flag("vault_to_text", true) || options.flag("preprocess_unsafe", false))) {
    fail("vault_to_text=false and preprocess_unsafe=true are not supported");
  }
  return dumpJson(input, {
    indent: options.get("indent"),
    separators: separatorsOf(options.get("separators")),
    sortKeys: options.flag("sort_keys", false),
    skipKeys: options.flag("skipkeys", false),
    allowUnicode: !options.flag("ensure_ascii", true),
    refuseNan: !options.flag("allow_nan", true),
    convert: (value) => forJson(value, release),
  });
}

function styleOf(given: Value): ScalarStyle {
  return given === "'" || given === '"' || given === "|" || given === ">" ? given : "plain";
}

function versionOf(given: Value): string | undefined {
  if (given === null) return undefined;
  const version = iterate(given).map(repr).join(".");
  return version === "1.1" || version === "1.2" ? version : fail("the YAML version must be (1, 1) or (1, 2)");
}

function toYaml({ release }: Call, input: Value, options: Options): string {
  const number = (name: string): number | undefined =>
    options.get(name) === null ? undefined : Number(needInteger(toFloat(options.get(name)), name));
  if (options.text("encoding", "utf-8").toLowerCase() !== "utf-8") fail("YAML can only be written in utf-8");
  const [flow, lineBreak] = [options.get("default_flow_style"), options.get("line_break")];
  const representer = new Representer({
    release,
    style: styleOf(options.get("default_style")),
    flow: flow === null ? undefined : truthy(flow),
    sortKeys: options.flag("sort_keys", true),
  });
  return emitYaml(representer.represent(input), {
    indent: number("indent"),
    width: number("width"),
    lineBreak: lineBreak === "\r" || lineBreak === "\r\n" ? lineBreak : "\n",

    version: versionOf(options.get("version")),
    canonical: options.flag("canonical", false),
    explicitStart: options.flag("explicit_start", false),
    explicitEnd: options.flag("explicit_end", false),
  });
}

export const SERIALIZING_FILTERS: BuiltinTable = {
  to_json: builtin("**", (call, input) => toJson(call, input, new Options(call.keywords, JSON_OPTIONS))),
  to_nice_json: builtin("indent?, sort_keys?, **", (call, input, indent = 4n, sortKeys = true) => {
    const fixed = { indent, sort_keys: sortKeys, separators: [",", ": "] };
    return toJson(call, input, new Options([...call.keywords, ...Object.entries(fixed)], JSON_OPTIONS));
  }),
  to_yaml: builtin("**", (call, input) => toYaml(call, input, new Options(call.keywords, YAML_OPTIONS)), {
    sealed: true,
    markup: true,
  }),
  to_nice_yaml: builtin(
    "indent?, **",
    (call, input, indent = 4n) => {
      const defaults = { indent, default_flow_style: false };
      return toYaml(call, input, new Options([...Object.entries(defaults), ...call.keywords], YAML_OPTIONS));
    },
    { sealed: true, markup: true },
  ),
};
