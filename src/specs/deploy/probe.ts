import { setTimeout as sleep } from "node:timers/promises";
import { excerpt, type Host, type RunContext } from "../../hosts/host.ts";
import { listenerIn, reportListeners } from "../../hosts/listener.ts";
import { connectScript, NO_TOOL, requestScript } from "../../hosts/probe.ts";
import { parseReport, type Script, sh, TIMED_OUT, userCommand, withoutReport } from "../../hosts/script.ts";
import { readUnit, reportUnits, type UnitState, unitsIn } from "../../hosts/systemd.ts";
import type { Probe } from "../../model/service.ts";
import { type Deployment, environmentOf } from "./deployment.ts";

/** `systemctl restart` succeeds for a program that crashes at once. Unless it answers a probe, it must last this long. */
export const SETTLE_SECONDS = 0.5;
const WATCH_EVERY_SECONDS = 1;
/** Few programs listen the moment they start. These early looks spare the wait of a whole interval, and are no tries. */
const EARLY_PAUSES = [0.1, 0.2, 0.4, 0.8, 1.6];

export interface Verdict {
  /** Unset when the service is healthy. */
  readonly fault?: string;
  readonly output: readonly string[];
  /** Whether another try could go better. */
  readonly isFinal: boolean;
  /** Whether the probe passed with nothing to show that the service's own process answered it. */
  readonly isUnproven?: boolean;
  /** How often systemd has restarted the unit by itself. */
  readonly crashes?: number;
}

function probeScript(probe: Probe, deployment: Deployment): Script {
  if (probe.type === "command") return userCommand(probe.command.text, environmentOf(deployment), probe.timeoutSeconds);
  return probe.type === "tcp" ? connectScript(probe) : requestScript(probe);
}

function faultOf(unit: string, state: UnitState | undefined): string | undefined {
  return state?.isRunning ? undefined : `${unit} is ${state?.activity ?? "unknown to systemd"}`;
}

/**
 * One look at the service: that systemd has it running, and that its own process passes the probe.
 * Given the verdict that found it `healthy`, a crash since then is a fault too.
 */
export async function checkOnce(host: Host, deployment: Deployment, healthy?: Verdict): Promise<Verdict> {
  const { probe, unit } = deployment;
  const target = unit && probe?.type !== "command" ? probe : undefined;
  const script = sh`code=0
    ${probe && sh`( ${probeScript(probe, deployment)} ) || code=$?`}
    ${target && sh`if [ $code = 0 ]; then ${reportListeners(target)}; fi`}
    ${unit && reportUnits([unit])}
    exit $code`;
  const { code, output } = await host.tryRun(script);
  const answers = parseReport(output);
  const [state] = unitsIn(answers);
  const listener = unit && target ? listenerIn(answers, target, unit) : undefined;
  const hasCrashed = healthy?.crashes !== undefined && (state?.crashes ?? 0) > healthy.crashes;
  const probeFault =
    code === 0 ? undefined : code === TIMED_OUT ? "the probe timed out" : `the probe failed (exit ${code})`;
  const faults = [
    probeFault,
    listener?.kind === "other" && `port ${target?.port} is answered by ${listener.name}, not by ${unit}`,
    unit && (hasCrashed ? `${unit} crashed` : faultOf(unit, state)),
  ].filter(Boolean);
  return {
    fault: faults.join(", and ") || undefined,
    output: excerpt(withoutReport(output)),
    isFinal: hasCrashed || state?.activity === "failed" || (code === NO_TOOL && probe?.type !== "command"),
    isUnproven: probe !== undefined && listener?.kind !== "ours",
    crashes: state?.crashes,
  };
}

/** Waits for a service to be healthy, for as long as its probe allows. */
export async function awaitHealth(host: Host, deployment: Deployment, wasRestarted: boolean): Promise<Verdict> {
  const { probe, unit } = deployment;
  if (!probe) {
    if (!unit || !wasRestarted) return { output: [], isFinal: true };
    const state = await readUnit(host, unit, SETTLE_SECONDS);
    const fault = faultOf(unit, state) ?? (state?.crashes ? `${unit} crashed after its start` : undefined);
    return { fault, output: [], isFinal: true, crashes: state?.crashes };
  }
  return checkWithTries(host, deployment);
}

/** An interruption cuts the pause short, and the next look reports it. */
export const pause = ({ signal }: RunContext, seconds: number): Promise<void> =>
  sleep(seconds * 1000, undefined, { signal }).catch(() => {});

/** As `checkOnce`, with all the tries that the probe allows. */
export async function checkWithTries(host: Host, deployment: Deployment, healthy?: Verdict): Promise<Verdict> {
  let verdict = await checkOnce(host, deployment, healthy);
  for (const seconds of deployment.probe ? pausesOf(deployment.probe) : []) {
    if (!verdict.fault || verdict.isFinal) break;
    await pause(host.context, seconds);
    verdict = await checkOnce(host, deployment, healthy);
  }
  return verdict;
}

/** Watches a service that was found `healthy` for some seconds, in which every look must pass. */
export async function watch(host: Host, deployment: Deployment, healthy: Verdict, seconds: number): Promise<Verdict> {
  const end = performance.now() + seconds * 1000;
  for (;;) {
    const left = Math.max((end - performance.now()) / 1000, 0);
    await pause(host.context, Math.min(left, WATCH_EVERY_SECONDS));
    const verdict = await checkOnce(host, deployment, healthy);
    if (verdict.fault || left <= WATCH_EVERY_SECONDS) return verdict;
  }
}

function pausesOf({ type, tries, intervalSeconds }: Probe): number[] {
  const early = type === "command" || tries < 2 ? [] : EARLY_PAUSES.filter((pause) => pause * 2 <= intervalSeconds);
  return [...early, ...Array.from({ length: tries - 1 }, () => intervalSeconds)];
}
