import type { VariablePath } from "../runtime/environment.ts";
import type { Evaluate } from "../runtime/frame.ts";
import type { Expression } from "../syntax/tree.ts";
import { factsOf } from "./facts.ts";
import type { Position } from "./unit.ts";

/** `a.b["c"]` as a path, if `a` can only be a variable of the render and nothing can have changed it. */
export function tryPathOf(node: Expression, { unit, layout }: Position): VariablePath | undefined {
  if (!unit.shares) return undefined;
  const { path } = factsOf(node);
  return path && layout.isVariable(path.name) ? path : undefined;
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
