// Brings a host back to its last good revision, after a rollout has failed there.
import type { UnitState } from "../../hosts/systemd.ts";
import { type Action, hasAction, type Step } from "./actions.ts";
import {
  type HostTarget,
  installArtifact,
  installPackages,
  installsPackages,
  makeDirectories,
  placeFiles,
  staleUnits,
  stopStaleUnits,
} from "./converge.ts";
import { type Deployment, type Process, processesOf } from "./deployment.ts";
import { drain, drainingOf, undrain } from "./drain.ts";
import { packagesAt } from "./entries.ts";
import { asFound, inspect, stateOfUnit } from "./inspect.ts";
import { claimed, claimsOf, isLeftDrained, type RevisionEntry, readRevision } from "./record.ts";
import type { RecordKeeper } from "./record-keeper.ts";
import { takeSteps } from "./start.ts";

/** The update that failed. */
export interface Attempt {
  readonly target: HostTarget;
  /** Each of the service's units as it was before. */
  readonly units: ReadonlyMap<string, UnitState>;
  readonly hasReloaded: boolean;
}

/** The good revision, and what the attempt took over that no revision has. */
function withOverwritten(stored: Deployment, { deployment, found }: HostTarget): Deployment {
  const known = new Set(claimed("file", [...claimsOf(stored), ...(found.record?.claims ?? [])]));
  const { files, link } = asFound(deployment, found);
  const overwritten = files.filter(({ path }) => !known.has(path));
  return {
    ...stored,
    files: [...stored.files, ...overwritten],
    link: link && !known.has(link.path) ? link : stored.link,
  };
}

/** A process that has run all along has the old files, and is left alone. */
function stepsBack(target: HostTarget, { target: { found: before }, units, hasReloaded }: Attempt): Step[] {
  const actionOf = ({ unit, stopped }: Process): Action => {
    if (stopped) return "stop";
    const now = stateOfUnit(target.found, unit);
    const isOldProcess = unit && now?.isRunning && now.invocation === units.get(unit)?.invocation;
    if (!isOldProcess || before.record?.restartOwed) return "restart";
    return hasReloaded || before.record?.reloadOwed ? "reload" : "none";
  };
  return processesOf(target.deployment).map((process) => ({ process, action: actionOf(process) }));
}

export async function restore(keeper: RecordKeeper, good: RevisionEntry, attempt: Attempt): Promise<void> {
  const { host } = keeper;
  const stored = await readRevision(host, good.number);
  const deployment = withOverwritten(stored, attempt.target);
  const target = { host, deployment, packages: packagesAt(deployment, good), found: await inspect(host, deployment) };
  const steps = stepsBack(target, attempt);
  const disturbs =
    hasAction(steps, "restart") ||
    hasAction(steps, "stop") ||
    installsPackages(target) ||
    staleUnits(target).length > 0;
  // A host that had passed its probe is in service again. It must come back even if it cannot be drained.
  if (disturbs && !isLeftDrained(keeper.record))
    await drain(keeper, await drainingOf(keeper, attempt.target.deployment), false);
  try {
    await installPackages(target);
    await installArtifact(target);
  } finally {
    // The old package may be gone from its repository. The old files are still the better ones.
    await placeFiles(target);
  }
  await makeDirectories(target);
  await stopStaleUnits(target, false);
  await takeSteps(target, steps);
  await keeper.amend({ claims: claimsOf(stored), current: good.number, restartOwed: false, reloadOwed: undefined });
  await undrain(keeper, deployment);
}
