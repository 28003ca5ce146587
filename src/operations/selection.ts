import { announceSelection, type CutEdge, requireNeeds, type SelectionRequest, selectUnits } from "../graph/select.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { isWhole } from "../pulumi/engine/targets.ts";
import type { Start } from "./start.ts";

/** What a run of `diff` or `up` may touch. */
export interface Selection {
  /** The selected units of the plan. */
  readonly units: readonly PlannedUnit[];
  /** The selected units that are not in the plan: they have left it, or they are a program's own. */
  readonly leaving: readonly UnitKey[];
  /** The keys of both. It is unset when the run takes the whole stack. */
  readonly selected?: readonly UnitKey[];
}

export interface UnitChoice extends Pick<SelectionRequest, "names" | "selector" | "includeNeeds"> {
  /** `up` refuses a selection that leaves out a named need which is not deployed, where `diff` only shows it. */
  readonly strict?: boolean;
}

/** A selection also reaches the units that have left the stack, by the labels that they were deployed with. */
export function select({ plan, listed = [], state }: Start, choice: UnitChoice): Selection {
  const planned = plan?.units ?? [];
  const keys = new Set(planned.map(keyOf));
  const deployed = [...state.units.values()].map(({ deployed }) => ({ ...deployed.metadata, needs: [] }));
  const byKey = new Map([...deployed, ...listed].map((unit) => [keyOf(unit), unit]));
  const others = [...byKey].flatMap(([key, unit]) => (keys.has(key) ? [] : [unit]));
  const found = selectUnits<Unit>([...planned, ...others], choice);
  const selected = found.units.map(keyOf);
  const leaving = selected.filter((key) => !keys.has(key));
  if (!found.partial) return { units: planned, leaving };
  announceSelection(found);
  // A need that is deployed is met, and its own pending changes stay where they are.
  const isUnmet = ({ need }: CutEdge): boolean => {
    const stored = state.units.get(need.unit);
    return !isWhole(stored) || stored?.deployed.unfinished !== undefined;
  };
  if (choice.strict) requireNeeds({ ...found, cut: found.cut.filter(isUnmet) });
  const chosen = new Set(selected);
  return { units: planned.filter((unit) => chosen.has(keyOf(unit))), leaving, selected };
}
