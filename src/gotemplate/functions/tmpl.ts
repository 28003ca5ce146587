import { posix } from "node:path";
import type { Execution } from "../execute.ts";
import { decode, encode } from "../go/bytes.ts";
import { ANY, STRING, variadic } from "../go/signature.ts";
import type { Value } from "../go/values.ts";

export function templateFunctions(execution: Execution, context: Value, file: string | undefined) {
  /** The arguments are `[name] text [context]`. */
  function inline(first: string, rest: Value[]): Promise<string> {
    const named = typeof rest[0] === "string" || rest.length === 2;
    const [name, source, dot = context] = named ? [first, ...rest] : ["<inline>", first, ...rest];
    if (typeof source !== "string") throw new Error("the template must be a string");
    return execution.run(execution.define(name, decode(source)), dot);
  }
  return {
    Inline: variadic([STRING], ANY, inline, { most: 2 }),
    Exec: variadic([STRING], ANY, (name, [dot = context]) => execution.run(execution.find(name), dot), { most: 1 }),
    Path: () => encode(file ?? ""),
    PathDir: () => encode(file === undefined ? "" : posix.dirname(file)),
  };
}
