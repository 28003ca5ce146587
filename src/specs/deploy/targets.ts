// Decides which hosts an apply changes. The diff and the apply both ask here, so that they agree.
import type { Problem } from "../../core/errors.ts";
import type { HandlerContext } from "../../model/handler.ts";
import { audit, readHost } from "./audit.ts";
import { type HostTarget, packagesToInstall } from "./converge.ts";
import { type Deployment, rememberSecretsIn } from "./deployment.ts";
import { type Difference, differences } from "./differences.ts";
import { handMadeDropIns, inspect, resolveLatest } from "./inspect.ts";
import { mayChange } from "./reach.ts";
import { isOnRecord } from "./record.ts";
import { locate } from "./rename.ts";
import { lockService, type ServiceHost } from "./service-host.ts";
import { fingerprintOf, type HostState } from "./state.ts";
import type { WantedHost } from "./wanted.ts";

/** Whether the state alone shows that a host needs an apply. */
export function hasWork(deployment: Deployment, known: HostState | undefined, context: HandlerContext): boolean {
  return known?.trouble !== undefined || known?.applied !== fingerprintOf(deployment, context);
}

/** Whether an apply looks at a host. One that the diff could not check is left alone, unless it has work. */
export function isChosen(host: WantedHost, known: HostState | undefined, context: HandlerContext): boolean {
  const isUnchecked = known?.unchecked === true && !context.options.stateOnly;
  return mayChange(host, context) && (!isUnchecked || hasWork(host.deployment, known, context));
}

export async function findTarget(
  unlocated: ServiceHost,
  deployment: Deployment,
  known: HostState | undefined,
  { locked = false } = {},
): Promise<HostTarget> {
  rememberSecretsIn(deployment);
  const host = await locate(unlocated);
  const found = await inspect(host, deployment, locked ? lockService(host.service) : undefined);
  const strayDropIns = handMadeDropIns(found)
    .map(({ path }) => path)
    .filter((path) => known?.shown?.includes(path) && !deployment.files.some((file) => file.path === path));
  return { host, deployment, packages: await resolveLatest(host, deployment, found.packages), found, strayDropIns };
}

/** Whether a host needs no new revision. What was changed there by hand counts only once a diff has shown it. */
export function isSettled(target: HostTarget, known: HostState | undefined, context: HandlerContext): boolean {
  const { deployment, packages, found, strayDropIns = [] } = target;
  if (!isOnRecord(found.record, deployment)) return false;
  const { refresh, stateOnly } = context.options;
  if (hasWork(deployment, known, context) || (refresh && stateOnly)) {
    return differences(deployment, packages, found).length + strayDropIns.length === 0;
  }
  const isLatest = (name: string): boolean =>
    deployment.packages.some((p) => p.name === name && p.version === "latest");
  return !packagesToInstall(target).some(({ name }) => isLatest(name) && name in found.packages.versions);
}

/** Refuses a host where an update would undo a change by hand that the diff did not show. */
export async function findUnshownChanges(
  target: HostTarget,
  known: HostState | undefined,
  context: HandlerContext,
): Promise<Problem[]> {
  const { host, deployment, packages, found } = target;
  if (!known?.has || context.options.stateOnly) return [];
  // On a host that has lost its record, the rules of adoption guard what is there.
  if (!found.record && !known.unchecked) return [];
  const { changes } = audit(await readHost(host, deployment), known, context, deployment);
  const toMend = differences(deployment, packages, found);
  const isUndone = ({ entry, remark }: Difference): boolean => {
    // A drop-in, or a file that leaves the service, is not overwritten. It matters only where the diff saw nothing.
    if (!remark && !deployment.files.some(({ path }) => path === entry)) return known.unchecked === true;
    return toMend.some((other) => other.entry === entry && other.remark?.[0] === remark?.[0]);
  };
  const unshown = changes.filter((change) => change.entry && !known.shown?.includes(change.entry) && isUndone(change));
  if (unshown.length === 0) return [];
  const message = `${host.name} was changed by hand, and the diff did not show it`;
  return [{ message, notes: unshown.map(({ text }) => text), hint: "run `specwave up` again to see the change" }];
}
