// The lookups that read one value out of a file: `ini` and `csvfile`.
import { readBytes } from "../../core/files.ts";
import { fail } from "../../jinja/errors.ts";
import { decodeBytes } from "../../jinja/methods/bytes.ts";
import type { Value } from "../../jinja/values/value.ts";
import { regexOf } from "../filters/regex.ts";
import type { Lookup, LookupContext, LookupTable } from "../lookup.ts";
import { Options } from "../options.ts";
import { IniFile } from "./ini-file.ts";
import { findFile } from "./search.ts";
import { splitTerm, textTerms } from "./terms.ts";

const INI_SETTING = / (type|section|file|re|encoding|default|case_sensitive|allow_no_value|allow_none|interpolation)=/;
const PROPERTIES = "java_properties";

function readTable(context: LookupContext, options: Options, usualName: string): string {
  const path = findFile(context, "files", options.text("file", usualName));
  const encoding = options.text("encoding", "utf-8");
  return /^utf-?8$/i.test(encoding) ? context.readFile(path) : decodeBytes(readBytes(path), encoding);
}

function iniValues(context: LookupContext, key: string, options: Options): Value[] {
  const isProperties = options.text("type", "ini") === "properties";
  const text = readTable(context, options, "ansible.ini");
  const file = new IniFile(isProperties ? `[${PROPERTIES}]\n${text}` : text, {
    caseSensitive: options.boolean("case_sensitive", false),
    allowBareKeys: options.boolean("allow_no_value", options.boolean("allow_none", false)),
    interpolates: options.boolean("interpolation", true),
  });
  const section = isProperties ? PROPERTIES : options.text("section", "global");
  const isPattern = options.boolean("re", false);
  const keys = isPattern
    ? file.keys(section).filter((each) => regexOf(key, context.release).matchesStart(each))
    : [key];
  return keys.flatMap((each) => {
    const value = file.get(section, each);
    return value === undefined ? (options.get("default") ?? "") : (value ?? []);
  });
}

/** In a term, a setting's value runs to the next setting, spaces and all. */
const ini: Lookup = (context, terms, keywords) =>
  textTerms(terms).flatMap((term) => {
    const [key = "", ...parts] = term.split(INI_SETTING);
    const settings = parts.flatMap((name, index): [string, Value][] =>
      index % 2 === 0 ? [[name, parts[index + 1] ?? ""]] : [],
    );
    if (key.includes("=")) fail(`cannot read '${term}'`, "write the key first, then options such as section=main");
    return iniValues(context, key.trim(), new Options([...keywords, ...settings]));
  });

/** As Python's `csv` reads Excel's dialect. */
function parseCsv(text: string, delimiter: string): string[][] {
  if (delimiter.length !== 1) fail("the delimiter must be one character, or TAB");
  const escaped = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const field = new RegExp(`(?:"((?:[^"]|"")*)"?)?([^${escaped}\\r\\n]*)(${escaped}|\\r\\n?|\\n|$)`, "g");
  const rows: string[][] = [[]];
  for (const [, quoted = "", bare, end] of text.matchAll(field)) {
    rows.at(-1)?.push(quoted.replaceAll('""', '"') + bare);
    if (end !== delimiter) rows.push([]);
  }
  return rows;
}

const csvfile: Lookup = (context, terms, keywords) =>
  textTerms(terms).flatMap((term) => {
    const { subject, settings } = splitTerm(term, "col default delimiter file encoding keycol");
    const options = new Options([...keywords, ...settings]);
    const rows = parseCsv(
      readTable(context, options, "ansible.csv"),
      options.text("delimiter", "TAB").replace(/^TAB$/, "\t"),
    );
    const keyColumn = context.release === "2.16" ? 0 : options.integer("keycol", 0);
    const key = subject || fail("csvfile needs a key to look for");
    const row = rows.find((each) => each.at(keyColumn) === key);
    if (!row) return options.get("default") ?? [];
    return row.at(options.integer("col", 1)) ?? fail(`the row of '${key}' has too few columns`);
  });

export const TABLE_LOOKUPS: LookupTable = { ini, csvfile };
