// Asks `pulumi preview` for what only Pulumi knows: a program of the user's own, and the `kubernetes` engine's objects.
import { dump } from "js-yaml";
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { MASK } from "../../core/secret.ts";
import { changeInWords, NOT_KNOWN_YET, OTHER_SETTINGS } from "../../lifecycle/changes.ts";
import type { Diff } from "../../lifecycle/diff.ts";
import type { PreparedUnit } from "../../lifecycle/record.ts";
import type { EntryChange, UnitChange } from "../../model/change.ts";
import { isWrappedSecret, parseUrn } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { MESSAGES } from "../internals.ts";
import type { ProviderEvent } from "../provider/resources.ts";
import { APPLIED_AGAIN, NOT_RUN, RUN_DIFFERENTLY } from "./beneath.ts";
import { type Engine, type EngineReport, type EngineRequest, requireSuccess, runEngine } from "./engine.ts";
import type { StoredUnit } from "./state.ts";
import type { Step } from "./steps.ts";

export interface EngineDiff extends Diff {
  /** The URNs of the user's own resources that `--include-needs` creates. */
  readonly others: readonly string[];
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

const kindOf = ({ metadata }: Step): string | undefined => metadata.type.split(":").at(-1);
const objectName = (step: Step): string => `${kindOf(step)}/${parseUrn(step.metadata.urn).name.split(":").at(-1)}`;

function objectEntry(step: Step): EntryChange {
  const { metadata } = step;
  const paths = [...(metadata.diffs ?? []), ...(metadata.keys ?? []), ...Object.keys(metadata.detailedDiff ?? {})];
  const changed = paths.map((path) => /\w+/.exec(path)?.[0] ?? "");
  const entry = { name: objectName(step), before: objectText(metadata.old?.inputs, []) };
  const kept = metadata.op === "delete" && metadata.old?.retainOnDelete;
  return { ...entry, after: objectText(metadata.new?.inputs, changed), ...(kept && { kept }) };
}

const HOLDS_DATA = /^(CustomResourceDefinition|PersistentVolumeClaim|Namespace)$/;

/** Adds the objects that Pulumi's Kubernetes provider changes beneath a release. */
function withObjects(change: UnitChange, steps: readonly Step[]): UnitChange {
  const objects = steps.filter(({ metadata }) => metadata.type.startsWith("kubernetes:") && !metadata.op.includes("-"));
  const entries = objects.map(objectEntry).filter(({ before, after }) => before !== after);
  if (entries.length === 0) return change;
  const deletions = objects
    .filter(({ metadata }) => ["delete", "replace"].includes(metadata.op) && !metadata.old?.retainOnDelete)
    .filter((step) => HOLDS_DATA.test(kindOf(step) ?? ""))
    .map(objectName);
  return {
    ...change,
    entries: [...change.entries, ...entries.sort((a, b) => (a.name < b.name ? -1 : 1))],
    reasons: change.reasons.filter((reason) => !reason.startsWith(OTHER_SETTINGS) && reason !== APPLIED_AGAIN),
    ...(deletions.length > 0 && { deletions }),
  };
}

/** The change of a unit of which the provider reported none. */
function changeBySteps(unit: UnitKey, isKnown: boolean, steps: readonly Step[]): UnitChange {
  const isNew = steps.some(({ metadata }) => metadata.op === "create" && parseUrn(metadata.urn).unit);
  if (!isKnown) return changeInWords(unit, isNew ? "create" : "update", NOT_KNOWN_YET);
  if (!unit.startsWith("task:")) return changeInWords(unit, "update", APPLIED_AGAIN);
  const runs = steps.some(({ metadata }) => metadata.op.startsWith("create"));
  return changeInWords(unit, "update", runs ? NOT_RUN : RUN_DIFFERENTLY);
}

async function removalOf({ lifecycle, workspace }: Engine, unit: UnitKey, stored: StoredUnit): Promise<UnitChange> {
  const change = await lifecycle.findRemoval({ ...workspace, unit }, stored.deployed);
  if (!stored.resource.retainOnDelete) return change;
  return changeInWords(unit, change.action, "it keeps running, as `retainOnDelete` asks; only its record goes");
}

/** One of the user's own resources that a unit depends on and that does not exist yet. */
function tryFindMissing({ failures, error }: EngineReport): string | undefined {
  const text = [error?.message, ...[...failures.values()].flat().map(({ message }) => message)].join("\n");
  return MESSAGES.untargetedNeed.exec(text)?.[1];
}

function missingNeed(urn: string): SpecwaveError {
  const { type, name } = parseUrn(urn);
  return new SpecwaveError({
    message: `a selected unit depends on ${name} (${type}), which is not deployed yet`,
    hint: "run `pulumi up` first, or add --include-needs to create it too",
  });
}

/** Under `--include-needs` it previews again for each of the user's resources that proves to be needed. */
export async function preview(
  engine: Engine,
  request: EngineRequest,
  includeNeeds: boolean,
  others: readonly string[] = [],
): Promise<EngineDiff> {
  const prepared = new Map<UnitKey, PreparedUnit | undefined>();
  const reported = new Map<UnitKey, UnitChange>();
  const onEvent = (event: ProviderEvent): void => {
    if (event.type === "prepared") prepared.set(event.unit, event.prepared);
    if (event.type === "change") reported.set(event.unit, event.change);
  };
  const targets = request.targets && [...request.targets, ...others];
  const report = await runEngine(engine, {
    ...request,
    args: ["preview", ...request.args],
    targets,
    provider: { onEvent },
  });
  const missing = tryFindMissing(report);
  if (missing && !includeNeeds) throw missingNeed(missing);
  if (missing && !others.includes(missing)) return preview(engine, request, true, [...others, missing]);
  requireSuccess(report, engine);

  // Deleting the old copy of a command that was replaced in an earlier run does nothing.
  const steps = report.steps
    .filter(({ metadata }) => !metadata.old?.delete || metadata.type.startsWith("kubernetes:"))
    .filter(({ unit }) => unit && (prepared.has(unit) || request.state.units.has(unit)));
  const changes = [...new Set(steps.flatMap(({ unit }) => unit ?? []))].map((unit) => {
    const stored = request.state.units.get(unit);
    if (stored && !prepared.has(unit)) return removalOf(engine, unit, stored);
    const own = steps.filter((step) => step.unit === unit);
    return withObjects(reported.get(unit) ?? changeBySteps(unit, prepared.get(unit) !== undefined, own), own);
  });
  return { changes: await Promise.all(changes), prepared, others };
}
