// A job: a unit that runs once, and the timer that starts it. Their bytes are stable.
import { type MarkedText, plainText } from "../../core/secret.ts";
import type { Directive } from "./directives.ts";
import type { SpecReader } from "./reader.ts";

export interface Schedule {
  readonly calendar: string;
  /** What makes a service's unit a job's. */
  readonly directives: readonly Directive[];
  readonly timer: MarkedText;
}

const TIME_SPAN = /^(\d+(\.\d+)? ?(ms|s|sec|seconds?|m|min|minutes?|h|hr|hours?|d|days?|w|weeks?) ?)+$|^\d+$/;

function spanOf(reader: SpecReader, key: string): string | undefined {
  const wanted = "a time such as 90s, 10m or 1h";
  return reader.parsed(["schedule", key], wanted, (text) => (TIME_SPAN.test(text) ? text : undefined));
}

/** The host's own systemd checks the calendar before any change. This only keeps it one plain line, and catches cron's. */
function calendarOf(reader: SpecReader): string | undefined {
  const path = reader.written(["schedule"]) instanceof Map ? ["schedule", "calendar"] : ["schedule"];
  if (reader.written(path) === undefined) return reader.refuse(path, "is missing", 'give one such as "*-*-* 03:00"');
  const isCalendar = (text: string): boolean =>
    /^[\w*][\w *:,./~+-]*$/.test(text) && !/^([\d*/,-]+ +){4}\S+$/.test(text);
  return reader.parsed(path, 'a calendar of systemd, such as daily or "*-*-* 03:00"', (text) =>
    isCalendar(text) ? text : undefined,
  );
}

export function scheduleOf(reader: SpecReader): Schedule | undefined {
  if (reader.written(["schedule"]) === undefined) return undefined;
  const calendar = calendarOf(reader) ?? "";
  const [jitter, timeout] = [spanOf(reader, "jitter"), spanOf(reader, "timeout")];
  const settings = [
    `OnCalendar=${calendar}\n`,
    // By default systemd may start a job up to a minute late.
    "AccuracySec=1s\n",
    jitter ? `RandomizedDelaySec=${jitter}\n` : "",
    reader.flag(["schedule", "catch_up"]) ? "Persistent=true\n" : "",
  ];
  const timer = `[Unit]\nDescription=Starts ${reader.spec.name}\n\n[Timer]\n${settings.join("")}\n[Install]\nWantedBy=timers.target\n`;
  const directives: Directive[] = [
    ["Service", "Type", ["oneshot"]],
    ["Service", "Restart", []],
    ["Service", "RestartSec", []],
    ["Service", "RemainAfterExit", []],
    ["Install", "WantedBy", []],
  ];
  if (timeout) directives.push(["Service", "TimeoutStartSec", [timeout]]);
  return { calendar, directives, timer: plainText(timer) };
}
