import type { SpecwaveError } from "../../core/errors.ts";
import { excerpt } from "../../hosts/host.ts";
import { type Script, sh, userCommand } from "../../hosts/script.ts";
import { ignoredLines, loadUnit, recentLog, reloadUnit, restartUnit, stopUnit } from "../../hosts/systemd.ts";
import { stopTimerAfresh } from "../../hosts/timers.ts";
import type { Step } from "./actions.ts";
import { change, filesToWrite, type HostTarget, installsPackages, staleClaims } from "./converge.ts";
import { environmentOf, isEnvFile, type Process, processesOf } from "./deployment.ts";
import { stateOfUnit } from "./inspect.ts";
import { awaitHealth, checkOnce, checkWithTries, SETTLE_SECONDS, type Verdict, watch } from "./probe.ts";
import { lockService } from "./service-host.ts";

/** A process, and the verdict that found it healthy. */
export type Healthy = readonly [Process, Verdict];

async function failure(
  { host, found }: HostTarget,
  unit: string | undefined,
  message: string,
  output: readonly string[],
): Promise<SpecwaveError> {
  const log = unit ? await recentLog(host, unit, found.time) : [];
  return host.error(message, { notes: [...output, ...log] });
}

/** Runs one step that asks systemd for something. A failure shows what the unit has logged. */
export function control(target: HostTarget, step: string, unit: string, script: Script): Promise<void> {
  const { host } = target;
  return host.step(step, async () => {
    const { code, output } = await host.tryRun(sh`${[lockService(host.service), script]}`);
    if (code !== 0) throw await failure(target, unit, `cannot ${step} ${unit}`, excerpt(output));
  });
}

/** Runs `deploy.check`, once for each instance. */
export async function runChecks({ host, deployment }: HostTarget): Promise<void> {
  for (const process of processesOf(deployment)) {
    const script = process.check && userCommand(process.check.text, environmentOf(process));
    const what = `pass its check${process.instance ? ` for ${process.instance}` : ""}`;
    if (script) await host.step("check", () => change(host, what, script));
  }
}

/** A timer that is stopped loses a run that waits out its jitter, so it is left alone unless it is new itself. */
function hasNewTimer(target: HostTarget, timer: string): boolean {
  const { record, units } = target.found;
  const isRewritten = filesToWrite(target).some(({ path }) => path.endsWith(`/${timer}`));
  return isRewritten || !units.get(timer)?.isRunning || record?.restartOwed === true;
}

const installSectionOf = (text: string): string => /^\[Install\][^[]*/m.exec(text)?.[0].trim() ?? "";

/** A unit with no `[Install]`, as a job's is, counts as enabled. So its state does not tell whether a new file needs links. */
function tryLinking({ deployment, found }: HostTarget, unit: string): "enable" | "reenable" | undefined {
  const file = deployment.files.find(({ role, path }) => role === "unit" && path.endsWith(`/${unit}`));
  const old = file && found.files.get(file.path);
  if (old && installSectionOf(String(old.bytes)) !== installSectionOf(file.content.text)) return "reenable";
  // A run that was cut short may have written the file already.
  return !stateOfUnit(found, unit)?.isEnabled || (file && found.record?.restartOwed) ? "enable" : undefined;
}

/** systemd starts a unit with a misspelt directive all the same. A newer systemd may know it, so it is no error. */
export async function warnOfIgnoredLines(target: HostTarget): Promise<void> {
  const { host } = target;
  const units = filesToWrite(target).filter(({ role, path }) => role === "unit" && /\.(service|timer)$/.test(path));
  for (const { path } of units) {
    const numbers = await ignoredLines(host, path);
    for (const number of numbers)
      host.context.note(`${host.name}: systemd ignores ${path}:${number}; \`systemd-analyze verify\` there says why`);
  }
}

/** Does what the step says to its unit. It gives whether a process has started or reloaded. */
async function act(target: HostTarget, { process: { job }, action }: Step, unit: string): Promise<boolean> {
  const state = stateOfUnit(target.found, unit);
  const mend = { link: tryLinking(target, unit), unmask: state?.isMasked === true };
  const load = sh`${mayHaveNewUnit(target, unit) && loadUnit(unit, mend)}`;
  if (action === "stop") {
    await control(
      target,
      "stop",
      unit,
      sh`${[sh`systemctl daemon-reload`, stopUnit(unit), sh`systemctl daemon-reload`]}`,
    );
  } else if (job && hasNewTimer(target, unit)) {
    await control(target, "schedule", unit, sh`${[stopTimerAfresh(unit), load, restartUnit(unit)]}`);
  } else if (!job && action !== "none") {
    await control(target, action, unit, sh`${[load, action === "reload" ? reloadUnit(unit) : restartUnit(unit)]}`);
    return true;
  } else if (load.code) {
    await change(target.host, `load ${unit}`, load);
  }
  return false;
}

/** There is no verdict when there was nothing to check. */
async function startAndProbe(target: HostTarget, step: Step, stableSeconds?: number): Promise<Verdict | undefined> {
  const { host } = target;
  const { process, action } = step;
  const { unit, probe } = process;
  const isNew = unit !== undefined && (await act(target, step, unit));
  // With no probe, a drained host must at least have its process running before it is put back in service.
  const isInDoubt = !probe && !isNew && unit !== undefined && target.found.record?.drained !== undefined;
  if (action === "stop" || !(probe || isNew || isInDoubt)) return undefined;
  const healthy = await host.step("probe", async () => {
    const verdict = await (isInDoubt ? checkOnce(host, process) : awaitHealth(host, process, isNew));
    if (verdict.fault) throw await failure(target, unit, verdict.fault, verdict.output);
    return verdict;
  });
  // A process may answer its probe before it has acted on the signal to reload.
  const seconds = Math.max(
    stableSeconds ?? (healthy.isUnproven ? SETTLE_SECONDS : 0),
    action === "reload" && probe ? SETTLE_SECONDS : 0,
  );
  if (!isNew || seconds === 0) return healthy;
  await host.step("stable", async () => {
    const { fault, output } = await watch(host, process, healthy, seconds);
    if (fault) throw await failure(target, unit, `it did not stay healthy for ${seconds}s: ${fault}`, output);
  });
  return healthy;
}

/**
 * Has systemd take up what was placed on the host, one process after another, and waits for each to be healthy.
 * After a restart or a reload it must stay so for `stableSeconds`.
 */
export async function takeSteps(
  target: HostTarget,
  steps: readonly Step[],
  stableSeconds?: number,
): Promise<Healthy[]> {
  const all: Healthy[] = [];
  for (const step of steps) {
    const verdict = await startAndProbe(target, step, stableSeconds);
    if (verdict) all.push([step.process, verdict]);
  }
  return all;
}

/** Throws unless the processes that were found healthy still are, and have not crashed since. */
export async function recheck(target: HostTarget, all: readonly Healthy[]): Promise<void> {
  for (const [process, healthy] of all) {
    const { fault, output } = await checkWithTries(target.host, process, healthy);
    if (fault) throw await failure(target, process.unit, `it is no longer healthy: ${fault}`, output);
  }
}

/** A reload of systemd is the dearest part of a restart, and the commonest change, to the environment, needs none. */
function mayHaveNewUnit(target: HostTarget, name: string): boolean {
  const { units, record } = target.found;
  return (
    !units.get(name)?.isEnabled ||
    [...units.values()].some(({ needsReload }) => needsReload) ||
    record?.restartOwed === true ||
    !filesToWrite(target).every(isEnvFile) ||
    installsPackages(target) ||
    staleClaims(target).length + target.deployment.roles.length > 0
  );
}
