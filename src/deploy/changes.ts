import { dump } from "js-yaml";
import { redact } from "../core/redact.ts";
import { parseUrn } from "../model/resource.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { Difference, Lifecycle, Prepared } from "../provider/lifecycle.ts";
import { compareViews, type EntryChange } from "../provider/view.ts";
import type { StackState, StoredUnit } from "./state.ts";
import type { Step } from "./steps.ts";

/**
 * `adopt`: it is deployed already, though not in the state.
 * `rename`: only its record goes, since another unit is now the same real thing.
 */
export type Action = "create" | "adopt" | "update" | "remove" | "rename";

/** What a run will do to one unit. Its text is masked. */
export interface UnitChange {
  readonly unit: UnitKey;
  readonly action: Action;
  readonly entries: readonly EntryChange[];
  /** What the entries do not show. */
  readonly reasons: readonly string[];
  /** Parts of it that go, such as `host web3`. */
  readonly removals: readonly string[];
}

/** What the provider found out during a preview. `prepared` holds `undefined` for a unit whose values are unknown. */
export interface Findings {
  readonly prepared: Map<UnitKey, Prepared | undefined>;
  readonly differences: Map<UnitKey, Difference>;
}

/** An object that Pulumi's Kubernetes provider manages. The engine has masked its secrets. */
function objectEntry({ metadata }: Step): EntryChange {
  const text = (inputs: object | undefined): string | undefined => inputs && redact(dump(inputs, { sortKeys: true }));
  const name = `${metadata.type.split(":").at(-1)}/${parseUrn(metadata.urn).name.split(":").at(-1)}`;
  return { name, before: text(metadata.old?.inputs), after: text(metadata.new?.inputs) };
}

function objectEntries(steps: readonly Step[]): EntryChange[] {
  const objects = steps.filter(({ metadata }) => metadata.type.startsWith("kubernetes:") && !metadata.op.includes("-"));
  return objects.map(objectEntry).filter(({ before, after }) => before !== after);
}

export function removalOf(unit: UnitKey, { deployed }: StoredUnit, heir?: UnitKey): UnitChange {
  if (heir === undefined)
    return { unit, action: "remove", entries: compareViews(deployed.view, {}), reasons: [], removals: [] };
  return { unit, action: "rename", entries: [], reasons: [`it is now ${describeKey(heir)}, and stays`], removals: [] };
}

const UNKNOWN = "it depends on values that are not known until other resources are deployed";

function creationOf(unit: UnitKey, prepared: Prepared | undefined): UnitChange {
  if (!prepared) return { unit, action: "create", entries: [], reasons: [UNKNOWN], removals: [] };
  const entries = compareViews(prepared.found?.view ?? {}, prepared.view);
  if (!prepared.found) return { unit, action: "create", entries, reasons: [], removals: [] };
  const reason = entries.length === 0 ? "it is deployed already, and stays as it is" : "it is deployed already";
  return { unit, action: "adopt", entries, reasons: [reason], removals: [] };
}

function updateOf(unit: UnitKey, difference: Difference | undefined): UnitChange {
  if (!difference) return { unit, action: "update", entries: [], reasons: [UNKNOWN], removals: [] };
  const { entries, graph, reasons, removals } = difference;
  return { unit, action: "update", entries: graph ? [...entries, graph] : entries, reasons, removals };
}

/** Joins the engine's steps and the provider's findings into one change for each unit. */
export function collectChanges(
  steps: readonly Step[],
  findings: Findings,
  state: StackState,
  lifecycle: Lifecycle,
): UnitChange[] {
  return [...new Set(steps.flatMap(({ unit }) => unit ?? []))].map((unit) => {
    const stored = state.units.get(unit);
    if (stored && !findings.prepared.has(unit)) return removalOf(unit, stored, lifecycle.heirOf(stored.deployed));
    // A unit that moved to another parent is in the state, yet the engine compares it with nothing.
    const own = steps.filter((step) => step.unit === unit);
    const isNew = own.some(({ metadata }) => metadata.op === "create" && parseUrn(metadata.urn).unit);
    const change = isNew
      ? creationOf(unit, findings.prepared.get(unit))
      : updateOf(unit, findings.differences.get(unit));
    const entries = [...change.entries, ...objectEntries(own)];
    const isExplained = entries.length + change.reasons.length + change.removals.length > 0 || isNew;
    const reason = unit.startsWith("task:") ? "its last run did not succeed" : "its objects are applied again";
    return { ...change, entries, reasons: isExplained ? change.reasons : [reason] };
  });
}
