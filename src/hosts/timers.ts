import type { Host } from "./host.ts";
import { parseReport, report, type Script, sh } from "./script.ts";

/** Fails unless the host's systemd takes the calendar. */
export const checkCalendar = (calendar: string): Script =>
  sh`if command -v systemd-analyze >/dev/null; then systemd-analyze calendar -- ${calendar} >/dev/null; fi`;

/** A timer that remembers its last run would start the job at once for a time that only its new calendar has. */
export function stopTimerAfresh(timer: string): Script {
  return sh`systemctl stop -- ${timer} 2>/dev/null || true
    rm -f -- ${`/var/lib/systemd/timers/stamp-${timer}`}`;
}

/** Its times are in UTC. */
export interface JobState {
  /** `success`, `running`, `exit 3`, or systemd's word such as `timeout`. Unset: it has not run since the host started. */
  readonly lastResult?: string;
  readonly lastRun?: string;
  readonly nextRun?: string;
}

export const hasFailed = ({ lastResult = "success" }: JobState): boolean =>
  !["success", "running"].includes(lastResult);

function timeOf(text: string | undefined): string | undefined {
  const [, day, time] = /(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC/.exec(text ?? "") ?? [];
  return day && `${day}T${time}Z`;
}

export async function readJob(host: Host, unit: string, timer: string): Promise<JobState> {
  const show = sh`TZ=UTC systemctl show -p ActiveState,Result,ExecMainStatus,InactiveExitTimestamp -- ${unit}
    TZ=UTC systemctl show -p NextElapseUSecRealtime -- ${timer}`;
  const text = String(parseReport(await host.run(`ask systemd about ${unit}`, report("job", show))).get("job"));
  const field = (name: string): string | undefined => new RegExp(`^${name}=(.*)$`, "m").exec(text)?.[1];
  const lastRun = timeOf(field("InactiveExitTimestamp"));
  const ended = field("Result") === "exit-code" ? `exit ${field("ExecMainStatus")}` : field("Result");
  const lastResult = field("ActiveState") === "activating" ? "running" : ended;
  const hasRun = lastRun !== undefined || lastResult !== "success";
  return { lastResult: hasRun ? lastResult : undefined, lastRun, nextRun: timeOf(field("NextElapseUSecRealtime")) };
}
