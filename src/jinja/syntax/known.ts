import type { Syntax } from "./settings.ts";
import type { Expression } from "./tree.ts";

/** What stood between `{{` and `}}` in earlier templates, by its text. An estate's templates repeat most of it. */
export type KnownExpressions = Map<string, Expression>;

/** It only stops a long-lived process from growing for ever. */
const MOST = 200_000;
const expressionsBySyntax = new WeakMap<Syntax, KnownExpressions>();
const loopsBySyntax = new WeakMap<Syntax, Map<string, object>>();

function tableOf<Item>(tables: WeakMap<Syntax, Map<string, Item>>, syntax: Syntax): Map<string, Item> {
  const table = tables.get(syntax) ?? new Map<string, Item>();
  if (table.size >= MOST) table.clear();
  if (table.size === 0) tables.set(syntax, table);
  return table;
}

/** Other delimiters may be read as part of a word beside them, so with those nothing is kept. */
export function knownExpressions(syntax: Syntax): KnownExpressions | undefined {
  if (syntax.variable_start_string !== "{{" || syntax.variable_end_string !== "}}") return undefined;
  return tableOf(expressionsBySyntax, syntax);
}

/** A name and its attributes, as most expressions are. The words left out mean something else in first place. */
const DOTTED = /^ +(?!(?:not|[Tt]rue|[Ff]alse|[Nn]one)\b)[A-Za-z_]\w*(?:\.[A-Za-z_]\w*){0,20} +$/;

/** Whether the expression is among the known. One that needs no parser is added. */
export function isKnown(known: KnownExpressions, source: string): boolean {
  if (known.has(source)) return true;
  if (!DOTTED.test(source)) return false;
  const names = source.trim().split(".");
  const root: Expression = { type: "name", name: names.shift() as string };
  known.set(
    source,
    names.reduce<Expression>((object, name) => ({ type: "attribute", object, name }), root),
  );
  return true;
}

/** One object for all loops that are written alike, in whichever template. */
export function loopIdentity(source: string, syntax: Syntax): object {
  const loops = tableOf(loopsBySyntax, syntax);
  const identity = loops.get(source) ?? {};
  loops.set(source, identity);
  return identity;
}
