import { type LogLevel, log, logSettings } from "../core/log.ts";
import { describeKey, type UnitKey } from "../model/unit.ts";
import type { StepEvent } from "../provider/handler.ts";

/** The steps that stand for a whole unit. The rest are its handler's own, between their start and end. */
const UNIT_STEPS = ["create", "update", "remove", "roll-back"] as const;
export type UnitStep = (typeof UNIT_STEPS)[number];

/** One step of one unit. No field holds a secret. */
export type RunEvent = StepEvent & { readonly unit: UnitKey };

export type Listener = (event: RunEvent) => void;

export const isUnitStep = ({ step, host }: RunEvent): boolean =>
  host === undefined && UNIT_STEPS.some((each) => each === step);

/** Each step's end is logged, but for what changed nothing. Beside live progress, only what is worth scrolling back to. */
function levelOf(event: RunEvent, isLive: boolean): LogLevel {
  const { outcome, detail } = event;
  if (outcome === "started") return !isLive && (isUnitStep(event) || detail) ? "info" : "debug";
  if (outcome === "failed" || outcome === "skipped" || isUnitStep(event) || detail) return "info";
  return outcome === "ok" && !isLive ? "info" : "debug";
}

/** A line for a step; in JSON, with its fields. */
export function logEvent(event: RunEvent, { isLive = false } = {}): void {
  const { unit, step, outcome, host, detail, seconds } = event;
  const text = `${describeKey(unit)}${host ? ` on ${host}` : ""}: ${step} ${outcome}`;
  const took = seconds === undefined ? "" : ` in ${seconds.toFixed(1)}s`;
  log[levelOf(event, isLive)](
    `${text}${took}${detail ? `: ${detail}` : ""}`,
    logSettings.format === "json" ? { unit, host, step, outcome, duration: seconds, detail } : {},
  );
}
