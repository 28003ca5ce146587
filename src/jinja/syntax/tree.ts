import type { BinaryOperator } from "../values/value.ts";

export type CompareOperator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export interface Arguments {
  readonly positional: readonly Expression[];
  readonly keywords: readonly { readonly name: string; readonly value: Expression }[];
  /** `*args`. */
  readonly spread?: Expression;
  /** `**kwargs`. */
  readonly spreadKeywords?: Expression;
}

/** A filter or a test, apart from what it is applied to. */
export interface Application {
  readonly name: string;
  readonly args: Arguments;
}

export type Expression =
  | { readonly type: "literal"; readonly value: null | boolean | bigint | number | string }
  | { readonly type: "name"; readonly name: string }
  | { readonly type: "list" | "tuple" | "concat"; readonly items: readonly Expression[] }
  | { readonly type: "dict"; readonly entries: readonly (readonly [Expression, Expression])[] }
  | { readonly type: "attribute"; readonly object: Expression; readonly name: string }
  | { readonly type: "item"; readonly object: Expression; readonly key: Expression }
  | { readonly type: "slice"; readonly object: Expression; readonly bounds: readonly (Expression | undefined)[] }
  | { readonly type: "call"; readonly callee: Expression; readonly args: Arguments }
  | ({ readonly type: "filter" | "test"; readonly input: Expression } & Application)
  | { readonly type: "not" | "negate" | "plus"; readonly operand: Expression }
  | { readonly type: "and" | "or"; readonly left: Expression; readonly right: Expression }
  | {
      readonly type: "binary";
      readonly operator: BinaryOperator;
      readonly left: Expression;
      readonly right: Expression;
    }
  | { readonly type: "compare"; readonly first: Expression; readonly rest: readonly Comparison[] }
  | { readonly type: "conditional"; readonly test: Expression; readonly yes: Expression; readonly no?: Expression };

export interface Comparison {
  readonly operator: CompareOperator;
  readonly operand: Expression;
}

export type ExpressionOf<Type> = Expression & { readonly type: Type };

/** What `set`, `for` and `with` assign to. */
export type Target =
  | { readonly type: "name"; readonly name: string }
  | { readonly type: "tuple"; readonly items: readonly Target[] }
  | { readonly type: "field"; readonly name: string; readonly field: string };

/** Offsets of a whole tag, with its delimiters, in the template's text. */
export interface Tag {
  readonly start: number;
  readonly end: number;
}

export interface Branch {
  readonly tag: Tag;
  readonly test: Expression;
  readonly body: Body;
}

export interface Parameter {
  readonly name: string;
  readonly fallback?: Expression;
}

export interface MacroDefinition {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly body: Body;
}

export type Statement = { readonly tag: Tag } & (
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "print"; readonly value: Expression }
  | { readonly type: "if"; readonly branches: readonly Branch[]; readonly otherwise: Body }
  | {
      readonly type: "for";
      readonly target: Target;
      readonly items: Expression;
      readonly test?: Expression;
      readonly recursive: boolean;
      /** The same for loops that are written alike. */
      readonly identity: object;
      readonly body: Body;
      readonly otherwise: Body;
    }
  | { readonly type: "set"; readonly target: Target; readonly value: Expression }
  | { readonly type: "capture"; readonly target: Target; readonly filters: readonly Application[]; readonly body: Body }
  | { readonly type: "filterBlock"; readonly filters: readonly Application[]; readonly body: Body }
  | { readonly type: "with"; readonly bindings: readonly (readonly [Target, Expression])[]; readonly body: Body }
  | { readonly type: "macro"; readonly macro: MacroDefinition }
  | { readonly type: "callBlock"; readonly call: ExpressionOf<"call">; readonly macro: MacroDefinition }
  | {
      readonly type: "block";
      readonly name: string;
      readonly scoped: boolean;
      readonly required: boolean;
      readonly body: Body;
    }
  | { readonly type: "extends"; readonly template: Expression }
  | {
      readonly type: "include";
      readonly template: Expression;
      readonly optional: boolean;
      readonly withContext: boolean;
    }
  | { readonly type: "import"; readonly template: Expression; readonly as: string; readonly withContext: boolean }
  | {
      readonly type: "from";
      readonly template: Expression;
      readonly names: readonly { readonly name: string; readonly as: string }[];
      readonly withContext: boolean;
    }
);

export type StatementOf<Type> = Statement & { readonly type: Type };
export type Body = readonly Statement[];

export function argumentsOf({ positional, keywords, spread, spreadKeywords }: Arguments): readonly Expression[] {
  if (keywords.length === 0 && !spread && !spreadKeywords) return positional;
  const all = [...positional, ...keywords.map(({ value }) => value), spread, spreadKeywords];
  return all.filter((each) => each !== undefined);
}

/** The expressions directly inside one. */
export function operandsOf(node: Expression): readonly (Expression | undefined)[] {
  switch (node.type) {
    case "literal":
    case "name":
      return [];
    case "list":
    case "tuple":
    case "concat":
      return node.items;
    case "dict":
      return node.entries.flat();
    case "attribute":
      return [node.object];
    case "item":
      return [node.object, node.key];
    case "slice":
      return [node.object, ...node.bounds];
    case "call":
      return [node.callee, ...argumentsOf(node.args)];
    case "filter":
    case "test":
      return [node.input, ...argumentsOf(node.args)];
    case "not":
    case "negate":
    case "plus":
      return [node.operand];
    case "and":
    case "or":
    case "binary":
      return [node.left, node.right];
    case "compare":
      return [node.first, ...node.rest.map(({ operand }) => operand)];
    case "conditional":
      return [node.test, node.yes, node.no];
  }
}

/** The expressions and the bodies directly inside a statement. */
function partsOf(node: Statement): [expressions: readonly (Expression | undefined)[], bodies: readonly Body[]] {
  switch (node.type) {
    case "text":
      return [[], []];
    case "print":
    case "set":
      return [[node.value], []];
    case "if":
      return [node.branches.map(({ test }) => test), [...node.branches.map(({ body }) => body), node.otherwise]];
    case "for":
      return [
        [node.items, node.test],
        [node.body, node.otherwise],
      ];
    case "capture":
    case "filterBlock":
      return [node.filters.flatMap(({ args }) => argumentsOf(args)), [node.body]];
    case "with":
      return [node.bindings.map(([, value]) => value), [node.body]];
    case "macro":
      return [node.macro.parameters.map(({ fallback }) => fallback), [node.macro.body]];
    case "callBlock":
      return [[node.call, ...node.macro.parameters.map(({ fallback }) => fallback)], [node.macro.body]];
    case "block":
      return [[], [node.body]];
    case "extends":
    case "include":
    case "import":
    case "from":
      return [[node.template], []];
  }
}

export function walkExpression(node: Expression | undefined, visit: (node: Expression) => void): void {
  if (!node) return;
  visit(node);
  for (const operand of operandsOf(node)) walkExpression(operand, visit);
}

export interface Visitor {
  readonly statement?: (node: Statement) => void;
  /** Gets each whole expression, not the ones inside it. */
  readonly expression?: (node: Expression) => void;
}

/** Visits each statement in a body, at any depth, but for plain text. */
export function walk(body: Body, visitor: Visitor): void {
  body.forEach((node) => {
    if (node.type === "text") return;
    visitor.statement?.(node);
    if (node.type === "print") {
      visitor.expression?.(node.value);
      return;
    }
    const [expressions, bodies] = partsOf(node);
    for (const expression of expressions) if (expression) visitor.expression?.(expression);
    for (const inner of bodies) walk(inner, visitor);
  });
}
