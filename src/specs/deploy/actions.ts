// Decides what an update does to each process of a host. The diff and the rollout both ask here, so that they agree.
import { filesToWrite, type HostTarget, staleClaims } from "./converge.ts";
import { bytesOf, type Deployment, digestOf, type HostFile, type Process, processesOf } from "./deployment.ts";
import { stateOfUnit } from "./inspect.ts";
import { claimed, entryOf, readRevision } from "./record.ts";

/** For a job and for a `cli`, `restart` means only that there is something new for `before_restart` and the roles. */
export type Action = "restart" | "reload" | "stop" | "none";

export interface Step {
  readonly process: Process;
  readonly action: Action;
}

/** Something that a process has not taken up yet. */
export type News = Pick<HostFile, "onChange" | "instance">;

export const CALLS_FOR_RESTART: News = {};

async function tryReadLast({ host, deployment, found: { record } }: HostTarget): Promise<Deployment | undefined> {
  const good = entryOf(record, record?.good);
  return good && good.digest !== digestOf(deployment) ? readRevision(host, good.number) : undefined;
}

/** All that is new on a host, packages aside. */
export async function findNews(target: HostTarget): Promise<News[]> {
  const { deployment, found, strayDropIns = [] } = target;
  const { record } = found;
  const last = await tryReadLast(target);
  const lastFile = (path: string): HostFile | undefined => last?.files.find((file) => file.path === path);
  // A file's new version may be there already, from another service or by hand. The process may not have read it.
  const edited = deployment.files.filter((file) => !bytesOf(lastFile(file.path) ?? file).equals(bytesOf(file)));
  const dropped = claimed("file", staleClaims(target)).map((path) => lastFile(path) ?? CALLS_FOR_RESTART);
  const lastRoles = entryOf(record, record?.good)?.roles;
  const restartsAll =
    record?.restartOwed ||
    strayDropIns.length > 0 ||
    found.artifact?.fault ||
    (last && last.artifact?.sha256 !== deployment.artifact?.sha256) ||
    (last?.roleInputs && deployment.roleInputs && last.roleInputs !== deployment.roleInputs) ||
    (lastRoles !== undefined && deployment.roles.some((role) => !lastRoles.includes(role)));
  return [
    ...filesToWrite(target),
    ...edited,
    ...dropped,
    ...(record?.reloadOwed ? [{ onChange: "reload" } as const] : []),
    ...(restartsAll ? [CALLS_FOR_RESTART] : []),
  ];
}

function actionOf({ found }: HostTarget, process: Process, news: readonly News[]): Action {
  if (process.stopped) return "stop";
  const state = stateOfUnit(found, process.unit);
  const own = news.filter(({ instance = process.instance }) => instance === process.instance);
  if (state?.isDown || own.some(({ onChange }) => onChange === undefined)) return "restart";
  if (!own.some(({ onChange }) => onChange === "reload")) return "none";
  // A unit that keeps crashing has no process to reload.
  return state?.isRunning ? "reload" : "restart";
}

/** Instances that are down go first, so that as many as possible are serving at any time. */
export function stepsOf(target: HostTarget, news: readonly News[]): Step[] {
  const runs = ({ unit }: Process): number => Number(stateOfUnit(target.found, unit)?.isRunning ?? false);
  const processes = processesOf(target.deployment).sort((a, b) => runs(a) - runs(b));
  return processes.map((process) => ({ process, action: actionOf(target, process, news) }));
}

export const hasAction = (steps: readonly Step[], wanted: Action): boolean =>
  steps.some(({ action }) => action === wanted);
