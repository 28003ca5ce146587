import { isDictMethod } from "../methods/index.ts";
import type { VariablePath } from "../runtime/environment.ts";
import { type Expression, operandsOf } from "../syntax/tree.ts";

/** What an expression reads and may do, at any depth. */
export interface Facts {
  names: string[];
  /** The names whose values it changes in place. */
  readonly changed: (string | undefined)[];
  /** The names that it calls, as it would a macro. */
  readonly called: string[];
  /** Whether it calls something that only running it can tell, such as `list[name](…)`. That may change a value. */
  callsComputed: boolean;
  /** Set when all of it is a name and constant keys. */
  readonly path: VariablePath | undefined;
}

const MUTATING_METHODS =
  /^(append|extend|insert|remove|clear|reverse|sort|pop|popitem|update|setdefault|next|reset|changed|__(set|del)item__)$/;
const GLOBAL_FUNCTIONS = /^(lookup|query|q|range|dict|now|undef)$/;

function rootName(node: Expression): string | undefined {
  if (node.type === "name") return node.name;
  if ("object" in node) return rootName(node.object);
  return "callee" in node ? rootName(node.callee) : "input" in node ? rootName(node.input) : undefined;
}

/** `list.append`, `list["append"]` or `list | attr(…)`. */
function namesMutatingMethod(node: Expression): boolean {
  if (node.type === "attribute") return MUTATING_METHODS.test(node.name);
  if (node.type === "item") return node.key.type === "literal" && MUTATING_METHODS.test(String(node.key.value));
  return node.type === "filter" && node.name === "attr";
}

const isSpeltOut = (callee: Expression): boolean =>
  callee.type === "attribute" || (callee.type === "name" && GLOBAL_FUNCTIONS.test(callee.name));

function gather(node: Expression | undefined, facts: Facts): Facts {
  if (!node || node.type === "literal") return facts;
  if (node.type === "name") {
    facts.names.push(node.name);
    return facts;
  }
  if (namesMutatingMethod(node)) facts.changed.push(rootName(node));
  if (node.type === "attribute") return gather(node.object, facts);
  if (node.type === "call" && node.callee.type === "name") facts.called.push(node.callee.name);
  if (node.type === "call" && !isSpeltOut(node.callee)) facts.callsComputed = true;
  return operandsOf(node).reduce((_, operand) => gather(operand, facts), facts);
}

/** A name that in a dict can only be a key. */
export const isPlainKey = (name: string): boolean => !name.startsWith("_") && !isDictMethod(name);

function pathOf(whole: Expression): VariablePath | undefined {
  const keys: string[] = [];
  let node = whole;
  for (; node.type === "attribute" || node.type === "item"; node = node.object) {
    if (node.type === "attribute" && isPlainKey(node.name)) keys.push(node.name);
    else if (node.type === "item" && node.key.type === "literal" && typeof node.key.value === "string") {
      keys.push(node.key.value);
    } else return undefined;
  }
  return node.type === "name" ? { name: node.name, keys: keys.toReversed(), memo: undefined } : undefined;
}

/** Worked out once: templates that hold the same expression have the same node. */
export function factsOf(node: Expression & { facts?: Facts }): Facts {
  if (node.facts) return node.facts;
  const facts = gather(node, { names: [], changed: [], called: [], callsComputed: false, path: pathOf(node) });
  // The copy has no room to grow, and so is much smaller.
  facts.names = facts.names.slice();
  node.facts = facts;
  return facts;
}
