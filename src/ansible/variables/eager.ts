import { type Cell, cellsOf, peek, Sealed } from "../../jinja/values/cell.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { isMissing, type Value } from "../../jinja/values/value.ts";
import { VariablesDict } from "../hostvars.ts";
import { DataDict } from "./views.ts";

/**
 * - `lazy` renders a value when it is read.
 * - `eager` is 2.16 to the letter: reading a variable renders all of it, and one undefined leaf makes it undefined.
 * - `probe` is `eager` with no decrypting, no commands and no errors, to find out cheaply whether that would matter.
 */
export type Mode = "lazy" | "eager" | "probe";

/** Renders every leaf until one is undefined. */
export function firstUndefined(cell: Cell): Value | undefined {
  const value = peek(cell);
  const content = value instanceof Sealed && !value.isText ? value.openQuietly() : value;
  if (isMissing(content)) return value;
  if (content instanceof DataDict && !content.containsJinja()) return undefined;
  const isPlainDict = content instanceof Dict && !(content instanceof VariablesDict) && content.typeName === "dict";
  const items = isPlainDict ? content.values() : content;
  for (const item of Array.isArray(items) ? cellsOf(items) : []) {
    const found = firstUndefined(item);
    if (found) return found;
  }
  return undefined;
}
