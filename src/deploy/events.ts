import { log, logSettings } from "../core/log.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { StepEvent } from "../provider/handler.ts";

/** The steps that stand for a whole unit. The rest are its handler's own, between their start and end. */
const UNIT_STEPS = ["create", "update", "remove", "roll-back"] as const;
export type UnitStep = (typeof UNIT_STEPS)[number];

/** One step of one unit. No field holds a secret. */
export type RunEvent = StepEvent & { readonly unit: UnitKey };

export const isUnitStep = ({ step, host }: RunEvent): boolean =>
  host === undefined && UNIT_STEPS.some((each) => each === step);

/** The default listener: a line for each step. */
export function logEvent(event: RunEvent): void {
  const { unit, step, outcome, host, detail, seconds } = event;
  const quiet = !isUnitStep(event) && ["ok", "started", "unchanged"].includes(outcome) && detail === undefined;
  const text = `${describeKey(unit)}${host ? ` on ${host}` : ""}: ${step} ${outcome}`;
  const took = seconds === undefined ? "" : ` in ${seconds.toFixed(1)}s`;
  log[quiet ? "debug" : "info"](
    `${text}${took}${detail ? `: ${detail}` : ""}`,
    logSettings.format === "json" ? event : {},
  );
}
