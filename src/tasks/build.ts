import { type Origin, SpecwaveError } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import { rememberSecretsOf } from "../core/redact.ts";
import type { PlannedTask } from "../model/task.ts";
import type { OpenServices } from "../specs/build/open.ts";

/** A task as the stack has it, checked. */
interface TaskInput {
  readonly id: string;
  readonly settings: Pick<PlannedTask, "run" | "dir" | "environment" | "triggers" | "labels"> & {
    readonly host?: string;
  };
  locate(path: readonly string[]): Origin;
}

function hostOf(
  { id, settings: { host }, locate }: TaskInput,
  services: OpenServices | undefined,
): PlannedTask["host"] {
  if (host === undefined) return undefined;
  const at = locate(["host"]);
  if (services) return { name: host, connection: services.connectionOf(host, at) };
  throw new SpecwaveError({
    at,
    message: `task ${id} names a host, but the stack has no inventory`,
    hint: "set services.inventory",
  });
}

export function buildTask(
  task: TaskInput,
  root: string,
  services: OpenServices | undefined,
): Omit<PlannedTask, "needs"> {
  const { run, dir, environment, triggers, labels } = task.settings;
  for (const text of [...Object.values(environment), ...triggers]) rememberSecretsOf(text);
  const host = hostOf(task, services);
  return {
    kind: "task",
    id: task.id,
    labels,
    run,
    dir: dir && !host ? displayPath(root, dir) : dir,
    environment,
    triggers,
    host,
  };
}
