import type { AnsibleVersion } from "../../jinja/builtin.ts";
import { compileTemplate, type Template } from "../../jinja/compile/template.ts";
import { TemplateError } from "../../jinja/errors.ts";
import { type Place, siteOf } from "../../jinja/runtime/source.ts";
import { DEFAULT_SYNTAX, type Syntax } from "../../jinja/syntax/settings.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";
import { tryParseLiteral } from "../python-literal.ts";

const HEADER = "#jinja2:";
const JINJA = /\{[{%#]|^#jinja2:/;

export function holdsJinja(text: string): boolean {
  return JINJA.test(text);
}

export interface Prepared {
  readonly template: Template;
  /** How many `\n` the text ends in. Ansible puts back those that rendering took away. */
  readonly finalNewlines: number;
  /** The `newline_sequence` without the header. 2.20 puts those back in this form. */
  readonly outerNewline: string;
  readonly hasTags: boolean;
  /** The name, if the text is just `{{ name }}`. */
  readonly loneVariable: string | undefined;
}

export function countFinalNewlines(text: string): number {
  let count = 0;
  while (text.charCodeAt(text.length - 1 - count) === 10) count++;
  return count;
}

function checkSetting(name: string, value: Value, release: AnsibleVersion): Value | undefined {
  if (!name.includes("_") || !Object.hasOwn(DEFAULT_SYNTAX, name)) {
    if (release === "2.16") return undefined;
    throw new TemplateError(`'${name}' is not a setting of templates`, "syntax");
  }
  const usual = DEFAULT_SYNTAX[name as keyof Syntax];
  if (typeof usual === "boolean") {
    if (release === "2.16" || typeof value === "boolean") return truthy(value);
    throw new TemplateError(`${name} must be True or False, without quotes`, "syntax");
  }
  if (name === "newline_sequence" && !["\n", "\r\n", "\r"].includes(value as string)) {
    throw new TemplateError("newline_sequence must be '\\n', '\\r\\n' or '\\r'", "syntax");
  }
  if ((typeof value === "string" && value !== "") || (value === null && usual === null)) return value;
  throw new TemplateError(`${name} must be a string that is not empty`, "syntax");
}

const syntaxes = new Map<string, Syntax>();

/** Equal syntaxes are one object, so that what is cached for one is found again. */
export function withSettings(
  base: Syntax,
  settings: Iterable<readonly [string, Value]>,
  release: AnsibleVersion,
): Syntax {
  const checked = [...settings].map(([name, value]) => [name, checkSetting(name, value, release)]);
  const syntax: Syntax = { ...base, ...Object.fromEntries(checked.filter(([, value]) => value !== undefined)) };
  if (new Set([syntax.block_start_string, syntax.variable_start_string, syntax.comment_start_string]).size < 3) {
    throw new TemplateError("blocks, variables and comments must each start differently", "syntax");
  }
  const key = JSON.stringify(syntax);
  if (!syntaxes.has(key)) syntaxes.set(key, syntax);
  return syntaxes.get(key) ?? syntax;
}

function readSetting(pair: string): [string, Value] {
  const colon = pair.indexOf(":");
  const value = colon === -1 ? undefined : tryParseLiteral(pair.slice(colon + 1).trim());
  if (value !== undefined) return [pair.slice(0, colon).trim(), fromData(value)];
  throw new TemplateError(
    "cannot read this header",
    "syntax",
    "write it as `#jinja2: trim_blocks: False, lstrip_blocks: True`",
  );
}

function readHeader(text: string, base: Syntax, release: AnsibleVersion, place: Place): [body: string, Syntax] {
  const end = text.indexOf("\n");
  try {
    if (end === -1) throw new TemplateError("the header must end in a line break", "syntax");
    return [
      text.slice(end + 1),
      withSettings(base, text.slice(HEADER.length, end).split(",").map(readSetting), release),
    ];
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    error.sites.push(siteOf(place, text, 0, { start: 0, end: end === -1 ? text.length : end }));
    error.secret = place.secret ?? false;
    throw error;
  }
}

/** Far more texts than any estate has; it only stops a long-lived process from growing for ever. */
const CACHE_SIZE = 200_000;
const caches: Record<AnsibleVersion, Map<Syntax, Map<string, Prepared>>> = { "2.16": new Map(), "2.20": new Map() };

/** Compiles a text once for the whole process. Only the first template of a render may have a `#jinja2:` header. */
export function prepare(text: string, base: Syntax, release: AnsibleVersion, place: Place, included = false): Prepared {
  let cache = caches[release].get(base);
  if (!cache || cache.size >= CACHE_SIZE) {
    cache = new Map();
    caches[release].set(base, cache);
  }
  const hasHeader = text.startsWith(HEADER);
  const key = included && hasHeader ? `included ${text}\0` : text;
  const known = cache.get(key);
  if (known) return known;

  const skipsHeader = hasHeader && !included;
  const [body, syntax] = skipsHeader ? readHeader(text, base, release, place) : [text, base];
  const starts = [syntax.block_start_string, syntax.variable_start_string, syntax.comment_start_string];
  const prepared = {
    template: compileTemplate(body, syntax, release, place, skipsHeader ? 1 : 0),
    finalNewlines: countFinalNewlines(body),
    outerNewline: base.newline_sequence,
    loneVariable: syntax.variable_start_string === "{{" ? /^\{\{\s*(\w+)\s*\}\}\n?$/.exec(text)?.[1] : undefined,
    hasTags: (skipsHeader && release === "2.20") || starts.some((start) => body.includes(start)),
  };
  cache.set(key, prepared);
  return prepared;
}
