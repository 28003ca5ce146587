// A unit's inputs under bare `pulumi`, which prints them, and holds an update to them when it is given a saved plan.

import { sha256 } from "../../core/hash.ts";
import { countOf } from "../../core/prose.ts";
import { MASK } from "../../core/secret.ts";
import type { DesiredUnit } from "../../lifecycle/record.ts";
import type { PlannedUnit } from "../../model/plan.ts";
import { wrapSecret } from "../../model/resource.ts";
import type { UnitKind } from "../../model/unit.ts";
import { UNKNOWN } from "../internals.ts";
import { type Properties, SNAPSHOT_PROPERTY, toInputs } from "./record.ts";

const STAND_IN = /\[secret [\da-f]{8}\]/g;

/** Makes a saved plan refuse any other content, where the digest cannot: a new unit's key is made anew by the update. */
export function pinOf({ program, ...unit }: PlannedUnit): object {
  return wrapSecret(sha256(JSON.stringify(unit)));
}

const KEYED = { __digest: UNKNOWN, __unit: UNKNOWN, __secrets: UNKNOWN, revision: UNKNOWN };

/** Pulumi prints a new manifest as YAML, but any other new text as one escaped string. The plugin prints those lines itself. */
export const printsNewEntries = (kind: UnitKind): boolean => kind === "release";

export function printedInputs(desired: DesiredUnit, old: DesiredUnit | undefined, isPreview: boolean): Properties {
  const { kind } = desired.metadata;
  const isNew = (name: string): boolean => !old || !(name in old.snapshot);
  const show = (text: string, name: string): string => {
    if (isNew(name) && !printsNewEntries(kind)) return `(${countOf(text.split("\n").length - 1, "line")})`;
    return old ? text : text.replace(STAND_IN, MASK);
  };
  const isAltered = Object.entries(desired.snapshot).some(
    ([name, text]) => show(text, name) !== text || (!old && name.match(STAND_IN)),
  );
  const inputs = toInputs(desired, old, isAltered ? desired.snapshot : undefined);
  const shown = Object.entries(inputs[SNAPSHOT_PROPERTY[kind]] as Record<string, string>).map(([name, text]) => [
    old ? name : name.replace(STAND_IN, MASK),
    show(text, name),
  ]);
  return {
    ...inputs,
    [SNAPSHOT_PROPERTY[kind]]: Object.fromEntries(shown),
    ...(isPreview && !old && KEYED),
    // Credentials may be made anew for each run.
    ...(isPreview && desired.cluster && { __cluster: UNKNOWN }),
  };
}

/** A saved plan lets an update fill in what its preview did not know, but add nothing. */
export function unknownInputs(kind: UnitKind, hasCluster: boolean): Properties {
  return { [SNAPSHOT_PROPERTY[kind]]: UNKNOWN, graph: UNKNOWN, ...KEYED, ...(hasCluster && { __cluster: UNKNOWN }) };
}
