// A task runs through Pulumi's command provider, so its handler only says what the task is.
import { maskText } from "../core/secret.ts";
import { delegated, type NoState } from "../model/delegated.ts";
import type { HandlerContext, Snapshot, UnitHandler } from "../model/handler.ts";
import type { PlannedTask } from "../model/task.ts";

const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

function describeTask({ run, dir, host, environment, triggers }: PlannedTask, { standIn }: HandlerContext): Snapshot {
  const entries = {
    run: run.endsWith("\n") ? run : `${run}\n`,
    dir: dir ?? "",
    host: host?.name ?? "",
    environment: asLines(Object.entries(environment).map(([name, value]) => `${name}=${maskText(value, standIn)}`)),
    triggers: asLines(triggers.map((trigger) => maskText(trigger, standIn))),
  };
  return Object.fromEntries(Object.entries(entries).filter(([, text]) => text !== ""));
}

export const taskHandler: UnitHandler<PlannedTask, NoState> = delegated("a task", {
  digestInputs: async ({ run, dir, host, environment, triggers }) => [run, dir, host?.name, environment, triggers],
  renderSnapshot: async (task, _previous, context) => describeTask(task, context),
});
