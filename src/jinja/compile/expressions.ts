import { checkTextSize } from "../limits.ts";
import { attributeCell, itemCell } from "../methods/index.ts";
import type { VariablePath } from "../runtime/environment.ts";
import type { Evaluate, Frame } from "../runtime/frame.ts";
import { isLiteral, noteLiteral } from "../runtime/literals.ts";
import { holdsSecret, sealedResult } from "../runtime/secrecy.ts";
import { tolerantly } from "../runtime/tolerance.ts";
import { argumentsOf, type CompareOperator, type Expression, type ExpressionOf, operandsOf } from "../syntax/tree.ts";
import { slice } from "../values/access.ts";
import { listOf, peek, unseal } from "../values/cell.ts";
import { compare, contains, equals } from "../values/compare.ts";
import { Dict } from "../values/dict.ts";
import { negate, operate, unaryPlus } from "../values/operators.ts";
import { str } from "../values/print.ts";
import { taint } from "../values/taint.ts";
import { unshared } from "../values/unshared.ts";
import { BLANK, isMissing, Tuple, truthy, Undefined, type Value } from "../values/value.ts";
import { compileApplication, compileCall, privateAttribute } from "./calls.ts";
import { concealEffects } from "./effects.ts";
import { isPlainKey } from "./facts.ts";
import { compilePath, tryPathOf } from "./paths.ts";
import { type Position, underCondition } from "./unit.ts";

type Step = ExpressionOf<"name" | "attribute" | "item">;

/** The result may be `Sealed`: a secret that was only passed along. */
export function compileExpression(node: Expression, at: Position): Evaluate {
  switch (node.type) {
    case "literal": {
      const { value } = node;
      return () => value;
    }
    case "name":
    case "attribute":
    case "item": {
      const path = tryPathOf(node, at);
      if (!path) return compileStep(node, at, compileExpression);
      // The name gets its slot now, as the rest may be compiled once frames exist.
      at.layout.load(path.name);
      return compilePath(path, () => compileSteps(node, at, path));
    }
    case "list":
    case "tuple":
    case "dict":
      return compileContainer(node, at);
    case "slice":
      return compileSlice(node, at);
    case "call":
      return compileCall(node, at);
    case "filter":
    case "test": {
      const input = compileExpression(node.input, at);
      const apply = compileApplication(node.type, node, at);
      const evaluate: Evaluate = (frame) => apply(frame, input);
      return at.unit.release === "2.16" ? folded(node, evaluate) : evaluate;
    }
    case "not": {
      const operand = compileExpression(node.operand, at);
      return (frame) => !truthy(operand(frame));
    }
    case "negate":
    case "plus": {
      const [operand, sign] = [compileOpened(node.operand, at), node.type === "negate" ? negate : unaryPlus];
      return (frame) => sign(operand(frame));
    }
    case "concat":
      return compileConcat(node.items, at);
    case "binary":
      return at.unit.release === "2.16" ? folded(node, compileBinary(node, at)) : compileBinary(node, at);
    case "compare":
      return compileCompare(node, at);
    case "and":
    case "or":
    case "conditional":
      return compileChoice(node, at);
  }
}

/** For a value that is used, so that a secret one makes the whole expression secret. */
export function compileOpened(node: Expression, at: Position): Evaluate {
  const evaluate = compileExpression(node, at);
  return node.type === "literal" ? evaluate : (frame) => unseal(evaluate(frame));
}

/** For a value that keeps its secrecy to itself. */
export function compileSealed(node: Expression, at: Position): Evaluate {
  const evaluate = compileExpression(node, at);
  return node.type === "literal" ? evaluate : (frame) => sealedResult(evaluate, frame);
}

/** For a value that is stored or passed on, and so may also be undefined. */
export function compileStored(node: Expression, at: Position): Evaluate {
  const evaluate = compileSealed(node, at);
  return node.type === "literal" ? evaluate : (frame) => tolerantly(evaluate, frame);
}

export function compileName(name: string, at: Position): Evaluate {
  const { depth, index } = at.layout.load(name);
  return (frame) => {
    const cell = frame.read(depth, index);
    if (cell === undefined) return new Undefined(() => frame.context.environment.explainMissing(name));
    const value = peek(cell);
    if (taint.objects && holdsSecret(value)) taint.raised = true;
    return value;
  };
}

function compileContainer(node: Expression, at: Position): Evaluate {
  const build = node.type === "dict" ? compileDict(node, at) : compileSequence(node, at);
  return at.unit.copiesLiterals ? (frame) => noteLiteral(build(frame)) : build;
}

function compileSequence(node: Expression, at: Position) {
  const items = operandsOf(node).flatMap((item) => (item ? [compileStored(item, at)] : []));
  return (frame: Frame) => {
    const list = listOf(items.map((item) => item(frame)));
    return node.type === "tuple" ? new Tuple(list) : list;
  };
}

function compileDict(node: ExpressionOf<"dict">, at: Position) {
  const entries = node.entries.map(([key, value]) => [compileOpened(key, at), compileStored(value, at)] as const);
  return (frame: Frame) => new Dict(entries.map(([key, value]) => [key(frame), value(frame)]));
}

/** A path, one step at a time. */
export function compileSteps(node: Expression, at: Position, path: VariablePath): Evaluate {
  if (node.type !== "name") return compileStep(node as Step, at, (owner) => compileSteps(owner, at, path));
  const whole = compileName(node.name, at);
  if (path.keys.length === 0) return whole;
  return (frame) => {
    const { seesOnlyVariables, environment } = frame.context;
    return (seesOnlyVariables && environment.tryResolveAlong(path)) || whole(frame);
  };
}

