import { messageOf, SpecwaveError } from "../core/errors.ts";
import { type AnsibleVersion, type Builtin, type BuiltinTable, builtin } from "../jinja/builtin.ts";
import { fail, TemplateError } from "../jinja/errors.ts";
import { JINJA_FILTERS } from "../jinja/filters/index.ts";
import type { BuiltinKind, Library } from "../jinja/runtime/environment.ts";
import { Passing } from "../jinja/runtime/source.ts";
import { JINJA_TESTS } from "../jinja/tests/index.ts";
import { Dict } from "../jinja/values/dict.ts";
import type { Keywords, Value } from "../jinja/values/value.ts";
import { markUncacheable } from "./cache/cache.ts";
import { ANSIBLE_FILTERS } from "./filters/index.ts";
import { fromJavaScript, toJavaScript } from "./javascript.ts";
import type { Lookup } from "./lookup.ts";
import { LOOKUPS } from "./lookups/index.ts";
import { ANSIBLE_TESTS } from "./tests/index.ts";

/**
 * A filter, a test or a lookup of the user's. It gets ordinary JavaScript values: a filter's or a test's input, the
 * positional arguments, and then the keyword arguments, if there are any, as one object.
 */
export type Plugin = (...args: never[]) => unknown;

export interface RegisterOptions {
  /** Take the place of one that has this name already. */
  readonly replace?: boolean;
}

const fullNames = (name: string): string[] =>
  name.includes(".") ? [name] : [name, `ansible.builtin.${name}`, `ansible.legacy.${name}`];

function builtins(jinja: BuiltinTable, ansible: BuiltinTable, release: AnsibleVersion): Map<string, Builtin> {
  const table = new Map<string, Builtin>();
  for (const [source, named] of [
    [jinja, release === "2.20"],
    [ansible, true],
  ] as const) {
    for (const [name, each] of Object.entries(source)) {
      if (each.since === undefined || each.since <= release)
        for (const key of named ? fullNames(name) : [name]) table.set(key, each);
    }
  }
  return table;
}

function callPlugin(name: string, plugin: Plugin, args: readonly Value[], keywords: Keywords): Value {
  markUncacheable();
  const given = [...args, ...(keywords.size > 0 ? [new Dict(keywords)] : [])].map(toJavaScript);
  try {
    return fromJavaScript(plugin(...(given as never[])));
  } catch (error) {
    if (error instanceof TemplateError || error instanceof Passing) throw error;
    return fail(`${name} failed: ${messageOf(error)}`);
  }
}

/** The filters, tests and lookups of one engine, by every name that each has. */
export class Plugins {
  readonly library: Library & Record<BuiltinKind, Map<string, Builtin>>;
  readonly lookups = new Map(
    Object.entries(LOOKUPS).flatMap(([name, lookup]) => fullNames(name).map((key) => [key, lookup] as const)),
  );
  /** Those that the user has added or replaced, each with its kind. */
  readonly ownNames: string[] = [];

  constructor(readonly release: AnsibleVersion) {
    this.library = {
      filter: builtins(JINJA_FILTERS, ANSIBLE_FILTERS, release),
      test: builtins(JINJA_TESTS, ANSIBLE_TESTS, release),
    };
  }

  register(
    kind: BuiltinKind | "lookup",
    name: string,
    plugin: Plugin,
    { replace = false }: RegisterOptions = {},
  ): void {
    if (!/^[\p{L}_][\p{L}\d_]*(\.[\p{L}_][\p{L}\d_]*)*$/u.test(name)) {
      throw new SpecwaveError(`a template could not call a ${kind} named "${name}": use letters, digits, _ and dots`);
    }
    if (typeof plugin !== "function") throw new SpecwaveError(`the ${kind} "${name}" must be a function`);
    if (!replace && (kind === "lookup" ? this.lookups : this.library[kind]).has(name)) {
      throw new SpecwaveError({
        message: `there is a ${kind} named "${name}" already`,
        hint: "pass { replace: true } to take its place",
      });
    }
    const label = `the ${kind} '${name}'`;
    this.ownNames.push(label);
    if (kind === "lookup") this.lookups.set(name, asLookup(label, plugin));
    else
      this.library[kind].set(
        name,
        builtin("*, **", ({ rest, keywords }, input) => callPlugin(label, plugin, [input, ...rest], keywords)),
      );
  }
}

/** A result that is not an array counts as the only one. */
function asLookup(label: string, plugin: Plugin): Lookup {
  return (_, terms, options) => {
    const result = callPlugin(label, plugin, terms, options);
    return Array.isArray(result) ? result : [result];
  };
}
