import { type LogLevel, log, logSettings } from "../../core/log.ts";
import { isUnitStep, type RunEvent } from "../../model/run.ts";
import { describeKey } from "../../model/unit.ts";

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
  // A line of a pod's log starts with the pod's name, and needs no other label.
  const text = `${describeKey(unit)}${host ? ` on ${host}` : ""}${step === "log" ? "" : `: ${step} ${outcome}`}`;
  const took = seconds === undefined ? "" : ` in ${seconds.toFixed(1)}s`;
  log[levelOf(event, isLive)](
    `${text}${took}${detail ? `: ${detail}` : ""}`,
    logSettings.format === "json" ? { unit, host, step, outcome, duration: seconds, detail } : {},
  );
}
