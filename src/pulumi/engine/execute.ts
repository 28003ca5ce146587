// Runs `pulumi up` or `destroy`, and says how each change ended.
import { describeProblems } from "../../core/redact.ts";
import { changeInWords } from "../../lifecycle/changes.ts";
import type { ApprovedChange } from "../../lifecycle/refusals.ts";
import type { Action, UnitChange } from "../../model/change.ts";
import type { RunResult, UnitResult, UnitStep } from "../../model/run.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { Locked } from "./cli.ts";
import { type Engine, type EngineReport, type EngineRequest, runEngine } from "./engine.ts";
import type { Step } from "./steps.ts";

export interface Execution {
  readonly changes: readonly ApprovedChange[];
  readonly unchanged: readonly UnitKey[];
  /** The units that one waits for in this run. */
  waitsFor(unit: UnitKey): readonly UnitKey[];
  /** Whether a step is the one that ends its unit's change. */
  isLast(step: Step): boolean;
  readonly removalsComeLast: boolean;
}

const STEPS: Readonly<Record<Action, UnitStep>> = {
  create: "create",
  adopt: "create",
  update: "update",
  remove: "remove",
  rename: "remove",
};

/** Turns the engine's steps into one start and one end for each unit. */
class Progress {
  readonly started = new Map<UnitKey, number>();
  readonly ended = new Map<UnitKey, { outcome: "ok" | "failed"; seconds: number }>();

  constructor(
    private readonly engine: Engine,
    private readonly execution: Execution,
  ) {}

  take(step: Step): void {
    const change = this.execution.changes.find(({ unit }) => unit === step.unit);
    if (!change || this.ended.has(change.unit)) return;
    if (!this.started.has(change.unit)) {
      this.started.set(change.unit, performance.now());
      this.engine.emit({ unit: change.unit, step: STEPS[change.action], outcome: "started" });
    }
    if (step.status === "failed") this.end(change, "failed");
    else if (step.status === "done" && this.execution.isLast(step)) this.end(change, "ok");
  }

  end({ unit, action }: UnitChange, outcome: "ok" | "failed"): number {
    const seconds = this.ended.get(unit)?.seconds;
    if (seconds !== undefined) return seconds;
    const end = {
      outcome,
      seconds: Math.round(performance.now() - (this.started.get(unit) ?? performance.now())) / 1000,
    };
    this.ended.set(unit, end);
    this.engine.emit({ unit, step: STEPS[action], ...end });
    return end.seconds;
  }
}

/** The failed units that stand in a unit's way, however far up. */
function blockers(unit: UnitKey, { waitsFor }: Execution, { failures }: EngineReport): UnitKey[] {
  const reached = new Set(waitsFor(unit));
  for (const each of reached) for (const further of waitsFor(each)) reached.add(further);
  return [...reached].filter((each) => failures.has(each));
}

function conclude(
  change: UnitChange,
  execution: Execution,
  report: EngineReport,
  progress: Progress,
  engine: Engine,
): UnitResult {
  const { unit, action } = change;
  const failure = report.failures.get(unit);
  if (failure) {
    const detail = describeProblems(failure);
    return { unit, action, outcome: "failed", seconds: progress.end(change, "failed"), detail };
  }
  // A removal waits for everything else in the run.
  const blocked =
    STEPS[action] === "remove" && execution.removalsComeLast
      ? [...report.failures.keys()]
      : blockers(unit, execution, report);
  const isCutShort = engine.interruption.signal.aborted || report.error !== undefined;
  // An update that waited on unknown values may turn out to be none.
  const wasReached = progress.started.has(unit) || action === "update";
  if (progress.ended.get(unit)?.outcome === "ok" || (wasReached && blocked.length === 0 && !isCutShort)) {
    return { unit, action, outcome: "done", seconds: progress.end(change, "ok") };
  }
  const cause = engine.interruption.signal.aborted ? "the run was interrupted" : "the run ended early";
  const detail =
    blocked.length > 0 && !engine.interruption.signal.aborted
      ? `because ${blocked.map(describeKey).join(" and ")} failed`
      : cause;
  engine.emit({ unit, step: STEPS[action], outcome: "skipped", detail });
  return { unit, action, outcome: "skipped", detail };
}

export async function execute(engine: Engine, request: EngineRequest, execution: Execution): Promise<RunResult> {
  const { changes, unchanged } = execution;
  const progress = new Progress(engine, execution);
  const report = await runEngine(engine, {
    ...request,
    args: [...request.args, "--yes", "--skip-preview", "--continue-on-error"],
    changing: changes.map(({ unit }) => unit),
    provider: { ...request.provider, approved: changes },
    onStep: (step) => progress.take(step),
  });
  if (report.error instanceof Locked) throw report.error;
  const unforeseen = [...report.failures.keys()]
    .filter((key) => !changes.some(({ unit }) => unit === key))
    .map((unit) => changeInWords(unit, "update"));
  return {
    stack: engine.workspace.stack,
    results: [...changes, ...unforeseen].map((change) => conclude(change, execution, report, progress, engine)),
    unchanged: unchanged.filter((unit) => !report.failures.has(unit)),
    interrupted: engine.interruption.signal.aborted,
    error: report.error,
  };
}
