import type { Evaluate } from "../runtime/frame.ts";
import { capture, Macro } from "../runtime/macro.ts";
import type { MacroDefinition } from "../syntax/tree.ts";
import { Undefined } from "../values/value.ts";
import { effectsOf } from "./effects.ts";
import { compileStored } from "./expressions.ts";
import { Layout } from "./layout.ts";
import { compileBody } from "./statements.ts";
import { inCapture, type Position } from "./unit.ts";

/** Gives the macro as a value, which sees the frame that it was defined in. */
export function compileMacro({ name, parameters, body }: MacroDefinition, at: Position): Evaluate {
  const names = parameters.map((parameter) => parameter.name);
  const mentioned = effectsOf(body).names;
  const specials = new Set(
    ["caller", "varargs", "kwargs"].filter((each) => mentioned.includes(each) && !names.includes(each)),
  );
  const shape = { name, parameters: names, specials };

  const layout = new Layout(at.layout);
  const inner = inCapture(at, layout);
  const slots = [...names, ...specials].map((each) => [each, layout.store(each)] as const);
  const fallbacks = parameters.map((parameter) => ({
    index: layout.store(parameter.name),
    evaluate: parameter.fallback
      ? compileStored(parameter.fallback, inner)
      : () => new Undefined(`the parameter '${parameter.name}' of macro '${name}' was not given`),
  }));
  layout.scan(body);
  const execute = compileBody(body, inner);

  return (frame) =>
    new Macro(shape, (args) =>
      capture(at.unit.release, (output) => {
        const own = frame.enter(layout);
        for (const [parameter, index] of slots) own.slots[index] = args.get(parameter);
        for (const { index, evaluate } of fallbacks)
          if (own.slots[index] === undefined) own.slots[index] = evaluate(own);
        execute(own, output);
      }),
    );
}
