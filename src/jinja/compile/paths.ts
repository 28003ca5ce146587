import { isDictMethod } from "../methods/index.ts";
import type { VariablePath } from "../runtime/environment.ts";
import type { Evaluate } from "../runtime/frame.ts";
import type { Expression } from "../syntax/tree.ts";
import type { Position } from "./unit.ts";

/** A name that in a dict can only be a key. */
export const isPlainKey = (name: string): boolean => !name.startsWith("_") && !isDictMethod(name);

/** `a.b["c"]` as a path, if `a` can only be a variable of the render and nothing can have changed it. */
export function tryPathOf(whole: Expression, { unit, layout }: Position): VariablePath | undefined {
  if (!unit.shares) return undefined;
  const keys: string[] = [];
  let node = whole;
  for (; node.type === "attribute" || node.type === "item"; node = node.object) {
    if (node.type === "attribute" && isPlainKey(node.name)) keys.unshift(node.name);
    else if (node.type === "item" && node.key.type === "literal" && typeof node.key.value === "string") {
      keys.unshift(node.key.value);
    } else return undefined;
  }
  return node.type === "name" && layout.isVariable(node.name) ? { name: node.name, keys } : undefined;
}

/** Most of what templates read is a scalar at the end of a path. That takes no view of the dicts on the way. */
export function compilePath(path: VariablePath, compileSteps: () => Evaluate): Evaluate {
  let stepByStep: Evaluate | undefined;
  return (frame) => {
    const { context } = frame;
    const scalar = context.seesOnlyVariables ? context.environment.tryScalar(path) : undefined;
    if (scalar !== undefined) return scalar;
    stepByStep ??= compileSteps();
    return stepByStep(frame);
  };
}
