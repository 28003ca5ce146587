import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { CallExpression, Node } from "@babel/types";
import type { EntryOrigin } from "../../../core/data.ts";
import type { Origin } from "../../../core/errors.ts";

/** An expression in a user's script, through which the place of each field is found. */
export class Expression {
  private constructor(
    private readonly file: string,
    private readonly nodes: readonly Node[],
    private readonly node: Node,
  ) {}

  /** The argument of the call at `line`, or the second of a `new` there, else the script's default export. */
  static tryFind(path: string, file: string, line?: number): Expression | undefined {
    const nodes = tryParse(path);
    const calls = nodes.filter((node) => node.type === "CallExpression" && node.callee.loc?.end.line === line);
    const made = nodes.filter((node) => node.type === "NewExpression").find(({ loc }) => loc?.start.line === line);
    const node =
      calls.find(
        (call) => call.type === "CallExpression" && call.arguments.length === 1 && (!made || isDefinition(call)),
      ) ??
      made?.arguments[1] ??
      nodes.find((each) => each.type === "ExportDefaultDeclaration")?.declaration;
    return node && new Expression(file, nodes, node);
  }

  get origin(): Origin {
    return this.originOf(this.node);
  }

  /** Where one field or item is written, and its own expression. */
  tryEntry(key: string | number): { origin: EntryOrigin; expression: Expression } | undefined {
    const found = this.findEntry(this.resolve(this.node), key, 0);
    if (!found) return undefined;
    const value = this.resolve(found.value);
    const quoted = value.type === "StringLiteral" || value.type === "TemplateLiteral";
    return {
      origin: { key: this.originOf(found.key), value: this.originOf(value, quoted ? 1 : 0) },
      expression: new Expression(this.file, this.nodes, value),
    };
  }

  private originOf({ loc }: Node, skip = 0): Origin {
    return { file: this.file, line: loc?.start.line, column: loc ? loc.start.column + 1 + skip : undefined };
  }

  /** Looks through casts, `define…()` calls, functions and constants. */
  private resolve(start: Node): Node {
    const seen = new Set<Node>();
    for (let node: Node | null | undefined = start; node && !seen.has(node); node = this.behind(node)) seen.add(node);
    return [...seen].at(-1) ?? start;
  }

  private behind(node: Node): Node | null | undefined {
    if (node.type === "TSAsExpression" || node.type === "TSSatisfiesExpression") return node.expression;
    if (node.type === "CallExpression" && node.arguments[0]?.type !== "StringLiteral") return node.arguments[0];
    if (node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression") return node.body;
    if (node.type === "BlockStatement") return node.body.find((each) => each.type === "ReturnStatement")?.argument;
    if (node.type !== "Identifier") return undefined;
    const declarations = this.nodes.filter((each) => each.type === "VariableDeclarator");
    const named = declarations.filter(({ id }) => id.type === "Identifier" && id.name === node.name);
    return named.length === 1 ? named[0]?.init : undefined;
  }

  private findEntry(node: Node, key: string | number, depth: number): { key: Node; value: Node } | undefined {
    if (node.type === "ArrayExpression") {
      const upTo = node.elements.slice(0, Number(key) + 1);
      const item = upTo.some((each) => each?.type === "SpreadElement") ? undefined : upTo[Number(key)];
      return item ? { key: item, value: item } : undefined;
    }
    if (node.type !== "ObjectExpression" || depth > MAX_SPREADS) return undefined;
    for (const property of node.properties.toReversed()) {
      if (property.type === "SpreadElement") {
        const found = this.findEntry(this.resolve(property.argument), key, depth + 1);
        if (found) return found;
      } else if (nameOf(property.key, property.computed) === String(key)) {
        return { key: property.key, value: property.type === "ObjectProperty" ? property.value : property };
      }
    }
    return undefined;
  }
}

const MAX_SPREADS = 16;

const isDefinition = ({ callee }: CallExpression): boolean =>
  callee.type === "Identifier" && /^define/.test(callee.name);

function nameOf(key: Node, computed: boolean): string | undefined {
  if (key.type === "Identifier") return computed ? undefined : key.name;
  return key.type === "StringLiteral" || key.type === "NumericLiteral" ? String(key.value) : undefined;
}

const isNode = (value: unknown): value is Node => typeof value === "object" && value !== null && "type" in value;
const descendants = (node: Node): Node[] => [node, ...Object.values(node).flat().filter(isNode).flatMap(descendants)];

/** Every node of a script. Positions are a help, so a script that cannot be read has none rather than an error. */
function tryParse(path: string): Node[] {
  try {
    const { parse }: typeof import("@babel/parser") = createRequire(import.meta.url)("@babel/parser");
    const options = { sourceType: "module", errorRecovery: true, attachComment: false } as const;
    return descendants(parse(readFileSync(path, "utf8"), { ...options, plugins: ["typescript"] }).program);
  } catch {
    return [];
  }
}
