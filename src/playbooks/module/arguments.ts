// Turns a task's rendered arguments into what a module's schema asks for, converting them as Ansible does.
import { safeParse } from "zod/mini";
import type { $ZodType, $ZodTypes } from "zod/v4/core";
import english from "zod/v4/locales/en.js";
import { tryBoolean } from "../../ansible/boolean.ts";
import { tryParseLiteral } from "../../ansible/python-literal.ts";
import { type Data, type DataMap, fromPlain, toPlain } from "../../core/data.ts";
import { didYouMean } from "../../core/suggest.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { str } from "../../jinja/values/print.ts";
import { type AnyModule, FREE_FORM, fail, Lacking, type ModuleContext, type Result } from "./define.ts";
import { PATHS, RAW } from "./parameters.ts";
import { URL_PASSWORD } from "./url-logins.ts";

const { localeError } = english();
const URL_PARAMETERS =
  /^(url|uris|repo|src|deb|key|keyserver|name|checksum|signed_by|baseurl|gpgkey|metalink|mirrorlist|proxy|extra_args|requirements)$/;

export const definitionOf = (schema: $ZodType): $ZodTypes["_zod"]["def"] => (schema as $ZodTypes)._zod.def;

/** The schema without `optional`, `default` and the like. */
export function innermost(schema: $ZodType): $ZodType {
  const definition = definitionOf(schema);
  if (definition.type === "pipe") return innermost(definition.in);
  return "innerType" in definition ? innermost(definition.innerType) : schema;
}

/** As Python's `str`. */
export const textOf = (data: Data): string => (typeof data === "string" ? data : str(fromData(data)));

export function choicesOf(schema: $ZodType): string[] | undefined {
  const definition = definitionOf(innermost(schema));
  return definition.type === "enum" ? Object.values(definition.entries).map(String) : undefined;
}

/** YAML reads `yes` as true, and a choice may be spelt so. */
export function asChoice(data: Data, choices: readonly string[]): string {
  const flag = data === "True" || data === "False" ? data === "True" : data;
  return (typeof flag === "boolean" && choices.find((each) => tryBoolean(each) === flag)) || textOf(data);
}

function tryMapping(text: string): Data | undefined {
  if (text.startsWith("{")) {
    try {
      return fromPlain(JSON.parse(text));
    } catch {
      return tryParseLiteral(text);
    }
  }
  const pairs = text.split(/[\s,]+/).map((pair) => /^([^=]+)=(.*)$/.exec(pair));
  return pairs.every((pair) => pair !== null)
    ? new Map(pairs.map(([, name = "", value = ""]) => [name, value]))
    : undefined;
}

function convert(data: Data, outer: $ZodType): unknown {
  const schema = innermost(outer);
  if (RAW.has(schema) || data === null) return data;
  const definition = definitionOf(schema);
  switch (definition.type) {
    case "string":
      return textOf(data);
    case "enum":
      return asChoice(data, choicesOf(schema) ?? []);
    case "boolean":
      return typeof data === "object" ? data : (tryBoolean(data) ?? data);
    case "number":
      return typeof data === "string" && data.trim() !== "" && !Number.isNaN(Number(data))
        ? Number(data)
        : toPlain(data);
    case "array": {
      const isSplit = typeof data === "string" && !RAW.has(definition.element);
      const items = Array.isArray(data) ? data : isSplit ? data.split(",") : [data];
      return items.map((item) => convert(item, definition.element));
    }
    case "record":
    case "object": {
      const map = typeof data === "string" ? tryMapping(data) : data;
      if (!(map instanceof Map)) return toPlain(data);
      const schemaOf = (key: Data): $ZodType | undefined =>
        definition.type === "record" ? definition.valueType : definition.shape[String(key)];
      const entries = [...map].map(([key, value]) => [String(key), value, schemaOf(key)] as const);
      return Object.fromEntries(
        entries.map(([key, value, inner]) => [key, inner ? convert(value, inner) : toPlain(value)]),
      );
    }
    default:
      return toPlain(data);
  }
}

export const takesAnyArgument = ({ args }: AnyModule): boolean => {
  const { catchall } = args._zod.def;
  return catchall !== undefined && definitionOf(catchall).type !== "never";
};

/** The name under which the module knows an argument, and its schema if it has one. */
export function parameterOf(
  { args, aliases = {} }: AnyModule,
  written: string,
): [name: string, schema: $ZodType | undefined] {
  const { shape } = args._zod.def;
  const name = Object.hasOwn(aliases, written)
    ? (aliases[written] as string)
    : written === "attr" && !shape.attr
      ? "attributes"
      : written;
  return [name, Object.hasOwn(shape, name) ? shape[name] : undefined];
}

export function lackingParameter(
  name: string,
  module: AnyModule,
  parameter: string,
): { message: string; hint?: string } {
  if (parameter === FREE_FORM) return { message: `${name} takes only name=value arguments` };
  const hint = didYouMean(parameter, Object.keys(module.args._zod.def.shape));
  return { message: `specwave's ${name} has no parameter "${parameter}"`, hint };
}

/** Checks the arguments, and runs the module with them. A module may hand its work to another so. */
export async function callModule(
  name: string,
  module: AnyModule,
  given: DataMap,
  context: Omit<ModuleContext<never>, "args">,
): Promise<Result> {
  const plain: Record<string, unknown> = {};
  for (const [written, value] of given) {
    const [key, schema] = parameterOf(module, String(written));
    if (value === null) continue;
    if (!schema && !takesAnyArgument(module)) throw new Lacking(lackingParameter(name, module, key));
    if (!schema) {
      plain[key] = toPlain(value);
      continue;
    }
    const converted = convert(value, schema);
    if (module.lacks?.[key]?.test(String(converted)))
      throw new Lacking(`specwave's ${name} has no ${key} "${converted}"`);
    plain[key] = PATHS.has(innermost(schema)) ? await context.host.expand(String(converted)) : converted;
    if (module.secrets?.includes(key)) context.task.hide(String(converted));
    if (URL_PARAMETERS.test(key))
      for (const [, password = ""] of String(converted).matchAll(URL_PASSWORD)) context.task.hide(password);
  }
  const parsed = safeParse(module.args, plain, { jitless: true, error: localeError });
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) =>
      path.length === 1 && plain[String(path[0])] === undefined
        ? `${String(path[0])} is required`
        : `${path.join(".")}: ${message}`,
    );
    fail(`${name}: ${faults.join("; ")}`);
  }
  if (context.check && module.predicts === false)
    return { skipped: true, changed: false, failed: false, msg: `${name} cannot predict in check mode` };
  return (await module.run({ ...context, args: parsed.data })) ?? {};
}

/** Fails if more than one of these arguments is given. */
export function onlyOneOf<Args>(args: Args, ...names: (keyof Args & string)[]): void {
  const given = names.filter((name) => args[name] !== undefined && args[name] !== false);
  if (given.length > 1) fail(`these parameters exclude each other: ${given.join(", ")}`);
}

export const needed = <T>(value: T | undefined, name: string): T => value ?? fail(`${name} is required here`);

/** Fails for a word that a program would read as an option, where it cannot be told `--`. */
export function refuseOptions(parameter: string, words: readonly (string | undefined)[]): void {
  const option = words.find((word) => word?.startsWith("-"));
  if (option !== undefined) fail(`${parameter} cannot start with a dash, as "${option}" does`);
}
