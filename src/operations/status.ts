import pLimit from "p-limit";
import { problemsOf } from "../core/errors.ts";
import { describeProblems, redact } from "../core/redact.ts";
import { findUnit, type SelectionRequest, selectUnits } from "../graph/select.ts";
import { maskHidden } from "../lifecycle/hidden.ts";
import type { UnitStatus } from "../model/handler.ts";
import { describeHold, type Hold } from "../model/hold.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { tryStatusBeneath } from "../pulumi/engine/beneath.ts";
import { pendingUnits, type StackState, type StoredUnit } from "../pulumi/engine/state.ts";
import { deployedUnits, openHandler, type StateRequest, withState } from "./deployed.ts";
import { tryOutline } from "./outline.ts";
import type { Run } from "./run.ts";

export interface StatusRow extends Omit<UnitStatus, "state"> {
  readonly unit: UnitKey;
  /** `unknown`: looking at it failed, and `detail` says why. */
  readonly state: UnitStatus["state"] | "unknown" | "not deployed";
  readonly holds?: readonly Hold[];
}

const AT_ONCE = 16;
const IN_PROGRESS = "a run is working on it, or was killed";

/** Deployed and healthy, with nothing to remark on. */
const isWell = ({ state, detail, hosts = [] }: StatusRow): boolean =>
  state === "deployed" &&
  !detail &&
  hosts.every(({ health = "healthy" }) => ["healthy", "active", "stopped"].includes(health));

async function lookAt(run: Run, stored: StoredUnit): Promise<UnitStatus> {
  const beneath = tryStatusBeneath(stored);
  if (beneath) return beneath;
  const { handler, context } = await openHandler(run, stored.deployed);
  return handler.status(stored.deployed.state, context);
}

/** Adds what only the state knows: how the last run on the unit ended. */
function withLastRun(status: UnitStatus, { deployed }: StoredUnit, isInProgress: boolean): UnitStatus {
  const { unfinished, digest, metadata } = deployed;
  // A release's handler names its own rollbacks.
  const rolledBack = digest === "" && metadata.kind === "service" ? "it was rolled back" : undefined;
  // A rollback that is under way bears the mark of a killed run.
  const remark = isInProgress || unfinished === "the last run was killed" ? IN_PROGRESS : (unfinished ?? rolledBack);
  if (!remark) return status;
  const detail = [remark, status.detail ?? []].flat().join("; ");
  if (status.state !== "deployed" || remark === rolledBack) return { ...status, detail };
  return { ...status, detail, state: remark === "the last apply failed" ? "failed" : "pending" };
}

async function rowOf(run: Run, unit: UnitKey, stored: StoredUnit, isInProgress: boolean): Promise<StatusRow> {
  try {
    const status = withLastRun(maskHidden(await lookAt(run, stored), stored.deployed), stored, isInProgress);
    return { unit, ...status, detail: status.detail && redact(status.detail) };
  } catch (error) {
    return { unit, state: "unknown", detail: describeProblems(problemsOf(error)) };
  }
}

type UnitChoice = Pick<SelectionRequest, "names" | "selector">;

function withHolds(row: StatusRow, { deployed: { holds } }: StoredUnit): StatusRow {
  if (!holds) return row;
  const others =
    row.detail?.split("; ").filter((remark) => !holds.some(({ reason }) => reason.startsWith(remark))) ?? [];
  return { ...row, holds, detail: [...holds.map((hold) => `it is ${describeHold(hold)}`), ...others].join("; ") };
}

async function findRows(
  run: Run,
  state: StackState,
  planned: readonly Unit[],
  choice: UnitChoice,
): Promise<StatusRow[]> {
  const absent = planned.filter((unit) => !state.units.has(keyOf(unit)));
  const units = [...deployedUnits(state), ...absent];
  const names = choice.names?.map((name) => keyOf(findUnit(units, name, "nothing is deployed as")));
  const selection = selectUnits(units, { names, selector: choice.selector });
  const chosen = new Set(selection.units.map(keyOf));
  const inProgress = new Set(pendingUnits(state));
  const inSlot = pLimit(AT_ONCE);
  const rows = [...state.units]
    .filter(([unit]) => chosen.has(unit))
    .map(([unit, stored]) =>
      inSlot(async () => withHolds(await rowOf(run, unit, stored, inProgress.has(unit)), stored)),
    );
  const beingCreated = [...inProgress]
    .filter((unit) => !selection.partial && !state.units.has(unit))
    .map((unit): StatusRow => ({ unit, state: "pending", detail: IN_PROGRESS }));
  const never = absent
    .map(keyOf)
    .filter((unit) => chosen.has(unit) && !beingCreated.some((row) => row.unit === unit))
    .map((unit): StatusRow => ({ unit, state: "not deployed" }));
  return [...(await Promise.all(rows)), ...beingCreated, ...never].sort((a, b) => (a.unit < b.unit ? -1 : 1));
}

export interface StatusReport {
  readonly stack: string;
  readonly units: readonly StatusRow[];
  readonly isWell: boolean;
}

/** Looks at the cluster and the hosts. It takes no lock, and one unit's trouble does not hide the others. */
export function status(request: StateRequest & UnitChoice): Promise<StatusReport> {
  return withState(request, async (run, state) => {
    const units = await findRows(run, state, (await tryOutline(request))?.units ?? [], request);
    return { stack: run.workspace.stack, units, isWell: units.every(isWell) };
  });
}
