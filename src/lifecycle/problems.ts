import type { Problem } from "../core/errors.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";

/** A unit's problems, each led by its name. */
export function nameProblems(unit: UnitKey, problems: readonly Problem[]): Problem[] {
  const name = describeKey(unit);
  return problems.map((each) =>
    each.message.includes(name) ? each : { ...each, message: `${name}: ${each.message}` },
  );
}
