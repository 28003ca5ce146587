import { type Data, UnsafeText } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { parseAllYaml, parseJson, parseYaml } from "../../core/yaml/load.ts";
import { type AnsibleVersion, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { unshared } from "../../jinja/values/unshared.ts";
import type { Value } from "../../jinja/values/value.ts";
import { Options } from "../options.ts";

function load(format: string, parse: () => Data): Data {
  try {
    return parse();
  } catch (error) {
    const [problem] = error instanceof SpecwaveError ? error.problems : [];
    if (!problem) throw error;
    return fail(
      `the text is not valid ${format}, at its line ${problem.at?.line ?? 1}: ${problem.message}`,
      problem.hint,
    );
  }
}

/** Python's `strict=False` lets a string hold tabs, line breaks and the like as they are. */
function escapeControls(json: string): string {
  const escaped = (found: string): string => (found.length > 1 ? found : JSON.stringify(found).slice(1, -1));
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/gs, (string) => string.replace(/\\.|[^ -\uffff]/gs, escaped));
}

function fromJson(text: string, options: Options): Value {
  const json = options.flag("strict", true) ? text : escapeControls(text);
  return fromData(load("JSON", () => parseJson(json, { markers: false })));
}

function holdsUnsafe(data: Data): boolean {
  if (data instanceof Map || Array.isArray(data)) return [...data.values()].some(holdsUnsafe);
  return data instanceof UnsafeText;
}

/** What is not text passes through. Under 2.20 an alias is a copy of its anchor. */
function fromYaml(input: Value, release: AnsibleVersion, parse: (text: string) => Data): Value {
  if (typeof input !== "string") return input;
  const data = load("YAML", () => parse(input));
  if (input.includes("!unsafe") && holdsUnsafe(data)) fail("an !unsafe value cannot be used here");
  return release === "2.16" || !input.includes("*") ? fromData(data) : unshared(fromData(data));
}

export const DESERIALIZING_FILTERS: BuiltinTable = {
  from_json: builtin("**", ({ keywords }, input) => fromJson(needText(input), new Options(keywords, "strict"))),
  from_yaml: builtin("", ({ release }, input) => fromYaml(input, release, (text) => parseYaml(text, { json: false }))),
  from_yaml_all: builtin("", ({ release }, input) =>
    input === null && release !== "2.16" ? [] : fromYaml(input, release, parseAllYaml),
  ),
};
