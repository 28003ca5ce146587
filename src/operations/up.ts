import { type Problem, SpecwaveError } from "../core/errors.ts";
import type { UnitChange } from "../lifecycle/changes.ts";
import { parseUrn } from "../model/resource.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import { recoverState } from "../pulumi/engine/alter.ts";
import { execute, type RunResult } from "../pulumi/engine/execute.ts";
import { dependentsOf, type StackState } from "../pulumi/engine/state.ts";
import type { Step } from "../pulumi/engine/steps.ts";
import type { Supervisor } from "../pulumi/provider/resources.ts";
import { type Preview, type PreviewRequest, preview } from "./diff.ts";
import type { Session } from "./run.ts";
import { isRecorded } from "./settled.ts";

export interface UpRequest extends Omit<PreviewRequest, "strict"> {
  /** Shows what will change and gets consent, or throws. */
  review(preview: Preview): Promise<void>;
}

/** All that a run would take away, in words. */
export function listRemovals(changes: readonly UnitChange[]): string[] {
  return changes.flatMap(({ unit, action, removals }) =>
    action === "remove" ? [describeKey(unit)] : removals.map((part) => `${describeKey(unit)} from ${part}`),
  );
}

/** The problem with removing anything on `--yes` alone: a forgotten variable must not uninstall production. */
export function unaskedRemovals(changes: readonly UnitChange[]): Problem[] {
  const notes = listRemovals(changes);
  if (notes.length === 0) return [];
  const hint = "if that is meant, add --prune; to leave them running, `specwave forget` them";
  return [{ message: "nothing was changed, because this run would remove:", notes, hint }];
}

/** The stack is not locked while someone reads the preview, and a program may not give the same twice. */
function holdToPreview({ changes, findings }: Preview): Supervisor["approve"] {
  return ({ unit }, wanted, removals) => {
    const change = changes.find((each) => each.unit === unit);
    const shown = findings.prepared.get(unit);
    const isShown = wanted
      ? findings.prepared.has(unit) && (shown === undefined || shown.digest === wanted.digest)
      : change?.action !== "update";
    if (change && isShown && removals.every((part) => change.removals.includes(part))) return;
    const what = removals.length > 0 ? `its removal from ${removals.join(", ")}` : "this change";
    throw new SpecwaveError({ message: `the preview did not show ${what}, so it was not made`, hint: "run again" });
  };
}

/** A task ends with its command. What Pulumi's Kubernetes provider applies has no last step, and ends with the run. */
function isLast({ metadata, unit }: Step, { findings }: Preview): boolean {
  const facts = unit && findings.prepared.get(unit)?.facts;
  const isOwn = parseUrn(metadata.urn).unit !== undefined;
  return unit?.startsWith("task:") && facts ? !isOwn : isOwn && facts?.engine !== "kubernetes";
}

/** Previews, gets consent, and applies exactly what was shown. */
export async function up(session: Session, found: StackState, request: UpRequest): Promise<RunResult> {
  const state = await recoverState(session, found);
  const planned = await preview(session, state, { ...request, strict: true });
  const { changes, unchanged, findings, engine } = planned;
  if (changes.length > 0) await request.review(planned);
  else if ([...findings.prepared.values()].every((unit) => !unit || isRecorded(unit.facts, state))) {
    return { stack: session.workspace.stack, results: [], unchanged, interrupted: false };
  }

  const pending = new Map<UnitKey, readonly string[]>();
  const supervisor: Supervisor = {
    ...engine.supervisor,
    approve: holdToPreview(planned),
    async applied(address, { unit }, deployed) {
      // The apply is done, and must be recorded whatever becomes of this.
      pending.set(address.unit, await session.lifecycle.owed(address, unit, deployed).catch(() => []));
    },
  };
  const needsOf = (unit: UnitKey) =>
    (findings.prepared.get(unit) ?? state.units.get(unit)?.deployed)?.facts.needs ?? [];
  return execute(
    session,
    { ...engine, supervisor, args: ["up", ...engine.args] },
    {
      changes,
      unchanged,
      pending,
      isLast: (step) => isLast(step, planned),
      waitsFor: (unit) =>
        findings.prepared.has(unit) ? needsOf(unit).map((need) => need.unit) : dependentsOf(unit, state),
    },
  );
}
