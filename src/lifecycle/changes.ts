import { dump } from "js-yaml";
import { compareViews, type EntryChange } from "../core/line-diff.ts";
import { redact } from "../core/redact.ts";
import { MASK } from "../core/secret.ts";
import { isWrappedSecret, parseUrn } from "../model/resource.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { StackState, StoredUnit } from "../pulumi/engine/state.ts";
import type { Step } from "../pulumi/engine/steps.ts";
import { type Difference, type Lifecycle, OTHER_SETTINGS, type Prepared } from "./lifecycle.ts";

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

/** An object of Pulumi's Kubernetes provider. Of a secret field the engine tells only whether it changes. */
function objectText(inputs: object | undefined, changed: readonly string[]): string | undefined {
  if (!inputs) return undefined;
  const fields = Object.entries(inputs).map(([field, value]) => {
    const mask = changed.includes(field) ? "[secret, changed]" : MASK;
    return [field, JSON.parse(JSON.stringify(value, (_, item) => (isWrappedSecret(item) ? mask : item)))];
  });
  return redact(dump(Object.fromEntries(fields), { sortKeys: true }));
}

function objectEntry({ metadata }: Step): EntryChange {
  const name = `${metadata.type.split(":").at(-1)}/${parseUrn(metadata.urn).name.split(":").at(-1)}`;
  const paths = [...(metadata.diffs ?? []), ...(metadata.keys ?? []), ...Object.keys(metadata.detailedDiff ?? {})];
  const changed = paths.map((path) => /\w+/.exec(path)?.[0] ?? "");
  const after = objectText(metadata.new?.inputs, changed);
  return { name, before: objectText(metadata.old?.inputs, []), after };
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

/** Why there is work beneath a unit that has not changed itself. */
function reasonBeneath(unit: UnitKey, steps: readonly Step[]): string {
  if (!unit.startsWith("task:")) return "its objects are applied again";
  const runs = steps.some(({ metadata }) => metadata.op.startsWith("create"));
  return runs ? "its last run did not succeed" : "how it is run has changed; it does not run again";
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
    const objects = objectEntries(own).sort((a, b) => (a.name < b.name ? -1 : 1));
    if (objects.length > 0)
      return {
        ...change,
        entries: [...change.entries, ...objects],
        reasons: change.reasons.filter((reason) => reason !== OTHER_SETTINGS),
      };
    const isExplained = isNew || change.entries.length + change.reasons.length + change.removals.length > 0;
    return isExplained ? change : { ...change, reasons: [reasonBeneath(unit, own)] };
  });
}
