// Reads what a program passes for a unit's resource.
import { withNeedDigests } from "../../lifecycle/diff.ts";
import { UNKNOWN_MARK } from "../../lifecycle/draft.ts";
import type { DraftUnit, PlannedUnit } from "../../model/plan.ts";
import { unwrapSecret } from "../../model/resource.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { UNKNOWN } from "../internals.ts";
import type { Properties } from "./record.ts";

/** `written` is the unit without its needs' digests, if all of its own values are known. */
export type GivenUnit = { readonly written?: PlannedUnit } & (
  | { readonly unit: PlannedUnit; readonly draft?: undefined }
  | { readonly unit?: undefined; readonly draft: DraftUnit }
);

/** The unit that the program passed, or its draft while a value or a need's digest is not known. */
export function readUnit(inputs: Properties): GivenUnit {
  const after = Object.entries((unwrapSecret(inputs.after) ?? {}) as Properties);
  const digests = after.map(([need, digest]) => {
    const text = String(unwrapSecret(digest));
    return [need as UnitKey, text === UNKNOWN ? UNKNOWN_MARK : text] as const;
  });
  const triggered = (unit: PlannedUnit | undefined): PlannedUnit | undefined => unit && withNeedDigests(unit, digests);
  if (inputs.draft !== undefined) {
    const draft: DraftUnit = JSON.parse(String(unwrapSecret(inputs.draft)));
    return { draft: { ...draft, unit: triggered(draft.unit), twin: triggered(draft.twin) } };
  }
  const written: PlannedUnit = JSON.parse(String(unwrapSecret(inputs.unit)));
  const unit = withNeedDigests(written, digests);
  const unknown = digests.flatMap(([need, digest]) => (digest === UNKNOWN_MARK ? describeKey(need) : []));
  if (unknown.length === 0) return { written, unit };
  const { kind, id, labels, needs, program = {} } = unit;
  return { written, draft: { kind, id, labels, needs, unknown, unit, program } };
}
