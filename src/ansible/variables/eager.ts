import type { Data } from "../../core/data.ts";
import { type Cell, cellsOf, peek, Sealed } from "../../jinja/values/cell.ts";
import { Dict } from "../../jinja/values/dict.ts";
import { isMissing, type Value } from "../../jinja/values/value.ts";
import { VariablesDict } from "../hostvars.ts";
import type { Name } from "./name.ts";
import { DataDict } from "./views.ts";

/**
 * - `lazy` renders a value when it is read.
 * - `eager` is 2.16 to the letter: reading a variable renders all of it, and one undefined leaf makes it undefined.
 * - `probe` is `eager` with no decrypting, no commands and no errors, to find out cheaply whether that would matter.
 */
export type Mode = "lazy" | "eager" | "probe";

/** For each map or list with Jinja inside: whether its first reader would have put up with an undefined one. */
export class Tolerated {
  /** The variables on which 2.16, had it found them undefined as a whole, might have taken another path. */
  readonly doubtful: string[] = [];
  private readonly byName = new Map<Data, boolean>();

  note(name: Name, tolerant: boolean): void {
    name.notedBy = this;
    if (this.byName.has(name.text)) return;
    this.byName.set(name.text, tolerant);
    if (tolerant) this.doubtful.push(name.text);
  }

  /** Whether 2.16 would have failed by now if this variable had an undefined leaf. */
  isDemanded(name: Data): boolean {
    return this.byName.get(name) === false;
  }
}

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
