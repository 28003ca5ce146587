import type { Syntax } from "./settings.ts";
import type { Expression } from "./tree.ts";

/** What stood between `{{` and `}}` in earlier templates, by its text. An estate's templates repeat most of it. */
export type KnownExpressions = Map<string, Expression>;

/** It only stops a long-lived process from growing for ever. */
const MOST = 200_000;
const bySyntax = new WeakMap<Syntax, KnownExpressions>();

/** Other delimiters may be read as part of a word beside them, so with those nothing is kept. */
export function knownExpressions(syntax: Syntax): KnownExpressions | undefined {
  if (syntax.variable_start_string !== "{{" || syntax.variable_end_string !== "}}") return undefined;
  const known = bySyntax.get(syntax) ?? new Map();
  if (known.size >= MOST) known.clear();
  bySyntax.set(syntax, known);
  return known;
}
