import { redact } from "./redact.ts";
import { printableLines } from "./terminal.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

export interface LogSettings {
  level: LogLevel;
  format: "console" | "json";
  /** Takes each finished line. Live progress swaps it to keep its own lines below the log. */
  write: (line: string) => void;
}

export const logSettings: LogSettings = {
  level: "info",
  format: "console",
  write: (line) => void process.stderr.write(`${line}\n`),
};

const PREFIXES: Record<LogLevel, string> = { debug: "debug: ", info: "", warn: "warning: ", error: "error: " };

function emit(level: LogLevel, message: string, fields: LogFields = {}): void {
  if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logSettings.level)) return;
  const entries = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, typeof value === "string" ? redact(value) : value] as const);
  const msg = redact(message);
  const line =
    logSettings.format === "json"
      ? JSON.stringify({ time: new Date().toISOString(), level, msg, ...Object.fromEntries(entries) })
      : [PREFIXES[level] + msg, ...entries.map(([key, value]) => `${key}=${value}`)].join(" ");
  logSettings.write(printableLines(line));
}

/** Logs go to stderr, results to stdout. */
export const log: Readonly<Record<LogLevel, (message: string, fields?: LogFields) => void>> = {
  debug: (message, fields) => emit("debug", message, fields),
  info: (message, fields) => emit("info", message, fields),
  warn: (message, fields) => emit("warn", message, fields),
  error: (message, fields) => emit("error", message, fields),
};
