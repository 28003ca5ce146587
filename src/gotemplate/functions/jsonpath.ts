// JSONPath in the dialect of kubectl, which gomplate embeds.
import { decode } from "../go/bytes.ts";
import { checkSize, integerOf, sortedEntries, typeOf, type Value } from "../go/values.ts";
import { checkLimit } from "../limits.ts";
import { isOrdered } from "./builtins.ts";

/** `lenient`: a missing key gives no result rather than an error. */
type Step = (inputs: Value[], lenient: boolean) => Value[];

export function findJsonPath(path: string, root: Value): Value {
  checkSize(root);
  const results = follow(parsePath(path), [root], false);
  return results.length === 1 ? (results[0] ?? null) : results.filter((result) => result !== null);
}

function follow(steps: readonly Step[], start: Value[], lenient: boolean): Value[] {
  return steps.reduce((inputs, step) => {
    checkLimit("items", inputs.length);
    return step(inputs, lenient);
  }, start);
}

const NAME = String.raw`(?:\\.|[^\s.,[\]$@{}\\])`;
const TOKEN = new RegExp(String.raw`[\s$@]|\.\.${NAME}*|\.${NAME}*|\[\?\(.*?\)\]|\[[^\]]*\]|.+`, "gs");

function parsePath(path: string): Step[] {
  return (path.match(TOKEN) ?? []).flatMap((token): Step[] => {
    if (/^[\s$@]$/.test(token)) return [];
    if (token.startsWith(".."))
      return [(inputs) => inputs.flatMap(descendants), ...parsePath(token === ".." ? "" : token.slice(1))];
    if (token === ".*") return [(inputs) => inputs.flatMap(childrenOf)];
    if (token.startsWith(".")) return token === "." ? [] : [field(token.slice(1).replaceAll("\\", ""))];
    if (/^\[\?\(.*\)\]$/s.test(token)) return [filter(token.slice(3, -2))];
    if (!/^\[.*\]$/s.test(token)) throw new Error(`cannot read the path at ${decode(token)}`);
    const choices = token
      .slice(1, -1)
      .split(",")
      .map((choice) => subscript(choice.trim()));
    return [(inputs, lenient) => choices.flatMap((steps) => follow(steps, inputs, lenient))];
  });
}

function childrenOf(value: Value): Value[] {
  if (value instanceof Map) return sortedEntries(value).map(([, child]) => child);
  return Array.isArray(value) ? value : [];
}

function descendants(value: Value): Value[] {
  const children = childrenOf(value);
  return children.length > 0 ? [value, ...children.flatMap(descendants)] : [];
}

function field(name: string): Step {
  return (inputs, lenient) => {
    const found = inputs.flatMap((input) => (input instanceof Map && input.has(name) ? [input.get(name) ?? null] : []));
    if (found.length === 0 && inputs.length > 0 && !lenient) throw new Error(`${decode(name)} is not found`);
    return found;
  };
}

function itemsOf(input: Value): Value[] {
  if (!Array.isArray(input)) throw new Error(`${typeOf(input)} is not a list`);
  return input;
}

function subscript(text: string): Step[] {
  if (/^'[^']*'$/.test(text)) return parsePath(`.${text.slice(1, -1)}`);
  const match = /^(-?\d*)(?::(-?\d*))?(?::(-?\d*))?$/.exec(text === "*" ? ":" : text);
  if (!match) throw new Error(`invalid index ${decode(text)}`);
  const [, from, to, stride] = match;
  const select = (items: Value[]): Value[] => {
    const position = (bound: number): number => (bound < 0 ? bound + items.length : bound);
    const start = position(Number(from));
    const end = to === undefined ? start + 1 : position(Number(to || items.length));
    const step = Number(stride || 1);
    if (start === end) return [];
    if (start < 0 || start > end || end > items.length || step <= 0) throw new Error(`index out of bounds: ${text}`);
    return items.slice(start, end).filter((_, index) => index % step === 0);
  };
  return [(inputs) => inputs.flatMap((input) => (input === null ? [] : select(itemsOf(input))))];
}

function operand(text: string): Step[] {
  const constant = (value: Value): Step[] => [() => [value]];
  if (/^(".*"|'.*')$/s.test(text)) return constant(text.slice(1, -1).replace(/\\(.)/g, "$1"));
  if (/^[-+]?\d+$/.test(text)) return constant(BigInt(text));
  if (/^[-+]?\d+\.\d*$/.test(text)) return constant(Number(text));
  return text === "true" || text === "false" ? constant(text === "true") : parsePath(text);
}

function compare(left: Value, operator: string, right: Value): boolean {
  const [a, b] = [integerOf(left) ?? left, integerOf(right) ?? right];
  if (typeof a !== typeof b || typeof a === "object") throw new Error(`cannot compare ${typeOf(a)} with ${typeOf(b)}`);
  if (operator === "==" || operator === "!=") return (a === b) === (operator === "==");
  if (!isOrdered(a) || !isOrdered(b) || !/^[<>]=?$/.test(operator)) throw new Error(`cannot apply ${operator}`);
  return a === b ? operator.endsWith("=") : a < b === operator.startsWith("<");
}

function filter(condition: string): Step {
  const [, left = condition, operator, right = ""] = /^([^!<>=]+)([!<>=]+)(.+)$/s.exec(condition) ?? [];
  const [leftSteps, rightSteps] = [operand(left.trim()), operand(right.trim())];
  const holds = (item: Value): boolean => {
    const [a] = follow(leftSteps, [item], operator === undefined);
    if (operator === undefined) return a !== undefined;
    const [b] = follow(rightSteps, [item], false);
    return a !== undefined && b !== undefined && compare(a, operator, b);
  };
  return (inputs) => inputs.flatMap((input) => itemsOf(input).filter(holds));
}
