import type { Data } from "../../core/data.ts";
import { parseJson } from "../../core/yaml/load.ts";
import { sh } from "../../hosts/script.ts";
import type { Collector } from "./collector.ts";

function fromIni(text: string): object | undefined {
  const sections: Record<string, Record<string, string>> = {};
  let section: Record<string, string> | undefined;
  for (const line of text
    .split("\n")
    .map((each) => each.trim())
    .filter((each) => !/^([#;]|$)/.test(each))) {
    const [, header] = /^\[(.+)\]/.exec(line) ?? [];
    const [, key, value = ""] = /^(.+?)\s*[=:]\s*(.*)$/.exec(line) ?? [];
    if (header !== undefined) sections[header] = section = {};
    else if (section && key !== undefined) section[key.toLowerCase()] = value;
    else return undefined;
  }
  return sections;
}

function parseFact(text: string, name: string): Data | object {
  try {
    return parseJson(text, { markers: false });
  } catch {
    return fromIni(text) ?? `error loading facts as JSON or ini - please check content: ${name}`;
  }
}

export const local: Collector = {
  questions: ({ factPath }) => ({
    local: sh`for file in ${factPath}/*.fact; do
      [ -f "$file" ] || continue
      printf '%s\0' "$file"; if [ -x "$file" ]; then "$file"; else cat "$file"; fi; printf '\0'
    done`,
  }),
  facts(answer) {
    const files = [...answer("local").matchAll(/([^\0]*\/([^\0]*)\.fact)\0([^\0]*)\0/g)];
    return { local: Object.fromEntries(files.map(([, path = "", name, text = ""]) => [name, parseFact(text, path)])) };
  },
};
