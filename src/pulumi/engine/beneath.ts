// What the state says of the resources that other providers keep beneath a unit.
import { isDeepStrictEqual } from "node:util";
import { commandInputs } from "../../components/command-inputs.ts";
import { countOf } from "../../core/prose.ts";
import type { DesiredUnit, PreparedUnit } from "../../lifecycle/record.ts";
import type { UnitStatus } from "../../model/handler.ts";
import { parseUrn, unwrapSecret } from "../../model/resource.ts";
import type { StoredUnit } from "./state.ts";
import type { Workspace } from "./workspace.ts";

export const NOT_RUN = "its last run did not succeed";
export const RUN_DIFFERENTLY = "how it is run has changed; it does not run again";
export const APPLIED_AGAIN = "its objects are applied again";

/** A task's own record is written before its command runs, so only the command's resource shows success. */
function hasRun({ beneath }: StoredUnit, { trigger, digest }: DesiredUnit): boolean {
  return beneath.some(({ inputs }) => JSON.stringify(inputs?.triggers ?? []).includes(trigger ?? digest));
}

const inClear = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null, (_, item) => unwrapSecret(item)));

/** Why Pulumi has work to do for a unit that has not changed itself, if it has. */
export function tryFindWorkBeneath(
  stored: StoredUnit,
  prepared: PreparedUnit,
  workspace: Workspace,
): string | undefined {
  const { unit } = prepared;
  if (unit.kind === "task" && unit.playbook) return undefined;
  if (unit.kind !== "task") return stored.resource.initErrors?.length ? APPLIED_AGAIN : undefined;
  if (!hasRun(stored, prepared)) return NOT_RUN;
  const wanted = commandInputs(unit, { root: workspace.root, program: workspace.inlineFolder ?? workspace.folder });
  const environment = Object.fromEntries(Object.entries(wanted.environment).map(([name, { text }]) => [name, text]));
  const inputs = stored.beneath[0]?.inputs ?? {};
  const isSame = Object.entries({ ...wanted, environment }).every(([name, value]) =>
    isDeepStrictEqual(inClear(inputs[name]), value),
  );
  return isSame ? undefined : RUN_DIFFERENTLY;
}

/** It goes by Pulumi's state of the objects, and does not look at the cluster. */
function objectsStatus({ beneath }: StoredUnit): UnitStatus {
  const objects = beneath.filter(({ outputs }) => typeof outputs?.kind === "string");
  if (objects.length === 0) return { state: "failed", detail: "none of its objects was created" };
  const version = countOf(objects.length, "object");
  const unready = objects.filter(({ initErrors }) => initErrors?.length);
  if (unready.length === 0) return { state: "deployed", version };
  const names = unready.map(({ urn }) => `${parseUrn(urn).type.split(":").at(-1)} ${urn.split(":").at(-1)}`);
  return { state: "failed", version, detail: `not ready when it was applied: ${names.join(", ")}` };
}

/** The status of a unit whose work another provider does. It gives nothing for any other unit. */
export function tryStatusBeneath(stored: StoredUnit): UnitStatus | undefined {
  const { kind, engine } = stored.deployed.metadata;
  if (kind !== "task" || engine) return engine === "kubernetes" ? objectsStatus(stored) : undefined;
  return hasRun(stored, stored.deployed)
    ? { state: "deployed" }
    : { state: "failed", detail: "its command did not succeed" };
}
