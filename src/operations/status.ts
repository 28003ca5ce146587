import { formatProblem, problemsOf } from "../core/errors.ts";
import { countOf } from "../core/prose.ts";
import { redact } from "../core/redact.ts";
import { createSlots } from "../core/slots.ts";
import { type SelectionRequest, selectUnits } from "../graph/select.ts";
import { parseUrn } from "../model/resource.ts";
import { keyOf, type UnitKey } from "../model/unit.ts";
import type { UnitStatus } from "../provider/handler.ts";
import { pendingUnits } from "../pulumi/engine/alter.ts";
import type { StackState, StoredUnit } from "../pulumi/engine/state.ts";
import { deployedUnits, findDeployed, openHandler } from "./deployed.ts";
import type { Session } from "./run.ts";

export interface StatusRow extends Omit<UnitStatus, "state"> {
  readonly unit: UnitKey;
  /** `unknown`: looking at it failed, and `detail` says why. */
  readonly state: UnitStatus["state"] | "unknown";
}

const AT_ONCE = 16;
const IN_PROGRESS = "a run is working on it, or was killed";

/** Deployed and healthy, with nothing to remark on. */
export const isWell = ({ state, detail, hosts = [] }: StatusRow): boolean =>
  state === "deployed" && !detail && hosts.every(({ health = "healthy" }) => ["healthy", "active"].includes(health));

/** The unit's own record is written before its command runs, so only the command's resource shows success. */
function taskStatus({ deployed, beneath }: StoredUnit): UnitStatus {
  const hasRun = beneath.some(({ inputs }) => JSON.stringify(inputs?.triggers ?? []).includes(deployed.digest));
  return hasRun ? { state: "deployed" } : { state: "failed", detail: "its command did not succeed" };
}

/** By Pulumi's state of the objects. Looking at the cluster is for `diff --refresh`. */
function objectsStatus({ beneath }: StoredUnit): UnitStatus {
  const objects = beneath.filter(({ outputs }) => typeof outputs?.kind === "string");
  if (objects.length === 0) return { state: "failed", detail: "none of its objects was created" };
  const version = countOf(objects.length, "object");
  const unready = objects.filter(({ initErrors }) => initErrors?.length);
  if (unready.length === 0) return { state: "deployed", version };
  const names = unready.map(({ urn }) => `${parseUrn(urn).type.split(":").at(-1)} ${urn.split(":").at(-1)}`);
  return { state: "failed", version, detail: `not ready when it was applied: ${names.join(", ")}` };
}

async function lookAt(session: Session, stored: StoredUnit): Promise<UnitStatus> {
  const { facts, state } = stored.deployed;
  if (facts.kind === "task") return taskStatus(stored);
  if (facts.engine === "kubernetes") return objectsStatus(stored);
  const { handler, context } = await openHandler(session, stored.deployed);
  return handler.status(state, context);
}

/** Adds what only the state knows: how the last run on the unit ended. */
function withLastRun(status: UnitStatus, { deployed }: StoredUnit, isInProgress: boolean): UnitStatus {
  const { unfinished, digest, facts } = deployed;
  // A release's handler names its own rollbacks.
  const rolledBack = digest === "" && facts.kind === "service" ? "it was rolled back" : undefined;
  // A rollback that is under way bears the mark of a killed run.
  const remark = isInProgress || unfinished === "the last run was killed" ? IN_PROGRESS : (unfinished ?? rolledBack);
  if (!remark) return status;
  const detail = [remark, status.detail ?? []].flat().join("; ");
  if (status.state !== "deployed" || remark === rolledBack) return { ...status, detail };
  return { ...status, detail, state: remark === "the last apply failed" ? "failed" : "pending" };
}

async function rowOf(session: Session, unit: UnitKey, stored: StoredUnit, isInProgress: boolean): Promise<StatusRow> {
  try {
    const status = withLastRun(await lookAt(session, stored), stored, isInProgress);
    return { unit, ...status, detail: status.detail && redact(status.detail) };
  } catch (error) {
    return { unit, state: "unknown", detail: redact(problemsOf(error).map(formatProblem).join("\n")) };
  }
}

/** Looks at the cluster and the hosts. It takes no lock, and one unit's trouble does not hide the others. */
export async function status(
  session: Session,
  state: StackState,
  { names = [], selector }: Pick<SelectionRequest, "names" | "selector">,
): Promise<StatusRow[]> {
  const keys = names.map((name) => findDeployed(state, name).unit);
  const selection = selectUnits(deployedUnits(state), { names: keys, selector });
  const chosen = new Set(selection.units.map(keyOf));
  const inProgress = new Set(pendingUnits(state));
  const inSlot = createSlots(AT_ONCE);
  const rows = [...state.units]
    .filter(([unit]) => chosen.has(unit))
    .map(([unit, stored]) => inSlot(() => rowOf(session, unit, stored, inProgress.has(unit))));
  const beingCreated = [...inProgress]
    .filter((unit) => !selection.partial && !state.units.has(unit))
    .map((unit): StatusRow => ({ unit, state: "pending", detail: IN_PROGRESS }));
  return [...(await Promise.all(rows)), ...beingCreated].sort((a, b) => (a.unit < b.unit ? -1 : 1));
}
