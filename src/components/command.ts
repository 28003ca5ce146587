import { Command } from "@pulumi/command/local/command.js";
import * as pulumi from "@pulumi/pulumi";
import { WAITING } from "../model/resource.ts";
import type { PlannedTask } from "../model/task.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import { type CommandInputs, commandInputs, isMarked, keepOutputOf } from "./command-inputs.ts";
import { runError } from "./deferred.ts";
import type { Folders, Reader } from "./unit.ts";

function toVariables({ environment }: CommandInputs): Record<string, pulumi.Input<string>> {
  const entries = Object.entries(environment);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, isMarked(value) ? pulumi.secret(value.text) : value.text]),
  );
}

/** An update replaces the command's output with its own. */
const PRINT_AGAIN = 'printf "%s\\n" "$PULUMI_COMMAND_STDOUT"';

/** Runs a task, and runs it again whenever `trigger` changes. */
export function registerCommand(
  key: UnitKey,
  name: string,
  read: Reader<PlannedTask>,
  trigger: pulumi.Output<string>,
  folders: Folders,
  options: pulumi.CustomResourceOptions,
): { command: Command; readOutput(): pulumi.Output<string> } {
  let decided: boolean | undefined;
  const isKept = (): boolean => (decided ??= keepOutputOf.has(key));
  const input = <Part>(part: (inputs: CommandInputs) => pulumi.Input<Part>): pulumi.Output<Part> =>
    read((task) => part(commandInputs(task, folders)));
  const line = (): pulumi.Output<string> => read((task) => commandInputs(task, folders, isKept()).create);
  const args = {
    // A new task that waits for a held unit must not run yet.
    create: trigger.apply((now) => (now === WAITING ? pulumi.output("true") : line())),
    // Only the trigger runs it again: a new ssh key or a moved program is no reason to.
    update: trigger.apply(() => (isKept() ? PRINT_AGAIN : "true")),
    triggers: [trigger],
    dir: input(({ dir }) => dir),
    environment: input(toVariables) as pulumi.Output<Record<string, string>>,
    stdin: input(({ stdin }) => stdin && pulumi.secret(stdin)),
    logging: input(({ logging }) => logging),
    addPreviousOutputInEnv: trigger.apply(isKept),
  };
  const command = new Command(name, args, { ...options, additionalSecretOutputs: ["stdout", "stderr"] });
  function unlessLost(text: string): string {
    if (text || isKept()) return text;
    throw runError(
      `${describeKey(key)}: its \`stdout\` is read too late to be kept; read it before any \`await\` or \`apply\``,
    );
  }
  return { command, readOutput: () => command.stdout.apply(unlessLost) };
}
