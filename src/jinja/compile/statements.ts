import type { Evaluate, Execute } from "../runtime/frame.ts";
import { capture } from "../runtime/macro.ts";
import { inSecretBranch, sealedResult } from "../runtime/secrecy.ts";
import { located } from "../runtime/source.ts";
import { readsSince, remember, traceMark } from "../runtime/trace.ts";
import type { Application, Body, Statement, StatementOf, Tag } from "../syntax/tree.ts";
import { taint } from "../values/taint.ts";
import { truthy } from "../values/value.ts";
import { type Assign, compileTarget } from "./assignment.ts";
import { compileApplication, compileCall } from "./calls.ts";
import { concealEffects } from "./effects.ts";
import { compileExpression, compileStored } from "./expressions.ts";
import { Layout } from "./layout.ts";
import { compileFor } from "./loops.ts";
import { compileMacro } from "./macros.ts";
import { compileBlock, compileExtends, compileImport, compileInclude } from "./modules.ts";
import { tryPathOf } from "./paths.ts";
import { printing, printingPath } from "./print.ts";
import { compileShared, sharedLoop } from "./shared.ts";
import { inCapture, inFrame, inTag, type Position, underCondition } from "./unit.ts";

/** The body's layout must have been scanned. */
export function compileBody(body: Body, at: Position): Execute {
  const steps = body.map((node): Execute | string => {
    if (node.type === "text" && !at.yieldsToParent) return node.text;
    const path = node.type === "print" && tryPathOf(node.value, at);
    const step = path ? printingPath(path, node, at) : compileStatement(node, inTag(at, node.tag));
    const yields = at.yieldsToParent && (node.type === "text" || node.type === "print" || node.type === "block");
    return yields ? unlessExtended(step) : step;
  });
  return (frame, output) => {
    for (let index = 0; index < steps.length; index++) {
      const step = steps[index];
      if (typeof step === "string") output.write(step);
      else step?.(frame, output);
    }
  };
}

const unlessExtended =
  (step: Execute): Execute =>
  (frame, output) => {
    if (!frame.context.parent) step(frame, output);
  };

/** A body in a frame of its own. */
export function compileScope(body: Body, at: Position, enter = inFrame): Execute {
  const layout = new Layout(at.layout).scan(body);
  const execute = compileBody(body, enter(at, layout));
  return (frame, output) => execute(frame.enter(layout), output);
}

/** The whole of a tag's expression: afterwards `taint.raised` is about it alone, and its errors name the tag. */
export function guarded(evaluate: Evaluate, tag: Tag): Evaluate {
  return (frame) => {
    taint.raised = false;
    try {
      return evaluate(frame);
    } catch (error) {
      throw located(error, frame.source, tag);
    }
  };
}

function compileStatement(node: Statement, at: Position): Execute {
  switch (node.type) {
    case "text":
      return (_, output) => output.write(node.text);
    case "print":
      return printing(compileShared(node.value, at), at);
    case "if":
      return compileIf(node, underCondition(at));
    case "for":
      return sharedLoop(node, compileFor(node, at), at);
    case "set":
      return assigning(compileTarget(node.target, at), compileStored(node.value, at), node.tag);
    case "capture":
      return assigning(compileTarget(node.target, at), compileFiltered(node.body, node.filters, at), node.tag);
    case "filterBlock":
      return printing(compileFiltered(node.body, node.filters, at, inFrame), at);
    case "with":
      return compileWith(node, at);
    case "macro": {
      const assign = compileTarget({ type: "name", name: node.macro.name }, at);
      return assigning(assign, compileMacro(node.macro, at), node.tag);
    }
    case "callBlock": {
      const caller = compileMacro(node.macro, at);
      return printing(
        compileCall(node.call, at, (frame) => new Map([["caller", caller(frame)]])),
        at,
      );
    }
    case "block":
      return compileBlock(node, at);
    case "extends":
      return compileExtends(node, at);
    case "include":
      return compileInclude(node, at);
    case "import":
    case "from":
      return compileImport(node, at);
  }
}

function assigning(assign: Assign, evaluate: Evaluate, tag: Tag): Execute {
  return guarded((frame) => {
    const mark = traceMark();
    assign(frame, remember(evaluate(frame), mark));
    return null;
  }, tag);
}

function compileIf(node: StatementOf<"if">, at: Position): Execute {
  const branches = node.branches.map(({ test, tag, body }) => {
    const evaluate = compileExpression(test, inTag(at, tag));
    return { test: guarded((frame) => truthy(evaluate(frame)), tag), body: compileBody(body, at) };
  });
  const otherwise = compileBody(node.otherwise, at);
  return (frame, output) => {
    const from = output.position;
    const mark = traceMark();
    let secret = false;
    let chosen = otherwise;
    for (const { test, body } of branches) {
      const passed = test(frame);
      secret ||= taint.raised;
      if (!passed) continue;
      chosen = body;
      break;
    }
    const reads = readsSince(mark);
    if (secret) {
      inSecretBranch(() => chosen(frame, output));
      output.markSecret(from);
      concealEffects([node], at, frame);
    } else chosen(frame, output);
    output.markReads(from, reads);
  };
}

/** What a body prints, through filters. The result keeps its secrecy to itself. */
function compileFiltered(body: Body, filters: readonly Application[], at: Position, enter = inCapture): Evaluate {
  const execute = compileScope(body, at, enter);
  let evaluate: Evaluate = (frame) => capture(at.unit.release, (output) => execute(frame, output));
  for (const filter of filters) {
    const [input, apply] = [evaluate, compileApplication("filter", filter, at)];
    evaluate = (frame) => apply(frame, input);
  }
  return (frame) => sealedResult(evaluate, frame);
}

function compileWith(node: StatementOf<"with">, at: Position): Execute {
  const layout = new Layout(at.layout);
  const inner = inFrame(at, layout);
  const bindings = node.bindings.map(([target, value]) => {
    const evaluate = compileStored(value, at);
    return assigning(compileTarget(target, inner), (own) => evaluate(own.parent ?? own), node.tag);
  });
  layout.scan(node.body);
  const body = compileBody(node.body, inner);
  return (frame, output) => {
    const own = frame.enter(layout);
    for (const bind of bindings) bind(own, output);
    body(own, output);
  };
}
