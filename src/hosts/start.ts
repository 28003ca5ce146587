import type { SpecwaveError } from "../core/errors.ts";
import { change, filesToWrite, type Goal, packagesToInstall, staleClaims } from "./converge.ts";
import { isEnvFile } from "./deployment.ts";
import { excerpt } from "./host.ts";
import { awaitHealth } from "./probe.ts";
import { lockService, sh } from "./script.ts";
import { loadUnit, recentLog, restartUnit } from "./systemd.ts";

/** Has systemd take up what was placed on the host, and waits for the service to be healthy. */
export async function startAndProbe(goal: Goal, restart: boolean): Promise<void> {
  const { host, deployment, found } = goal;
  const { unit, probe } = deployment;
  const failure = async (message: string, output: readonly string[]): Promise<SpecwaveError> =>
    host.error(message, { notes: [...output, ...(unit ? await recentLog(host, unit, found.time) : [])] });

  const load = unit !== undefined && mayHaveNewUnit(goal) && loadUnit(unit, { enable: !found.unit?.isEnabled });
  if (unit && restart) {
    await host.step("restart", async () => {
      const { code, output } = await host.tryRun(sh`${lockService(host.service)}
        ${load}
        ${restartUnit(unit)}`);
      if (code !== 0) throw await failure(`cannot restart ${unit}`, excerpt(output));
    });
  } else if (load) {
    await change(host, `load ${unit}`, load);
  }
  if (!probe && !(unit && restart)) return;
  await host.step("probe", async () => {
    const { fault, output } = await awaitHealth(host, deployment, restart);
    if (fault) throw await failure(fault, output);
  });
}

/** A reload of systemd is the dearest part of a restart, and the commonest change, to the environment, needs none. */
function mayHaveNewUnit(goal: Goal): boolean {
  const { unit, record } = goal.found;
  return (
    !unit?.isEnabled ||
    unit.needsReload ||
    record?.restartOwed === true ||
    !filesToWrite(goal).every(isEnvFile) ||
    packagesToInstall(goal).length + staleClaims(goal).length + goal.deployment.roles.length > 0
  );
}
