// `specwave restart`: restarts what each host has, in batches. It writes no file and makes no revision.
import { SpecwaveError } from "../../core/errors.ts";
import { sh } from "../../hosts/script.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { CALLS_FOR_RESTART, stepsOf } from "./actions.ts";
import type { HostTarget } from "./converge.ts";
import { unitsOf } from "./deployment.ts";
import { drain, drainingOf, undrain } from "./drain.ts";
import { inspect, isRunning } from "./inspect.ts";
import { isInLimit, onEach, survey } from "./reach.ts";
import { isLeftDrained, readRevision } from "./record.ts";
import { RecordKeeper } from "./record-keeper.ts";
import { readOwnRecord } from "./rollback.ts";
import {
  batchSizeOf,
  type HostOutcome,
  inBatches,
  pauseBetweenBatches,
  stableSecondsFor,
  turnOf,
  whereItStopped,
} from "./rollout.ts";
import { ServiceHost } from "./service-host.ts";
import { control, runChecks, takeSteps } from "./start.ts";
import { factsOf, hostsOf, type ServiceState } from "./state.ts";

const FATES = new Map<HostOutcome | undefined, string>([
  ["deployed", "done"],
  ["failed", "failed"],
  [undefined, "not touched"],
]);

async function findGoal(unlocated: ServiceHost, context: HandlerContext): Promise<HostTarget[]> {
  const { host, record } = await readOwnRecord(unlocated, context);
  if (!record || record.current !== record.good)
    throw host.error("its last rollout did not finish", { hint: "run `specwave up` or `specwave rollback` first" });
  const deployment = await readRevision(host, record.current);
  if (unitsOf(deployment).length === 0) throw host.error("the service has no unit to restart");
  if (!deployment.stopped) return [{ host, deployment, packages: [], found: await inspect(host, deployment) }];
  context.note(`${host.name} has \`state: stopped\`, and stays so`);
  return [];
}

async function restartHost(target: HostTarget, keeper: RecordKeeper, stableSeconds: number | undefined): Promise<void> {
  const { deployment, found } = target;
  const { job } = deployment;
  if (job) return control(target, "run", job.unit, sh`systemctl start -- ${job.unit} 9>&-`);
  // Someone may have edited a file since it was deployed.
  await runChecks(target);
  await drain(keeper, await drainingOf(keeper, deployment), isRunning(found));
  await takeSteps(target, stepsOf(target, [CALLS_FOR_RESTART]), stableSeconds);
  await undrain(keeper, deployment);
}

export async function restart(state: ServiceState, context: HandlerContext): Promise<string> {
  const members = hostsOf(state).filter(({ has }) => has === "service");
  const chosen = members.filter((host) => isInLimit(host, context));
  const hosts = chosen.map((known) => ({ host: new ServiceHost(known, factsOf(state), context) }));
  const goals = (await survey(hosts, context, ({ host }) => findGoal(host, context))).flat();
  if (goals.length === 0) throw new SpecwaveError(`service ${state.name} runs on none of these hosts`);
  goals.sort((a, b) => turnOf(a) - turnOf(b));

  const items = goals.map((target) => ({ target, keeper: new RecordKeeper(target.host, target.found.record) }));
  const batches = inBatches(items, batchSizeOf(state.serial, members.length));
  const outcomes = new Map<string, HostOutcome>();
  for (const [index, batch] of batches.entries()) {
    const isFollowed = index + 1 < batches.length;
    const stableSeconds = stableSecondsFor(state, index === 0 && isFollowed);
    const problems = await onEach(batch, async ({ target, keeper }) => {
      outcomes.set(target.host.name, "failed");
      await restartHost(target, keeper, stableSeconds);
      outcomes.set(target.host.name, "deployed");
    });
    if (problems.length === 0 && isFollowed && state.pauseSeconds)
      await pauseBetweenBatches(context, state.pauseSeconds);
    if (problems.length === 0 && !(isFollowed && context.signal.aborted)) continue;
    const drained = items.filter(({ keeper }) => isLeftDrained(keeper.record)).map(({ target }) => target.host.name);
    throw new SpecwaveError([...problems, whereItStopped({ goals }, outcomes, new Set(drained), FATES)]);
  }
  const names = goals.map(({ host }) => host.name).join(", ");
  return goals.every(({ deployment }) => deployment.job) ? `its job ran on ${names}` : `on ${names}`;
}
