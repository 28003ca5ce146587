import { type Problem, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { collectChanges, type Findings, type UnitChange } from "../lifecycle/changes.ts";
import { prepareAll } from "../lifecycle/prepare.ts";
import type { Plan } from "../model/plan.ts";
import { parseUrn } from "../model/resource.ts";
import { describeKey, keyOf, type UnitKey } from "../model/unit.ts";
import type { BuildOptions } from "../plan/build.ts";
import { pendingUnits } from "../pulumi/engine/alter.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import type { Deployed } from "../pulumi/provider/record.ts";
import type { Supervisor } from "../pulumi/provider/resources.ts";
import { type EngineReport, type EngineRequest, requireSuccess, type Session } from "./run.ts";
import { findScope, type Scope, type ScopeRequest } from "./selection.ts";
import { isSettled } from "./settled.ts";

export interface PreviewRequest extends ScopeRequest {
  /** Unset in a Pulumi project that has no stack file. */
  readonly plan: Plan | undefined;
  readonly build: BuildOptions;
}

export interface Preview {
  readonly changes: readonly UnitChange[];
  readonly unchanged: readonly UnitKey[];
  /** The user's own resources that `--include-needs` creates. */
  readonly others: readonly string[];
  /** Why `up` would refuse, besides removals. */
  readonly refusals: readonly Problem[];
  readonly findings: Findings;
  /** For running the engine on the same things again. Its `args` are flags, with no operation. */
  readonly engine: EngineRequest;
}

/** Looks at each real thing once, so that the update repairs what the preview showed. */
function refreshOnce(session: Session): Supervisor["read"] {
  const seen = new Map<string, Promise<Deployed>>();
  return (address, deployed) => {
    const id = JSON.stringify(deployed);
    const refreshed = seen.get(id) ?? session.lifecycle.refresh(address, deployed);
    seen.set(id, refreshed);
    return refreshed;
  };
}

/** One of the user's own resources that a unit depends on and that does not exist yet. */
function tryFindMissing({ failures, error }: EngineReport): string | undefined {
  const text = [error?.message, ...[...failures.values()].flat().map(({ message }) => message)].join("\n");
  return /depends on '(urn:.+?)' which (?:was )+not specified in --target/.exec(text)?.[1];
}

function missingNeed(urn: string): SpecwaveError {
  const { type, name } = parseUrn(urn);
  return new SpecwaveError({
    message: `a selected unit depends on ${name} (${type}), which is not deployed yet`,
    hint: "run `pulumi up` first, or add --include-needs to create it too",
  });
}

function protectedRemovals(scope: Scope, state: StackState): Problem[] {
  return scope.leaving
    .filter((unit) => state.units.get(unit)?.resource.protect)
    .map((unit) => ({
      message: `${describeKey(unit)} has left the stack, but it is protected`,
      hint: "put it back with `protect: false` and run `up`, then remove it; or `specwave forget` it to leave it running",
    }));
}

function adoptionRefusals(session: Session, { prepared }: Findings): Problem[] {
  return [...prepared.values()].flatMap((each) => (each && session.lifecycle.adoptionProblem(each)) ?? []);
}

/** The engine's order differs from run to run. What is not in the plan comes last. */
function inOrder(changes: readonly UnitChange[], { units }: Scope): UnitChange[] {
  const places = new Map(units.map((unit, index) => [keyOf(unit), index]));
  const place = ({ unit }: UnitChange): number => places.get(unit) ?? units.length;
  return changes.toSorted((a, b) => place(a) - place(b));
}

function warnOfUnregistered({ units }: Scope, { prepared }: Findings): void {
  const missing = units.map(keyOf).filter((unit) => !prepared.has(unit));
  if (missing.length === 0) return;
  const names = missing.map(describeKey).join(", ");
  log.warn(`the program of Pulumi.yaml does not deploy ${names}; \`new Platform("platform")\` in it would`);
}

/** Runs `pulumi preview`. Under `--include-needs`, again for each of the user's resources that proves to be needed. */
async function askEngine(
  session: Session,
  engine: EngineRequest,
  includeNeeds = false,
  others: readonly string[] = [],
): Promise<Omit<Preview, "unchanged" | "refusals">> {
  const findings: Findings = { prepared: new Map(), differences: new Map() };
  const supervisor: Supervisor = {
    ...engine.supervisor,
    checked: ({ unit }, prepared) => void findings.prepared.set(unit, prepared),
    compared: ({ unit }, difference) => void findings.differences.set(unit, difference),
  };
  const report = await session.runEngine({ ...engine, args: ["preview", ...engine.args], supervisor });
  const missing = tryFindMissing(report);
  if (missing && !includeNeeds) throw missingNeed(missing);
  if (missing && !others.includes(missing)) {
    return askEngine(session, { ...engine, targets: [...(engine.targets ?? []), missing] }, true, [...others, missing]);
  }
  requireSuccess(report, session);
  return { changes: collectChanges(report.steps, findings, engine.state, session.lifecycle), others, findings, engine };
}

/** Finds what `up` would do, and changes nothing. */
export async function preview(session: Session, state: StackState, request: PreviewRequest): Promise<Preview> {
  const { plan, build, includeNeeds } = request;
  const scope = findScope(session.workspace, plan, state, request);
  if (session.workspace.inlineFolder) throwIfAny(protectedRemovals(scope, state));
  for (const unit of pendingUnits(state)) session.lifecycle.killed.add(unit);
  const prepared = await prepareAll(session, state, scope.units);
  const engine: EngineRequest = {
    args: session.options.refresh ? ["--refresh"] : [],
    targets: scope.targets,
    state,
    handover: { plan, planDir: session.options.planDir, build, ...scope.unselected },
    supervisor: { read: refreshOnce(session) },
  };
  const found = (await isSettled(session, state, scope, prepared))
    ? { changes: [], others: [], findings: { prepared, differences: new Map() }, engine }
    : await askEngine(session, engine, includeNeeds);
  const { changes, findings } = found;
  warnOfUnregistered(scope, findings);
  const unchanged = [...findings.prepared.keys()].filter((key) => !changes.some(({ unit }) => unit === key)).sort();
  return { ...found, changes: inOrder(changes, scope), unchanged, refusals: adoptionRefusals(session, findings) };
}
