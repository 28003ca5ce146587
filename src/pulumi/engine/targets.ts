// Turns a selection into Pulumi's targets. Pulumi deletes what a program leaves out, so the program is never shortened.
import type { Unselected } from "../../components/program-input.ts";
import type { UnitMetadata } from "../../lifecycle/record.ts";
import { PLATFORM_TYPE, parseUrn, resourceName, UNIT_TYPES } from "../../model/resource.ts";
import { keyOf, type Unit, type UnitKey, type UnitKind } from "../../model/unit.ts";
import type { StackState, StoredUnit } from "./state.ts";
import type { Workspace } from "./workspace.ts";

/** The targets of a run that selects nothing. Where there may be resources of the user's own, they are left alone. */
export function allUnits({ inlineFolder }: Workspace, { resources }: StackState): string[] | undefined {
  const isTheirs = (urn: string): boolean =>
    !urn.includes("specwave:index:") && !parseUrn(urn).type.startsWith("pulumi:");
  return inlineFolder && !resources.some(({ urn }) => isTheirs(urn)) ? undefined : ["urn:pulumi:**specwave:index:**"];
}

const COMPONENTS = { release: "Release", service: "Service", task: "Task" } as const;

/** A unit's resource, what lies beneath it, and its component when it stands alone. Its parents may be any. */
function patternsOf(unit: UnitKey): string[] {
  const kind = unit.slice(0, unit.indexOf(":")) as UnitKind;
  const [type, name] = [UNIT_TYPES[kind], resourceName(unit.slice(kind.length + 1))];
  const tails = [`specwave:index:${COMPONENTS[kind]}::${name}`, `${type}::${name}`, `${type}$**::${name}`];
  if (kind === "task") tails.push(`specwave:index:Playbook::${name}`);
  return [...tails, ...(kind === "release" ? [`${type}$**::${name}:**`] : [])].map((tail) => `urn:pulumi:**${tail}`);
}

/** A deployed unit's resources, with its component if it stands alone. */
export function urnsOf({ resource, beneath }: StoredUnit): string[] {
  const { urn, parent = "" } = resource;
  const isAlone = /^specwave:index:(Release|Service|Task|Playbook)$/.test(parseUrn(parent).type);
  return [urn, ...beneath.map((each) => each.urn), ...(isAlone ? [parent] : [])];
}

/** `selected` is unset when the run takes the whole stack. */
export function findTargets(
  workspace: Workspace,
  state: StackState,
  selected?: readonly UnitKey[],
): string[] | undefined {
  if (!selected) return allUnits(workspace, state);
  const hasPlatform = state.resources.some(({ urn }) => parseUrn(urn).type === PLATFORM_TYPE);
  return [...(hasPlatform ? [] : [`urn:pulumi:**${PLATFORM_TYPE}::**`]), ...selected.flatMap(patternsOf)];
}

/** A task whose command has never succeeded has no resource for another unit to wait on. */
export function isWhole(stored: StoredUnit | undefined): boolean {
  if (!stored) return false;
  const { kind, engine } = stored.deployed.metadata;
  return (kind !== "task" && engine !== "kubernetes") || engine === "playbook" || stored.beneath.length > 0;
}

/** Whether `Platform` can register a unit without its content. A chart's objects come only from rendering it. */
const canStandIn = ({ resource, deployed }: StoredUnit): boolean =>
  parseUrn(resource.parent ?? "").type === PLATFORM_TYPE && deployed.metadata.engine !== "kubernetes";

export function findUnselected(units: readonly Unit[], state: StackState, selected?: readonly UnitKey[]): Unselected {
  if (!selected) return { leftOut: [], retained: [] };
  const chosen = new Set(selected);
  return {
    leftOut: units.map(keyOf).filter((key) => !chosen.has(key) && !isWhole(state.units.get(key))),
    retained: [...state.units].flatMap(([key, stored]) =>
      chosen.has(key) || !canStandIn(stored) ? [] : stored.deployed.metadata,
    ),
  };
}

/**
 * Whether Pulumi itself has a unit's edges and protection. A partial run can leave an edge out, where `down` would
 * miss it. Recording it is no change to the unit.
 */
export function isRecorded(metadata: UnitMetadata, { units }: StackState): boolean {
  const { dependencies = [], protect = false } = units.get(keyOf(metadata))?.resource ?? {};
  const needed = metadata.needs.flatMap((need) => units.get(need.unit)?.resource.urn ?? []);
  return (protect || !metadata.protect) && needed.every((urn) => dependencies.includes(urn));
}
