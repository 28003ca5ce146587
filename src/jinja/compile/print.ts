import type { VariablePath } from "../runtime/environment.ts";
import type { Evaluate, Execute, Frame } from "../runtime/frame.ts";
import { detach } from "../runtime/literals.ts";
import type { Output } from "../runtime/output.ts";
import { located } from "../runtime/source.ts";
import { readsSince, trace } from "../runtime/trace.ts";
import type { StatementOf, Tag } from "../syntax/tree.ts";
import { taint } from "../values/taint.ts";
import type { Value } from "../values/value.ts";
import { compileSteps } from "./expressions.ts";
import { inTag, type Position, type Unit } from "./unit.ts";

/** Prints more than plain text: a value of another type, a secret, or what is traced. */
function printMarked(value: Value, frame: Frame, output: Output, tag: Tag, unit: Unit, mark: number): void {
  const from = output.position;
  output.print(unit.copiesLiterals ? detach(value) : value, frame.source, tag);
  if (taint.raised) output.markSecret(from);
  if (trace.log) output.markReads(from, readsSince(mark));
}

export function printing(evaluate: Evaluate, { tag, unit }: Position): Execute {
  return (frame, output) => {
    const mark = trace.log ? trace.log.length : 0;
    taint.raised = false;
    try {
      const value = evaluate(frame);
      if (typeof value === "string" && !taint.raised && !trace.log) output.write(value);
      else printMarked(value, frame, output, tag, unit, mark);
    } catch (error) {
      throw located(error, frame.source, tag);
    }
  };
}

/** `printing` and `compilePath` in one. Most tags print a path, and this halves what each one keeps and calls. */
export function printingPath(path: VariablePath, { value: node, tag }: StatementOf<"print">, at: Position): Execute {
  let stepByStep: Evaluate | undefined;
  return (frame, output) => {
    const { context } = frame;
    const mark = trace.log ? trace.log.length : 0;
    taint.raised = false;
    try {
      let value = context.seesOnlyVariables ? context.environment.tryScalar(path) : undefined;
      if (value === undefined) {
        stepByStep ??= compileSteps(node, inTag(at, tag), path);
        value = stepByStep(frame);
      }
      if (typeof value === "string" && !taint.raised && !trace.log) output.write(value);
      else printMarked(value, frame, output, tag, at.unit, mark);
    } catch (error) {
      throw located(error, frame.source, tag);
    }
  };
}
