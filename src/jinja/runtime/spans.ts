import type { Span } from "../../core/secret.ts";
import { Sealed } from "../values/cell.ts";
import { stripStart } from "../values/text.ts";
import type { Value } from "../values/value.ts";

// A filter's result is secret as a whole if any of its input is. These few only add or drop white space, so the
// secret parts can be followed through them, and a preview can show the rest.

/** Gives where each offset of the input went; nothing if the result is not of the expected shape. */
type Follow = (before: string, after: string) => ((offset: number) => number) | undefined;

const followTrim: Follow = (before, after) => {
  const dropped = before.length - stripStart(before).length;
  if (!before.startsWith(after, dropped)) return undefined;
  return (offset) => Math.min(Math.max(offset - dropped, 0), after.length);
};

const followIndent: Follow = (before, after) => {
  const [old, indented] = [before.split("\n"), after.split("\n")];
  if (old.length !== indented.length || !old.every((line, index) => indented[index]?.endsWith(line))) return undefined;
  const sizeOf = (lines: readonly string[]): number => lines.join("\n").length;
  return (offset) => {
    const count = before.slice(0, offset).split("\n").length;
    return offset + sizeOf(indented.slice(0, count)) - sizeOf(old.slice(0, count));
  };
};

const FOLLOWERS: ReadonlyMap<string, Follow> = new Map([
  ["trim", followTrim],
  ["string", () => undefined],
  ["indent", followIndent],
]);

/** An error may quote the text, so it is left to the ordinary call, which knows that it is secret. */
function attempt(apply: (text: Value) => Value, text: string): Value {
  try {
    return apply(text);
  } catch {
    return null;
  }
}

/** The filter's result with only the secret parts sealed, if it is one of these filters and the input is such a text. */
export function tryKeepSpans(name: string, input: Sealed, apply: (text: Value) => Value): Value | undefined {
  const follow = FOLLOWERS.get(name);
  const { spans } = input.about;
  if (!follow || !spans) return undefined;
  const before = String(input.openQuietly());
  const after = attempt(apply, before);
  const move = typeof after !== "string" ? undefined : after === before ? Number : follow(before, after);
  if (typeof after !== "string" || !move) return undefined;
  return Sealed.text({ text: after, secrets: spans.map(([start, end]): Span => [move(start), move(end)]) });
}
