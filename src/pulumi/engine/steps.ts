import type { DiagnosticEvent, EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation/events.js";
import { log } from "../../core/log.ts";
import { parseUrn } from "../../model/resource.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import { MESSAGES } from "../internals.ts";
import type { StackState } from "./state.ts";

/** A change that the engine plans or makes to one resource. */
export interface Step {
  readonly metadata: StepEventMetadata;
  /** The unit that the resource is, or lies beneath. */
  readonly unit: UnitKey | undefined;
  status: "started" | "done" | "failed";
}

export interface EngineProblem {
  readonly unit: UnitKey | undefined;
  readonly message: string;
}

const CHANGES = ["create", "update", "delete", "replace", "create-replacement", "delete-replaced", "import"];

function textOf({ message }: DiagnosticEvent): string {
  return message
    .replace(/<\{%.*?%\}>/g, "")
    .replace(/^\s*1 error occurred:\s*\* /, "")
    .trim();
}

/** Follows one run of the engine, and tells whose each step is. */
export class StepLog {
  readonly steps: Step[] = [];
  readonly problems: EngineProblem[] = [];
  /** What the program and the providers printed. It is worth showing only when the run fails. */
  readonly printed: string[] = [];
  private readonly owners = new Map<string, UnitKey>();

  constructor(
    state: StackState,
    private readonly warn: (message: string) => void,
    private readonly onStep: (step: Step) => void = () => {},
  ) {
    for (const [unit, { beneath }] of state.units) for (const { urn } of beneath) this.owners.set(urn, unit);
  }

  private unitOf(urn: string | undefined): UnitKey | undefined {
    return urn ? (parseUrn(urn).unit ?? this.owners.get(urn)) : undefined;
  }

  take({ resourcePreEvent, resOutputsEvent, resOpFailedEvent, diagnosticEvent }: EngineEvent): void {
    if (resourcePreEvent) this.start(resourcePreEvent.metadata);
    if (resOutputsEvent) this.end(resOutputsEvent.metadata, "done");
    if (resOpFailedEvent) this.end(resOpFailedEvent.metadata, "failed");
    if (diagnosticEvent) this.diagnose(diagnosticEvent);
  }

  private start(metadata: StepEventMetadata): void {
    const unit = this.unitOf(metadata.urn) ?? this.unitOf((metadata.new ?? metadata.old)?.parent);
    if (unit) this.owners.set(metadata.urn, unit);
    // Components and providers are Pulumi's bookkeeping.
    const isReal = (metadata.new ?? metadata.old)?.custom && !metadata.type.startsWith("pulumi:");
    if (!isReal || !CHANGES.includes(metadata.op)) return;
    const step: Step = { metadata, unit, status: "started" };
    this.steps.push(step);
    this.onStep(step);
  }

  private end({ urn, op }: StepEventMetadata, status: Step["status"]): void {
    const step = this.steps.findLast(({ metadata }) => metadata.urn === urn && metadata.op === op);
    if (!step || step.status === "failed") return;
    step.status = status;
    this.onStep(step);
  }

  private diagnose(event: DiagnosticEvent): void {
    const [unit, message] = [this.unitOf(event.urn), textOf(event)];
    // The SDK's debug lines quote whole resources, secrets and all.
    if ((event.severity as string) === "debug" || message === "" || MESSAGES.summary.test(message)) return;
    const line = unit ? `${describeKey(unit)}: ${message}` : message;
    if (event.severity === "error") this.problems.push({ unit, message });
    else if (event.severity === "warning" && !MESSAGES.noise.test(message)) this.warn(line);
    else if (unit && event.severity === "info") log.info(line);
    else {
      log.debug(line);
      if (event.severity === "info#err") this.printed.push(line);
    }
  }
}
