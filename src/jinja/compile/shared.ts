import { type Evaluate, Frame, TemplateContext } from "../runtime/frame.ts";
import { sealedResult } from "../runtime/secrecy.ts";
import { type Expression, walkExpression } from "../syntax/tree.ts";
import { compileExpression } from "./expressions.ts";
import type { Position } from "./unit.ts";

/** Whether it is worth sharing, and reads only names that the template never assigns. */
function isShareable(node: Expression, { layout, unit }: Position): boolean {
  if (node.type !== "filter" || unit.mutates) return false;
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
  return (frame) => {
    if (!frame.context.seesOnlyVariables) return evaluate(frame);
    return frame.context.environment.share(node, (fresh) =>
      sealedResult(evaluate, emptied(frame, new TemplateContext(fresh, true))),
    );
  };
}

const emptied = ({ layout, source, parent }: Frame, context: TemplateContext): Frame =>
  new Frame(layout, context, source, parent && emptied(parent, context));
