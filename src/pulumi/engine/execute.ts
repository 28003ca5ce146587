import { formatProblem, type SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import type { Action, UnitChange } from "../../lifecycle/changes.ts";
import type { UnitStep } from "../../lifecycle/events.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import type { EngineReport, EngineRequest, Session } from "../../operations/run.ts";
import { Locked } from "./cli.ts";
import type { Step } from "./steps.ts";

/** How one unit's change ended. */
export interface UnitResult {
  readonly unit: UnitKey;
  readonly action: Action | "rollback";
  /** `pending`: done, but for some of its hosts. */
  readonly outcome: "done" | "pending" | "failed" | "skipped";
  readonly seconds?: number;
  /** Why it failed or was skipped, or what is pending. */
  readonly detail?: string;
}

export interface RunResult {
  readonly stack: string;
  readonly results: readonly UnitResult[];
  readonly unchanged: readonly UnitKey[];
  readonly interrupted: boolean;
  /** A failure that is no one unit's. */
  readonly error?: SpecwaveError;
}

export const succeeded = ({ results, interrupted, error }: RunResult): boolean =>
  !interrupted && !error && results.every(({ outcome }) => outcome === "done" || outcome === "pending");

export interface Execution {
  readonly changes: readonly UnitChange[];
  readonly unchanged: readonly UnitKey[];
  /** The units that one waits for in this run. */
  waitsFor(unit: UnitKey): readonly UnitKey[];
  /** Whether a step is the one that ends its unit's change. */
  isLast(step: Step): boolean;
  /** Filled as the run goes. */
  readonly pending: ReadonlyMap<UnitKey, readonly string[]>;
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
    private readonly session: Session,
    private readonly execution: Execution,
  ) {}

  take(step: Step): void {
    const change = this.execution.changes.find(({ unit }) => unit === step.unit);
    if (!change || this.ended.has(change.unit)) return;
    if (!this.started.has(change.unit)) {
      this.started.set(change.unit, performance.now());
      this.session.emit({ unit: change.unit, step: STEPS[change.action], outcome: "started" });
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
    this.session.emit({ unit, step: STEPS[action], ...end });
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
  session: Session,
): UnitResult {
  const { unit, action } = change;
  const failure = report.failures.get(unit);
  if (failure) {
    const detail = redact(failure.map(formatProblem).join("\n"));
    return { unit, action, outcome: "failed", seconds: progress.end(change, "failed"), detail };
  }
  const blocked = blockers(unit, execution, report);
  const isCutShort = session.signal.aborted || report.error !== undefined;
  // An update that waited on unknown values may turn out to be none.
  const wasReached = progress.started.has(unit) || action === "update";
  if (progress.ended.get(unit)?.outcome === "ok" || (wasReached && blocked.length === 0 && !isCutShort)) {
    const detail = execution.pending.get(unit)?.join("; ") || undefined;
    return { unit, action, outcome: detail ? "pending" : "done", seconds: progress.end(change, "ok"), detail };
  }
  const cause = session.signal.aborted ? "the run was interrupted" : "the run ended early";
  const detail =
    blocked.length > 0 && !session.signal.aborted ? `because ${blocked.map(describeKey).join(" and ")} failed` : cause;
  session.emit({ unit, step: STEPS[action], outcome: "skipped", detail });
  return { unit, action, outcome: "skipped", detail };
}

/** Runs `pulumi up` or `destroy`, and says how each change ended. */
export async function execute(session: Session, request: EngineRequest, execution: Execution): Promise<RunResult> {
  const progress = new Progress(session, execution);
  const args = [...request.args, "--yes", "--skip-preview", "--continue-on-error"];
  const report = await session.runEngine({ ...request, args, onStep: (step) => progress.take(step) });
  if (report.error instanceof Locked) throw report.error;
  const unforeseen = [...report.failures.keys()]
    .filter((key) => !execution.changes.some(({ unit }) => unit === key))
    .map((unit): UnitChange => ({ unit, action: "update", entries: [], reasons: [], removals: [] }));
  return {
    stack: session.workspace.stack,
    results: [...execution.changes, ...unforeseen].map((change) =>
      conclude(change, execution, report, progress, session),
    ),
    unchanged: execution.unchanged.filter((unit) => !report.failures.has(unit)),
    interrupted: session.signal.aborted,
    error: report.error,
  };
}
