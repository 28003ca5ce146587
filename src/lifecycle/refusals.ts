// The rules by which a unit may not be applied or removed. Each gives the problem, or nothing.

import { type Problem, SpecwaveError } from "../core/errors.ts";
import type { UnitChange } from "../model/change.ts";
import { describeHold, type Hold } from "../model/hold.ts";
import type { PlannedUnit, UnmatchedGroup } from "../model/plan.ts";
import { type DeployedUnit, type DesiredUnit, nameOf, type PreparedUnit, type UnitMetadata } from "./record.ts";
import { compareSnapshots } from "./snapshot.ts";

export function refuse(problem: Problem | undefined): void {
  if (problem) throw new SpecwaveError(problem);
}

export function engineChange(metadata: UnitMetadata, old: DesiredUnit | undefined): Problem | undefined {
  if (!old || old.metadata.engine === metadata.engine) return undefined;
  if (metadata.kind === "task")
    return { message: "a task cannot change between a command and a playbook", hint: "give it another name" };
  return {
    message: `its engine cannot change from "${old.metadata.engine}" to "${metadata.engine}" in place`,
    hint: `set it back, or remove the release first: specwave down ${metadata.id}`,
  };
}

/** An alias, or a new `release` or `service`, gives a record a new name, but what is deployed would keep the old one. */
export function aliasRename(deployed: DeployedUnit, desired: DesiredUnit): Problem | undefined {
  const [from, to] = [deployed, desired].map(({ metadata }) => metadata.realId ?? metadata.id);
  if (from === to) return undefined;
  if (deployed.metadata.id === desired.metadata.id) {
    const { kind } = desired.metadata;
    const then = kind === "service" ? `; with \`renamed_from: "${from}"\`, each host is handed over` : "";
    return {
      message: `it is deployed as ${from}, and \`${kind}\` cannot rename it under the same Pulumi name`,
      hint: `give it another Pulumi name too, so that ${to} is deployed and ${from} is then removed${then}`,
    };
  }
  return {
    message: `it is deployed as ${from}, and \`aliases\` cannot rename it`,
    hint: `leave the alias out, so that ${to} is deployed and ${from} is then removed`,
  };
}

/** An earlier specwave stored no arguments, so `ignoreChanges` has no deployed value to keep. */
export function unkeptValue({ program }: PlannedUnit, digest: string, old?: DesiredUnit): Problem | undefined {
  if (!program?.mustNotChange || old?.digest === digest) return undefined;
  return {
    message: "its record does not hold the values that `ignoreChanges` would keep",
    hint: "run `pulumi up` once with the arguments that are deployed, and then make this change",
  };
}

export function unaskedAdoption(prepared: PreparedUnit, adopt: boolean): Problem | undefined {
  const { unit, existing, snapshot } = prepared;
  if (!existing || adopt || (unit.kind !== "task" && unit.adopt)) return undefined;
  const hint = "look at `specwave diff`; to take it over, pass --adopt (SPECWAVE_ADOPT=true) or set `adopt: true`";
  const names = compareSnapshots(existing.snapshot, snapshot).map(({ name }) => name);
  const difference = names.length > 0 ? `, and differs in ${names.join(", ")}` : "";
  if (existing.foreign)
    return { message: `${nameOf(prepared)} is deployed already, by another stack${difference}`, hint };
  if (existing.ours || names.length === 0) return undefined;
  return { message: `${nameOf(prepared)} is deployed already, not by this stack${difference}`, hint };
}

/** A group that has lost its hosts is a removal. One that was edited and now matches nothing is a typo. */
export function mistypedGroup(deployed: DeployedUnit, now: UnmatchedGroup | undefined): Problem | undefined {
  const { group, id } = deployed.metadata;
  if (!now || (group === undefined ? !now.unknown : group === now.group)) return undefined;
  const former = group === undefined ? "" : ` (it was "${group}")`;
  return {
    message: `${nameOf(deployed)} is deployed, but its group "${now.group}" matches no host${former}`,
    hint: `correct the group; to remove the service, run \`specwave down service:${id}\``,
  };
}

export function heldProblem(unit: DesiredUnit, holds: readonly Hold[]): Problem | undefined {
  if (holds.length === 0) return undefined;
  return {
    message: `${nameOf(unit)} is ${holds.map(describeHold).join("; and ")}`,
    hint: `when that is over, run \`specwave unhold ${unit.metadata.id}\``,
  };
}

export function heldRename(unit: DesiredUnit, holds: readonly Hold[]): Problem | undefined {
  if (holds.length === 0) return undefined;
  return {
    message: `the former name of ${nameOf(unit)} is ${holds.map(describeHold).join("; and ")}`,
    hint: "when that is over, run `specwave unhold` with the former name",
  };
}

/** Pulumi would refuse to delete the old record only after the hosts were handed over. */
export function protectedRename(former: readonly Pick<DeployedUnit, "metadata">[]): Problem | undefined {
  if (!former[0]) return undefined;
  return {
    message: `it is renamed from service ${former[0].metadata.id}, which is protected`,
    hint: "deploy that without `protect` first, and then rename it",
  };
}

/** A change that was shown and agreed to. */
export interface ApprovedChange extends UnitChange {
  /** The digest of what was shown. It is unset for a removal, and while the unit's values are not known. */
  readonly digest?: string;
}

const deletedBy = ({ deletions = [], entries = [] }: UnitChange): string[] => [
  ...deletions,
  ...entries.flatMap(({ name, recreated }) => (recreated ? name : [])),
];

/** The stack is not locked while someone reads the diff, and a program may not give the same result twice. */
export function unapproved(actual: ApprovedChange, approved: readonly ApprovedChange[]): Problem | undefined {
  const isRemoval = ({ action }: UnitChange): boolean => action === "remove" || action === "rename";
  const shown = approved.find(({ unit }) => unit === actual.unit);
  // A unit that moves to another component is created there, and its old record is dropped.
  const isMove = actual.action === "rename" && shown?.action !== "update";
  const isAlike = shown && (isRemoval(actual) ? shown.action === "remove" || isMove : !isRemoval(shown));
  const removals = actual.removals.filter((part) => !shown?.removals.includes(part));
  const deletions = deletedBy(actual).filter((name) => !shown || !deletedBy(shown).includes(name));
  const isSameContent = isRemoval(actual) || shown?.digest === undefined || shown.digest === actual.digest;
  if (isAlike && isSameContent && removals.length + deletions.length === 0) return undefined;
  const what =
    (removals.length > 0 && `its removal from ${removals.join(", ")}`) ||
    (deletions.length > 0 && `the deletion of ${deletions.join(", ")}`) ||
    "this change";
  return { message: `the preview did not show ${what}, so it was not made`, hint: "run again" };
}
