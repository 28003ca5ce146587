import { nearest } from "../../core/suggest.ts";
import { type AnsibleVersion, type Builtin, bindArguments, type Context } from "../builtin.ts";
import type { Template } from "../compile/template.ts";
import { TemplateError } from "../errors.ts";
import { countItems } from "../limits.ts";
import { type Cell, Sealed, unseal } from "../values/cell.ts";
import { Dict } from "../values/dict.ts";
import { unmark } from "../values/markup.ts";
import { taint } from "../values/taint.ts";
import {
  type Explanation,
  isMissing,
  type Keywords,
  NO_KEYWORDS,
  type PyObject,
  rejectFailure,
  Undefined,
  type Value,
} from "../values/value.ts";
import type { Frame } from "./frame.ts";
import type { Source } from "./source.ts";
import { tryKeepSpans } from "./spans.ts";

export type BuiltinKind = "filter" | "test";
export type Library = Readonly<Record<BuiltinKind, ReadonlyMap<string, Builtin>>>;

/** A variable, and the keys that lead down from it. */
export interface VariablePath {
  readonly name: string;
  readonly keys: readonly string[];
  /** For the environment: what it found the last time. */
  memo: unknown;
}

/** A part of a template that reads only variables. It works its value out from those of `fresh`. */
export type Shareable = (fresh: Environment, frame: Frame) => Value;

/** Tests that ask only what kind of value something is. */
const TYPE_TESTS =
  /(^|\.)(defined|undefined|none|string|mapping|sequence|iterable|number|integer|float|boolean|callable)$/;

/** Under 2.20 a filter, a call or a macro that trips over an undefined value gives that value. */
export function undefinedResult(error: unknown, release: AnsibleVersion): Value {
  if (release === "2.16" || !(error instanceof TemplateError) || error.kind !== "undefined") throw error;
  taint.raised ||= error.secret;
  return Undefined.from(error);
}

export function firstMissing(args: readonly Value[], keywords: Keywords): Undefined | undefined {
  return args.find(isMissing) ?? (keywords.size > 0 ? [...keywords.values()].find(isMissing) : undefined);
}

const isObject = (value: Value): boolean => typeof value === "object";

function admit(builtin: Builtin, value: Value): Value {
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value;
  if (builtin.sealed && value instanceof Sealed && value.isText) return value;
  return builtin.markup ? unseal(value) : unmark(unseal(value));
}

function admitKeywords(builtin: Builtin, given: Keywords): Keywords {
  const admitted = new Map<string, Value>();
  given.forEach((value, name) => void admitted.set(name, admit(builtin, value)));
  return admitted;
}

/** All that one render needs from outside the template language. */
export abstract class Environment implements Context {
  /** The templates imported without context so far. Each runs once. */
  modules: Map<Template, PyObject> | undefined = undefined;

  constructor(
    readonly release: AnsibleVersion,
    readonly library: Library,
  ) {}

  abstract readonly baseDir: string;

  /** A variable. With `fresh`, changes that the template made to it earlier do not show. */
  abstract resolve(name: string, fresh: boolean): Cell | undefined;
  /** What reading the path step by step would give, if that is a scalar and can be found at once. */
  abstract tryScalar(path: VariablePath): Value | undefined;
  /** The path's variable, if it is of use to know that the caller will read nothing of it but along the path. */
  abstract tryResolveAlong(path: VariablePath): Value | undefined;
  /** The value of a piece. It may come from a render that ran one of this `identity` with the same variables. */
  abstract share(piece: Shareable, frame: Frame, identity: object): Value;
  abstract global(name: string): Value | undefined;
  abstract explainMissing(name: string): Explanation;
  /** The template that `from` includes, imports or extends by this name. */
  abstract load(name: string, from: Source): Source | undefined;
  /** Renders text as the value of a variable. */
  abstract renderValue(text: string): Value;
  /** A copy of a value, which changes to it do not reach. */
  abstract copy(value: Value): Value;

  hasFilter(name: string): boolean {
    return this.library.filter.has(name);
  }

  hasTest(name: string): boolean {
    return this.library.test.has(name);
  }

  find(kind: BuiltinKind, name: string): Builtin {
    const found = this.library[kind].get(name);
    if (found) return found;
    const near = nearest(name, [...this.library[kind].keys()].reverse());
    const register = `to add your own, list it under \`${kind}s\` in the stack, or call register${kind === "filter" ? "Filter" : "Test"}`;
    throw new TemplateError(
      `no ${kind} named '${name}'`,
      "syntax",
      near ? `did you mean "${near}"? Or, ${register}` : register,
    );
  }

  applyFilter(name: string, input: Value, args: readonly Value[] = [], keywords = NO_KEYWORDS): Value {
    const filter = this.find("filter", name);
    // A user's filter of the same name takes `*`, and may do anything.
    const mayKeepSpans = input instanceof Sealed && !filter.signature.takesRest;
    const kept = mayKeepSpans
      ? tryKeepSpans(name, input, (text) => this.apply(name, filter, text, args, keywords))
      : undefined;
    const result = kept ?? this.apply(name, filter, input, args, keywords);
    // `default` and its like only pass a value on. Any other filter has read a text, even one that it leaves the same.
    const isPassedOn = typeof result === "string" ? filter.acceptsUndefined : result === input || args.includes(result);
    if (!isPassedOn) countMade(result);
    return result;
  }

  applyTest(name: string, input: Value, args: readonly Value[] = [], keywords = NO_KEYWORDS): Value {
    const standIn = input instanceof Sealed && TYPE_TESTS.test(name) ? input.about.standIn : undefined;
    return this.apply(name, this.find("test", name), standIn === undefined ? input : standIn, args, keywords);
  }

  private apply(name: string, builtin: Builtin, given: Value, givenArgs: readonly Value[], named: Keywords): Value {
    const input = admit(builtin, given);
    if (builtin.acceptsUndefined) rejectFailure(input);
    const args = givenArgs.some(isObject) ? givenArgs.map((value) => admit(builtin, value)) : givenArgs;
    const keywords = named.size > 0 ? admitKeywords(builtin, named) : named;
    if (this.release === "2.20" && !builtin.acceptsUndefined) {
      const missing = isMissing(input) ? input : firstMissing(args, keywords);
      if (missing) return missing;
    }
    const bound = bindArguments(name, builtin.signature, args, keywords);
    const call = { context: this, release: this.release, rest: bound.rest, keywords: bound.keywords };
    try {
      // Spreading costs more than most filters do.
      const { length } = bound.args;
      if (length > 1) return builtin.run(call, input, ...bound.args);
      return length === 0 ? builtin.run(call, input) : builtin.run(call, input, bound.args[0] as Value);
    } catch (error) {
      return undefinedResult(error, this.release);
    }
  }
}

/** A view of variables is not counted, since asking for its size would read all of it. */
function countMade(value: Value): void {
  if (typeof value === "string") countItems("moved", value.length);
  else if (Array.isArray(value)) countItems("filtered", value.length);
  else if (value instanceof Dict && value.constructor === Dict) countItems("entry", value.size);
}
