import { availableParallelism } from "node:os";
import type { Handover } from "../components/handover.ts";
import { type Problem, problemsOf, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { log } from "../core/log.ts";
import type { Plan, PlannedUnit } from "../model/plan.ts";
import { parseUrn } from "../model/resource.ts";
import { describeKey, keyOf, type UnitKey } from "../model/unit.ts";
import type { BuildOptions } from "../plan/build.ts";
import type { Deployed } from "../provider/record.ts";
import type { Supervisor } from "../provider/resources.ts";
import { pendingUnits } from "./alter.ts";
import { collectChanges, type Findings, type UnitChange } from "./changes.ts";
import { findScope, type Scope, type ScopeRequest } from "./scope.ts";
import { type EngineReport, type EngineRequest, nameProblems, requireSuccess, type Session } from "./session.ts";
import type { StackState } from "./state.ts";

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
  /** Runs the engine on the same things again. */
  readonly engine: Omit<EngineRequest, "args">;
  readonly flags: readonly string[];
}

/** Rendering is mostly other programs' work and waiting for hosts, so more than one for each core. */
const AT_ONCE = Math.max(16, 2 * availableParallelism());

/** Pulumi checks one resource at a time. This does that work side by side beforehand, and gives all problems at once. */
async function prepareAll(session: Session, state: StackState, units: readonly PlannedUnit[]): Promise<void> {
  const queue = units.filter(({ kind }) => kind !== "task");
  const problems: Problem[] = [];
  async function work(): Promise<void> {
    for (let unit = queue.shift(); unit && !session.signal.aborted; unit = queue.shift()) {
      const [address, stored] = [session.address(keyOf(unit)), state.units.get(keyOf(unit))];
      try {
        await session.lifecycle.prepare(address, unit, stored?.wanted);
        if (stored && !session.options.refresh) await session.lifecycle.owed(address, unit, stored.deployed);
      } catch (error) {
        problems.push(...nameProblems(address.unit, problemsOf(error)));
      }
    }
  }
  await session.interruptibly(() => Promise.all(Array.from({ length: session.options.concurrency || AT_ONCE }, work)));
  if (session.signal.aborted) throw new SpecwaveError("interrupted; nothing was changed");
  throwIfAny(problems);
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

/** Finds what `up` would do, and changes nothing. */
export async function preview(session: Session, state: StackState, request: PreviewRequest): Promise<Preview> {
  const { plan, build, includeNeeds } = request;
  const scope = findScope(session.workspace, plan, state, request);
  if (session.workspace.inlineFolder) throwIfAny(protectedRemovals(scope, state));
  for (const unit of pendingUnits(state)) session.lifecycle.killed.add(unit);
  await prepareAll(session, state, scope.units);

  const findings: Findings = { prepared: new Map(), differences: new Map() };
  const read = refreshOnce(session);
  const supervisor: Supervisor = {
    read,
    checked: ({ unit }, prepared) => void findings.prepared.set(unit, prepared),
    compared: ({ unit }, difference) => void findings.differences.set(unit, difference),
  };
  const handover: Handover = { plan, planDir: session.options.planDir, build, ...scope.unselected };
  const flags = session.options.refresh ? ["--refresh"] : [];
  const others: string[] = [];
  while (true) {
    const engine = { state, handover, supervisor: { read }, targets: scope.targets && [...scope.targets, ...others] };
    const report = await session.runEngine({ ...engine, args: ["preview", ...flags], supervisor });
    const missing = tryFindMissing(report);
    if (missing && !includeNeeds) throw missingNeed(missing);
    if (missing && !others.includes(missing)) {
      others.push(missing);
      continue;
    }
    requireSuccess(report, session);
    const changes = inOrder(collectChanges(report.steps, findings, state, session.lifecycle), scope);
    const unchanged = [...findings.prepared.keys()].filter((key) => !changes.some(({ unit }) => unit === key));
    warnOfUnregistered(scope, findings);
    return { changes, unchanged, others, refusals: adoptionRefusals(session, findings), findings, engine, flags };
  }
}

function warnOfUnregistered({ units }: Scope, { prepared }: Findings): void {
  const missing = units.map(keyOf).filter((unit) => !prepared.has(unit));
  if (missing.length === 0) return;
  const names = missing.map(describeKey).join(", ");
  log.warn(`the program of Pulumi.yaml does not deploy ${names}; \`new Platform("platform")\` in it would`);
}
