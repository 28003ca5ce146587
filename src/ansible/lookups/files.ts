import { resolve } from "node:path";
import { fail, TemplateError } from "../../jinja/errors.ts";
import { needDict, needText } from "../../jinja/filters/arguments.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { str } from "../../jinja/values/print.ts";
import { stripEnd, stripStart } from "../../jinja/values/text.ts";
import { Undefined, type Value } from "../../jinja/values/value.ts";
import { baseName, dirName, joinPath } from "../filters/paths.ts";
import { flatten } from "../filters/structures.ts";
import { globFiles } from "../glob.ts";
import type { Lookup, LookupContext, LookupTable } from "../lookup.ts";
import { Options } from "../options.ts";
import { findFile, tryFindFile } from "./search.ts";
import { textTerms } from "./terms.ts";

const file: Lookup = (context, terms, keywords) => {
  const options = new Options(keywords);
  return textTerms(terms).map((name) => {
    const text = context.readFile(findFile(context, "files", name));
    const start = options.boolean("lstrip", false) ? stripStart(text) : text;
    return options.boolean("rstrip", true) ? stripEnd(start) : start;
  });
};

const template: Lookup = (context, terms, keywords) => {
  const options = new Options(keywords);
  const given = needDict(options.get("template_vars") ?? new Dict(), "template_vars");
  const variables = new Map(given.entries().map(([name, value]) => [str(name), value]));
  const syntax = new Map([...keywords].filter(([name]) => /^(?:variable|comment)_(?:start|end)_string$/.test(name)));
  if (context.release !== "2.16") syntax.set("trim_blocks", options.boolean("trim_blocks", true));
  const settings = { variables, syntax, convertData: options.boolean("convert_data", true) };
  return textTerms(terms).map((name) => {
    try {
      return context.renderFile(findFile(context, "templates", name), settings);
    } catch (error) {
      // In 2.20 a template that needs an undefined variable is itself undefined, so `default` can step in.
      if (context.release !== "2.16" && error instanceof TemplateError && error.kind === "undefined")
        return Undefined.from(error);
      throw error;
    }
  });
};

/** Only the last part of the pattern may hold wildcards, and the first folder with a match is the only one used. */
function matchingFiles(context: LookupContext, pattern: string): string[] {
  const folders = pattern.includes("/")
    ? [tryFindFile(context, "files", dirName(pattern)) ?? []].flat()
    : [...context.searchPath, context.baseDir].flatMap((folder) => [joinPath(folder, "files"), folder]);
  const matches = folders.map((folder) => globFiles(baseName(pattern), folder).map((name) => joinPath(folder, name)));
  return matches.find((paths) => paths.length > 0) ?? [];
}

/** The names that `first_found` tries, and the options as its last dict left them. */
function candidatesOf(terms: readonly Value[], keywords: Options): { names: string[]; options: Options } {
  const split = (value: Value, separator: RegExp): string[] =>
    flatten([value], Number.POSITIVE_INFINITY, true).flatMap((each) => needText(each, "a path").split(separator));
  let options = keywords;
  const given = terms.length === 0 ? [options.get("files")] : terms;
  const names = flatten([...given], Number.POSITIVE_INFINITY, true).flatMap((term) => {
    if (term instanceof Dict) options = new Options(term.entries().map(([name, value]) => [str(name), value]));
    const files = split(term instanceof Dict ? options.get("files") : term, /[,;]/);
    const folders = split(options.get("paths"), /[,;:]/);
    return folders.length === 0 ? files : folders.flatMap((folder) => files.map((name) => joinPath(folder, name)));
  });
  return { names, options };
}

const firstFound: Lookup = (context, terms, keywords) => {
  const { names, options } = candidatesOf(terms, new Options(keywords));
  const isOld = context.release === "2.16";
  for (const name of names) {
    const path = tryFindFile(context, context.subfolder ?? (isOld ? "files" : ""), name);
    if (path !== undefined) return [isOld ? path : resolve(path)];
  }
  return options.boolean("skip", false)
    ? []
    : fail(`none of these files was found: ${names.join(", ")}`, "pass skip=true to allow that");
};

export const FILE_LOOKUPS: LookupTable = {
  file,
  template,
  unvault: (context, terms) => textTerms(terms).map((name) => context.readFile(findFile(context, "files", name))),
  fileglob: (context, terms) => textTerms(terms).flatMap((pattern) => matchingFiles(context, pattern)),
  first_found: firstFound,
};
