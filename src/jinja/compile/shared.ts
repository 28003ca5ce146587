import { type Evaluate, type Execute, Frame, TemplateContext } from "../runtime/frame.ts";
import { Output } from "../runtime/output.ts";
import { sealedResult } from "../runtime/secrecy.ts";
import { trace } from "../runtime/trace.ts";
import { type Body, type Expression, type StatementOf, walk, walkExpression } from "../syntax/tree.ts";
import { taint } from "../values/taint.ts";
import { compileExpression } from "./expressions.ts";
import type { Position } from "./unit.ts";

/** Whether it is worth sharing, and reads only names that the template never assigns. */
function isShareable(node: Expression, { layout, unit }: Position): boolean {
  if (node.type !== "filter" || !unit.shares) return false;
  let readsLocals = false;
  walkExpression(node, (inner) => {
    readsLocals ||= inner.type === "name" && !layout.isVariable(inner.name);
  });
  return !readsLocals;
}

/** As `compileExpression`, for what is printed. A list of every peer, say, is then made once for all hosts. */
export function compileShared(node: Expression, at: Position): Evaluate {
  const evaluate = compileExpression(node, at);
  if (!isShareable(node, at)) return evaluate;
  // Templates that hold the same expression have the same node. One that copies literals may evaluate it differently.
  const key = at.unit.copiesLiterals ? {} : node;
  return (frame) => {
    if (!frame.context.seesOnlyVariables) return evaluate(frame);
    return frame.context.environment.share(key, (fresh) =>
      sealedResult(evaluate, emptied(frame, new TemplateContext(fresh, true))),
    );
  };
}

/** With two texts, a template's result is text however many values a loop in it prints. */
function alwaysGivesText(body: Body): boolean {
  const isText = ({ type }: Body[number]): boolean => type === "text";
  return body.findIndex(isText) < body.findLastIndex(isText);
}

/** Whether all that the loop does is add to a text, from names that the template does not assign outside it. */
function isShareableLoop(node: StatementOf<"for">, { layout, unit, topLevel }: Position): boolean {
  if (!topLevel || !unit.shares || !alwaysGivesText(unit.body)) return false;
  let readsLocals = false;
  walk([node], {
    expression(inner) {
      readsLocals ||= inner.type === "name" && !layout.isVariable(inner.name);
    },
  });
  return !readsLocals;
}

/** Has a loop, such as one over every peer, run once for all hosts that would get the same text from it. */
export function sharedLoop(node: StatementOf<"for">, execute: Execute, at: Position): Execute {
  if (!isShareableLoop(node, at)) return execute;
  return (frame, output) => {
    const { environment, seesOnlyVariables } = frame.context;
    if (!seesOnlyVariables || trace.log || taint.branches > 0 || taint.objects) return execute(frame, output);
    const text = environment.share(node, (fresh) => {
      const own = new Output(at.unit.release);
      execute(emptied(frame, new TemplateContext(fresh, true)), own);
      return own.text();
    });
    // The text carries its own secret spans.
    taint.raised = false;
    output.print(text, frame.source, node.tag);
  };
}

const emptied = ({ layout, source, parent }: Frame, context: TemplateContext): Frame =>
  new Frame(layout, context, source, parent && emptied(parent, context));
