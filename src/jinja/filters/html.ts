import { type BuiltinTable, builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { callMethod } from "../methods/index.ts";
import { isIterable, iterate } from "../values/access.ts";
import { Dict } from "../values/dict.ts";
import { escapeHtml, Markup } from "../values/markup.ts";
import { str } from "../values/print.ts";
import { truthy, Undefined, type Value } from "../values/value.ts";
import { needDict } from "./arguments.ts";
import { unescapeHtml } from "./entities.ts";
import { htmlSafeJson } from "./json.ts";
import { urlize } from "./urlize.ts";

function stripTags(html: string): string {
  // A comment or a tag that is never closed stays, with all that follows it.
  const text = html.replace(/<!--.*?-->|(<!--.*)|<[^>]*>|(<.*)/gs, "$1$2");
  const words = callMethod(text, "split");
  return unescapeHtml(iterate(words).join(" "));
}

function percentEncode(value: Value, unsafe: RegExp): string {
  const bytes = Buffer.from(value instanceof Uint8Array ? value : Buffer.from(str(value))).toString("latin1");
  return bytes.replace(unsafe, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
}

function urlEncode(value: Value): string {
  if (typeof value === "string" || !isIterable(value)) return percentEncode(value, /[^\w.~/-]/g);
  const pairs = value instanceof Dict ? value.entries() : iterate(value).map(iterate);
  if (pairs.some((pair) => pair.length !== 2)) fail("urlencode takes a string, a dict or a list of pairs");
  const encode = (part: Value): string => percentEncode(part, /[^\w.~ -]/g).replaceAll(" ", "+");
  return pairs.map((pair) => pair.map(encode).join("=")).join("&");
}

function xmlAttributes(attributes: Dict, leadingSpace: boolean): string {
  const given = attributes.entries().filter(([, value]) => value !== null && !(value instanceof Undefined));
  const words = given.map(([name, value]) => {
    if (typeof name !== "string" || /[\t-\r />=]/.test(name)) fail(`'${str(name)}' is not a valid attribute name`);
    return `${escapeHtml(name).text}="${escapeHtml(value).text}"`;
  });
  return (leadingSpace && words.length > 0 ? " " : "") + words.join(" ");
}

const escapeFilter = builtin("", (_, input) => escapeHtml(input), { markup: true });

export const HTML_FILTERS: BuiltinTable = {
  escape: escapeFilter,
  e: escapeFilter,
  forceescape: builtin("", (_, input) => escapeHtml(str(input))),
  safe: builtin("", (_, input) => new Markup(str(input))),
  striptags: builtin("", (_, input) => stripTags(str(input))),
  tojson: builtin("indent?", (_, input, indent = null) => htmlSafeJson(input, indent)),
  urlencode: builtin("", (_, input) => urlEncode(input)),
  urlize,
  xmlattr: builtin("autospace?", (_, input, autospace = true) => xmlAttributes(needDict(input), truthy(autospace))),
};
