import { fail } from "./errors.ts";
import { type Keywords, NO_KEYWORDS, type Value } from "./values/value.ts";

/** The ansible-core release to behave as. It also decides Python's version: 3.11 and 3.14. */
export type AnsibleVersion = "2.16" | "2.20";

/** What a filter or a test can ask of the render that calls it. */
export interface Context {
  readonly release: AnsibleVersion;
  /** Relative paths start here. */
  readonly baseDir: string;
  /** Calls a filter by any of its names, as `map` does. The input may be `Sealed`. */
  applyFilter(name: string, input: Value, args?: readonly Value[], keywords?: Keywords): Value;
  /** Calls a test by any of its names, as `select` does. The input may be `Sealed`. */
  applyTest(name: string, input: Value, args?: readonly Value[], keywords?: Keywords): Value;
  hasFilter(name: string): boolean;
  hasTest(name: string): boolean;
}

export interface Call {
  readonly context: Context;
  readonly release: AnsibleVersion;
  /** The positional arguments that `*` took. */
  readonly rest: readonly Value[];
  /** The keyword arguments that `**` took. */
  readonly keywords: Keywords;
}

export interface BuiltinOptions {
  /** Under 2.20 an undefined input or argument is otherwise the result, and the function is not called. */
  readonly acceptsUndefined?: boolean;
  /** An inline vault value arrives as a `Sealed` with its ciphertext, and is not decrypted. */
  readonly sealed?: boolean;
  /** A `Markup` arrives as it is, not as a plain string. */
  readonly markup?: boolean;
  /** The first release that has it. */
  readonly since?: AnsibleVersion;
}

/** Parameters as Python would bind them. */
export interface Signature {
  readonly names: readonly string[];
  readonly required: number;
  readonly takesRest: boolean;
  readonly takesKeywords: boolean;
}

/** A filter or a test. An optional argument that was not given is JavaScript's `undefined`, so defaults apply. */
export interface Builtin extends BuiltinOptions {
  readonly signature: Signature;
  readonly run: (call: Call, input: Value, ...args: Value[]) => Value;
}

export type BuiltinTable = Readonly<Record<string, Builtin>>;

/** Reads `"old, new, count?, *, **"`: `?` marks an optional parameter, `*` and `**` take the other arguments. */
export function parseSignature(text: string): Signature {
  const words = text === "" ? [] : text.split(", ");
  const named = words.filter((word) => !word.startsWith("*"));
  return {
    names: named.map((word) => word.replace("?", "")),
    required: named.filter((word) => !word.endsWith("?")).length,
    takesRest: words.includes("*"),
    takesKeywords: words.includes("**"),
  };
}

/**
 * `parameters` are those after the input.
 * @example builtin("width?", (call, text, width: Value = 80n) => center(str(text), width))
 */
export function builtin(parameters: string, run: Builtin["run"], options: BuiltinOptions = {}): Builtin {
  // Every field is set, as objects of one shape are quicker to read.
  const { acceptsUndefined, sealed, markup, since } = options;
  return { signature: parseSignature(parameters), run, acceptsUndefined, sealed, markup, since };
}

export interface BoundArguments {
  /** In the signature's order, with holes for the optional ones not given. */
  readonly args: readonly Value[];
  readonly rest: readonly Value[];
  readonly keywords: Keywords;
}

const NONE: readonly Value[] = [];

export function bindArguments(
  name: string,
  { names, required, takesRest, takesKeywords }: Signature,
  given: readonly Value[],
  keywords: Keywords,
): BoundArguments {
  if (keywords.size === 0 && given.length >= required && given.length <= names.length) {
    return { args: given, rest: NONE, keywords: NO_KEYWORDS };
  }
  if (names.length === 0 && takesKeywords && (takesRest || given.length === 0))
    return { args: NONE, rest: given, keywords };
  if (given.length > names.length && !takesRest) {
    fail(`${name}() takes at most ${names.length} argument${names.length === 1 ? "" : "s"} (${given.length} given)`);
  }
  const args = given.slice(0, names.length);
  if (keywords.size === 0 && given.length >= required) return { args, rest: given.slice(names.length), keywords };
  const others = new Map<string, Value>();
  for (const [keyword, value] of keywords) {
    const index = names.indexOf(keyword);
    if (index === -1 && !takesKeywords) fail(`${name}() got an unexpected keyword argument '${keyword}'`);
    if (index === -1) others.set(keyword, value);
    else if (index < given.length) fail(`${name}() got multiple values for argument '${keyword}'`);
    else args[index] = value;
  }
  for (let index = 0; index < required; index++) {
    if (args[index] === undefined) fail(`${name}() is missing its argument '${names[index]}'`);
  }
  return { args, rest: given.slice(names.length), keywords: others };
}
