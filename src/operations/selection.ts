import type { Unselected } from "../components/handover.ts";
import { announceSelection, requireNeeds, type SelectionRequest, selectUnits } from "../graph/select.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { PLATFORM_TYPE, parseUrn, resourceName, UNIT_TYPES } from "../model/resource.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import type { StackState, StoredUnit } from "../pulumi/engine/state.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";

/** What a run of `diff` or `up` may touch. */
export interface Scope {
  /** The selected units of the plan. */
  readonly units: readonly PlannedUnit[];
  /** The selected units that are deployed, and not in the plan. */
  readonly leaving: readonly UnitKey[];
  readonly unselected: Unselected;
  /** Unset: the whole of Pulumi's stack. */
  readonly targets?: readonly string[];
}

/** The targets of a run that selects nothing. Where there may be resources of the user's own, they are left alone. */
export function allUnits({ inlineFolder }: Workspace, { resources }: StackState): string[] | undefined {
  const isTheirs = (urn: string): boolean =>
    !urn.includes("specwave:index:") && !parseUrn(urn).type.startsWith("pulumi:");
  return inlineFolder && !resources.some(({ urn }) => isTheirs(urn)) ? undefined : ["urn:pulumi:**specwave:index:**"];
}

const COMPONENTS = { release: "Release", service: "Service", task: "Task" } as const;

/** A unit's resource, what lies beneath it, and its component when it stands alone. Its parents may be any. */
function targetsOf({ kind, id }: Unit): string[] {
  const [type, name] = [UNIT_TYPES[kind], resourceName(id)];
  const tails = [`specwave:index:${COMPONENTS[kind]}::${name}`, `${type}::${name}`, `${type}$**::${name}`];
  return [...tails, ...(kind === "release" ? [`${type}$**::${name}:**`] : [])].map((tail) => `urn:pulumi:**${tail}`);
}

/** A task whose command has never succeeded has no resource for another unit to wait on. */
function isWhole(stored: StoredUnit | undefined): boolean {
  if (!stored) return false;
  const { kind, engine } = stored.deployed.facts;
  return (kind !== "task" && engine !== "kubernetes") || stored.beneath.length > 0;
}

/** Whether `Platform` can register a unit without its content. A chart's objects come only from rendering it. */
const canStandIn = ({ resource, deployed }: StoredUnit): boolean =>
  parseUrn(resource.parent ?? "").type === PLATFORM_TYPE && deployed.facts.engine !== "kubernetes";

export interface ScopeRequest extends Pick<SelectionRequest, "names" | "selector" | "includeNeeds"> {
  /** `up` refuses a selection that leaves out a named need; `diff` only shows. */
  readonly strict: boolean;
}

/** A selection also reaches the units that have left the stack, by the labels that they were deployed with. */
export function findScope(
  workspace: Workspace,
  plan: Plan | undefined,
  state: StackState,
  request: ScopeRequest,
): Scope {
  const planned = plan?.units ?? [];
  const keys = new Set(planned.map(keyOf));
  const others = [...state.units].flatMap(([key, { deployed }]) =>
    keys.has(key) ? [] : [{ ...deployed.facts, needs: [] }],
  );
  const selection = selectUnits<Unit>([...planned, ...others], request);
  const leaving = selection.units.map(keyOf).filter((key) => !keys.has(key));
  if (!selection.partial) {
    return {
      units: planned,
      leaving,
      unselected: { leftOut: [], retained: [] },
      targets: allUnits(workspace, state),
    };
  }
  announceSelection(selection);
  if (request.strict) requireNeeds(selection);
  const hasPlatform = state.resources.some(({ urn }) => parseUrn(urn).type === PLATFORM_TYPE);
  const chosen = new Set(selection.units.map(keyOf));
  return {
    units: planned.filter((unit) => chosen.has(keyOf(unit))),
    leaving,
    unselected: {
      leftOut: [...keys].filter((key) => !chosen.has(key) && !isWhole(state.units.get(key))),
      retained: [...state.units].flatMap(([key, stored]) =>
        chosen.has(key) || !canStandIn(stored) ? [] : stored.deployed.facts,
      ),
    },
    targets: [...(hasPlatform ? [] : [`urn:pulumi:**${PLATFORM_TYPE}::**`]), ...selection.units.flatMap(targetsOf)],
  };
}