function compileStep(node: Step, at: Position, compileOwner: typeof compileExpression): Evaluate {
  if (node.type === "name") return compileName(node.name, at);
  const owner = compileOwner(node.object, at);
  if (node.type === "attribute") return compileAttribute(owner, node.name);
  const key = compileOpened(node.key, at);
  const strict = at.unit.release === "2.20";
  return (frame) => {
    const container = unseal(owner(frame));
    const index = key(frame);
    if (strict && isMissing(index) && !isMissing(container)) index.fail();
    return peek(itemCell(container, index));
  };
}

function compileAttribute(owner: Evaluate, name: string): Evaluate {
  if (name.startsWith("_")) return (frame) => privateAttribute(unseal(owner(frame)), name, frame.context.environment);
  if (!isPlainKey(name)) return (frame) => peek(attributeCell(unseal(owner(frame)), name));
  return (frame) => {
    const value = unseal(owner(frame));
    const entry = value instanceof Dict ? value.cell(name) : undefined;
    return peek(entry === undefined ? attributeCell(value, name) : entry);
  };
}

function compileSlice(node: ExpressionOf<"slice">, at: Position): Evaluate {
  const object = compileOpened(node.object, at);
  const [start, stop, step] = node.bounds.map((bound) => bound && compileOpened(bound, at));
  return (frame) => slice(object(frame), start?.(frame) ?? null, stop?.(frame) ?? null, step?.(frame) ?? null);
}

function compileConcat(nodes: readonly Expression[], at: Position): Evaluate {
  const items = nodes.map((item) => compileOpened(item, at));
  return (frame) => {
    let text = "";
    for (const item of items) {
      text += str(item(frame));
      checkTextSize(text.length);
    }
    return text;
  };
}

function isConstant(node: Expression | undefined): boolean {
  if (node === undefined) return true;
  // Most end in a name down their left side.
  if (node.type === "name" || (node.type === "filter" && !isConstant(node.input))) return false;
  return (node.type === "filter" ? argumentsOf(node.args) : operandsOf(node)).every(isConstant);
}

/** Jinja2 writes out the value of a constant expression as Python code, after which no two of its parts are one. */
function folded(node: Expression, evaluate: Evaluate): Evaluate {
  return isConstant(node) ? (frame) => unshared(evaluate(frame)) : evaluate;
}

function compileBinary(node: ExpressionOf<"binary">, at: Position): Evaluate {
  const { operator } = node;
  // Under 2.16 Jinja2 writes a negative constant into Python code without brackets, so `-2 ** n` is `-(2 ** n)`.
  if (operator === "**" && at.unit.release === "2.16" && node.left.type === "negate") {
    if (isConstant(node.left) && !isConstant(node.right)) {
      return compileExpression({ type: "negate", operand: { ...node, left: node.left.operand } }, at);
    }
  }
  const [left, right] = [compileOpened(node.left, at), compileOpened(node.right, at)];
  return (frame) => {
    const a = left(frame);
    const b = right(frame);
    const result = operate(operator, a, b);
    const ofLiterals = operator === "*" ? isLiteral(a) || isLiteral(b) : isLiteral(a) && isLiteral(b);
    return Array.isArray(result) && ofLiterals ? noteLiteral(result) : result;
  };
}

const COMPARISONS: Readonly<Record<CompareOperator, (a: Value, b: Value) => boolean>> = {
  "==": equals,
  "!=": (a, b) => !equals(a, b),
  "<": (a, b) => compare(a, b, "<") < 0,
  "<=": (a, b) => compare(a, b, "<=") <= 0,
  ">": (a, b) => compare(a, b, ">") > 0,
  ">=": (a, b) => compare(a, b, ">=") >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
};

function compileCompare(node: ExpressionOf<"compare">, at: Position): Evaluate {
  const first = compileOpened(node.first, at);
  const rest = node.rest.map(({ operator, operand }) => ({
    holds: COMPARISONS[operator],
    next: compileOpened(operand, at),
  }));
  return (frame) => {
    let left = first(frame);
    for (const { holds, next } of rest) {
      const right = next(frame);
      if (!holds(left, right)) return false;
      left = right;
    }
    return true;
  };
}

function compileChoice(node: ExpressionOf<"and" | "or" | "conditional">, at: Position): Evaluate {
  const choose = node.type === "conditional" ? compileConditional(node, at) : compileLogical(node, at);
  if (!at.unit.mutates) return choose;
  return (frame) => {
    const value = choose(frame);
    if (taint.raised) concealEffects([{ type: "print", value: node, tag: at.tag }], at, frame);
    return value;
  };
}

function compileLogical(node: ExpressionOf<"and" | "or">, at: Position): Evaluate {
  const [left, right] = [compileExpression(node.left, at), compileExpression(node.right, at)];
  const settles = node.type === "or";
  return (frame) => {
    const value = left(frame);
    return truthy(value) === settles ? value : right(frame);
  };
}

function compileConditional(node: ExpressionOf<"conditional">, outer: Position): Evaluate {
  const at = underCondition(outer);
  const [test, yes] = [compileExpression(node.test, at), compileExpression(node.yes, at)];
  const no = node.no ? compileExpression(node.no, at) : () => BLANK;
  return (frame) => (truthy(test(frame)) ? yes(frame) : no(frame));
}
