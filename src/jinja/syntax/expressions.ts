import type { NunjucksNode } from "nunjucks/src/parser.js";
import type { BinaryOperator } from "../values/value.ts";
import { Cursor, isToken } from "./cursor.ts";
import type { Application, Arguments, CompareOperator, Comparison, Expression } from "./tree.ts";

type Mixed = NunjucksNode<Expression> | Expression;

/** Turns what nunjucks' rules for `or`, `and`, `not`, `**` and the signs built into our tree. */
function adopt(node: Mixed): Expression {
  if ("type" in node) return node;
  switch (node.typename) {
    case "Or":
      return { type: "or", left: adopt(node.left), right: adopt(node.right) };
    case "And":
      return { type: "and", left: adopt(node.left), right: adopt(node.right) };
    case "Pow":
      return { type: "binary", operator: "**", left: adopt(node.left), right: adopt(node.right) };
    case "Not":
      return { type: "not", operand: adopt(node.target) };
    case "Neg":
      return { type: "negate", operand: adopt(node.target) };
    case "Pos":
      return { type: "plus", operand: adopt(node.target) };
  }
}

export const CONSTANTS: ReadonlyMap<string, boolean | null> = new Map([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["none", null],
  ["None", null],
]);

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">="] as const;
const SUMS = ["+", "-"] as const;
const PRODUCTS = ["*", "/", "//", "%"] as const;
const NO_ARGUMENTS: Arguments = { positional: [], keywords: [] };

/**
 * Jinja2's expressions, loosest first: inline if, `or`, `and`, `not`, comparisons, `+ -`, `~`, `* / // %`, `**`,
 * filters and tests, signs, postfix.
 */
export class ExpressionParser extends Cursor {
  protected parseExpression(): Expression {
    return this.nested(() => {
      if (this.atLoneWord()) return this.parseAtom();
      let yes = this.parseCondition();
      while (this.skipSymbol("if")) {
        const test = this.parseCondition();
        yes = { type: "conditional", test, yes, no: this.skipSymbol("else") ? this.parseExpression() : undefined };
      }
      return yes;
    });
  }

  /** Most arguments and keys are one literal, which no rule but the last would touch. */
  private atLoneWord(): boolean {
    const { type } = this.peekToken();
    const next = this.peekSecond();
    return (type === "string" || type === "int") && next.type === "operator" && ",)]".includes(next.value);
  }

  /** An expression without an inline if. */
  protected parseCondition(): Expression {
    return adopt(this.parseOr());
  }

  /** One item, or several that commas make a tuple. */
  protected parseTuple(parseItem = () => this.parseExpression()): Expression {
    const first = parseItem();
    if (!this.atOperator(",")) return first;
    const items = [first];
    while (this.skipOperator(",") && !this.atTupleEnd()) items.push(parseItem());
    return { type: "tuple", items };
  }

  protected atTupleEnd(): boolean {
    return this.peekToken().type.endsWith("-end") || this.atOperator(")");
  }

  override parseIn(): Expression {
    const first = this.parseSum();
    const rest: Comparison[] = [];
    for (let operator = this.skipComparison(); operator; operator = this.skipComparison()) {
      rest.push({ operator, operand: this.parseSum() });
    }
    return rest.length === 0 ? first : { type: "compare", first, rest };
  }

  private skipComparison(): CompareOperator | undefined {
    if (this.skipSymbol("in")) return "in";
    if (!this.atSymbol("not") || !isToken(this.peekSecond(), "symbol", "in")) return this.skipOneOf(COMPARISONS);
    this.nextToken();
    this.nextToken();
    return "not in";
  }

  private skipOneOf<Operator extends string>(operators: readonly Operator[]): Operator | undefined {
    const { type, value } = this.peekToken();
    if (type !== "operator" || !operators.includes(value as Operator)) return undefined;
    return this.nextToken().value as Operator;
  }

  private parseChain(operators: readonly BinaryOperator[], parseOperand: () => Expression): Expression {
    let left = parseOperand();
    for (let operator = this.skipOneOf(operators); operator; operator = this.skipOneOf(operators)) {
      left = { type: "binary", operator, left, right: parseOperand() };
    }
    return left;
  }

  private parseSum(): Expression {
    return this.parseChain(SUMS, () => {
      const first = this.parseProduct();
      if (!this.atOperator("~")) return first;
      const items = [first];
      while (this.skipOperator("~")) items.push(this.parseProduct());
      return { type: "concat", items };
    });
  }

  private parseProduct(): Expression {
    return this.parseChain(PRODUCTS, () => adopt(this.parsePow()));
  }

  override parseFilter(operand: Mixed): Expression {
    let input = adopt(operand);
    for (;;) {
      if (this.skipOperator("|")) {
        const { name, args } = this.parseApplication();
        input = { type: "filter", input, name, args };
      } else if (this.skipSymbol("is")) input = this.parseTest(input);
      else if (this.atOperator("(")) input = { type: "call", callee: input, args: this.parseArguments() };
      else return input;
    }
  }

