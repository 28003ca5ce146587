// Says what keeps one awaited object from being ready, by Helm's rules and nelm's.
import { conditionOf, isMap, type KubeObject, valueAt } from "../../../kube/manifest.ts";
import { isCustom, type Lack, lackOf } from "../../../kube/readiness.ts";
import { customLackOf } from "../../nelm/status.ts";
import type { Target, Watch } from "./target.ts";
import { isOnHold, isUnusedClaim } from "./unawaited.ts";

/** A controller gets this long to answer a change to a custom resource, as under nelm. */
export const SETTLE_MS = 2000;

/** A Deployment keeps saying that it missed its deadline until a pod moves, though this revision may be the cure. */
function withoutOldDeadline(live: KubeObject, sinceMs: number): KubeObject {
  const saidAt = Date.parse(String(valueAt(conditionOf(live, "Progressing"), "lastUpdateTime")));
  const isOld = live.kind === "Deployment" && saidAt < sinceMs;
  return isOld && isMap(live.status) ? { ...live, status: { ...live.status, conditions: [] } } : live;
}

export class Judge {
  private verdict = { state: "", since: Date.now() };

  constructor(
    private readonly watch: Watch,
    private readonly target: Pick<Target, "role" | "sinceMs">,
  ) {}

  async lackOf(live: KubeObject | undefined): Promise<Lack | undefined> {
    const { step, policy, workloads } = this.watch;
    const { role, sinceMs } = this.target;
    if (!live) return { text: "it does not exist" };
    // Helm runs a hook's pod to its end.
    if (role === "hook" && live.kind === "Pod" && valueAt(live, "status", "phase") === "Running")
      return { text: "running" };
    const lack = lackOf(role === "external" ? live : withoutOldDeadline(live, sinceMs));
    if (role !== "external" && lack && (isOnHold(live) || (await isUnusedClaim(step.connection, live, workloads))))
      return undefined;
    if (!isCustom(live) || role === "unchanged") return lack;
    const byNelm = customLackOf(live);
    if (policy.werfAnnotations === false && !byNelm?.hasFailed) return lack;
    const found = byNelm?.hasFailed ? byNelm : (lack ?? byNelm);
    const state = found ? `${found.hasFailed}` : "ready";
    if (state !== this.verdict.state) this.verdict = { state, since: Date.now() };
    if (Date.now() - this.verdict.since >= SETTLE_MS) return found;
    return { text: found?.text ?? "its controller may not have seen it yet" };
  }
}
