import { loadConfig } from "../ansible/config.ts";
import { type DataMap, fromPlain } from "../core/data.ts";
import { type Origin, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { displayPath } from "../core/files.ts";
import { rememberSecretsOf } from "../core/redact.ts";
import type { PlannedTask } from "../model/task.ts";
import type { ServiceCatalog } from "../specs/build/catalog.ts";
import type { OpenServices } from "../specs/build/open.ts";
import { buildPlaybook, type PlaybookSettings } from "./build/playbook.ts";

/** A task as the stack has it, checked. */
interface TaskInput {
  readonly id: string;
  readonly settings: Pick<PlannedTask, "dir" | "environment" | "triggers" | "labels"> &
    PlaybookSettings & {
      readonly run?: string;
      readonly playbook?: string;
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

function refuseMixedFields({ id, settings, locate }: TaskInput): void {
  const { run, playbook, dir, host, environment, tags, skipTags, limit, vars } = settings;
  if (run === undefined && playbook === undefined) {
    throw new SpecwaveError({
      at: locate([]),
      message: `task ${id} has nothing to run`,
      hint: "give it `run` or `playbook`",
    });
  }
  const others =
    playbook === undefined
      ? { tags, skipTags, limit, vars }
      : { run, dir, host, environment: Object.keys(environment)[0] };
  const kind = playbook === undefined ? "a command" : "a playbook";
  const given = Object.entries(others).filter(([, value]) => value !== undefined);
  throwIfAny(
    given.map(([field]) => ({ at: locate([field]), message: `task ${id} is ${kind}, which takes no \`${field}\`` })),
  );
}

/** A stack with no `services` leaves the inventory to ansible.cfg. If that names none, there is only localhost. */
function blockFor(root: string): DataMap {
  const isNamed = loadConfig(root).getPaths("defaults", "inventory", "ANSIBLE_INVENTORY")?.length;
  return fromPlain({ specs: [], hosts: isNamed ? undefined : {} }) as DataMap;
}

export async function buildTask(
  task: TaskInput,
  root: string,
  services: OpenServices | undefined,
  loadCatalog: (block: DataMap) => Promise<ServiceCatalog>,
): Promise<Omit<PlannedTask, "needs">> {
  refuseMixedFields(task);
  const { run = "", dir, environment, triggers, labels, playbook: file } = task.settings;
  for (const text of [...Object.values(environment), ...triggers]) rememberSecretsOf(text);
  if (file !== undefined) {
    const playbook = buildPlaybook(
      file,
      task.settings,
      services?.catalog ?? (await loadCatalog(blockFor(root))),
      task.locate,
    );
    return { kind: "task", id: task.id, labels, run, environment, triggers, playbook, engine: "playbook" };
  }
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
