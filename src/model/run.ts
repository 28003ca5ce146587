import type { SpecwaveError } from "../core/errors.ts";
import type { Action } from "./change.ts";
import type { StepEvent } from "./handler.ts";
import type { UnitKey } from "./unit.ts";

/** The steps that stand for a whole unit. Its handler's own steps lie between their start and their end. */
const UNIT_STEPS = ["create", "update", "remove", "roll-back", "restart"] as const;
export type UnitStep = (typeof UNIT_STEPS)[number];

/** One step of one unit. No field holds a secret. */
export type RunEvent = StepEvent & { readonly unit: UnitKey };

export type Listener = (event: RunEvent) => void;

export const isUnitStep = ({ step, host }: RunEvent): boolean =>
  host === undefined && UNIT_STEPS.some((each) => each === step);

/** How one unit's change ended. */
export interface UnitResult {
  readonly unit: UnitKey;
  readonly action: Action | "rollback" | "restart";
  /** `pending` means done, except on some of its hosts. `held` means that it waits for a hold to end. */
  readonly outcome: "done" | "pending" | "held" | "failed" | "skipped";
  readonly seconds?: number;
  /** Why it failed or was skipped, or what is pending. */
  readonly detail?: string;
}

export interface RunResult {
  readonly stack: string;
  readonly results: readonly UnitResult[];
  readonly unchanged: readonly UnitKey[];
  readonly interrupted: boolean;
  /** A failure that belongs to no single unit. */
  readonly error?: SpecwaveError;
}

export const succeeded = ({ results, interrupted, error }: RunResult): boolean =>
  !interrupted && !error && results.every(({ outcome }) => outcome !== "failed" && outcome !== "skipped");
