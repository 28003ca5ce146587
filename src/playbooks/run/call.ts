import type { Data } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { parsePairs } from "../load/arguments.ts";
import type { Task } from "../load/model.ts";
import { textOf } from "../module/arguments.ts";
import { FREE_FORM, Lacking, lack, type Result } from "../module/define.ts";
import type { Diff } from "../module/shell.ts";
import { defaultsFor, mappingOf, renderArguments } from "./arguments.ts";
import type { Evaluator } from "./evaluate.ts";
import { invoke, invokeAsync } from "./invoke.ts";
import { type TaskSecrets, unsealed } from "./secrets.ts";
import type { RunState } from "./state.ts";

/** What a task does to a host's variables once it has passed. */
export type Effect = (host: string) => void;

export interface Call {
  readonly run: RunState;
  readonly task: Task;
  readonly host: string;
  readonly delegate?: string;
  readonly evaluator: Evaluator;
  readonly secrets: TaskSecrets;
  readonly check: boolean;
  readonly effects: Effect[];
  readonly diffs: Diff[];
}

/** Renders the arguments once, and gives what runs the module, so that `until` can do that again. */
export function prepareCall(call: Call): () => Promise<Result> {
  const { run, task, evaluator } = call;
  const { play, context } = evaluator.viewpoint;
  const actionName =
    task.action.type === "templated" ? (evaluator.text({ data: task.actionName, at: task.at }) ?? "") : undefined;
  const action =
    actionName === undefined ? task.action : run.project.modules.resolve(actionName, { play, context, at: task.at });
  if (action.type === "lacking") throw new Lacking(action.problem);
  if (action.type !== "module") return lack(`${actionName} as a template's result`);
  const { name, module } = action;
  const more = task.moreArgs.map((written) => mappingOf(written, "args", call));
  const given = new Map(
    [
      ...(name === "service" ? [defaultsFor("systemd_service", call)] : []),
      defaultsFor(name, call),
      ...more,
      renderArguments(task.args, call, module.unrendered),
    ].flatMap((args) => [...args]),
  );
  const rest = given.get(FREE_FORM);
  if (rest !== undefined && !module.freeForm && !isSecret(rest)) {
    // One template may give several pairs, as in `file: path=/x {{ options }}`.
    given.delete(FREE_FORM);
    for (const [key, value] of parsePairs(textOf(unsealed(rest)), task.at)) given.set(key, value as Data);
  }
  const invocation = {
    name,
    module,
    given,
    seconds: evaluator.number(context.keywords.get("timeout")) ?? run.taskTimeout,
  };
  const asyncSeconds = evaluator.number(task.keywords.get("async"));
  return () => (asyncSeconds ? invokeAsync(call, invocation, asyncSeconds) : invoke(call, invocation));
}