  private parseDottedName(): string {
    let name = this.expectName();
    while (this.skipOperator(".")) name += `.${this.expectName()}`;
    return name;
  }

  protected parseApplication(): Application {
    return { name: this.parseDottedName(), args: this.atOperator("(") ? this.parseArguments() : NO_ARGUMENTS };
  }

  private parseTest(input: Expression): Expression {
    const negated = this.skipSymbol("not");
    let { name, args } = this.parseApplication();
    if (args === NO_ARGUMENTS && this.atBareArgument()) {
      if (this.atSymbol("is")) this.refuse("tests cannot be chained with `is`");
      args = { positional: [this.parsePrimary()], keywords: [] };
    }
    const test: Expression = { type: "test", input, name, args };
    return negated ? { type: "not", operand: test } : test;
  }

  /** As in `is divisibleby 3`. */
  private atBareArgument(): boolean {
    const { type, value } = this.peekToken();
    if (type === "symbol") return value !== "else" && value !== "or" && value !== "and";
    return type === "operator" ? value === "[" || value === "{" : ["string", "int", "float"].includes(type);
  }

  override parsePrimary(): Expression {
    let object = this.parseAtom();
    for (;;) {
      if (this.skipOperator(".")) object = this.parseMember(object);
      else if (this.skipOperator("[")) object = this.parseSubscript(object);
      else if (this.atOperator("(")) object = { type: "call", callee: object, args: this.parseArguments() };
      else return object;
    }
  }

  private parseAtom(): Expression {
    if (this.skipOperator("(")) {
      const inner: Expression = this.atOperator(")") ? { type: "tuple", items: [] } : this.parseTuple();
      this.expectOperator(")");
      return inner;
    }
    if (this.skipOperator("[")) return { type: "list", items: this.commaList("]", () => this.parseExpression()) };
    if (this.skipOperator("{")) return { type: "dict", entries: this.commaList("}", () => this.parseEntry()) };
    const { type, value } = this.peekToken();
    if (type === "string") return { type: "literal", value: this.parseStrings() };
    if (type !== "symbol" && type !== "int" && type !== "float") {
      this.expected("an expression", value === "." ? "keep Go's {{ .Name }} inside {% raw %}…{% endraw %}" : undefined);
    }
    this.nextToken();
    if (type !== "symbol")
      return { type: "literal", value: (type === "int" ? BigInt : Number)(value.replaceAll("_", "")) };
    const constant = CONSTANTS.get(value);
    return constant === undefined ? { type: "name", name: value } : { type: "literal", value: constant };
  }

  private parseStrings(): string {
    let text = "";
    while (this.peekToken().type === "string") text += this.nextToken().value;
    return text;
  }

  private parseEntry(): [Expression, Expression] {
    const key = this.parseExpression();
    if (!this.skipOperator(":")) this.expected("':'", "inside a tag, write a variable without {{ }}");
    return [key, this.parseExpression()];
  }

  private parseMember(object: Expression): Expression {
    if (this.peekToken().type === "int") return { type: "item", object, key: this.parseAtom() };
    return { type: "attribute", object, name: this.expectName() };
  }

  private parseSubscript(object: Expression): Expression {
    const bounds = [this.parseBound()];
    while (bounds.length < 3 && this.skipOperator(":")) bounds.push(this.parseBound());
    const items = bounds.filter((bound) => bound !== undefined);
    while (bounds.length === 1 && this.skipOperator(",")) items.push(this.parseExpression());
    this.expectOperator("]");
    if (bounds.length > 1) return { type: "slice", object, bounds };
    const [only] = items;
    return { type: "item", object, key: only && items.length === 1 ? only : { type: "tuple", items } };
  }

  private parseBound(): Expression | undefined {
    return this.atOperator(":") || this.atOperator("]") ? undefined : this.parseExpression();
  }

  protected parseArguments(): Arguments {
    const positional: Expression[] = [];
    const keywords: { name: string; value: Expression }[] = [];
    let spread: Expression | undefined;
    let spreadKeywords: Expression | undefined;
    this.expectOperator("(");
    this.commaList(")", () => {
      if (spreadKeywords) this.refuse("no argument may follow a ** argument");
      if (this.skipOperator("**")) spreadKeywords = this.parseExpression();
      else if (!spread && this.skipOperator("*")) spread = this.parseExpression();
      else if (this.peekToken().type === "symbol" && isToken(this.peekSecond(), "operator", "=")) {
        const name = this.expectName();
        if (keywords.some((other) => other.name === name)) this.refuse(`the argument '${name}' is given twice`);
        this.nextToken();
        keywords.push({ name, value: this.parseExpression() });
      } else if (spread || keywords.length > 0) this.refuse("a positional argument must come before the others");
      else positional.push(this.parseExpression());
    });
    return { positional, keywords, spread, spreadKeywords };
  }
}
