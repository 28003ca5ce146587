import { setMaxListeners } from "node:events";
import type { Handover } from "../components/handover.ts";
import { type Problem, problemsOf, SpecwaveError } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { redact } from "../core/redact.ts";
import type { Address } from "../lifecycle/context.ts";
import { logEvent, type RunEvent } from "../lifecycle/events.ts";
import { closeHandlers } from "../lifecycle/handlers.ts";
import { Lifecycle } from "../lifecycle/lifecycle.ts";
import { nameProblems } from "../lifecycle/problems.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { HandlerContext } from "../provider/handler.ts";
import { pulumiError } from "../pulumi/engine/cli.ts";
import { runEngine } from "../pulumi/engine/process.ts";
import type { StackState } from "../pulumi/engine/state.ts";
import { type Step, StepLog } from "../pulumi/engine/steps.ts";
import type { Workspace } from "../pulumi/engine/workspace.ts";
import { Resources, type Supervisor } from "../pulumi/provider/resources.ts";

export interface SessionOptions extends Partial<HandlerContext["options"]> {
  readonly planDir?: string;
  /** Units worked on at once. Unset or 0: as many as the graph allows. */
  readonly concurrency?: number;
  /** Gets every step of the run. @default a log line for each */
  readonly onEvent?: (event: RunEvent) => void;
}

export interface EngineRequest {
  /** The operation and its flags. */
  readonly args: readonly string[];
  /** URNs, which may hold `**`. Unset: the whole stack. */
  readonly targets?: readonly string[];
  readonly state: StackState;
  readonly supervisor?: Supervisor;
  /** Set for the operations that run the program. */
  readonly handover?: Handover;
  readonly onStep?: (step: Step) => void;
}

export interface EngineReport {
  readonly steps: readonly Step[];
  /** Why each unit that failed did. */
  readonly failures: ReadonlyMap<UnitKey, readonly Problem[]>;
  /** A failure that is no one unit's, such as a lock that is held. */
  readonly error?: SpecwaveError;
}

/** A step mostly waits, for a pod or a probe, so Pulumi's default of a few for each core would hold units back. */
const UNBOUNDED = 256;

/** One command's work on one stack. The provider is served from this process, so all its runs share what it learns. */
export class Session {
  readonly lifecycle: Lifecycle;
  private readonly interruption = new AbortController();
  private readonly said = new Set<string>();

  constructor(
    readonly workspace: Workspace,
    readonly options: SessionOptions,
  ) {
    const { adopt = false, refresh = false, skipUnreachable = false, limit, planDir } = options;
    setMaxListeners(0, this.signal);
    this.lifecycle = new Lifecycle({
      root: workspace.root,
      planDir,
      signal: this.signal,
      options: { adopt, refresh, skipUnreachable, limit },
      note: (unit, message) => this.note(`${describeKey(unit)}: ${message}`),
      event: (unit, event) => this.emit({ ...event, unit }),
    });
  }

  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  address(unit: UnitKey): Address {
    return { project: this.workspace.project, stack: this.workspace.stack, unit };
  }

  emit(event: RunEvent): void {
    (this.options.onEvent ?? logEvent)({ ...event, detail: event.detail && redact(event.detail) });
  }

  private note(message: string): void {
    if (!this.said.has(message)) log.warn(message);
    this.said.add(message);
  }

  /** While `work` runs, a first Ctrl-C lets running steps end soundly, and a second ends the process. */
  async interruptibly<T>(work: () => Promise<T>): Promise<T> {
    const interrupt = (signal: string): void => {
      if (this.signal.aborted) process.exit(1);
      log.warn("stopping: no more steps will start. Interrupting again ends the run at once, and leaves it locked");
      this.interruption.abort(signal);
    };
    process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
    try {
      return await work();
    } finally {
      process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    }
  }

  async runEngine({ args, targets = [], state, supervisor, handover, onStep }: EngineRequest): Promise<EngineReport> {
    const failures = new Map<UnitKey, readonly Problem[]>();
    const failed = ({ unit }: Address, error: unknown): void => void failures.set(unit, problemsOf(error));
    const stepLog = new StepLog(state, (message) => this.note(message), onStep);
    // Loaded here: a run that finds nothing to do needs neither gRPC nor the Pulumi SDK.
    const [{ openProgram }, { serveProvider }] = await Promise.all([
      import("../pulumi/engine/program.ts"),
      import("../pulumi/provider/server.ts"),
    ]);
    const program = await openProgram(this.workspace, handover);
    const provider = await serveProvider(new Resources(this.lifecycle, { ...supervisor, failed }), program);
    const flags = [`--parallel=${this.options.concurrency || UNBOUNDED}`, ...targets.map((urn) => `--target=${urn}`)];
    const attached = [process.env.PULUMI_DEBUG_PROVIDERS, `specwave:${provider.port}`].filter(Boolean).join(",");
    const { ok, output } = await this.interruptibly(() =>
      runEngine(this.workspace, [...args, ...flags, ...program.args], {
        env: { ...program.env, PULUMI_DEBUG_PROVIDERS: attached },
        signal: this.signal,
        onEvent: (event) => stepLog.take(event),
      }),
    ).finally(() => [provider, program].map((server) => server.close()));

    for (const { unit, message } of stepLog.problems)
      if (unit && !failures.has(unit)) failures.set(unit, [{ message }]);
    const others = stepLog.problems.filter(({ unit }) => !unit).map(({ message }) => message);
    const explained = ok || this.signal.aborted || (failures.size > 0 && others.length === 0);
    const error = explained
      ? undefined
      : pulumiError(this.workspace, [...stepLog.printed, ...others, output].join("\n"));
    return { steps: stepLog.steps, failures, error: program.errors?.[0] ?? error };
  }

  close(): Promise<void> {
    return closeHandlers();
  }
}

/** For runs that must succeed as a whole. */
export function requireSuccess({ failures, error }: EngineReport, session: Session): void {
  if (session.signal.aborted) throw new SpecwaveError("interrupted");
  if (failures.size > 0)
    throw new SpecwaveError([...failures].flatMap(([unit, problems]) => nameProblems(unit, problems)));
  if (error) throw error;
}
