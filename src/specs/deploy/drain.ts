// Takes a host out of service and puts it back. Its record says so first, so that no run can forget it.
import { throwIfAny } from "../../core/errors.ts";
import { exec } from "../../core/exec.ts";
import { rememberSecretsOf } from "../../core/redact.ts";
import { excerpt, Host } from "../../hosts/host.ts";
import { holdLock, sh, userCommand } from "../../hosts/script.ts";
import { type HostCommand, isMember, LOCAL } from "../../model/service.ts";
import { change } from "./converge.ts";
import { type Deployment, environmentOf } from "./deployment.ts";
import { isHostFailure, onEach, summarize } from "./reach.ts";
import { entryOf, type HostRecord, isGood, readRevision } from "./record.ts";
import type { RecordKeeper } from "./record-keeper.ts";
import type { ServiceHost } from "./service-host.ts";

type Step = "drain" | "undrain";

/** It runs as the user, not as root. The command travels in the environment, as it does to a host. */
async function runHere(host: ServiceHost, step: Step, command: string): Promise<void> {
  const { root, signal } = host.context;
  const env = { SPECWAVE_COMMAND: `unset SPECWAVE_COMMAND; ${command}` };
  const { code, stdout } = await exec("/bin/sh", ["-c", 'eval "$SPECWAVE_COMMAND" 2>&1'], { cwd: root, env, signal });
  if (signal.aborted) throw host.error("interrupted");
  if (code !== 0) throw host.error(`cannot run ${step} on this machine (exit ${code})`, { notes: excerpt(stdout) });
}

/** The service's variables stay on its own hosts, as some are secret. */
async function runOnDelegates(host: ServiceHost, step: Step, command: string, pattern: string): Promise<void> {
  const delegates = host.facts.delegates?.[pattern];
  if (!delegates) throw host.error(`cannot run ${step}: the state does not say which hosts "${pattern}" means`);
  // A command outlives a run that is killed, and the next run's must not overtake it.
  const script = sh`${holdLock(`drain-${host.service}-${host.name}`.slice(-200))}
    ${userCommand(command, new Map())}`;
  const problems = await onEach(delegates, (delegate) => new Host(delegate, host.context).run(`run ${step}`, script));
  throwIfAny(problems.map((problem) => ({ ...problem, message: `${host.name}: ${step} failed: ${problem.message}` })));
}

function runStep(
  host: ServiceHost,
  step: Step,
  { run, host: where }: HostCommand,
  deployment: Deployment,
): Promise<unknown> {
  rememberSecretsOf(run);
  return host.step<unknown>(step, () => {
    if (where === undefined) return change(host, `run ${step}`, userCommand(run.text, environmentOf(deployment)));
    return where === LOCAL ? runHere(host, step, run.text) : runOnDelegates(host, step, run.text, where);
  });
}

/** The revision whose `drain` runs where the one at hand has none. A rollback does not take a host out from behind its balancer. */
export async function tryReadDraining(host: ServiceHost, record: HostRecord): Promise<Deployment | undefined> {
  const written = record.revisions.findLast((each) => each.rollbackTo === undefined && isGood(each));
  const entry = [entryOf(record, record.good), entryOf(record, record.current), written].find((each) => each?.drains);
  return entry && readRevision(host, entry.number);
}

export async function drainingOf({ host, record }: RecordKeeper, deployment: Deployment): Promise<Deployment> {
  return (!deployment.drain && record && (await tryReadDraining(host, record))) || deployment;
}

/** Where nothing `isServing`, a failure is only a warning: a command that asks the dead process must not block its repair. */
export async function drain(keeper: RecordKeeper, deployment: Deployment, isServing: boolean): Promise<void> {
  const { host, record } = keeper;
  if (!deployment.drain && !deployment.undrain) return;
  await keeper.amend({ drained: { undrain: deployment.undrain ?? record?.drained?.undrain } });
  // A command on the host itself may need the very program that is about to come for the first time.
  const isNeedless = record?.drained?.onPurpose ?? (record?.good === undefined && deployment.drain?.host === undefined);
  if (!deployment.drain || (isNeedless && !isServing)) return;
  try {
    await runStep(host, "drain", deployment.drain, deployment);
  } catch (error) {
    if (isServing || !isHostFailure(error, host.context)) throw error;
    host.context.note(`${summarize(error)}; it goes on, as the service is not healthy there`);
  }
}

/** Call it once the host is as the deployment says. One that is stopped, or has only files left, stays drained. */
export async function undrain(keeper: RecordKeeper, deployment: Deployment): Promise<void> {
  const { host } = keeper;
  const { drained } = keeper.existing;
  if (!drained) return;
  if (!isMember(deployment) && drained.onPurpose) return;
  if (deployment.stopped || !isMember(deployment)) {
    host.context.note(`${host.name} ${deployment.stopped ? "is stopped" : "has lost the service"}, and stays drained`);
    return keeper.amend({ drained: { ...drained, onPurpose: true } });
  }
  const command = deployment.undrain ?? drained.undrain;
  if (command) await runStep(host, "undrain", command, deployment);
  else host.context.note(`${host.name} was drained, and the spec has no \`undrain\` to put it back`);
  await keeper.amend({ drained: undefined });
}
