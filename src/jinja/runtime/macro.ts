import type { AnsibleVersion } from "../builtin.ts";
import { fail } from "../errors.ts";
import { descend } from "../limits.ts";
import { listOf } from "../values/cell.ts";
import { Dict } from "../values/dict.ts";
import { repr } from "../values/print.ts";
import { taint } from "../values/taint.ts";
import { type Keywords, PyObject, Tuple, Undefined, type Value } from "../values/value.ts";
import { undefinedResult } from "./environment.ts";
import { Output } from "./output.ts";
import { sealedResult } from "./secrecy.ts";

/** Runs statements and gives what they print as a value. */
export function capture(release: AnsibleVersion, run: (output: Output) => void): Value {
  const gather = (): Value => {
    const output = new Output(release);
    try {
      run(output);
      const result = output.result();
      // The last statement's secrecy is in the output already.
      taint.raised = false;
      return result;
    } catch (error) {
      return undefinedResult(error, release);
    }
  };
  return descend(() => sealedResult(gather, undefined));
}

export interface MacroShape {
  readonly name: string;
  readonly parameters: readonly string[];
  /** Which of `caller`, `varargs` and `kwargs` its body uses without declaring them. */
  readonly specials: ReadonlySet<string>;
}

export class Macro extends PyObject {
  readonly typeName = "Macro";

  /** `run` gets the arguments by name, without the parameters that were left out. */
  constructor(
    private readonly shape: MacroShape,
    private readonly run: (args: ReadonlyMap<string, Value>) => Value,
  ) {
    super();
  }

  override call(args: readonly Value[], keywords: Keywords): Value {
    const { name, parameters, specials } = this.shape;
    const bound = new Map<string, Value>();
    const others = new Map(keywords);
    for (const [index, parameter] of [...parameters, ...(specials.has("caller") ? ["caller"] : [])].entries()) {
      const positional = index < Math.min(args.length, parameters.length);
      const value = positional ? args[index] : others.get(parameter);
      if (!positional) others.delete(parameter);
      if (value !== undefined) bound.set(parameter, value);
    }
    if (specials.has("caller") && !bound.has("caller")) bound.set("caller", new Undefined("no caller is defined"));

    const [unexpected] = others.keys();
    if (specials.has("kwargs")) bound.set("kwargs", new Dict(others));
    else if (unexpected !== undefined) fail(`macro '${name}' takes no keyword argument '${unexpected}'`);
    if (specials.has("varargs")) bound.set("varargs", new Tuple(listOf(args.slice(parameters.length))));
    else if (args.length > parameters.length) fail(`macro '${name}' takes at most ${parameters.length} argument(s)`);
    return this.run(bound);
  }

  override attribute(attribute: string): Value | undefined {
    const { name, parameters, specials } = this.shape;
    if (attribute === "name") return name;
    if (attribute === "arguments") return new Tuple(parameters);
    return /^(catch_kwargs|catch_varargs|caller)$/.test(attribute)
      ? specials.has(attribute.replace("catch_", ""))
      : undefined;
  }

  override repr(): string {
    return `<Macro ${repr(this.shape.name)}>`;
  }
}
