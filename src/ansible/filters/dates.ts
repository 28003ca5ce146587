import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { tryFloat } from "../../jinja/filters/numbers.ts";
import { clockAt } from "../../jinja/time/calendar.ts";
import { strftime } from "../../jinja/time/strftime.ts";
import { strptime } from "../../jinja/time/strptime.ts";
import { Moment } from "../../jinja/values/datetime.ts";
import { repr } from "../../jinja/values/print.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

/** The end of the year 9999. */
const LAST_SECOND = 253_402_300_800;

function millisecondsOf(second: Value): number {
  if (second === null) return Date.now();
  const seconds = tryFloat(second) ?? Number.NaN;
  return Math.abs(seconds) < LAST_SECOND
    ? Math.floor(seconds) * 1000
    : fail(`${repr(second)} is not a time in seconds`);
}

function localZoneName(): string | undefined {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone === "UTC" ? "UTC" : undefined;
}

export const DATE_FILTERS: BuiltinTable = {
  to_datetime: builtin(
    "format?",
    (_, input, format = "%Y-%m-%d %H:%M:%S") =>
      new Moment("datetime", strptime(needText(input), needText(format, "the format"))),
  ),
  strftime: builtin("second?, utc?", (_, input, second = null, utc = false) => {
    const format = needText(input, "the format");
    const zone = truthy(utc) ? "GMT" : format.includes("Z") ? localZoneName() : undefined;
    return strftime(format, clockAt(millisecondsOf(second), truthy(utc)), zone);
  }),
};
