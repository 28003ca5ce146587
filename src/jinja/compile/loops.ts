import { fail } from "../errors.ts";
import { countStep } from "../limits.ts";
import type { Execute, Frame } from "../runtime/frame.ts";
import { Loop } from "../runtime/loop.ts";
import { capture } from "../runtime/macro.ts";
import type { Output } from "../runtime/output.ts";
import { inSecretBranch, sealedResult } from "../runtime/secrecy.ts";
import { located } from "../runtime/source.ts";
import { readsSince, trace, traceMark } from "../runtime/trace.ts";
import { type StatementOf, walk } from "../syntax/tree.ts";
import { iterate } from "../values/access.ts";
import { type Cell, cellsOf, Sealed, unseal } from "../values/cell.ts";
import { DictView } from "../values/collections.ts";
import { Dict } from "../values/dict.ts";
import { taint } from "../values/taint.ts";
import { truthy, type Value } from "../values/value.ts";
import { compileTarget } from "./assignment.ts";
import { concealEffects } from "./effects.ts";
import { compileExpression, compileOpened } from "./expressions.ts";
import { factsOf } from "./facts.ts";
import { Layout } from "./layout.ts";
import { compileBody, compileScope, guarded } from "./statements.ts";
import { inFrame, type Position } from "./unit.ts";

type ForStatement = StatementOf<"for">;

/** As in Jinja2, `loop` exists only if the body names it, so an included template may not see it. */
function usesLoop(node: ForStatement): boolean {
  let used = node.recursive;
  walk(node.body, {
    statement(inner) {
      used ||= inner.type === "block" && inner.scoped;
    },
    expression(inner) {
      used ||= factsOf(inner).names.includes("loop");
    },
  });
  return used;
}

/** Gives a value's items one by one. A list may grow meanwhile, and a dict may not. */
function itemsOf(value: Value): () => Cell | undefined {
  const cells = cellsOf(iterate(value));
  const dict = value instanceof DictView ? value.dict : value instanceof Dict ? value : undefined;
  let index = 0;
  return () => {
    if (dict && dict.size !== cells.length) fail("dictionary changed size during iteration");
    countStep();
    return cells[index++];
  };
}

/** The loop's `if`. Its answer is `Sealed` if a secret decided it. */
function compileFilter(
  { target, test }: ForStatement,
  at: Position,
): ((frame: Frame, item: Cell) => Value) | undefined {
  if (!test) return undefined;
  const inner = inFrame(at, new Layout(at.layout));
  const [assign, evaluate] = [compileTarget(target, inner), compileExpression(test, inner)];
  return (frame, item) =>
    sealedResult((own) => {
      assign(own, item);
      return truthy(evaluate(own));
    }, frame.enter(inner.layout));
}

/** One pass through the body. */
function compilePass(node: ForStatement, at: Position) {
  const layout = new Layout(at.layout);
  const inner = inFrame(at, layout);
  const loopSlot = usesLoop(node) ? layout.store("loop") : undefined;
  const assign = compileTarget(node.target, inner);
  layout.scan(node.body);
  const body = compileBody(node.body, inner);
  return (frame: Frame, output: Output, loop: Loop, item: Cell): void => {
    const own = frame.enter(layout);
    if (loopSlot !== undefined) own.slots[loopSlot] = loop;
    try {
      taint.raised = false;
      assign(own, item);
    } catch (error) {
      throw located(error, frame.source, node.tag);
    }
    body(own, output);
  };
}

export function compileFor(node: ForStatement, at: Position): Execute {
  const items = guarded(compileOpened(node.items, at), node.tag);
  const filter = compileFilter(node, at);
  const pass = compilePass(node, at);
  const otherwise: Execute = node.otherwise.length > 0 ? compileScope(node.otherwise, at) : () => {};

  function run(frame: Frame, output: Output, value: Value, depth: number, mark: number): void {
    const from = output.position;
    let secret = taint.raised;
    let next: (() => Cell | undefined) | undefined;
    const reads = readsSince(mark).slice();

    function draw(): Cell | undefined {
      const before = traceMark();
      try {
        next ??= itemsOf(value);
        for (let item = next(); item !== undefined; item = next()) {
          const verdict = filter ? filter(frame, item) : true;
          secret ||= verdict instanceof Sealed;
          if (truthy(verdict)) return item;
        }
        return undefined;
      } catch (error) {
        taint.raised ||= secret;
        throw located(error, frame.source, node.tag);
      } finally {
        if (trace.log) for (const read of readsSince(before)) reads.push(read);
      }
    }

    const recurse = (inner: Value): Value =>
      capture(at.unit.release, (own) => run(frame, own, unseal(inner), depth + 1, traceMark()));
    const loop = new Loop(draw, depth, node.recursive ? recurse : undefined);
    let passes = 0;
    for (let item = loop.advance(); item !== undefined; item = loop.advance(), passes++) {
      const current = item;
      if (secret) inSecretBranch(() => pass(frame, output, loop, current));
      else pass(frame, output, loop, current);
    }
    if (passes === 0 && secret) inSecretBranch(() => otherwise(frame, output));
    else if (passes === 0) otherwise(frame, output);

    output.markReads(from, reads);
    if (!secret) return;
    output.markSecret(from);
    concealEffects([node], at, frame);
  }

  return (frame, output) => {
    const mark = traceMark();
    run(frame, output, items(frame), 0, mark);
  };
}
