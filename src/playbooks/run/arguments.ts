import { type DataMap, originOf } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { secret } from "../../core/secret.ts";
import { RenderError } from "../../jinja/errors.ts";
import type { Written } from "../load/model.ts";
import { textOf } from "../module/arguments.ts";
import { findBuiltIn } from "../modules/index.ts";
import type { Call } from "./call.ts";
import { opened, unsealed } from "./secrets.ts";
import { pluginName } from "./target.ts";

/** Renders arguments one by one, so that only the secret parts of each are masked. */
export function renderArguments(
  args: DataMap,
  { evaluator, secrets, task }: Pick<Call, "evaluator" | "secrets" | "task">,
  unrendered: readonly string[] = [],
): DataMap {
  const rendered: DataMap = new Map();
  for (const [key, written] of args) {
    const name = String(key);
    const data = task.context.isSecret && !unrendered.includes(name) ? secret(written) : written;
    if (unrendered.includes(name) || (typeof data === "string" ? !data.includes("{") : typeof data !== "object")) {
      rendered.set(key, data);
      continue;
    }
    const evaluated = evaluator.variables.scope.evaluateUnlessOmitted(
      data,
      name,
      originOf(args, key)?.value ?? task.at,
    );
    if (evaluated) rendered.set(key, secrets.take(evaluated));
  }
  return rendered;
}

export function mappingOf({ data, at }: Written, what: string, call: Call): DataMap {
  const value =
    data instanceof Map
      ? renderArguments(data, call)
      : opened(call.secrets.take(call.evaluator.variables.scope.evaluate(data, { at })));
  if (value instanceof Map) return value;
  if (value === null || value === "") return new Map();
  throw new SpecwaveError({ at, message: `${what} must be a mapping` });
}

export function defaultsFor(name: string, call: Call): DataMap {
  let defaults: DataMap = new Map();
  for (const written of call.task.context.moduleDefaults) {
    const table = written.data instanceof Map ? written.data : mappingOf(written, "module_defaults", call);
    for (const [module, data] of table) {
      if ((findBuiltIn(pluginName(String(module)))?.name ?? String(module).split(".").at(-1)) === name)
        defaults = mappingOf({ data, at: written.at }, "module_defaults", call);
    }
  }
  return defaults;
}

export function environmentOf(call: Call, isForFacts: boolean): Map<string, string> {
  const environment = new Map<string, string>();
  for (const written of call.task.context.environment) {
    try {
      for (const [name, value] of mappingOf(written, "environment", call))
        environment.set(String(name), textOf(unsealed(value)));
    } catch (error) {
      // A play's environment often needs the facts that are only now being gathered.
      if (!(isForFacts && error instanceof RenderError && error.kind === "undefined")) throw error;
    }
  }
  return environment;
}
