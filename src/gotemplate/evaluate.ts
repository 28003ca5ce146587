import { messageOf } from "../core/errors.ts";
import { didYouMean, nearest } from "../core/suggest.ts";
import { decode } from "./go/bytes.ts";
import { type Argument, bindArguments, tryFindMember } from "./go/signature.ts";
import { type GoFunction, isTrue, lengthOf, type Members, membersOf, typeOf, type Value } from "./go/values.ts";
import { checkLimit, LimitError } from "./limits.ts";
import { type Command, type Operand, type Pipeline, TemplateError } from "./syntax.ts";
import type { Binding, Taint } from "./taint.ts";

export interface Variable extends Binding {
  readonly name: string;
}

/** What a pipeline is evaluated in. */
export interface Scope {
  readonly dot: Binding;
  /** Innermost last. */
  readonly variables: Variable[];
  readonly functions: Members;
  readonly taint: Taint;
  readonly spend: (steps: number) => void;
}

export async function evaluate(pipeline: Pipeline, scope: Scope): Promise<Value> {
  let value: Value = null;
  for (const [index, command] of pipeline.commands.entries()) {
    value = await runCommand(command, index === 0 ? [] : [{ value, constant: false }], scope);
  }
  for (const name of pipeline.variables) {
    const binding = scope.taint.bind(value);
    if (pipeline.assigns) Object.assign(findVariable(name, scope, pipeline.offset), binding);
    else scope.variables.push({ name, ...binding });
  }
  return value;
}

export function findVariable(name: string, { variables }: Scope, offset: number): Variable {
  const variable = variables.findLast((each) => each.name === name);
  if (variable) return variable;
  throw quotingNoValue(`undefined variable ${name}`, offset, "declare it with :=");
}

function quotingNoValue(message: string, offset: number, hint?: string): TemplateError {
  return new TemplateError(message, offset, { discreet: message, hint });
}

/** `piped` holds the result of the command before, if there is one. */
async function runCommand([head, ...operands]: Command, piped: readonly Argument[], scope: Scope): Promise<Value> {
  if (head.kind === "constant" && head.value === null) throw quotingNoValue("nil is not a command", head.offset);
  const shortCircuits = head.kind === "function" && (head.name === "and" || head.name === "or");
  const args: Argument[] = [];
  for (const operand of operands) {
    const constant = operand.kind === "constant";
    const value = constant ? operand.value : await readOperand(operand, [], scope);
    if (shortCircuits && isTrue(value) === (head.name === "or")) return value;
    args.push({ value, constant });
  }
  return readOperand(head, [...args, ...piped], scope);
}

/** The arguments go to the last field, or to the term itself when there are no fields. */
async function readOperand(operand: Operand, args: readonly Argument[], scope: Scope): Promise<Value> {
  const { fields, offset } = operand;
  let value = await readTerm(operand, fields.length === 0 ? args : [], scope);
  for (const [index, field] of fields.entries()) {
    const given = index === fields.length - 1 ? args : [];
    const method = tryFindMember(membersOf(value), field);
    if (method) {
      const name = operand.kind === "function" && index === 0 ? `${operand.name}.${field}` : field;
      value = await invoke(name, method, given, scope, offset);
    } else {
      scope.taint.noteEntry(value, field);
      value = readKey(value, field, offset);
      if (given.length > 0) throw quotingNoValue(`.${decode(field)} is not a function, but has arguments`, offset);
    }
  }
  return value;
}

function readTerm(term: Operand, args: readonly Argument[], scope: Scope): Value | Promise<Value> {
  const callee = term.kind === "function" ? tryFindMember(scope.functions, term.name) : undefined;
  if (term.kind === "function") return callee ? invoke(term.name, callee, args, scope, term.offset) : null;
  if (args.length > 0) throw quotingNoValue("this is not a function, but has arguments", term.offset);
  if (term.kind === "group") return evaluate(term.pipeline, scope);
  if (term.kind === "variable") return scope.taint.read(findVariable(term.name, scope, term.offset));
  return term.kind === "dot" ? scope.taint.read(scope.dot) : term.value;
}

function readKey(receiver: Value, key: string, offset: number): Value {
  const value = receiver instanceof Map ? receiver.get(key) : undefined;
  if (value !== undefined) return value;
  const name = decode(key);
  if (receiver instanceof Map) {
    const near = nearest(name, receiver.keys());
    const hint = near
      ? `did you mean "${decode(near)}"?`
      : `if it may be missing, write: index MAP "${name}" | default …`;
    throw quotingNoValue(`map has no entry for key "${name}"`, offset, hint);
  }
  const hint = didYouMean(name, Object.keys(membersOf(receiver)));
  throw quotingNoValue(`${typeOf(receiver)} has no field or function "${name}"`, offset, hint);
}

/** A call costs one step more for each so many bytes or items that it makes. */
const SIZE_OF_A_STEP = { text: 512, collection: 32 };

function stepsFor(value: Value): number {
  return (lengthOf(value) ?? 0) / SIZE_OF_A_STEP[typeof value === "string" ? "text" : "collection"];
}

async function invoke(
  name: string,
  callee: GoFunction,
  args: readonly Argument[],
  scope: Scope,
  offset: number,
): Promise<Value> {
  scope.taint.noteArguments(
    name,
    args.map(({ value }) => value),
  );
  try {
    const result = await callee.call(bindArguments(callee, args));
    checkLimit(typeof result === "string" || Buffer.isBuffer(result) ? "bytes" : "items", lengthOf(result) ?? 0);
    scope.spend(1 + stepsFor(result));
    scope.taint.noteCall(name);
    return result;
  } catch (error) {
    if (error instanceof LimitError) throw quotingNoValue(error.message, offset);
    // A function that runs a template passes on its fault, which would be named again at each level of a recursion.
    if (error instanceof TemplateError)
      throw new TemplateError(error.message, offset, { ...error.details, discreet: `${name} failed` });
    throw new TemplateError(`${name}: ${messageOf(error)}`, offset, { discreet: `${name} failed` });
  }
}
