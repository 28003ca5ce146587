import type { SpecwaveError } from "../../core/errors.ts";
import { excerpt } from "../../hosts/host.ts";
import { sh } from "../../hosts/script.ts";
import { loadUnit, recentLog, restartUnit } from "../../hosts/systemd.ts";
import { change, filesToWrite, type HostTarget, packagesToInstall, staleClaims } from "./converge.ts";
import { isEnvFile } from "./deployment.ts";
import { awaitHealth, checkWithTries, SETTLE_SECONDS, type Verdict, watch } from "./probe.ts";
import { lockService } from "./service-host.ts";

async function failure(target: HostTarget, message: string, output: readonly string[]): Promise<SpecwaveError> {
  const { host, deployment, found } = target;
  const log = deployment.unit ? await recentLog(host, deployment.unit, found.time) : [];
  return host.error(message, { notes: [...output, ...log] });
}

/**
 * Has systemd take up what was placed on the host, and waits for the service to be healthy. After a restart it must
 * stay so for `stableSeconds`. There is no verdict when there was nothing to check.
 */
export async function startAndProbe(
  target: HostTarget,
  restart: boolean,
  stableSeconds?: number,
): Promise<Verdict | undefined> {
  const { host, deployment, found } = target;
  const { unit, probe } = deployment;
  const mend = { enable: !found.unit?.isEnabled, unmask: found.unit?.isMasked === true };
  const load = unit !== undefined && mayHaveNewUnit(target) && loadUnit(unit, mend);
  if (unit && restart) {
    await host.step("restart", async () => {
      const { code, output } = await host.tryRun(sh`${lockService(host.service)}
        ${load}
        ${restartUnit(unit)}`);
      if (code !== 0) throw await failure(target, `cannot restart ${unit}`, excerpt(output));
    });
  } else if (load) {
    await change(host, `load ${unit}`, load);
  }
  if (!probe && !(unit && restart)) return undefined;
  const healthy = await host.step("probe", async () => {
    const verdict = await awaitHealth(host, deployment, restart);
    if (verdict.fault) throw await failure(target, verdict.fault, verdict.output);
    return verdict;
  });
  const seconds = stableSeconds ?? (healthy.isUnproven ? SETTLE_SECONDS : 0);
  if (!unit || !restart || seconds === 0) return healthy;
  await host.step("stable", async () => {
    const { fault, output } = await watch(host, deployment, healthy, seconds);
    if (fault) throw await failure(target, `it did not stay healthy for ${seconds}s: ${fault}`, output);
  });
  return healthy;
}

/** Throws unless a service that was found `healthy` still is, and has not crashed since. */
export async function recheck(target: HostTarget, healthy: Verdict): Promise<void> {
  const { fault, output } = await checkWithTries(target.host, target.deployment, healthy);
  if (fault) throw await failure(target, `it is no longer healthy: ${fault}`, output);
}

/** A reload of systemd is the dearest part of a restart, and the commonest change, to the environment, needs none. */
function mayHaveNewUnit(target: HostTarget): boolean {
  const { unit, record } = target.found;
  return (
    !unit?.isEnabled ||
    unit.needsReload ||
    record?.restartOwed === true ||
    !filesToWrite(target).every(isEnvFile) ||
    packagesToInstall(target).length + staleClaims(target).length + target.deployment.roles.length > 0
  );
}
