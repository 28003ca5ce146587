import type { AnsibleVersion } from "../builtin.ts";
import type { Shareable } from "../runtime/environment.ts";
import { type Evaluate, type Execute, Frame, TemplateContext } from "../runtime/frame.ts";
import { Output } from "../runtime/output.ts";
import { sealedResult } from "../runtime/secrecy.ts";
import { trace } from "../runtime/trace.ts";
import { type Expression, type StatementOf, walk } from "../syntax/tree.ts";
import { taint } from "../values/taint.ts";
import { LOOKUPS } from "./calls.ts";
import { compileExpression } from "./expressions.ts";
import { factsOf } from "./facts.ts";
import { Layout } from "./layout.ts";
import { type Position, type Unit, underCondition } from "./unit.ts";

/** A lookup is never shared, and how its terms are compiled depends on the whole template. */
const readsOnlyVariables = (node: Expression, layout: Layout): boolean =>
  factsOf(node).names.every((name) => layout.isVariable(name) && !LOOKUPS.includes(name));

/** An expression compiled apart from any template, with a frame of its own. */
interface Piece {
  readonly run: Shareable;
  readonly required: Unit["required"];
}

const pieces: Readonly<Record<AnsibleVersion, WeakMap<Expression, Piece>>> = {
  "2.16": new WeakMap(),
  "2.20": new WeakMap(),
};
const NO_BLOCKS: Unit["blocks"] = new Map();

function compilePiece(node: Expression, { unit: { release, copiesLiterals }, tag }: Position): Piece {
  const required: Unit["required"] = [];
  const unit: Unit = {
    release,
    body: [],
    mutates: false,
    shares: true,
    givesText: false,
    copiesLiterals,
    blocks: NO_BLOCKS,
    required,
  };
  const layout = new Layout();
  const evaluate = compileExpression(node, {
    unit,
    layout,
    tag,
    topLevel: false,
    conditional: false,
    yieldsToParent: false,
  });
  const run: Shareable = (fresh, { source }) =>
    sealedResult(evaluate, new Frame(layout, new TemplateContext(fresh, true), source));
  return { run, required };
}

/** Templates that hold the same expression have the same node. One that copies literals may evaluate it differently. */
function pieceOf(node: Expression, at: Position): Piece {
  const known = at.unit.copiesLiterals ? undefined : pieces[at.unit.release];
  let piece = known?.get(node);
  if (!piece) {
    piece = compilePiece(node, at);
    known?.set(node, piece);
  }
  return piece;
}

/** As `compileExpression`, for what is printed. A list of every peer, say, is then made once for all hosts. */
export function compileShared(node: Expression, at: Position): Evaluate {
  if (node.type !== "filter" || !at.unit.shares || !readsOnlyVariables(node, at.layout)) {
    return compileExpression(node, at);
  }
  const { run, required } = pieceOf(node, at);
  if (!at.conditional) required.forEach(({ kind, name }) => void at.unit.required.push({ kind, name, tag: at.tag }));
  let inPlace: Evaluate | undefined;
  return (frame) => {
    const { context } = frame;
    if (context.seesOnlyVariables) return context.environment.share(run, frame, run);
    inPlace ??= compileExpression(node, underCondition(at));
    return inPlace(frame);
  };
}

/** Whether all that the loop does is add to a text, from names that the template does not assign outside it. */
function isShareable(node: StatementOf<"for">, { layout, unit, topLevel }: Position): boolean {
  if (!topLevel || !unit.shares || !unit.givesText) return false;
  let isSelfContained = true;
  walk([node], {
    expression(inner) {
      isSelfContained &&= readsOnlyVariables(inner, layout);
    },
  });
  return isSelfContained;
}

/** Has a loop, such as one over every peer, run once for all hosts that would get the same text from it. */
export function sharedLoop(node: StatementOf<"for">, execute: Execute, at: Position): Execute {
  if (!isShareable(node, at)) return execute;
  const run: Shareable = (fresh, frame) => {
    const own = new Output(at.unit.release);
    execute(emptied(frame, new TemplateContext(fresh, true)), own);
    return own.text();
  };
  const identity = at.unit.copiesLiterals ? run : node.identity;
  return (frame, output) => {
    const { environment, seesOnlyVariables } = frame.context;
    if (!seesOnlyVariables || trace.log || taint.branches > 0 || taint.objects) return execute(frame, output);
    const text = environment.share(run, frame, identity);
    // The text carries its own secret spans.
    taint.raised = false;
    output.print(text, frame.source, node.tag);
  };
}

const emptied = ({ layout, source, parent }: Frame, context: TemplateContext): Frame =>
  new Frame(layout, context, source, parent && emptied(parent, context));
