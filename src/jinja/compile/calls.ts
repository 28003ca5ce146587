import { fail } from "../errors.ts";
import { attributeCell } from "../methods/index.ts";
import type { BuiltinKind, Environment } from "../runtime/environment.ts";
import type { Evaluate, Frame } from "../runtime/frame.ts";
import { Namespace } from "../runtime/globals.ts";
import { invokeGuarded } from "../runtime/guarded-call.ts";
import { detach } from "../runtime/literals.ts";
import { Macro } from "../runtime/macro.ts";
import { tolerantly } from "../runtime/tolerance.ts";
import {
  type Application,
  type Arguments,
  argumentsOf,
  type Expression,
  type ExpressionOf,
  walk,
  walkExpression,
} from "../syntax/tree.ts";
import { callValue, iterate } from "../values/access.ts";
import { type Cell, cellsOf, Deferred, listOf, peek, Sealed, unseal } from "../values/cell.ts";
import { Dict } from "../values/dict.ts";
import { str } from "../values/print.ts";
import {
  defined,
  isMissing,
  type Keywords,
  NO_KEYWORDS,
  PyFunction,
  typeName,
  Undefined,
  type Value,
} from "../values/value.ts";
import { compileOpened, compileSealed, compileStored } from "./expressions.ts";
import type { Position } from "./unit.ts";

interface Given {
  readonly args: readonly Value[];
  readonly keywords: Keywords;
}
type CompileArgument = (node: Expression, at: Position, keyword?: string) => Evaluate;

const NOTHING_GIVEN: Given = { args: [], keywords: NO_KEYWORDS };
const nothingGiven = (): Given => NOTHING_GIVEN;

/** Each argument may be `Sealed`. */
function compileArguments(node: Arguments, at: Position, compileOne: CompileArgument): (frame: Frame) => Given {
  const all = argumentsOf(node);
  if (all.length === 0) return nothingGiven;
  if (compileOne !== compileTerm && all === node.positional && all.every((each) => each.type === "literal")) {
    const given: Given = { args: all.map(({ value }) => value), keywords: NO_KEYWORDS };
    return () => given;
  }
  const compile = (argument: Expression, keyword?: string): Evaluate => {
    const evaluate = compileOne(argument, at, keyword);
    return at.unit.copiesLiterals ? (frame) => detach(evaluate(frame)) : evaluate;
  };
  const positional = node.positional.map((argument) => compile(argument));
  const named = node.keywords.map(({ name, value }) => ({ name, argument: compile(value, name) }));
  const spread = node.spread && compileOpened(node.spread, at);
  const spreadKeywords = node.spreadKeywords && compileOpened(node.spreadKeywords, at);
  return (frame) => {
    const listed = positional.map((argument) => argument(frame));
    const args = spread ? [...listed, ...cellsOf(iterate(spread(frame))).map(peek)] : listed;
    if (named.length === 0 && !spreadKeywords) return { args, keywords: NO_KEYWORDS };
    const keywords = new Map<string, Value>();
    named.forEach(({ name, argument }) => void keywords.set(name, argument(frame)));
    if (spreadKeywords) addKeywords(keywords, spreadKeywords(frame));
    return { args, keywords };
  };
}

function addKeywords(keywords: Map<string, Value>, mapping: Value): void {
  if (!(mapping instanceof Dict)) fail(`the argument after ** must be a mapping, not ${typeName(defined(mapping))}`);
  for (const [name, cell] of mapping.cells()) {
    if (typeof name !== "string") fail("keywords must be strings");
    if (keywords.has(name)) fail(`got multiple values for keyword argument '${name}'`);
    keywords.set(name, peek(cell));
  }
}

