// Runs Pulumi's engine once, with the provider served from this process.

import type { Listing, ProgramInput } from "../../components/program-input.ts";
import { type Problem, problemsOf, SpecwaveError } from "../../core/errors.ts";
import type { Interruption } from "../../core/interruption.ts";
import type { HeldUnit } from "../../lifecycle/holds.ts";
import type { Lifecycle } from "../../lifecycle/lifecycle.ts";
import { nameProblems } from "../../lifecycle/problems.ts";
import {
  ARGUMENTS_FUNCTION,
  FAILURE_FUNCTION,
  LIST_FUNCTION,
  REMOVALS_WITHHELD,
  unwrapSecret,
} from "../../model/resource.ts";
import type { Listener } from "../../model/run.ts";
import type { UnitKey } from "../../model/unit.ts";
import { attachProviders } from "../internals.ts";
import { type ProviderEvent, type ProviderOptions, Resources } from "../provider/resources.ts";
import { deployedArguments } from "../provider/results.ts";
import type { ServerHooks } from "../provider/server.ts";
import { pulumiError } from "./cli.ts";
import { keepLastGood } from "./local-state.ts";
import { runPulumi } from "./process.ts";
import { configFlags } from "./stack-config.ts";
import type { StackState } from "./state.ts";
import { type Step, StepLog } from "./steps.ts";
import type { Workspace } from "./workspace.ts";

/** What every run of the engine for one command shares. */
export interface Engine {
  readonly workspace: Workspace;
  readonly lifecycle: Lifecycle;
  readonly interruption: Interruption;
  /** How many units are worked on at once. Unset or 0 means as many as the graph allows. */
  readonly concurrency?: number;
  readonly emit: Listener;
  warn(message: string): void;
}

export interface EngineRequest {
  /** The operation and its flags. */
  readonly args: readonly string[];
  /** URNs, which may hold `**`. Unset means the whole stack. */
  readonly targets?: readonly string[];
  readonly state: StackState;
  /** The units that the run may change. It is unset for a preview, which writes nothing. */
  readonly changing?: readonly UnitKey[];
  /** It is set for the operations that run the program. */
  readonly input?: ProgramInput;
  readonly provider?: Partial<ProviderOptions>;
  /** Answers every read of a refresh, in the place of specwave's provider and of the providers of `packages`. */
  readonly reader?: { readonly packages: readonly string[]; readonly read: Resources["read"] };
  /** Makes the program tell of its units. */
  readonly onListing?: (listing: Listing) => void;
  readonly onStep?: (step: Step) => void;
}

export interface EngineReport {
  readonly steps: readonly Step[];
  /** Why each unit that failed did. */
  readonly failures: ReadonlyMap<UnitKey, readonly Problem[]>;
  /** A failure that belongs to no single unit, such as a lock that is held. */
  readonly error?: SpecwaveError;
}

/** A step mostly waits, for a pod or a probe, so Pulumi's default of a few for each core would hold units back. */
const UNBOUNDED = 256;

/** What a component said in a program of the user's own. It starts with its place, and needs no word of Pulumi's before it. */
function tryOwnError(messages: readonly string[]): SpecwaveError | undefined {
  const isOwn =
    messages.length > 0 &&
    messages.every((message) => /^([\w./@-]+\.\w+(:\d+)*|(release|service|task) \S+): /.test(message));
  return isOwn
    ? new SpecwaveError(messages.map((message) => ({ message: message.replaceAll("\n  ", "\n") })))
    : undefined;
}

export async function runEngine(engine: Engine, request: EngineRequest): Promise<EngineReport> {
  const { workspace, lifecycle, interruption } = engine;
  const { args, targets = [], state, changing, reader } = request;
  const failures = new Map<UnitKey, readonly Problem[]>();
  const stepLog = new StepLog(state, engine.warn, request.onStep);
  const onEvent = (event: ProviderEvent): void => {
    if (event.type === "failed") failures.set(event.unit, problemsOf(event.error));
    request.provider?.onEvent?.(event);
  };
  const storedUnits = async (): Promise<HeldUnit[]> =>
    [...state.units.values()].map(({ deployed, resource }) => ({ ...deployed, isProtected: resource.protect }));
  const resources = new Resources(lifecycle, { ...request.provider, storedUnits, onEvent });
  if (reader) resources.read = reader.read;
  const urns = changing?.flatMap((unit) => state.units.get(unit)?.resource.urn ?? []);
  const restoreIfCut = urns && keepLastGood(workspace, new Set(urns));

  // These are loaded here, since a run that finds nothing to do needs neither gRPC nor the Pulumi SDK.
  const [{ openProgram }, { serveProvider }] = await Promise.all([
    import("./program.ts"),
    import("../provider/server.ts"),
  ]);
  const program = await openProgram(workspace, request.input);
  const invoke: ServerHooks["invoke"] = (name, values) => {
    if (name === ARGUMENTS_FUNCTION) return deployedArguments(state.resources, values);
    if (name === LIST_FUNCTION) request.onListing?.(JSON.parse(String(unwrapSecret(values.listing))));
    // Only the engine's events show that another provider has failed beneath a unit.
    const unit = name === FAILURE_FUNCTION && stepLog.problems.find((problem) => problem.unit)?.unit;
    return unit ? { unit } : program.invoke?.(name, values);
  };
  const provider = await serveProvider(resources, { invoke });
  // A reader's answers may wait for each other, so all of them must be asked for at once.
  const parallel = reader ? targets.length : engine.concurrency || UNBOUNDED;
  const flags = [`--parallel=${parallel}`, ...configFlags(workspace), ...targets.map((urn) => `--target=${urn}`)];
  const { ok, output } = await interruption
    .during(() =>
      runPulumi(workspace, [...args, ...flags, ...program.args], {
        env: { ...program.env, ...attachProviders(["specwave", ...(reader?.packages ?? [])], provider.port) },
        signal: interruption.signal,
        onEvent: (event) => stepLog.take(event),
      }),
    )
    .finally(() => [provider, program].map((server) => server.close()));
  if (!ok) restoreIfCut?.();

  for (const { unit, message } of stepLog.problems) if (unit && !failures.has(unit)) failures.set(unit, [{ message }]);
  // The program's own error for a failed unit only keeps Pulumi from deleting, and says nothing new.
  const others = stepLog.problems.flatMap(({ unit, message }) =>
    unit || message.includes(REMOVALS_WITHHELD) ? [] : message,
  );
  const isExplained = ok || interruption.signal.aborted || (failures.size > 0 && others.length === 0);
  const error = isExplained ? undefined : pulumiError(workspace, [...stepLog.printed, ...others, output].join("\n"));
  return { steps: stepLog.steps, failures, error: program.errors?.[0] ?? (error && (tryOwnError(others) ?? error)) };
}

/** Throws unless the whole run succeeded. */
export function requireSuccess({ failures, error }: EngineReport, { interruption }: Engine): void {
  if (interruption.signal.aborted) throw new SpecwaveError("interrupted");
  if (failures.size > 0)
    throw new SpecwaveError([...failures].flatMap(([unit, problems]) => nameProblems(unit, problems)));
  if (error) throw error;
}