/** The input is passed unevaluated, as whether it may be undefined depends on the filter. */
export function compileApplication(
  kind: BuiltinKind,
  { name, args }: Application,
  at: Position,
): (frame: Frame, input: Evaluate) => Value {
  const { copiesLiterals } = at.unit;
  const passesArguments =
    name === "map" &&
    args.positional[0]?.type === "literal" &&
    /^(d|default|ternary)$/.test(String(args.positional[0].value));
  if (!at.conditional) at.unit.required.push({ kind, name, tag: at.tag });
  const given = compileArguments(args, at, compileSealed);
  if (kind === "test") {
    return (frame, input) => {
      const value = tolerantly(input, frame);
      const { args, keywords } = given === nothingGiven ? NOTHING_GIVEN : tolerantly(given, frame);
      return frame.context.environment.applyTest(name, copiesLiterals ? detach(value) : value, args, keywords);
    };
  }
  return (frame, input) => {
    const { environment } = frame.context;
    const tolerant = passesArguments || environment.find(kind, name).acceptsUndefined;
    const value = tolerant ? tolerantly(input, frame) : input(frame);
    const { args, keywords } = tolerant ? tolerantly(given, frame) : given(frame);
    return environment.applyFilter(name, copiesLiterals ? detach(value) : value, args, keywords);
  };
}

export const LOOKUPS = ["lookup", "query", "q"];

/** The strings written in the template that hold Jinja themselves. */
function embeddedTemplates({ unit }: Position): string[] {
  const texts: string[] = [];
  const note = (node: Expression): void => {
    if (node.type === "literal" && typeof node.value === "string" && /\{[{%]/.test(node.value)) texts.push(node.value);
  };
  walk(unit.body, { expression: (whole) => walkExpression(whole, note) });
  return texts;
}

/**
 * Ansible renders Jinja that is written inside a lookup's terms. 2.16 does so even after it was joined to other text,
 * and in `template_vars` too.
 */
function compileTerm(node: Expression, at: Position, keyword?: string): Evaluate {
  const evaluate = compileStored(node, at);
  const is216 = at.unit.release === "2.16";
  const written = keyword === undefined || (is216 && keyword === "template_vars") ? embeddedTemplates(at) : [];
  if (written.length === 0) return evaluate;
  const isWritten = (text: string): boolean => written.some((each) => (is216 ? text.includes(each) : text === each));
  const render = (value: Value, environment: Environment): Value => {
    const inner = (cell: Cell): Cell => (cell instanceof Deferred ? cell : render(cell, environment));
    if (Array.isArray(value)) return listOf(cellsOf(value).map(inner));
    if (value instanceof Dict) return new Dict(value.cells().map(([key, cell]) => [key, inner(cell)]));
    const text = value instanceof Sealed && value.about.ciphertext === undefined ? value.openQuietly() : value;
    return typeof text === "string" && isWritten(text) ? environment.renderValue(str(value)) : value;
  };
  return (frame) => render(evaluate(frame), frame.context.environment);
}

/** `extra` adds the `caller` of a call block. */
export function compileCall(node: ExpressionOf<"call">, at: Position, extra?: (frame: Frame) => Keywords): Evaluate {
  const isLookup = node.callee.type === "name" && LOOKUPS.includes(node.callee.name);
  const callee = compileOpened(node.callee, at);
  const given = compileArguments(node.args, at, isLookup ? compileTerm : compileStored);
  const invoke = at.unit.release === "2.16" ? callValue : invokeGuarded;
  return (frame) => {
    const target = callee(frame);
    const { args, keywords } = given(frame);
    const all = extra ? new Map([...keywords, ...extra(frame)]) : keywords;
    if (target instanceof Macro) return target.call(args, all);
    const opened = all.size > 0 ? new Map([...all].map(([name, value]) => [name, unseal(value)])) : all;
    return invoke(target, args.map(unseal), opened);
  };
}

/** `value._name`. 2.20 allows only an item. 2.16 allows all of Python, of which old roles use `__class__.__name__`. */
export function privateAttribute(value: Value, name: string, environment: Environment): Value {
  if (environment.release === "2.16" && name === "__class__" && !isMissing(value)) {
    return new Namespace(new Dict([["__name__", str(environment.applyFilter("type_debug", value))]]));
  }
  const found = peek(attributeCell(value, name));
  const hidden = environment.release === "2.20" && found instanceof PyFunction;
  return hidden ? new Undefined(`ansible-core 2.20 does not allow the attribute '${name}'`) : found;
}
